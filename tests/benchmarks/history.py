"""`ak skills usage` on a real history: its counts beside an independent count, and its time.

    python -m tests.benchmarks.history --home DIR [--counts-only]

DIR holds the sessions in `.claude/projects`. It is only read. Times are by the clock, since a
first run uses several cores, so run it on a quiet machine.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.benchmarks import harness

BARE_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).glob("projects/*/*.jsonl"):
    for line in open(path, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""
OUR_COUNT = """
import agentkit, collections, json
counts = collections.Counter()
for use in agentkit.read_episodes():
    if use.via == "call":
        counts["uses " + use.skill.rpartition(":")[2]] += 1
        counts["tokens " + use.skill.rpartition(":")[2]] += sum(use.tokens or ())
print(json.dumps(counts))
"""
NO_PROMPTS = ("<task-", "<teammate-", "[Request interrupted", "<command-", "<local-command")
TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def records(path):
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            record = json.loads(line)
            if record["type"] in ("user", "assistant") and not record.get("isSidechain"):
                yield record


def count_file(path, uses, spent):
    """A use is a Skill call that worked, or a typed command that a body follows.

    A message is the Skill's that the host names, or else that of the turn's last use.
    """
    calls, typed, active, marked = {}, None, None, False
    for record in records(path):
        message, result = record["message"], record.get("toolUseResult")
        content = message["content"]
        blocks = [{"text": content}] if isinstance(content, str) else content
        text = blocks[0].get("text", "") if blocks else ""
        if record["type"] == "assistant":
            marked |= "attributionSkill" in record
            active = record.get("attributionSkill") if marked else active
            owner = spent.get(message.get("id"), [active])[0]
            spent[message.get("id")] = owner, message.get("usage") or {}
        elif typed and record.get("isMeta") and "<local-command" not in text[:60]:
            active = uses[typed[0]] = typed[1]
        elif not (record.get("isMeta") or record.get("isCompactSummary") or result):
            active = active if text.startswith(NO_PROMPTS) or not text else None
        if isinstance(result, dict) and "agentId" in result:
            spent[result["agentId"]] = active, result.get("usage") or {}
        name = re.match(r"(?s)<command-.*?(?<=<command-name>)/(.*?)<", text)
        typed = name and (record.get("uuid"), name[1])
        calls |= {b["id"]: b["input"].get("skill") for b in blocks if b.get("name") == "Skill"}
        for block in blocks:
            if block.get("tool_use_id") in calls and not block.get("is_error"):
                active = uses[block["tool_use_id"]] = calls[block["tool_use_id"]]


def independent_count(paths):
    uses, spent, counts = {}, {}, Counter()
    for path in paths:
        count_file(path, uses, spent)
    counts.update(f"uses {name.lower().rpartition(':')[2]}" for name in uses.values())
    for name, usage in spent.values():
        if name:
            tokens = sum(usage.get(key) or 0 for key in TOKENS)
            counts[f"tokens {name.lower().rpartition(':')[2]}"] += tokens
    return counts


def compare_counts(sandbox, paths):
    output = subprocess.check_output([sys.executable, "-c", OUR_COUNT], env=sandbox.env)
    ours, theirs = Counter(json.loads(output)), independent_count(paths)
    for what in ("uses", "tokens"):
        keys = sorted(key for key in ours | theirs if key.startswith(what))
        totals = (sum(counts[key] for key in keys) for counts in (ours, theirs))
        print("{}: {:,}, and {:,} by the independent count.".format(what, *totals))
        differing = {key: (ours[key], theirs[key]) for key in keys if ours[key] != theirs[key]}
        print(f"  {len(keys) - len(differing)} of {len(keys)} Skills agree. Others: {differing}")


def timed(sandbox, label, claude_home):
    sandbox.env["AGENTKIT_CLAUDE_HOME"] = str(claude_home)
    usage, cache = [*sandbox.command, "skills", "usage", "--json"], sandbox.folder / "cache"
    sandbox.env["XDG_CACHE_HOME"] = str(cache)

    def first():
        shutil.rmtree(cache, ignore_errors=True)
        return harness.time_once(usage, sandbox)

    runs = {
        "first": first,
        "repeat": lambda: harness.time_once(usage, sandbox),
        "loop": lambda: harness.time_once([sys.executable, "-c", BARE_LOOP, claude_home], sandbox),
    }
    cold, repeat, loop = (t.seconds for t in harness.side_by_side(runs, rounds=3).values())
    shutil.rmtree(cache)
    cells = (f"{seconds:.2f} s ({seconds / loop:.2f}x)" for seconds in (cold, repeat))
    return label, f"{loop:.2f} s", *cells, f"{harness.peak_megabytes(usage, sandbox):.0f} MB"


def copied(sandbox, paths, times):
    """A home with the sessions again and again, under new ids."""
    home = sandbox.folder / f"times-{times}"
    for path in paths:
        for number in range(times):
            content = path.read_bytes().replace(b'"uuid":"', b'"uuid":"%d' % number)
            sandbox.write(home / "projects" / path.parent.name / f"{uuid.uuid4()}.jsonl", content)
    return home


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--home", type=lambda text: Path(text).resolve(), required=True)
    arguments.add_argument("--counts-only", action="store_true")
    options = arguments.parse_args()
    claude_home = options.home / ".claude"
    paths = sorted(claude_home.glob("projects/*/*.jsonl"))
    with harness.scratch() as sandbox:
        sandbox.env["AGENTKIT_CLAUDE_HOME"] = str(claude_home)
        compare_counts(sandbox, paths)
        if options.counts_only:
            return
        rows = [timed(sandbox, f"{len(paths)} sessions", claude_home)]
        for times in (1, 10):
            label = f"A tenth of them, {times} times"
            rows.append(timed(sandbox, label, copied(sandbox, paths[::10], times)))
    harness.print_table(("History", "json.loads loop", "First run", "Repeat", "Peak memory"), rows)


if __name__ == "__main__":
    main()
