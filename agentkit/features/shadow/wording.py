"""What a stored result was about: its state, its questions and their options.

A result holds none of that, so it comes from the batch's requests, from what a `Shadow` was
told to keep, or from the installed consumer.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from pydantic import JsonValue

from agentkit.core.plugins import CONSUMERS, load
from agentkit.core.redaction import Redactor, load_redactor
from agentkit.features.shadow.cases import ComparedCase
from agentkit.features.shadow.entries import read_batch
from agentkit.features.shadow.inquiry import inquiry_about
from agentkit.features.shadow.request import (
    DecisionRequest,
    example_request,
    find_consumer,
    parse_request,
)
from agentkit.sdk.decision import Question
from agentkit.sdk.errors import AkError
from agentkit.sdk.system import StrPath


class Origin(NamedTuple):
    """What a report keeps of the result that a case came from."""

    line: int
    """In the file of results."""
    profile_version: str | None
    request_digest: str | None
    options: tuple[str, ...]
    """The question's, if the answer lists them or a `Shadow` kept them."""
    state: Mapping[str, JsonValue] | None
    """If a `Shadow` kept it, and a sheet is to show it."""


class CaseWording(NamedTuple):
    """One case as a person needs it. What is not known is empty."""

    asked: str
    options: Mapping[str, str]
    """Descriptions by id."""
    state: Mapping[str, JsonValue]


class Wordings:
    """Looks up cases, with the file of their requests if there is one."""

    def __init__(self, requests: StrPath | None) -> None:
        entries = read_batch(requests) if requests else []
        self._requests = {entry.digest: entry.request for entry in entries}
        self._fixed_questions = cache(_fixed_questions)

    def options(self, case: ComparedCase, origin: Origin, given: Sequence[str]) -> Sequence[str]:
        """The ids of the question's options. Failing all else, the answers that were `given`."""
        if origin.options:
            return origin.options
        if request := self._request(case, origin):
            return list(request.questions[case.question].options)
        question = self._installed(case, origin)
        return list(question.options) if question else given

    def of(self, case: ComparedCase, origin: Origin, given: Sequence[str]) -> CaseWording:
        """The case as the model saw it, and so redacted: a sheet is made to be handed on."""
        if request := self._request(case, origin):
            inquiry, _ = inquiry_about(request, self._redactor)
            sent = list(inquiry.questions.values())[list(request.questions).index(case.question)]
            ids = request.questions[case.question].options
            options = dict(zip(ids, sent.options.values(), strict=True))
            return CaseWording(sent.instructions, options, inquiry.state)
        state = origin.state or {}
        if question := self._installed(case, origin):
            return CaseWording(question.instructions, question.options, state)
        return CaseWording("", dict.fromkeys(self.options(case, origin, given), ""), state)

    def _request(self, case: ComparedCase, origin: Origin) -> DecisionRequest | None:
        request = self._requests.get(origin.request_digest or "")
        return request if request and case.question in request.questions else None

    def _installed(self, case: ComparedCase, origin: Origin) -> Question | None:
        return self._fixed_questions(case.consumer, origin.profile_version).get(case.question)

    @cached_property
    def _redactor(self) -> Redactor:
        return load_redactor()


def _fixed_questions(name: str, version: str | None) -> Mapping[str, Question]:
    """The installed consumer's questions, if it has that version and always asks the same."""
    with suppress(AkError):
        consumers = load(CONSUMERS)
        consumer = find_consumer(name, consumers)
        if consumer.version == version and not consumer.legacy_help:
            return parse_request(example_request(consumer), consumers).questions
    return {}
