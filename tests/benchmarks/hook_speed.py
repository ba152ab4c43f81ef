"""The hook's CPU time, beside a bare interpreter and, with --baseline, another release's `ak`."""

import itertools
import json
import time
from copy import copy

from tests.benchmarks import harness

PROMPTS = {
    "chatter": "yes, go ahead",
    "no match": "rename the variable to total",
    "a note, first prompt": "create a pull request",
    "a note, 100 MB transcript": "create a pull request",
    "learned to be quiet, 100 MB": "please create a pull request for the changes that we made now",
}
SESSIONS = itertools.count()


def write_transcript(path, data, names, megabytes):
    """A list of the Skills, as a host records it, and then real sessions one after another."""
    listing = {"type": "skill_listing", "content": "\n".join(f"- {name}" for name in names)}
    head = json.dumps({"type": "attachment", "attachment": listing}).encode() + b"\n"
    real = b"".join(map(type(path).read_bytes, sorted(data.glob("transcripts/????????-*.jsonl"))))
    path.write_bytes(head + real * (1 + megabytes * 10**6 // len(real)))


def timer(program, sandbox, event):
    """Each program keeps its own cache."""
    sandbox, name = copy(sandbox), f"cache-{program.replace('/', '-')}"
    sandbox.env = sandbox.env | {"XDG_CACHE_HOME": str(sandbox.folder / name)}
    sandbox.command = [program]
    sandbox("hook", "install")

    def run():
        stdin = sandbox.write(
            sandbox.folder / "event", json.dumps(event | {"session_id": f"s{next(SESSIONS)}"})
        )
        return harness.time_once([program, "hook", "prompt"], sandbox, stdin)

    run()
    return run


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--baseline", help="the path of another release's ak")
    arguments.add_argument("--rounds", type=int, default=21)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[155, 1000])
    options = arguments.parse_args()
    rows = []
    for size in options.sizes:
        with harness.scratch() as sandbox:
            catalog = harness.resized(harness.read_catalog(options.data, "coding"), size)
            harness.write_catalog(sandbox.claude_home / "skills", catalog)
            write_transcript(big := sandbox.folder / "big.jsonl", options.data, catalog, 100)
            sandbox.env["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = "30000"
            time.sleep(0.1)  # until the files are old enough to be trusted by their times
            for label, prompt in PROMPTS.items():
                path = str(big) if "100 MB" in label else f"{big}.absent"
                event = {"prompt": prompt, "transcript_path": path}
                programs = filter(None, [sandbox.command[0], options.baseline])
                runs = {program: timer(program, sandbox, event) for program in programs}
                runs["bare"] = lambda sandbox=sandbox: harness.time_once(harness.BARE, sandbox)
                *times, bare = harness.side_by_side(runs, options.rounds).values()
                cells = [
                    f"{t.cpu_seconds * 1000:.1f} ms, {t.cpu_seconds / bare.cpu_seconds:.1f}x"
                    for t in times
                ]
                rows.append([f"{size:,}", label, *cells])
    harness.print_table(["Skills", "Prompt", "ak", *["Baseline"] * bool(options.baseline)], rows)


if __name__ == "__main__":
    main()
