"""Time building a Skill's request beside a first `ak skills usage`, on a home with real history.

Usage: python -m tests.benchmarks.learn HOME SKILL

The home is only read. Every run starts with an empty cache.
"""

import argparse
import shutil
from functools import partial

from tests.benchmarks.harness import print_table, scratch, side_by_side, time_once


def first_run(box, *words):
    shutil.rmtree(box.folder / "cache", ignore_errors=True)
    return time_once([*box.command, "skills", *words], box)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("skill")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with scratch() as box:
        box.env |= {
            "HOME": options.home,
            "AGENTKIT_HOME": str(box.agentkit_home),
            "XDG_CACHE_HOME": str(box.folder / "cache"),
        }
        request = ("learn", options.skill, "--all-projects", "--request", "request.md")
        runs = {
            "First `usage`": partial(first_run, box, "usage"),
            "First `learn --request`": partial(first_run, box, *request),
            "`learn --request` again": partial(time_once, [*box.command, "skills", *request], box),
        }
        timings = side_by_side(runs, options.rounds)
    rows = [[name, f"{t.seconds:.2f}", f"{t.cpu_seconds:.2f}"] for name, t in timings.items()]
    print_table(["", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
