"""`ak skills usage` on a real history: its counts beside an independent count, and its time.

    python -m tests.benchmarks.history --home DIR

DIR holds the sessions in `.claude/projects`. It is only read.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import uuid
from collections import Counter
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
found = (m for session in agentkit.read_history().sessions for m in session.moments)
calls = (f"{m.kind} {m.skill}" for m in found if m.kind in ("use", "refused"))
print(json.dumps(collections.Counter(calls)))
"""


def independent_count(path):
    """Calls of the Skill tool by their results, and typed commands that a body follows."""
    counts, calls, typed = Counter(), {}, None
    for line in path.read_bytes().splitlines():
        if b'"Skill"' in line or b"<command-name>" in line or calls or typed:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if record["type"] not in ("user", "assistant") or record.get("isSidechain"):
                continue
            content = record["message"]["content"]
            blocks = [{"text": content}] if isinstance(content, str) else content
            if typed and record.get("isMeta") and "<local-command" not in str(content)[:60]:
                counts[f"use {typed}"] += 1
            name = re.match(
                r"(?s)<command-.*?(?<=<command-name>)/(.*?)<", blocks[0].get("text", "")
            )
            typed = name and name[1]
            for block in blocks:
                if block.get("name") == "Skill":
                    calls[block["id"]] = block["input"]["skill"]
                elif skill := calls.pop(block.get("tool_use_id"), None):
                    counts[f"{'refused' if block.get('is_error') else 'use'} {skill}"] += 1
    return counts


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
    cold, repeat, loop = (t.cpu_seconds for t in harness.side_by_side(runs, rounds=3).values())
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
    claude_home = arguments.parse_args().home / ".claude"
    paths = sorted(claude_home.glob("projects/*/*.jsonl"))
    with harness.scratch() as sandbox:
        rows = [timed(sandbox, f"{len(paths)} sessions", claude_home)]
        output = subprocess.check_output([sys.executable, "-c", OUR_COUNT], env=sandbox.env)
        ours, theirs = Counter(json.loads(output)), sum(map(independent_count, paths), Counter())
        print(f"Uses and refusals: {ours.total()}, and {theirs.total()} by the independent count.")
        print(f"Only ours: {dict(ours - theirs)}. Only its: {dict(theirs - ours)}.\n")
        for times in (1, 10):
            label = f"A tenth of them, {times} times"
            rows.append(timed(sandbox, label, copied(sandbox, paths[::10], times)))
    harness.print_table(("History", "json.loads loop", "First run", "Repeat", "Peak memory"), rows)


if __name__ == "__main__":
    main()
