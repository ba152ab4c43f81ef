"""`ak skills doctor` on the pool and on four times as many Skills, beside a cold route."""

import shutil
from functools import partial

from tests.benchmarks import harness


def cold(ak, *arguments):
    shutil.rmtree(ak.cache, ignore_errors=True)
    return harness.time_once([*ak.command, "skills", *arguments], ak, ok=(0, 1))


def main():
    pool = harness.read_catalog(harness.parser(__doc__).parse_args().data, "pool")
    with harness.scratch() as small, harness.scratch() as large:
        for ak, size in ((small, 1000), (large, 4000)):
            harness.write_catalog(ak.claude_home / "skills", harness.resized(pool, size))
        runs = {
            "`route`, 1,000 Skills": partial(cold, small, "route", "review my pull request"),
            "`doctor`, 1,000 Skills": partial(cold, small, "doctor"),
            "`doctor`, 4,000 Skills": partial(cold, large, "doctor"),
        }
        timings = harness.side_by_side(runs, 3)
    rows = ([label, f"{t.seconds:.2f}", f"{t.cpu_seconds:.2f}"] for label, t in timings.items())
    harness.print_table(["Command", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
