"""How well routing answers a set of cases."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agentkit.core.catalog.catalog import Catalog, load_catalog
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.core.redaction import MARKER, load_redactor
from agentkit.core.routing.cases import PROMPT_KEY, Case, read_cases
from agentkit.core.routing.router import Router
from agentkit.core.routing.scoring import Confidence
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import words_of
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
    rejected: tuple[str, ...] = ()
    """If given, only these Skills are wrong."""
    file: str = ""

    @property
    def right(self) -> bool:
        if self.rejected:
            return set(self.offered[:1]).isdisjoint(self.rejected)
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
        judged = (trial for trial in self.trials if not (trial.rejected and trial.right))
        return _rate(trial.right for trial in judged if trial.confidence == confidence)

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
    router: Router, cases: Mapping[int, Case], progress: Progress | None = None
) -> Measurement:
    """Route each case, given by line number, unless it is also an example.

    Raises AkError if one expects an unknown Skill.
    """
    skills = _expected_skills(router.catalog, cases)
    warnings = dict.fromkeys(_never_offered({*skills.values()} - {*router.inferable}))
    trials: list[Trial] = []
    if taught := _examples_among(cases, router.examples):
        message = f"Left out {plural(len(taught), 'case')} that the router has as examples."
        warnings[Notice("eval.case_is_example", message)] = None
    cases = {line: case for line, case in cases.items() if line not in taught}
    for line, case in cases.items():
        route = router.route(case.intent, limit=3)
        if route.errors:
            raise AkError(*route.errors[0])
        warnings |= dict.fromkeys(route.warnings)
        expected = tuple(skills[name].alias for name in case.expect)
        offered = tuple(candidate.skill.alias for candidate in route.candidates)
        confidence = route.candidates[0].confidence if offered else None
        rejected, line = tuple(skills[name].alias for name in case.reject), case.line or line
        trials.append(Trial(line, case.intent, expected, offered, confidence, rejected, case.file))
        if progress:
            progress(len(trials), len(cases))
    return Measurement(tuple(trials), tuple(warnings))


def _examples_among(cases: Mapping[int, Case], examples: Sequence[str]) -> set[int]:
    """The cases that have an example's words, once they are redacted as it was."""
    known = {tuple(words_of(example)) for example in examples}
    intents = {line: case.intent for line, case in cases.items()} if known else {}
    if any(map(MARKER.search, examples)):
        redact = load_redactor().redact
        intents = {line: redact(intent).text for line, intent in intents.items()}
    return {line for line, intent in intents.items() if tuple(words_of(intent)) in known}


def _expected_skills(catalog: Catalog, cases: Mapping[int, Case]) -> dict[str, Skill]:
    skills: dict[str, Skill] = {}
    for line, case in cases.items():
        for name in (*case.expect, *case.reject):
            try:
                skills[name] = skills.get(name) or catalog.find(name)
            except AkError as error:
                message = f"The case on line {case.line or line}: {error.message}"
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


def _is_shipped(source: str) -> bool:
    """Whether cases lie in a folder, or in a file that is not our own JSON Lines."""
    if not os.path.isfile(source):
        return os.path.isdir(source)
    with open(source, encoding="utf-8", errors="replace") as file:
        key = PROMPT_KEY.search(file.read(1 << 16))
    return source.endswith(("prompt.md", ".yaml", ".yml")) or bool(key and "intent" not in key[0])


def load_cases(
    source: str, owner: str = "", runtime: str = DEFAULT_HOST
) -> tuple[dict[int, Case], list[tuple[Skill, SkillText]]]:
    """The cases; and their repository's Skills, if they are for ones that are not installed."""
    if not _is_shipped(source):
        return read_cases(source), []
    from agentkit.features.doctor import read_shipped_cases  # only these need YAML

    installed = load_catalog(runtime=runtime, as_host=True).skills
    cases, notices, files = read_shipped_cases(source, find_host(runtime), installed, owner)
    if notices:  # a rate over the rest would look like a rate over all
        others = f" {plural(len(notices) - 1, 'other file')} cannot be used either."
        message = notices[0].message + (others if notices[1:] else "")
        unowned = notices[0].code == "eval.no_skill"
        remedy = (
            "Add --skill." if unowned else "Correct it, or name a folder that does not hold it."
        )
        raise AkError("eval.cases_invalid", message, Exit.USAGE, remedy)
    if not cases:
        message = f"{source} holds no cases in a known format."
        raise AkError("eval.cases_invalid", message, Exit.USAGE)
    named = {name for case in cases for name in (*case.expect, *case.reject)}
    paths = {skill.path for skill in installed}
    if all(file.skill.path in paths for file in files if file.skill.alias in named):
        return dict(enumerate(cases, 1)), []
    around = {s.alias.lower(): (s, document.words(s.alias)) for s, _, document in files}
    return dict(enumerate(cases, 1)), list(around.values())
