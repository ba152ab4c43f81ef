"""Whole-process time of a route and of the hook, beside a bare interpreter and the peers."""

import json
import shutil
import sys
import tempfile
import time

from tests.benchmarks import harness

INTENTS = [
    "write a terraform module for an S3 bucket with versioning",
    "our postgres queries got slow after the last deploy, find out why and add the right indexes",
    "audit this React form for accessibility problems and screen reader support",
]
VIETNAMESE = "tối ưu truy vấn postgres đang chạy chậm và thêm chỉ mục phù hợp"
BM25S_INDEX = """
import pathlib, sys, bm25s, Stemmer
files = sorted(pathlib.Path(sys.argv[1]).glob("*/SKILL.md"))
texts = [file.read_text() for file in files]
tokens = bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), show_progress=False)
index = bm25s.BM25()
index.index(tokens, show_progress=False)
index.save(sys.argv[2])
"""
BM25S_QUERY = """
import sys, bm25s, Stemmer
tokens = bm25s.tokenize(sys.argv[2], stemmer=Stemmer.Stemmer("english"), show_progress=False)
print(bm25s.BM25.load(sys.argv[1], mmap=True).retrieve(tokens, k=3, show_progress=False))
"""
COMMAND = """
from agentkit.sdk.commands import Command
def ak_commands(): return [Command("NAME", "Do nothing.", "os:getpid")]
"""
HOST = """
from agentkit.sdk.hosts import Host
class Idle(Host): name, title, default_home = "NAME", "Idle", "~/.NAME"
def ak_hosts(): return [Idle()]
"""
MORE_PLUGINS = [
    *[("consumer", "def ak_consumers(): return []")] * 4,
    *[("provider", "def ak_providers(): return []")] * 4,
    *[("redactor", "def ak_redaction_rules(): return []")] * 4,
    *[("router", "def ak_routing_scorers(): return []")] * 6,
    *[("command", COMMAND)] * 6,
    *[("host", HOST)] * 6,
]


def in_turn(box, command):
    """A run of the command, on the next intent each time."""
    turns = iter(INTENTS * 1000)
    return lambda: harness.time_once(command(next(turns)), box)


def route(box, intent):
    return [*box.command, "skills", "route", intent, "--json"]


def hook_run(box):
    sessions = iter(range(1_000_000))

    def run():
        number = next(sessions)
        prompt = INTENTS[number % len(INTENTS)]
        payload = {"session_id": f"s{number}", "cwd": str(box.project), "prompt": prompt}
        file = box.write(box.folder / "payload.json", json.dumps(payload))
        return harness.time_once([*box.command, "hook", "prompt"], box, stdin=file)

    return run


def bm25s_index(box):
    return [sys.executable, "-c", BM25S_INDEX, box.claude_home / "skills", box.folder / "bm25s"]


def warm(box, size, rounds):
    lockkeeper = shutil.which("lockkeeper", path=box.command[0].rpartition("/")[0])
    indexes = [route(box, INTENTS[0]), [*route(box, INTENTS[0]), "--as-host"], bm25s_index(box)]
    for command in (*indexes, [lockkeeper, "rebuild"]):
        harness.time_once(command, box)
    query = [sys.executable, "-c", BM25S_QUERY, box.folder / "bm25s"]
    timings = harness.side_by_side(
        {
            "bare": lambda: harness.time_once(harness.BARE, box),
            "route": in_turn(box, lambda intent: route(box, intent)),
            "Vietnamese": lambda: harness.time_once(route(box, VIETNAMESE), box),
            "hook": hook_run(box),
            "bm25s": in_turn(box, lambda intent: [*query, intent]),
            "lockkeeper": in_turn(box, lambda intent: [lockkeeper, "route", intent, "--json"]),
        },
        rounds,
    )
    bare = timings.pop("bare").seconds
    ratios = [f"{timing.seconds / bare:.1f}x" for timing in timings.values()]
    memory = harness.peak_megabytes(route(box, INTENTS[0]), box)
    return [f"{size:,}", f"{bare * 1000:.1f} ms", *ratios, f"{memory:.0f} MB"]


def indexing(box, size, rounds):
    edited = sorted((box.claude_home / "skills").glob("*/SKILL.md"))[size // 2]

    def first():
        shutil.rmtree(box.cache)
        return harness.time_once(route(box, INTENTS[0]), box)

    def after_edit():
        edited.write_text(edited.read_text() + "\nOne more line.")
        time.sleep(0.1)
        return harness.time_once(route(box, INTENTS[0]), box)

    def in_new_project():
        kits = tempfile.mkdtemp(dir=box.folder)  # other roots make another index
        return harness.time_once(["env", f"AGENTKIT_KITS_DIR={kits}", *route(box, INTENTS[0])], box)

    runs = {"first": first, "edit": after_edit, "project": in_new_project}
    runs["bm25s"] = lambda: harness.time_once(bm25s_index(box), box)
    first, edit, new, peer = (each.seconds for each in harness.side_by_side(runs, rounds).values())
    return [
        f"{size:,}",
        f"{first:.2f} s ({first / peer:.2f}x bm25s)",
        f"{edit:.3f} s ({edit / first:.2f}x the first)",
        f"{new:.3f} s",
        f"{peer:.2f} s",
    ]


def against(other, data, rounds, size, plugins):
    """A row: each time as a multiple of another build's, with these plugins added to both."""
    catalog = harness.resized(harness.read_catalog(data, "pool"), size)
    with harness.scratch() as ours, harness.scratch() as theirs:
        theirs.command = [other]
        runs = {}
        for box in ours, theirs:
            harness.write_catalog(box.claude_home / "skills", catalog)
            for number, (kind, source) in enumerate(plugins):
                box.plugin(kind, f"idle{number}", source.replace("NAME", f"idle{number}"))
            runs["route", box] = in_turn(box, lambda intent, box=box: route(box, intent))
            runs["hook", box] = hook_run(box)
            runs["help", box] = in_turn(box, lambda _, box=box: [*box.command, "--help"])
        time.sleep(0.1)  # what is newer is not remembered
        harness.time_once([*route(ours, INTENTS[0]), "--as-host"], ours)
        harness.side_by_side(runs, 2)
        taken = harness.side_by_side(runs, rounds)
    ratios = (taken[k, ours].seconds / taken[k, theirs].seconds for k in ("route", "hook", "help"))
    return [f"{size:,}", len(plugins), *(f"{ratio:.2f}" for ratio in ratios)]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10000])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--against", metavar="AK", help="only compare with this other `ak` program")
    arguments = parser.parse_args()
    if arguments.against:
        rows = [
            against(arguments.against, arguments.data, arguments.rounds, size, plugins)
            for size in arguments.sizes
            for plugins in ([], MORE_PLUGINS)
        ]
        return harness.print_table(["Skills", "More plugins", "Route", "Hook", "`--help`"], rows)
    pool = harness.read_catalog(arguments.data, "pool")
    warm_rows, index_rows = [], []
    for size in arguments.sizes:
        with harness.scratch() as box:
            harness.write_catalog(box.claude_home / "skills", harness.resized(pool, size))
            warm_rows.append(warm(box, size, arguments.rounds))
            index_rows.append(indexing(box, size, 1 if size > 2000 else 5))
    header = ["Skills", "Bare", "Route", "In Vietnamese", "Hook", "bm25s", "lockkeeper", "Memory"]
    harness.print_table(header, warm_rows)
    header = ["Skills", "First index", "After one edit", "In a new project", "bm25s index"]
    return harness.print_table(header, index_rows)


if __name__ == "__main__":
    main()
