"""How far two deciders agree, and which of them more often matched a third."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple

from pydantic import PlainSerializer

from agentkit.features.shadow.results import Record

Figure = Annotated[float, PlainSerializer(lambda figure: round(figure, 4))]
_Z = 1.959964
"""The normal quantile for a two-sided 95% interval."""


class Tally(NamedTuple):
    """The answers that one request got on one topic."""

    agreed: int
    asked: int


def agreement_interval(requests: Mapping[Tally, int]) -> tuple[float, float]:
    """The 95% Wilson interval of the share that agreed, from how often each tally occurred.

    Answers to one request share its state, so they tend to agree or differ together. They
    count for as many independent answers as would vary that much (Kish's design effect).
    """
    asked = sum(tally.asked * times for tally, times in requests.items())
    share = sum(tally.agreed * times for tally, times in requests.items()) / asked
    spread = sum((t.agreed - share * t.asked) ** 2 * times for t, times in requests.items())
    count = sum(requests.values())
    if share in (0, 1) or count == 1:
        # With no variation to measure, assume the worst: one request is one answer.
        size = float(count)
    else:
        size = asked / max(1.0, spread / (asked * share * (1 - share)))
    centre = share + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def cohens_kappa(confusion: Mapping[tuple[str, str], int]) -> float | None:
    """Agreement beyond chance. None where both always give the same one answer."""
    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for (row, column), count in confusion.items():
        rows[row] += count
        columns[column] += count
    total = rows.total()
    agreed = sum(count for (row, column), count in confusion.items() if row == column)
    by_chance = sum(count * columns[label] for label, count in rows.items())
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


class Contrast(Record):
    """How often each of two sides matched the same reference, on the same answers."""

    count: int
    baseline: int
    """The matches of the rules, or of the first of two runs."""
    challenger: int
    """The matches of the model, or of the second run."""
    difference: Figure
    """The challenger's share less the baseline's."""
    interval: tuple[Figure, Figure]
    """95%, paired, of `difference`."""


class Matches:
    """Running counts for a Contrast."""

    def __init__(self) -> None:
        self._count = self._baseline = self._challenger = 0
        self._requests: Counter[tuple[int, int]] = Counter()

    def add(self, answers: Iterable[tuple[str | None, str, str]]) -> None:
        """Count one request's (reference, baseline, challenger), where there is a reference."""
        if known := [each for each in answers if each[0] is not None]:
            baseline, challenger = (sum(each[0] == each[n] for each in known) for n in (1, 2))
            self._count += len(known)
            self._baseline += baseline
            self._challenger += challenger
            self._requests[challenger - baseline, len(known)] += 1

    def contrast(self) -> Contrast | None:
        if not self._count:
            return None
        return Contrast(
            count=self._count,
            baseline=self._baseline,
            challenger=self._challenger,
            difference=(self._challenger - self._baseline) / self._count,
            interval=_difference_interval(self._requests),
        )


def _difference_interval(requests: Mapping[tuple[int, int], int]) -> tuple[float, float]:
    """The 95% interval of how much more often one side matched than the other, on the same answers.

    It takes how often each request's (lead, answers) occurred. One made-up request in favour of
    each side keeps it honest for few cases (Bonett and Price), and the variance is that between
    requests, since the answers to one request are not independent.
    """
    padded = Counter(requests) + Counter({(1, 1): 1, (-1, 1): 1})
    asked = sum(answers * times for (_, answers), times in padded.items())
    mean = sum(lead * times for (lead, _), times in padded.items()) / asked
    spread = sum((lead - mean * answers) ** 2 * times for (lead, answers), times in padded.items())
    margin = _Z * math.sqrt(spread) / asked
    return max(-1.0, mean - margin), min(1.0, mean + margin)
