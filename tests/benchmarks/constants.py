"""Fit the lexical router's weights and cut-off, and test each fit on a suite that it never saw."""

from math import ceil
from typing import NamedTuple

import numpy as np

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.routing.cases import Case
from agentkit.features.route.measure import Measurement, Trial
from agentkit.sdk.routing import MOST_MATCHES, Query
from agentkit.testing.checks.routing import MemoryIndex
from agentkit_router_lexical import LexicalScorer
from agentkit_router_lexical.clues import WEIGHTS
from agentkit_router_lexical.scorer import ENOUGH, readings
from tests.benchmarks import harness
from tests.benchmarks.suites import SUITES, figures, read_suite, subsets

KINDS = list(WEIGHTS)
# The goals are 10%, and 15% on the hard negatives of vendor. A tenth of each is left to spare.
MOST_FALSE_OFFERS = {"coding": 0.09, "vendor": 0.135, "tools": 0.09}
RIDGE = 0.2


class Constants(NamedTuple):
    weights: dict[str, float]
    enough: float


class Example(NamedTuple):
    case: Case
    names: list[str]
    """The shortlisted Skills of every reading."""
    clues: np.ndarray
    """For each of them, the fit that each kind of clue gives at weight 1."""


def examples(suite):
    names = sorted(suite.catalog)
    skills = [parse_skill(suite.catalog[name]).words(name) for name in names]
    index = MemoryIndex(LexicalScorer(), skills)
    for case in suite.cases.values():
        rows = [
            (
                names[n],
                [sum(c[-1] for c in clues if c[0] == kind) * each.scales[n] for kind in KINDS],
            )
            for each in readings(Query(case.intent), index)
            for n, clues in each.clues.items()
            if clues
        ]
        clues = np.array([row for _, row in rows]).reshape(-1, len(KINDS))
        yield Example(case, [name for name, _ in rows], clues)


def fit_weights(training):
    """Make an expected Skill the likeliest of its shortlist: a softmax, by Newton's method."""
    usable = [each for each in training if set(each.names) & set(each.case.expect)]
    clues = np.zeros((len(usable), 2 * MOST_MATCHES, len(KINDS)))
    listed, right = np.zeros((2, *clues.shape[:2]))
    for row, (case, names, found) in enumerate(usable):
        clues[row, : len(names)], listed[row, : len(names)] = found, 1
        right[row, : len(names)] = [name in case.expect for name in names]
    weights = np.zeros(len(KINDS))
    for _ in range(10):
        chances = normalised(np.exp(clues @ weights) * listed)
        spread = (clues - (chances[..., None] * clues).sum(1, keepdims=True)).reshape(
            -1, len(KINDS)
        )
        slope = (normalised(chances * right) - chances).ravel() @ spread - RIDGE * weights
        curvature = (spread.T * chances.ravel()) @ spread + RIDGE * np.eye(len(KINDS))
        weights += np.linalg.solve(curvature, slope)
    return dict(zip(KINDS, (weights / weights[0]).round(2).tolist(), strict=True))


def normalised(rows):
    return rows / rows.sum(1, keepdims=True)


def best(example, weights):
    """The best fit, and whose it is."""
    fits = example.clues @ list(weights.values())
    return (fits.max(), example.names[fits.argmax()]) if example.names else (0.0, "")


def fit(sets, suite_names):
    """The cut-off is the lowest that keeps false offers in bounds on every set of these suites."""
    weights = fit_weights([each for name in suite_names for each in sets[name, None]])
    needed = [
        np.quantile(fits, 1 - MOST_FALSE_OFFERS[name], method="higher")
        for (name, _), held in sets.items()
        if name in suite_names
        and (fits := [best(each, weights)[0] for each in held if not each.case.expect])
    ]
    return Constants(weights, ceil(1000 * max(needed)) / 1000)


def measure(held, constants):
    trials = []
    for line, example in enumerate(held):
        top, name = best(example, constants.weights)
        offered = (name,) if top >= constants.enough else ()
        trials.append(Trial(line, example.case.intent, example.case.expect, offered))
    return figures(Measurement(tuple(trials)))


def main():
    data = harness.parser(__doc__).parse_args().data
    sets = {(name, None): list(examples(read_suite(data, name))) for name in SUITES}
    for size in 5, 20:
        parts = subsets(read_suite(data, "coding"), size)
        sets["coding", size] = [each for part in parts for each in examples(part)]
    everything = fit(sets, SUITES)
    without = {name: fit(sets, [other for other in SUITES if other != name]) for name in SUITES}
    rows = [
        [
            f"{name}, catalogs of {size}" if size else name,
            measure(held, without[name]),
            without[name].enough,
            measure(held, everything),
        ]
        for (name, size), held in sets.items()
    ]
    harness.print_table(["Suite", "Fitted without it", "That fit's cut-off", "Fitted on all"], rows)
    print(f"Fitted: {everything}\nShipped: {Constants(WEIGHTS, ENOUGH)}")


if __name__ == "__main__":
    main()
