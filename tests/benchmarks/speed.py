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
IDLE_PLUGINS = {
    "consumer": "ak_consumers",
    "provider": "ak_providers",
    "redactor": "ak_redaction_rules",
    "scanner": "ak_evidence_scanners",
    "router": "ak_routing_scorers",
}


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


def with_more_plugins(catalog, rounds):
    with harness.scratch() as plain, harness.scratch() as crowded:
        for kind, hook in IDLE_PLUGINS.items():
            for number in range(6):
                crowded.plugin(kind, f"idle{number}", f"def {hook}():\n    return []\n")
        for box in (plain, crowded):
            harness.write_catalog(box.claude_home / "skills", catalog)
        runs = {
            box: in_turn(box, lambda text, box=box: route(box, text)) for box in (plain, crowded)
        }
        without, more = harness.side_by_side(runs, rounds * 3).values()
    print(f"With 30 more plugins, 6 of them routers: {more.seconds / without.seconds:.2f}x")


def against(other, data, rounds):
    """Each time as a multiple of another build's, over 1,000 Skills."""
    catalog = harness.resized(harness.read_catalog(data, "pool"), 1000)
    cases = (harness.read_lines(data / "routing/coding/cases.jsonl") * 2)[:1000]
    with harness.scratch() as ours, harness.scratch() as theirs:
        theirs.command = [other]
        runs = {}
        for box in ours, theirs:
            harness.write_catalog(box.claude_home / "skills", catalog)
            batch = route(box, "--batch")[:-1]
            batch.append(box.write("batch.jsonl", "\n".join(map(json.dumps, cases))))
            runs["Route", box] = in_turn(box, lambda intent, box=box: route(box, intent))
            runs["Hook", box] = hook_run(box)
            runs["1,000 intents", box] = lambda box=box, batch=batch: harness.time_once(batch, box)
        harness.side_by_side(runs, 1)
        harness.time_once([*route(ours, INTENTS[0]), "--as-host"], ours)
        taken = harness.side_by_side(runs, rounds)
        for label in "Route", "Hook", "1,000 intents":
            print(f"{label}: {taken[label, ours].seconds / taken[label, theirs].seconds:.2f}x")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10000])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--against", metavar="AK", help="only compare with this other `ak` program")
    arguments = parser.parse_args()
    if arguments.against:
        return against(arguments.against, arguments.data, arguments.rounds)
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
    harness.print_table(header, index_rows)
    return with_more_plugins(harness.resized(pool, 100), arguments.rounds)


if __name__ == "__main__":
    main()
