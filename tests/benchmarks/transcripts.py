"""`ak skills improve` on large transcripts, beside a bare `json.loads` loop over their lines.

python -m tests.benchmarks.transcripts --data DIR
"""

import json
import os
import sys
import uuid

from agentkit.testing.transcripts import Transcript
from tests.benchmarks import harness
from tests.evidence.real import moved, real_transcripts

SKILL = "changelog"
# Short lines, many test runs, and a Skill that is in use from end to end.
DENSE_SESSION, DENSE_SKILL = "f6833005", "test-repo"
BARE_LOOP = """
import json, sys
for line in open(sys.argv[1], "rb"):
    try:
        json.loads(line)
    except ValueError:
        pass
"""


def improve(sandbox, skill, session):
    return [*sandbox.command, "skills", "improve", skill, "--session", session, "--dry-run"]


def chat(sandbox, data, turns_per_use):
    """Real prompts with short replies and no tool runs, with the fields that the host adds."""
    session = Transcript(sandbox.project)
    host = {"version": "2.1.150", "gitBranch": "main", "userType": "external"}
    host |= {"uuid": session.id, "parentUuid": session.id, "timestamp": "2026-01-01T00:00:00.000Z"}
    usage = dict.fromkeys(("input_tokens", "cache_read_input_tokens", "output_tokens"), 1000)
    for number, turn in enumerate(harness.read_lines(data / "transcripts/user-turns.jsonl")):
        content = [{"type": "text", "text": turn["agent_said"] or "Done."}]
        reply = {"id": session.id, "role": "assistant", "content": content, "usage": usage}
        session.line("assistant", message=reply, **host).prompt(turn["text"], **host)
        if number % turns_per_use == 0:
            session.skill(SKILL)
    return b"".join(session.lines)


def write_large(sandbox, block, megabytes):
    """The lines again and again, as one session of the project."""
    session = Transcript(sandbox.project)
    path = session.path(sandbox.claude_home)
    if b'"session_meta"' in block[:100]:
        path = sandbox.home / f".codex/sessions/rollout-{session.id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        while (room := megabytes * 10**6 - file.tell()) > 0:
            file.write(block[: block.find(b"\n", room) + 1 or None])
    return session.id, path


def large(sandbox, label, block, skill=SKILL, megabytes=100):
    session, path = write_large(sandbox, block, megabytes)
    command = improve(sandbox, skill, session)
    found = json.loads(sandbox(*command[1:], "--json").stdout)["data"]
    assert found["sessions"][0]["turns"] > 100, "the run read little, so it would measure nothing"
    timings = harness.side_by_side(
        {
            "ak": lambda: harness.time_once(command, sandbox),
            "loop": lambda: harness.time_once([sys.executable, "-c", BARE_LOOP, path], sandbox),
        },
        rounds=5 if megabytes < 500 else 3,
    )
    memory = harness.peak_megabytes(command, sandbox)
    path.unlink()
    ours, loop = timings["ak"], timings["loop"]
    return (
        f"{megabytes:,} MB, {label}",
        f"{ours.seconds:.2f} s",
        f"{loop.seconds:.2f} s",
        f"{ours.seconds / loop.seconds:.2f}x",
        f"{ours.cpu_seconds / loop.cpu_seconds:.2f}x",
        f"{memory:.0f} MB",
    )


def many(sandbox, count):
    for number in range(count):
        session = Transcript(sandbox.project, str(uuid.UUID(int=number)))
        session.prompt("Write up what changed").skill(SKILL).reply().save(sandbox.claude_home)
        os.utime(session.path(sandbox.claude_home), (number, number))
    runs = {
        "latest": lambda: harness.time_once(improve(sandbox, SKILL, "latest"), sandbox),
        "list": lambda: harness.time_once([*sandbox.command, "sessions", "list"], sandbox),
    }
    timings = harness.side_by_side(runs, rounds=5)
    return f"{count:,}", *(f"{timing.seconds:.2f} s" for timing in timings.values())


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        catalog = harness.resized(harness.read_catalog(options.data, "coding"), 100)
        harness.write_catalog(sandbox.claude_home / "skills", catalog)
        sandbox.skill(SKILL, "Write the changelog entry for a release from the merged changes.")
        sandbox("skills", "route", "warm the index, as the prompt hook does")
        real = {p.name[:8]: moved(p, sandbox.project) for p in real_transcripts(options.data)}
        together = b"".join(real.values())
        codex = moved(options.data / "transcripts/codex-rollout.jsonl", sandbox.project)
        rows = [
            *(large(sandbox, "all sessions", together, megabytes=n) for n in options.megabytes),
            large(sandbox, "a Skill in use throughout", real[DENSE_SESSION], DENSE_SKILL),
            large(sandbox, "Codex", codex),
            large(sandbox, "chat, a use in 500 turns", chat(sandbox, options.data, 500)),
            large(sandbox, "chat, a use in 50 turns", chat(sandbox, options.data, 50)),
        ]
        header = ("Transcript", "ak", "json.loads loop", "Ratio", "CPU ratio", "Peak memory")
        harness.print_table(header, rows)
        harness.print_table(("Sessions", "latest", "list"), [many(sandbox, n) for n in (1, 2000)])


if __name__ == "__main__":
    main()
