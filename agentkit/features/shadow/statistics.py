"""How far two deciders agree."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import PlainSerializer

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
