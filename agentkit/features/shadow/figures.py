"""What a report holds, as it is returned and printed as JSON."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import Field, field_serializer

from agentkit.core.records import Notices
from agentkit.features.shadow.cases import ComparedCase
from agentkit.features.shadow.results import AS_OBJECT, Record
from agentkit.features.shadow.statistics import Figure
from agentkit.features.shadow.verdict import Accuracy, Contrast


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
    disagreements: tuple[Annotated[ComparedCase, AS_OBJECT], ...]
    """Those with the widest margin, widest first."""
    against_labels: Contrast | None
    unlabelled_disagreements: int
    by_confidence: tuple[Band, ...]
    accuracy: Accuracy | None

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
    to_label: tuple[ComparedCase, ...] = Field(exclude=True)
    """If asked for, the cases that need a label, in the order in which to label them."""
    sheet: str = Field(exclude=True)
    """Those cases as CSV."""
