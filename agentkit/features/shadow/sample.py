"""Which labelled cases may speak for the unlabelled ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from agentkit.features.shadow.cases import ComparedCase, by_margin, label_id, random_place
from agentkit.features.shadow.confidence_sequence import Observation, Observations

_MOST_DEVIATIONS = 3
"""A random choice strays so many standard deviations in one trait about 3 times in 1,000."""
_LEAST_CHANCE = 0.01
"""Below it, a run of labelled cases is taken for a choice. So often, a random one is mistaken."""
_COMMON = 0.1
"""An answer is a trait only with this share of the cases: a rare one strays far by chance."""

Scoring = Callable[[ComparedCase], float]
"""From 0 to 1, for a labelled case."""


class Sample(NamedTuple):
    """Some cases, and those of them that count as drawn at random and labelled."""

    cases: Sequence[ComparedCase]
    drawn: Sequence[ComparedCase]
    typical: bool
    """False if labels were left out, since they were plainly not chosen at random."""

    def where(self, holds: Callable[[ComparedCase], bool]) -> "Sample":
        """The same for a part of the cases."""
        return Sample([*filter(holds, self.cases)], [*filter(holds, self.drawn)], self.typical)

    def total(self, score: Scoring) -> float:
        """An estimate of the sum over all the cases. It is exact once they all are labelled."""
        return sum(map(score, self.drawn)) * len(self.cases) / max(len(self.drawn), 1)

    def observations(self, score: Scoring) -> Observations:
        """One for each request, since the answers to a request tend to be right together.

        While labels are missing, so do the results that share an id: one label draws them all.
        """
        whole = len(self.drawn) == len(self.cases)

        def request(case: ComparedCase) -> tuple[str, int]:
            return label_id(case), case.line if whole else 0

        largest = max(Counter(map(request, self.cases)).values(), default=1)
        scores = defaultdict(list)
        for case in self.drawn:
            scores[request(case)].append(score(case))
        return Counter(
            Observation(sum(each) / len(each), len(each) / largest) for each in scores.values()
        )


def sample_of(cases: Sequence[ComparedCase]) -> Sample:
    """All the labelled cases, unless they are untypical of the rest.

    Then only those count that open the random order without a gap, which are a random draw
    whatever else was labelled.
    """
    labelled = [case for case in cases if case.expected is not None]
    if len(labelled) in (0, len(cases)):
        return Sample(cases, labelled, typical=True)
    opening = opening_of(cases)
    if len(opening.drawn) == len(labelled) or _look_random(cases):
        return Sample(cases, labelled, typical=True)
    return opening._replace(typical=False)


def opening_of(cases: Sequence[ComparedCase]) -> Sample:
    """The labelled cases before the first gap in the random order."""
    in_order = sorted(cases, key=random_place)
    drawn = list(takewhile(lambda case: case.expected is not None, in_order))
    return Sample(cases, drawn, typical=True)


def _look_random(cases: Sequence[ComparedCase]) -> bool:
    """Whether the labelled cases could have been picked by chance."""
    return not _favour_the_surest(cases) and not any(map(_is_skewed, _traits(cases)))


def _favour_the_surest(cases: Sequence[ComparedCase]) -> bool:
    """Whether more of the model's very surest cases are labelled than chance explains.

    A report lists those, so they are often labelled first. Five are too few to skew a trait, and
    yet enough of a head start to treble the risk of a needless winner.
    """
    is_labelled = [case.expected is not None for case in sorted(cases, key=by_margin)]
    labelled, surest = sum(is_labelled), is_labelled.index(False)
    chance = math.prod((labelled - rank) / (len(cases) - rank) for rank in range(surest))
    return chance < _LEAST_CHANCE


def _traits(cases: Sequence[ComparedCase]) -> Iterator[list[tuple[ComparedCase, float]]]:
    """Each case with a number, for each thing that one may sort or filter a sheet by."""
    for key in (by_margin, lambda case: (-(case.confidence or 0), case.line), lambda c: c.line):
        yield [(case, rank) for rank, case in enumerate(sorted(cases, key=key))]
    for answers in ([case.legacy for case in cases], [case.model for case in cases]):
        for common, count in Counter(answers).items():
            if count >= _COMMON * len(cases):
                yield [(case, each == common) for case, each in zip(cases, answers, strict=True)]


def _is_skewed(trait: Sequence[tuple[ComparedCase, float]]) -> bool:
    """Whether the labelled cases' mean lies further from that of all than chance explains."""
    chosen = [value for case, value in trait if case.expected is not None]
    mean = sum(value for _, value in trait) / len(trait)
    variance = sum((value - mean) ** 2 for _, value in trait) / (len(trait) - 1)
    deviation = math.sqrt(variance * (1 / len(chosen) - 1 / len(trait)))
    return abs(sum(chosen) / len(chosen) - mean) > _MOST_DEVIATIONS * deviation
