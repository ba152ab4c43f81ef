"""An interval for a mean that holds however often one looks at it, and wherever one stops.

It is the betting confidence sequence of Waudby-Smith and Ramdas, "Estimating means of bounded
random variables by betting" (arXiv:2010.09686), with the evenly spaced bets that their library
`confseq` calls dKelly.

To test a candidate mean, ten gamblers each stake a fixed part of their money on every observation
lying above it, and ten on its lying below. If it is the true mean, the game is fair, and their
average wealth ever grows 20-fold in at most one run in 20. So a candidate at which it has is
ruled out. Fixed stakes make the order of the observations irrelevant.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

RISK = 0.05
_STAKES = [gambler / 11 for gambler in range(1, 11)]
_PRECISION = 1e-5


class Observation(NamedTuple):
    """One independent draw."""

    value: float
    """From 0 to 1."""
    weight: float = 1
    """At most 1. It scales the stake, so that the interval is for the weighted mean."""


Observations = Mapping[Observation, float]
"""How often each was seen."""


def interval(seen: Observations, risk: float = RISK) -> tuple[float, float]:
    """The means that are not ruled out. The true one is ever left out with that `risk` at most."""
    weight = sum(each.weight * times for each, times in seen.items())
    if not weight:
        return 0, 1
    mean = sum(each.value * each.weight * times for each, times in seen.items()) / weight
    return _end(seen, risk, mean, 0), _end(seen, risk, mean, 1)


def rules_out(seen: Observations, mean: float, risk: float = RISK) -> bool:
    """Whether `interval` leaves out that mean, which lies strictly between 0 and 1."""
    above = [(each.weight * (each.value - mean) / mean, times) for each, times in seen.items()]
    below = [(-payoff * mean / (1 - mean), times) for payoff, times in above]
    # As logarithms, since wealth soon outgrows a float.
    wealth = [
        sum([times * math.log1p(stake * payoff) for payoff, times in payoffs])
        for payoffs in (above, below)
        for stake in _STAKES
    ]
    enough = len(wealth) / risk
    return max(wealth) >= math.log(enough) or sum(map(math.exp, wealth)) >= enough


def _end(seen: Observations, risk: float, inside: float, outside: float) -> float:
    """Bisect between a mean that is not ruled out and the end of the scale."""
    while abs(outside - inside) > _PRECISION:
        middle = (inside + outside) / 2
        if rules_out(seen, middle, risk):
            outside = middle
        else:
            inside = middle
    return outside
