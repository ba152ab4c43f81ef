"""How well routing answers a set of cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agentkit.core.catalog.catalog import Catalog
from agentkit.core.catalog.skill import Skill
from agentkit.core.routing.cases import Case
from agentkit.core.routing.outcome import Confidence
from agentkit.core.routing.router import Router
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.text import plural

CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")


class Rate(NamedTuple):
    cases: int
    of: int

    @property
    def percent(self) -> float | None:
        """None when there is no case to count."""
        return 100 * self.cases / self.of if self.of else None


@dataclass(frozen=True)
class Trial:
    """One case, and what routing made of it."""

    line: int
    intent: str
    expected: tuple[str, ...]
    offered: tuple[str, ...]
    """Up to three aliases, best first; none for the outcome `NONE`."""
    confidence: Confidence | None = None

    @property
    def right(self) -> bool:
        return self.offered[0] in self.expected if self.offered else not self.expected


class Confusion(NamedTuple):
    expected: str
    offered: str
    cases: int


@dataclass(frozen=True)
class Measurement:
    trials: tuple[Trial, ...]
    warnings: tuple[Notice, ...] = ()

    @property
    def top1(self) -> Rate:
        """Of the cases that expect a Skill, those where one is offered first."""
        return _rate(trial.right for trial in self.trials if trial.expected)

    @property
    def top3(self) -> Rate:
        """Of the same cases, those where one is among the three that `--limit 3` offers."""
        return _rate(
            not set(trial.expected).isdisjoint(trial.offered)
            for trial in self.trials
            if trial.expected
        )

    @property
    def false_offers(self) -> Rate:
        """Of the cases that expect no Skill, those where one is offered."""
        return _rate(not trial.right for trial in self.trials if not trial.expected)

    def precision(self, confidence: Confidence) -> Rate:
        """Of the first offers made with this confidence, those that are right."""
        return _rate(trial.right for trial in self.trials if trial.confidence == confidence)

    @property
    def misses(self) -> tuple[Trial, ...]:
        return tuple(trial for trial in self.trials if not trial.right)

    @property
    def confusions(self) -> tuple[Confusion, ...]:
        """Which Skills took which others' cases, the most frequent first."""
        pairs = Counter(
            (t.expected[0], t.offered[0]) for t in self.misses if t.expected and t.offered
        )
        return tuple(Confusion(*pair, cases) for pair, cases in pairs.most_common())

    def shortfalls(
        self,
        min_top1: float | None = None,
        min_top3: float | None = None,
        max_false_offers: float | None = None,
    ) -> tuple[str, ...]:
        """Each threshold, in percent, that is missed. One with no case to judge it by is too."""
        found = []
        for label, rate, limit, worse in (
            ("Top-1", self.top1, min_top1, "below"),
            ("Top-3", self.top3, min_top3, "below"),
            ("The false offer rate", self.false_offers, max_false_offers, "above"),
        ):
            if limit is None:
                continue
            if rate.percent is None:
                found.append(f"{label} has a threshold, but no case measures it.")
            elif not (rate.percent >= limit if worse == "below" else rate.percent <= limit):
                share = f"{rate.percent:.1f}% ({rate.cases} of {rate.of})"
                found.append(f"{label} is {share}, {worse} {limit:g}%.")
        return tuple(found)


def measure_routing(
    router: Router,
    cases: Mapping[int, Case],
    progress: Progress | None = None,
) -> Measurement:
    """Route each case, given by line number. Raises AkError if one expects an unknown Skill."""
    skills = _expected_skills(router.catalog, cases)
    warnings = dict.fromkeys(_never_offered({*skills.values()} - {*router.inferable}))
    trials: list[Trial] = []
    for line, case in cases.items():
        route = router.route(case.intent, limit=3)
        if route.errors:
            raise AkError(*route.errors[0])
        warnings |= dict.fromkeys(route.warnings)
        expected = tuple(skills[name].alias for name in case.expect)
        offered = tuple(candidate.skill.alias for candidate in route.candidates)
        confidence = route.candidates[0].confidence if offered else None
        trials.append(Trial(line, case.intent, expected, offered, confidence))
        if progress:
            progress(len(trials), len(cases))
    return Measurement(tuple(trials), tuple(warnings))


def _expected_skills(catalog: Catalog, cases: Mapping[int, Case]) -> dict[str, Skill]:
    skills: dict[str, Skill] = {}
    for line, case in cases.items():
        for name in case.expect:
            try:
                skills[name] = skills.get(name) or catalog.find(name)
            except AkError as error:
                message = f"The case on line {line}: {error.message}"
                raise AkError("eval.cases_invalid", message, Exit.USAGE, error.remedy) from None
    return skills


def _never_offered(skills: Iterable[Skill]) -> list[Notice]:
    aliases = sorted({skill.alias for skill in skills})
    message = (
        f"The cases expect {plural(len(aliases), 'Skill')} that routing never offers, because of "
        "`user-invocable` (see --include-internal), `disable-model-invocation`, the host's "
        "settings or a fork: "
        f"{', '.join(aliases)}."
    )
    return [Notice("eval.not_inferred", message)] if aliases else []


def _rate(outcomes: Iterable[bool]) -> Rate:
    counts = Counter(outcomes)
    return Rate(counts[True], counts.total())
