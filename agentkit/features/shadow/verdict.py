"""What the labels so far say about all the requests: which side leads, and each one's accuracy.

Where two sides agree, neither gains. So a lead is estimated from the disagreements alone, and
scaled by their share of the cases, which is known without any label.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import Literal

from agentkit.features.shadow.cases import ComparedCase
from agentkit.features.shadow.confidence_sequence import RISK, Observations, interval, rules_out
from agentkit.features.shadow.results import Record
from agentkit.features.shadow.sample import Sample
from agentkit.features.shadow.statistics import Figure

_LEVEL = 0.5
"""The mean of `_advantage` if neither side leads."""
_MOST_LABELS = 100_000
"""Sides that so many more labels would not tell apart are as good as level."""
_NEVER = math.inf
"""As a threshold of confidence: the rules always decide."""


class Contrast(Record):
    """How often each of two sides matched the same reference, and whether one is ahead."""

    count: int
    """The answers that have a reference."""
    baseline: int
    """The matches of the rules, or of the first of two runs."""
    challenger: int
    """The matches of the model, or of the second run."""
    difference: Figure | None
    """The challenger's share less the baseline's, estimated for all answers, labelled or not."""
    interval: tuple[Figure, Figure]
    """95%, of `difference`, wherever the labelling stops."""
    winner: Literal["baseline", "challenger"] | None
    typical: bool
    """False if labels were left out of the estimate, as plainly not chosen at random."""
    unlabelled: int
    """The answers on which the two differ, and which have no reference."""
    more_labels: int | None
    """About how many more such answers need a label to name a winner, unless they are level."""


class Decider(Record):
    """One way to decide: by the rules, by the model, or by the model only when it is sure."""

    kind: Literal["rules", "model", "mix"]
    at_least: float | None
    """For a mix, the confidence from which the model decides."""
    model_share: Figure
    """Of all the answers, those that the model decides."""
    accuracy: Figure
    interval: tuple[Figure, Figure]
    gain: Figure
    """Its accuracy less the rules'."""
    gain_interval: tuple[Figure, Figure]


class Accuracy(Record):
    """The share of all answers in which each decider would match the labels."""

    rules: Decider
    model: Decider
    mixes: tuple[Decider, ...]
    best_threshold: float | None
    """That of the most accurate mix, unless one side alone does as well."""
    chosen_on_these_labels: bool
    """Whether it is the best of several here, which flatters it."""


def contrast(cases: Sequence[ComparedCase], differing: Sample) -> Contrast | None:
    """The `model` of each case against its `legacy`. `differing` are their disagreements."""
    labelled = [case for case in cases if case.expected is not None]
    if not labelled:
        return None
    seen = differing.observations(_advantage)
    lead, (low, high) = _lead(differing, 0, len(cases))
    unlabelled = sum(case.expected is None for case in differing.cases)
    decided = low > 0 or high < 0
    more = None if decided else _more_labels(seen, len(differing.drawn))
    return Contrast(
        count=len(labelled),
        baseline=sum(case.legacy == case.expected for case in labelled),
        challenger=sum(case.model == case.expected for case in labelled),
        difference=lead if differing.drawn or not differing.cases else None,
        interval=(low, high),
        winner=("challenger" if low > 0 else "baseline") if decided else None,
        typical=differing.typical,
        unlabelled=unlabelled,
        more_labels=more,
    )


def accuracy(agreeing: Sample, differing: Sample, thresholds: Sequence[float]) -> Accuracy | None:
    """None until both the agreements and the disagreements have labels."""
    cases = [*agreeing.cases, *differing.cases]
    parts = [part for part in (agreeing, differing) if part.cases]
    if not all(part.drawn for part in parts):
        return None

    def decider(kind: Literal["rules", "model", "mix"], least: float) -> Decider:
        matches = partial(_matches, least=least)
        low = high = 0.0
        for part in parts:
            part_low, part_high = interval(part.observations(matches), RISK / len(parts))
            low += part_low * len(part.cases) / len(cases)
            high += part_high * len(part.cases) / len(cases)
        gain, gain_interval = _lead(differing, least, len(cases))
        return Decider(
            kind=kind,
            at_least=least if kind == "mix" else None,
            model_share=sum(is_sure(case, least) for case in cases) / len(cases),
            accuracy=sum(part.total(matches) for part in parts) / len(cases),
            interval=(low, high),
            gain=gain,
            gain_interval=gain_interval,
        )

    mixes = [decider("mix", least) for least in thresholds]
    mixes = [mix for mix in mixes if mix.model_share]
    rules, model = decider("rules", _NEVER), decider("model", 0)
    # Of equally accurate ones the first is taken, so a mix must beat both sides.
    best = max([rules, model, *mixes], key=lambda each: each.accuracy)
    return Accuracy(
        rules=rules,
        model=model,
        mixes=tuple(mixes),
        best_threshold=best.at_least,
        chosen_on_these_labels=best.kind == "mix" and len(mixes) > 1,
    )


def is_sure(case: ComparedCase, least: float) -> bool:
    return (case.confidence or 0) >= least


def _matches(case: ComparedCase, least: float) -> bool:
    """Whether the label is the model's answer if it is that sure, and else the rules'."""
    return case.expected == (case.model if is_sure(case, least) else case.legacy)


def _advantage(case: ComparedCase, least: float = 0) -> float:
    """1 if following a model that is so sure gains a match, 0 if it loses one, else a half."""
    return (1 + _matches(case, least) - _matches(case, _NEVER)) / 2


def _lead(differing: Sample, least: float, answers: int) -> tuple[float, tuple[float, float]]:
    """What following a model that is so sure gains, as a share of all answers, and its interval."""
    if not any(is_sure(case, least) for case in differing.cases):
        return 0, (0, 0)
    share = len(differing.cases) / answers
    low, high = interval(differing.observations(partial(_advantage, least=least)))
    gained = differing.total(lambda case: 2 * _advantage(case, least) - 1)
    return gained / answers, ((2 * low - 1) * share, (2 * high - 1) * share)


def _more_labels(seen: Observations, labelled: int) -> int | None:
    """The fewest that would name a winner, if they fell as the labels have so far."""

    def would_decide(more: int) -> bool:
        growth = (labelled + more) / labelled
        return rules_out({each: times * growth for each, times in seen.items()}, _LEVEL)

    if not labelled or not would_decide(_MOST_LABELS):
        return None
    return max(1, bisect_left(range(_MOST_LABELS), True, key=would_decide))
