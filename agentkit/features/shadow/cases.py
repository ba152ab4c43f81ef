"""A case: one question of one request, with both sides' answers and perhaps a label."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from sys import intern
from typing import NamedTuple

from agentkit.features.shadow.results import StoredResult

DIGEST_ID = "request-"
"""With its digest, the id of a request that has none of its own."""


class ComparedCase(NamedTuple):
    """One question of one request, and its answers. Yes and no are `true` and `false`."""

    line: int
    """Of the request in its batch file; for a result of no batch, its own line."""
    question: str
    legacy: str
    model: str
    margin: float | None
    """The model's probability for its own answer, less that for the rules' answer."""
    id: str | None
    expected: str | None
    confidence: float | None
    """The model's probability for its own answer, or else the confidence that it reported."""
    consumer: str


class RequestIds:
    """Gives each request of one file an id that no other has, so that a label fits only one.

    A program may reuse an id, as a counter does after a restart. The first request keeps it, and
    any other gets its digest after it: `7~0f3c...`.
    """

    def __init__(self) -> None:
        self.reused = 0
        """The results whose id was changed."""
        self._first_digests: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def of(self, result: StoredResult) -> str | None:
        id, digest = result.id, result.request_digest
        if not digest:
            return id
        if not id:
            return DIGEST_ID + digest
        if self._first_digests[result.consumer].setdefault(id, digest) == digest:
            return id
        self.reused += 1
        return f"{id}~{digest}"


def cases_of(result: StoredResult, line: int, id: str | None) -> Iterator[ComparedCase]:
    """A completed result's questions, with the labels that its request had.

    Words that most results repeat are interned, since a report holds every case.
    """
    labels = result.expected or {}
    for question, answer in (result.answers or {}).items():
        legacy, model = spelt(result.legacy_decision[question]), spelt(answer.choice)
        odds = answer.probabilities
        yield ComparedCase(
            line=result.line or line,
            question=intern(question),
            legacy=legacy,
            model=model,
            margin=round(odds.get(model, 0) - odds.get(legacy, 0), 6) if odds else None,
            id=id,
            expected=spelt(labels[question]) if question in labels else None,
            confidence=odds.get(model) if odds else answer.confidence,
            consumer=intern(result.consumer),
        )


def spelt(answer: str | bool) -> str:
    """As `probabilities` spells it."""
    return intern(answer if isinstance(answer, str) else str(answer).lower())


def label_id(case: ComparedCase) -> str:
    """What a label calls the case's request. A result that was printed may have no id at all."""
    return case.id or f"line-{case.line}"


def random_place(case: ComparedCase) -> tuple[bytes, str]:
    """Where the case stands in the order of labelling, which no answer has any part in.

    It follows from the id alone, so it holds as a file grows, and in every run of the requests.
    """
    seed = f"{case.consumer}\n{label_id(case)}".encode()
    return hashlib.blake2b(seed, digest_size=8).digest(), case.question


def by_margin(case: ComparedCase) -> tuple[float, int]:
    """Sorts first the cases on which the model differed most confidently."""
    return 1 if case.margin is None else -case.margin, case.line
