"""What evaluating a candidate among 1,000 Skills costs, beside a cold route over them."""

import shutil

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.testing.transcripts import Transcript
from tests.benchmarks import harness

SKILL = "copy-editing"


def main():
    options = harness.parser(__doc__).parse_args()
    published = harness.read_catalog(options.data, "coding")[SKILL]
    cases = harness.read_lines(options.data / "routing/coding/cases.jsonl")
    requests = [case["intent"] for case in cases if case["expect"] == [SKILL]]
    with harness.scratch() as ak:
        catalog = harness.resized(harness.read_catalog(options.data, "pool"), 1000)
        harness.write_catalog(ak.claude_home / "skills", catalog)
        ak.skill(SKILL, "Edit text.", parse_skill(published).body)
        ak.write("draft/files/SKILL.md", published)
        for request in requests:
            missed = Transcript(ak.project).prompt(request).reply()
            missed.prompt(f"use the {SKILL} skill").skill(SKILL).reply().save(ak.claude_home)
        improve = ["skills", "improve", SKILL, "--session", "all", "--candidate", "draft"]
        candidate = ak(*improve, "--json").data["candidate"]
        assert len(candidate["evaluation"]["tasks"]) >= 3
        evaluate = ["skills", "evolution", "evaluate", candidate["candidateId"], "--dry-run"]
        route = ["skills", "route", requests[0]]

        def cold(arguments):
            shutil.rmtree(ak.cache, ignore_errors=True)
            return harness.time_once([*ak.command, *arguments], ak)

        def warm(arguments):
            ak(*route)
            return harness.time_once([*ak.command, *arguments], ak)

        runs = {
            "`route`, no index": lambda: cold(route),
            "`evolution evaluate`, no index": lambda: cold(evaluate),
            "`improve --candidate --dry-run`, no index": lambda: cold([*improve, "--dry-run"]),
            "`evolution evaluate`, index stored": lambda: warm(evaluate),
            "`improve --candidate --dry-run`, index stored": lambda: warm([*improve, "--dry-run"]),
        }
        print_beside_first(harness.side_by_side(runs, 5))


def print_beside_first(timings):
    route = next(iter(timings.values()))
    rows = [
        [
            label,
            f"{timing.seconds:.2f}",
            f"{timing.seconds / route.seconds:.2f}",
            f"{timing.cpu_seconds / route.cpu_seconds:.2f}",
        ]
        for label, timing in timings.items()
    ]
    harness.print_table(["Command", "Seconds", "Times a cold route", "In CPU time"], rows)


if __name__ == "__main__":
    main()
