"""Summing up comparisons: where the rules and a model agreed, and which matched the labels."""

import heapq
import itertools
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field, field_serializer

from agentkit.core.files import StrPath
from agentkit.core.records import Notices
from agentkit.features.shadow.labels import Case, Labels
from agentkit.features.shadow.results import (
    AS_OBJECT,
    INVALID,
    Dropped,
    Record,
    StoredResult,
    journal_of,
    read_results,
)
from agentkit.features.shadow.statistics import (
    Contrast,
    Figure,
    Matches,
    Tally,
    agreement_interval,
    cohens_kappa,
)
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import plural

_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_NOTICE = (
    "This measures agreement on your own input. It does not show which side is correct, and "
    "it is no benchmark of a provider. Your rules' decisions were the effective ones."
)
_LABELLED_NOTICE = (
    "This measures agreement with your own labels, on the cases that you labelled. It is no "
    "benchmark of a provider. Your rules' decisions were the effective ones."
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


class Band(Record):
    """The answers of which the model was at least so sure."""

    at_least: float
    answers: int
    coverage: Figure
    agreed: int
    against_labels: Contrast | None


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
    disagreements: tuple[Annotated[Case, AS_OBJECT], ...]
    """Those with the widest margin, widest first."""
    against_labels: Contrast | None
    unlabelled_disagreements: int
    by_confidence: tuple[Band, ...]

    @field_serializer("confusion")
    def _cells(self, confusion: Mapping[tuple[str, str], int]) -> list[dict[str, object]]:
        return [{"legacy": a, "model": b, "count": n} for (a, b), n in sorted(confusion.items())]


class ExperimentReport(Record):
    """The completed comparisons of one consumer with one model."""

    consumer: str
    profile_version: str
    provider: str
    model: str
    run: int
    """1, or 2 for the second file."""
    completed: int
    questions: tuple[QuestionReport, ...]

    @property
    def experiment(self) -> Experiment:
        return Experiment(self.consumer, self.profile_version, self.provider, self.model)


class Pairing(Record):
    """One question in two runs, on the requests that both completed."""

    question: str
    first: Annotated[Experiment, AS_OBJECT]
    second: Annotated[Experiment, AS_OBJECT]
    same_answer: int
    against_rules: Contrast
    against_labels: Contrast | None


class Incomplete(NamedTuple):
    """Results that are no comparison, and so take no part in any figure."""

    consumer: str
    status: str
    reason: str
    results: int


class Report(Record):
    """What one or two files of results add up to."""

    notice: str
    results: int
    completed: int
    dropped: int
    """The observations that a `Shadow` never compared."""
    experiments: tuple[ExperimentReport, ...]
    side_by_side: tuple[Pairing, ...]
    incomplete: tuple[Annotated[Incomplete, AS_OBJECT], ...]
    warnings: Notices
    to_label: tuple[Case, ...] = Field(exclude=True)
    """If asked for, every disagreement that has no label, widest margin first."""


def build_report(
    results: StrPath,
    top: int = 5,
    *,
    second: StrPath | None = None,
    labels: StrPath | None = None,
    to_label: bool = False,
) -> Report:
    """Read a results file (`-` is standard input), keeping `top` disagreements a question.

    `second` is another run of the same requests, and `labels` a file of the user's own answers.
    """
    totals = _Totals(top, Labels(labels), pairing=second is not None, listing=to_label)
    files = [results] if second is None else [results, second]
    for run, file in enumerate(files, 1):
        for number, result in read_results(file):
            totals.add(run, number, result)
    unfinished = any(journal_of(file).exists() for file in files)
    return totals.report([_UNFINISHED] * unfinished)


class _Question:
    """Running counts for a QuestionReport, so that memory does not grow with the file."""

    def __init__(self, top: int) -> None:
        self._top = top
        self._order: dict[str, None] = {}
        self._confusion: Counter[tuple[str, str]] = Counter()
        self._requests: Counter[Tally] = Counter()
        self._widest: list[tuple[tuple[float, int], int, Case]] = []
        self._serial, self._unlabelled = itertools.count(), 0
        self._confidence: Counter[tuple[int, bool]] = Counter()
        """By the number of thresholds reached, and by whether the two sides agreed."""
        self._labelled: defaultdict[float, Matches] = defaultdict(Matches)

    def add(self, cases: Sequence[Case], options: Iterable[str]) -> None:
        """Count what one request asked on this topic."""
        agreed = labelled = 0
        for case in cases:
            pair, same = (case.legacy, case.model), case.legacy == case.model
            if pair not in self._confusion:
                self._order |= dict.fromkeys([*options, *pair])
            self._confusion[pair] += 1
            self._confidence[bisect_right(_THRESHOLDS, case.confidence or 0), same] += 1
            agreed, labelled = agreed + same, labelled or case.expected is not None
            if not same:
                self._unlabelled += case.expected is None
                keep = heapq.heappush if len(self._widest) < self._top else heapq.heappushpop
                keep(self._widest, (_rank(case), next(self._serial), case))
        self._requests[Tally(agreed, len(cases))] += 1
        for least in (0, *_THRESHOLDS) if labelled else ():
            sure = [case for case in cases if (case.confidence or 0) >= least]
            self._labelled[least].add((case.expected, case.legacy, case.model) for case in sure)

    def report(self, question: str) -> QuestionReport:
        given = {label for pair in self._confusion for label in pair}
        compared, agreed = self._confusion.total(), sum(self._confusion[a, a] for a in given)
        return QuestionReport(
            question=question,
            compared=compared,
            agreed=agreed,
            agreement=agreed / compared,
            interval=agreement_interval(self._requests),
            kappa=cohens_kappa(self._confusion),
            labels=tuple(label for label in self._order if label in given),
            confusion=dict(self._confusion),
            disagreements=tuple(case for *_, case in sorted(self._widest, reverse=True)),
            against_labels=self._labelled[0].contrast(),
            unlabelled_disagreements=self._unlabelled,
            by_confidence=tuple(self._bands()),
        )

    def _bands(self) -> Iterable[Band]:
        for rank, least in enumerate(_THRESHOLDS):
            sure = [(n, same) for (reached, same), n in self._confidence.items() if reached > rank]
            if answers := sum(n for n, _ in sure):
                yield Band(
                    at_least=least,
                    answers=answers,
                    coverage=answers / self._confidence.total(),
                    agreed=sum(n for n, same in sure if same),
                    against_labels=self._labelled[least].contrast(),
                )


def _rank(case: Case) -> tuple[float, int]:
    """The greater, the sooner a disagreement is worth a look."""
    return -1 if case.margin is None else case.margin, -case.line


class _Pairs:
    """Running counts for a Pairing."""

    def __init__(self) -> None:
        self.same, self.rules, self.labels = 0, Matches(), Matches()

    def add(self, first: Sequence[Case], second: Sequence[Case]) -> None:
        later = {case.question: case for case in second}
        pairs = [(case, later[case.question]) for case in first if case.question in later]
        self.same += sum(a.model == b.model for a, b in pairs)
        self.rules.add((a.legacy, a.model, b.model) for a, b in pairs)
        self.labels.add((a.expected or b.expected, a.model, b.model) for a, b in pairs)


class _Totals:
    """Running counts for a Report. To pair two runs, it keeps the first one's answers."""

    def __init__(self, top: int, labels: Labels, *, pairing: bool, listing: bool) -> None:
        self._completed: Counter[tuple[Experiment, int]] = Counter()
        self._incomplete: Counter[tuple[str, str, str]] = Counter()
        self._dropped = 0
        self._labels, self._pairing, self._listing = labels, pairing, listing
        self._questions: defaultdict[tuple[Experiment, int], defaultdict[str, _Question]]
        self._questions = defaultdict(lambda: defaultdict(lambda: _Question(top)))
        self._unpaired: dict[tuple[str, str], deque[tuple[Experiment, list[Case]]]] = {}
        self._pairs: defaultdict[tuple[str, Experiment, Experiment], _Pairs] = defaultdict(_Pairs)
        self._to_label: dict[object, Case] = {}

    def add(self, run: int, line: int, result: StoredResult | Dropped) -> None:
        if isinstance(result, Dropped):
            self._dropped += result.count
            return
        if result.status != "completed":
            reason = str(result.fallback_reason or "")
            self._incomplete[result.consumer, result.status, reason] += 1
            return
        asked, version = result.provenance, result.profile_version or ""
        model = asked.resolved_model or asked.requested_model or ""
        experiment = Experiment(result.consumer, version, asked.provider or "", model)
        self._completed[experiment, run] += 1
        topics: dict[str, list[Case]] = {}
        for case in self._labels.cases(result, result.line or line):
            topic = (result.topics or {}).get(case.question, case.question)
            topics.setdefault(topic, []).append(case)
            if self._listing and case.expected is None and case.legacy != case.model:
                self._to_label.setdefault(
                    (case.consumer, case.id or case.line, case.question), case
                )
        for topic, cases in topics.items():
            options = (result.answers or {})[cases[0].question].probabilities or ()
            self._questions[experiment, run][topic].add(cases, options)
            if self._pairing and (request := result.request_digest or result.id):
                waiting = self._unpaired.setdefault((request, topic), deque())
                if run == 1:
                    waiting.append((experiment, cases))
                elif waiting:
                    first, earlier = waiting.popleft()
                    self._pairs[topic, first, experiment].add(earlier, cases)

    def report(self, warnings: list[Notice]) -> Report:
        if not (self._completed or self._incomplete or self._dropped):
            raise AkError(INVALID, "There are no results to report on.")
        if lines := self._labels.unused.values():
            which = f"{plural(len(lines), 'label')}, first at line {min(lines)}"
            message = f"No completed result has the id and question of {which}."
            warnings.append(Notice("report.labels_unused", message))
        if self._pairing and not self._pairs:
            warnings.append(Notice("report.nothing_paired", "No request completed in both runs."))
        experiments = tuple(
            ExperimentReport(
                **each._asdict(),
                run=run,
                completed=count,
                questions=tuple(q.report(topic) for topic, q in self._questions[each, run].items()),
            )
            for (each, run), count in sorted(self._completed.items())
        )
        pairings = tuple(
            Pairing(
                question=topic,
                first=first,
                second=second,
                same_answer=pairs.same,
                against_rules=against_rules,
                against_labels=pairs.labels.contrast(),
            )
            for (topic, first, second), pairs in self._pairs.items()
            if (against_rules := pairs.rules.contrast())
        )
        labelled = any(asked.against_labels for each in experiments for asked in each.questions)
        return Report(
            notice=_LABELLED_NOTICE if labelled else _NOTICE,
            results=self._completed.total() + self._incomplete.total(),
            completed=self._completed.total(),
            dropped=self._dropped,
            experiments=experiments,
            side_by_side=pairings,
            incomplete=tuple(Incomplete(*kind, n) for kind, n in sorted(self._incomplete.items())),
            warnings=tuple(warnings),
            to_label=tuple(sorted(self._to_label.values(), key=_rank, reverse=True)),
        )
