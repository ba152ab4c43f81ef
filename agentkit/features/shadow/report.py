"""Summing up a file of comparisons: where the rules and a model agreed, and where not."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import Field, PlainSerializer, field_serializer

from agentkit.core.locations import StrPath
from agentkit.core.records import Notices
from agentkit.features.shadow.results import (
    AS_OBJECT,
    INVALID,
    Answer,
    Record,
    StoredResult,
    journal_of,
    read_results,
)
from agentkit.features.shadow.statistics import Tally, agreement_interval, cohens_kappa
from agentkit.sdk.errors import AkError, Notice

Figure = Annotated[float, PlainSerializer(lambda figure: round(figure, 4))]

NOTICE = (
    "This measures agreement on your own input. It does not show which side is correct, and "
    "it is no benchmark of a provider. Your rules' decisions were the effective ones."
)
_UNFINISHED = Notice(
    "report.batch_unfinished",
    "The batch is still running or was killed, so results are missing. Run it to its end.",
)


class Experiment(NamedTuple):
    """Results are pooled only if the same model answered the same wording."""

    consumer: str
    profile_version: str
    provider: str
    model: str


class Disagreement(NamedTuple):
    """One question that the two sides answered differently."""

    line: int
    """Of the request in its batch file; for a result of no batch, its own line."""
    question: str
    legacy: str
    model: str
    margin: float | None
    """The model's probability for its own answer, less that for the rules' answer."""


class QuestionReport(Record):
    """One question, or all those that share a topic."""

    question: str
    compared: int
    agreed: int
    agreement: Figure
    interval: tuple[Figure, Figure]
    """95%, of `agreement`."""
    kappa: Figure | None
    labels: tuple[str, ...] = Field(exclude=True)
    """The answers that either side gave, in the question's order."""
    confusion: Mapping[tuple[str, str], int]
    """Counts by the rules' answer, then the model's."""
    disagreements: tuple[Annotated[Disagreement, AS_OBJECT], ...]
    """Those with the widest margin, widest first."""

    @field_serializer("confusion")
    def _cells(self, confusion: Mapping[tuple[str, str], int]) -> list[dict[str, object]]:
        return [{"legacy": a, "model": b, "count": n} for (a, b), n in sorted(confusion.items())]


class ExperimentReport(Record):
    """The completed comparisons of one consumer with one model."""

    consumer: str
    profile_version: str
    provider: str
    model: str
    completed: int
    questions: tuple[QuestionReport, ...]

    @property
    def experiment(self) -> Experiment:
        return Experiment(self.consumer, self.profile_version, self.provider, self.model)


class Incomplete(NamedTuple):
    """Results that are no comparison, and so take no part in any figure."""

    consumer: str
    status: str
    reason: str
    results: int


class Report(Record):
    """What a file of results adds up to."""

    notice: str = NOTICE
    results: int
    completed: int
    experiments: tuple[ExperimentReport, ...]
    incomplete: tuple[Annotated[Incomplete, AS_OBJECT], ...]
    warnings: Notices


class _Question:
    """Running counts, so that memory does not grow with the file."""

    def __init__(self, top: int) -> None:
        self.top = top
        self.order: dict[str, None] = {}
        self.confusion: Counter[tuple[str, str]] = Counter()
        self.requests: Counter[Tally] = Counter()
        self.widest: list[tuple[float, int, Disagreement]] = []

    def add(self, line: int, answers: list[tuple[str, str | bool, Answer]]) -> None:
        """Count what one request asked on this topic."""
        agreed = 0
        for question, decided, answer in answers:
            legacy, model, odds = _label(decided), _label(answer.choice), answer.probabilities
            if (legacy, model) not in self.confusion:
                self.order |= dict.fromkeys([*(odds or ()), legacy, model])
            self.confusion[legacy, model] += 1
            if legacy == model:
                agreed += 1
                continue
            margin = round(odds.get(model, 0) - odds.get(legacy, 0), 6) if odds else None
            found = Disagreement(line, question, legacy, model, margin)
            keep = heapq.heappush if len(self.widest) < self.top else heapq.heappushpop
            keep(self.widest, (-1 if margin is None else margin, -line, found))
        self.requests[Tally(agreed, len(answers))] += 1

    def report(self, question: str) -> QuestionReport:
        given = {label for pair in self.confusion for label in pair}
        compared, agreed = self.confusion.total(), sum(self.confusion[a, a] for a in given)
        return QuestionReport(
            question=question,
            compared=compared,
            agreed=agreed,
            agreement=agreed / compared,
            interval=agreement_interval(self.requests),
            kappa=cohens_kappa(self.confusion),
            labels=tuple(label for label in self.order if label in given),
            confusion=dict(self.confusion),
            disagreements=tuple(found for *_, found in sorted(self.widest, reverse=True)),
        )


def build_report(results: StrPath, top: int = 5) -> Report:
    """Read a results file (`-` is standard input), keeping `top` disagreements a question."""
    completed: Counter[Experiment] = Counter()
    incomplete: Counter[tuple[str, str, str]] = Counter()
    topics: defaultdict[Experiment, defaultdict[str, _Question]] = defaultdict(
        lambda: defaultdict(lambda: _Question(top))
    )
    for number, result in read_results(results, StoredResult):
        if result.status != "completed":
            incomplete[result.consumer, result.status, str(result.fallback_reason or "")] += 1
            continue
        experiment = _experiment(result)
        completed[experiment] += 1
        for topic, answers in _by_topic(result).items():
            topics[experiment][topic].add(result.line or number, answers)
    if not completed and not incomplete:
        raise AkError(INVALID, "There are no results to report on.")
    return Report(
        results=completed.total() + incomplete.total(),
        completed=completed.total(),
        experiments=tuple(
            ExperimentReport(
                **each._asdict(),
                completed=count,
                questions=tuple(tally.report(topic) for topic, tally in topics[each].items()),
            )
            for each, count in sorted(completed.items())
        ),
        incomplete=tuple(Incomplete(*kind, count) for kind, count in sorted(incomplete.items())),
        warnings=(_UNFINISHED,) if journal_of(results).exists() else (),
    )


def _experiment(result: StoredResult) -> Experiment:
    asked = result.provenance
    model = asked.resolved_model or asked.requested_model or ""
    return Experiment(result.consumer, result.profile_version or "", asked.provider or "", model)


def _by_topic(result: StoredResult) -> dict[str, list[tuple[str, str | bool, Answer]]]:
    topics = defaultdict(list)
    for question, answer in (result.answers or {}).items():
        topic = (result.topics or {}).get(question, question)
        topics[topic].append((question, result.legacy_decision[question], answer))
    return topics


def _label(answer: str | bool) -> str:
    """As `probabilities` spells it."""
    return str(answer).lower() if isinstance(answer, bool) else answer
