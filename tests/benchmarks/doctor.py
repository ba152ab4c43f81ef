"""`ak skills doctor` on the pool: its time beside a cold route, and what it finds."""

import shutil
from collections import Counter

from tests.benchmarks import harness
from tests.benchmarks.evaluation import print_beside_first


def main():
    options = harness.parser(__doc__).parse_args()
    with harness.scratch() as ak:
        harness.write_catalog(ak.claude_home / "skills", harness.read_catalog(options.data, "pool"))

        def cold(*arguments):
            shutil.rmtree(ak.cache, ignore_errors=True)
            return harness.time_once([*ak.command, "skills", *arguments], ak, ok=(0, 1))

        runs = {
            "`route`, no index": lambda: cold("route", "review my pull request"),
            "`doctor`, no index": lambda: cold("doctor"),
        }
        print_beside_first(harness.side_by_side(runs, 5))
        findings = ak("skills", "doctor", "--json").data["findings"]
    harness.print_table(["Code", "Findings"], Counter(each["code"] for each in findings).items())
    for number, finding in enumerate(findings[:20], 1):
        print(f"{number:>2}. {finding['message']}")


if __name__ == "__main__":
    main()
