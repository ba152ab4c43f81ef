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


def write_large(sandbox, sources, megabytes):
    """Real transcripts end to end, again and again, as one session of the project."""
    block = b"".join(moved(path, sandbox.project) for path in sources)
    session = Transcript(sandbox.project)
    session.save(sandbox.claude_home)
    path = session.path(sandbox.claude_home)
    with open(path, "wb") as file:
        while (room := megabytes * 10**6 - file.tell()) > 0:
            file.write(block[: block.find(b"\n", room) + 1 or None])
    return session.id, path


def large(sandbox, label, sources, skill, megabytes):
    session, path = write_large(sandbox, sources, megabytes)
    command = improve(sandbox, skill, session)
    found = json.loads(sandbox(*command[1:], "--json").stdout)["data"]
    assert found["evidence"], "the run found nothing, so it would measure nothing"
    timings = harness.side_by_side(
        {
            "ak": lambda: harness.time_once(command, sandbox),
            "loop": lambda: harness.time_once([sys.executable, "-c", BARE_LOOP, path], sandbox),
        },
        rounds=7 if megabytes < 500 else 3,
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


def latest(sandbox, count, rounds):
    for number in range(count):
        session = Transcript(sandbox.project, str(uuid.UUID(int=number)))
        session.prompt("Write up what changed").skill(SKILL).reply().save(sandbox.claude_home)
        os.utime(session.path(sandbox.claude_home), (number, number))
    command = improve(sandbox, SKILL, "latest")
    timing = harness.side_by_side({"ak": lambda: harness.time_once(command, sandbox)}, rounds)
    return f"{count:,}", f"{timing['ak'].seconds:.2f} s"


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        catalog = harness.resized(harness.read_catalog(options.data, "coding"), 100)
        harness.write_catalog(sandbox.claude_home / "skills", catalog)
        sandbox.skill(SKILL, "Write the changelog entry for a release from the merged changes.")
        sandbox("skills", "route", "warm the index, as the prompt hook does")
        real = real_transcripts(options.data)
        rows = [large(sandbox, "all sessions", real, SKILL, n) for n in options.megabytes]
        dense = [path for path in real if path.name.startswith(DENSE_SESSION)]
        rows.append(large(sandbox, "one dense session", dense, DENSE_SKILL, 100))
        header = ("Transcript", "ak", "json.loads loop", "Ratio", "CPU ratio", "Peak memory")
        harness.print_table(header, rows)
        harness.print_table(("Sessions", "latest"), [latest(sandbox, n, 7) for n in (1, 2000)])


if __name__ == "__main__":
    main()
