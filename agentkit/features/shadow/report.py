"""Summing up a file of comparisons: where the rules and a model agreed, and where not."""

from __future__ import annotations

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agentkit.core.locations import StrPath
from agentkit.features.shadow.ledger import journal_of
from agentkit.features.shadow.report_input import Outcome, read_outcomes
from agentkit.features.shadow.report_statistics import Tally, agreement_interval, cohens_kappa
from agentkit.features.shadow.result import Answer
from agentkit.sdk.errors import Notice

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


@dataclass(frozen=True)
class QuestionReport:
    """One question, or all those that share a topic."""

    question: str
    compared: int
    agreed: int
    interval: tuple[float, float]
    """95%, of `agreement`."""
    kappa: float | None
    labels: tuple[str, ...]
    """The answers that either side gave, in the question's order."""
    confusion: Mapping[tuple[str, str], int]
    """Counts by the rules' answer, then the model's."""
    disagreements: tuple[Disagreement, ...]
    """Those with the widest margin, widest first."""

    @property
    def agreement(self) -> float:
        return self.agreed / self.compared


@dataclass(frozen=True)
class ExperimentReport:
    """The completed comparisons of one consumer with one model."""

    experiment: Experiment
    completed: int
    questions: tuple[QuestionReport, ...]


class Incomplete(NamedTuple):
    """Results that are no comparison, and so take no part in any figure."""

    consumer: str
    status: str
    reason: str
    results: int


@dataclass(frozen=True)
class Report:
    experiments: tuple[ExperimentReport, ...]
    incomplete: tuple[Incomplete, ...]
    warnings: tuple[Notice, ...]

    @property
    def completed(self) -> int:
        return sum(each.completed for each in self.experiments)

    @property
    def results(self) -> int:
        return self.completed + sum(each.results for each in self.incomplete)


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
        return QuestionReport(
            question=question,
            compared=self.confusion.total(),
            agreed=sum(self.confusion[label, label] for label in given),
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
    for line, result in read_outcomes(os.fspath(results)):
        if result.status != "completed":
            incomplete[result.consumer, result.status, str(result.fallback_reason or "")] += 1
            continue
        experiment = _experiment(result)
        completed[experiment] += 1
        for topic, answers in _by_topic(result).items():
            topics[experiment][topic].add(line, answers)
    return Report(
        tuple(
            ExperimentReport(each, count, tuple(q.report(t) for t, q in topics[each].items()))
            for each, count in sorted(completed.items())
        ),
        tuple(Incomplete(*kind, count) for kind, count in sorted(incomplete.items())),
        (_UNFINISHED,) if journal_of(results).exists() else (),
    )


def _experiment(result: Outcome) -> Experiment:
    asked = result.provenance
    model = asked.resolved_model or asked.requested_model or ""
    return Experiment(result.consumer, result.profile_version or "", asked.provider or "", model)


def _by_topic(result: Outcome) -> dict[str, list[tuple[str, str | bool, Answer]]]:
    topics = defaultdict(list)
    for question, answer in (result.answers or {}).items():
        topic = (result.topics or {}).get(question, question)
        topics[topic].append((question, result.legacy_decision[question], answer))
    return topics


def _label(answer: str | bool) -> str:
    """As `probabilities` spells it."""
    return str(answer).lower() if isinstance(answer, bool) else answer
