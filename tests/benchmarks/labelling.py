"""How often a labeller who stops as soon as a winner is named is told the wrong one."""

import random
import statistics
from typing import NamedTuple

from agentkit.features.shadow.cases import ComparedCase
from agentkit.features.shadow.sample import sample_of
from agentkit.features.shadow.sheet import cases_to_label
from agentkit.features.shadow.verdict import contrast


class Scenario(NamedTuple):
    """Of the disagreements, the shares that the model and the rules get right."""

    model: float
    rules: float
    winner: str | None
    surest_first: bool = False
    """Whether the labeller sorts by the model's confidence, in place of the sheet's order."""


class Outcome(NamedTuple):
    winner: str | None
    labels: int
    covered: bool
    """Whether every interval on the way held the true difference."""


SCENARIOS = {
    "level": Scenario(0.5, 0.5, None),
    "overconfident": Scenario(0.31, 0.69, "baseline"),
    "overconfident, surest labelled first": Scenario(0.31, 0.69, "baseline", surest_first=True),
    "model better": Scenario(0.7, 0.25, "challenger"),
}


def label_until_decided(scenario, seed, disagreements=100, every=1):
    """Look at the verdict after every few labels. The model is right where it is surest."""
    chance, cases, truth = random.Random(seed), [], {}
    for line in range(disagreements):
        id, doubt = f"{seed}-{line}", chance.random()
        truth[id] = "b" if doubt < scenario.model else "a" if doubt > 1 - scenario.rules else "c"
        cases.append(ComparedCase(line, "q", "a", "b", 1 - doubt, id, None, 1 - doubt / 2, "demo"))
    order = cases_to_label(cases, 0)
    if scenario.surest_first:
        order.sort(key=lambda case: -case.confidence)
    covered = True
    for count, case in enumerate(order, 1):
        cases[case.line] = case._replace(expected=truth[case.id])
        if count % every == 0:
            found = contrast(cases, sample_of(cases))
            covered &= found.interval[0] <= scenario.model - scenario.rules <= found.interval[1]
            if found.winner:
                break
    return Outcome(found.winner, count, covered)


def main():
    from tests.benchmarks.harness import print_table

    rows = []
    for name, scenario in SCENARIOS.items():
        runs = [label_until_decided(scenario, seed) for seed in range(1000)]
        wrong = sum(run.winner not in (None, scenario.winner) for run in runs)
        right = [run.labels for run in runs if run.winner and run.winner == scenario.winner]
        labels = f"{statistics.median(right):.0f}" if right else "-"
        missed = sum(not run.covered for run in runs)
        rows.append([name, str(wrong), str(len(right)), labels, str(missed)])
    print_table(["Of 1,000 runs", "Wrong", "Right", "Median labels", "Interval ever missed"], rows)


if __name__ == "__main__":
    main()
