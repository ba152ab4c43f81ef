"""Conformance checks for consumers and providers. Nothing is sent anywhere."""

import json
import re
from collections.abc import Callable
from urllib.parse import urlsplit

from agentkit.core.plugins import CONSUMERS, Loaded
from agentkit.core.redaction import RedactionError, Redactor, load_redactor
from agentkit.features.shadow.failures import ExplainedError, read_reply
from agentkit.features.shadow.inquiry import inquiry_about, made_up_access, read_answers
from agentkit.features.shadow.request import (
    INVALID,
    MAX_REQUEST_BYTES,
    example_request,
    parse_request,
)
from agentkit.features.shadow.request_help import request_fields
from agentkit.sdk.decision import (
    AnyConsumer,
    Choice,
    Inquiry,
    Provider,
    Question,
    Reason,
    Score,
    State,
    YesNo,
)
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_STATUSES = {
    401: Reason.AUTHENTICATION_FAILED,
    429: Reason.RATE_LIMITED,
    500: Reason.PROVIDER_UNAVAILABLE,
    503: Reason.PROVIDER_UNAVAILABLE,
}
_QUESTIONS: dict[str, Question] = {
    "q0": Choice("Which area owns the task?", {"o0": "The user interface", "o1": "The database"}),
    "q1": YesNo("Could the change lose data?", "Stored data is rewritten", "Only looks change"),
    "q2": Score("How large is the change?", {"o0": "One file", "o1": "A redesign"}),
}


def check_consumer(consumer: AnyConsumer) -> None:
    """Its example is valid, its state strict, and its questions repeatable and fit to send."""
    assert not consumer.problem, consumer.problem
    assert _NAME.fullmatch(consumer.name), "the name must be lower-case words joined by hyphens"
    assert consumer.description.strip(), "the description is empty"
    assert issubclass(consumer.state, State), "the state must subclass agentkit.sdk.decision.State"
    assert consumer.state.model_config.get("extra") == "forbid", "the state takes unknown fields"
    assert consumer.max_request_bytes <= MAX_REQUEST_BYTES, "max_request_bytes is above 128 KiB"
    try:
        only = Loaded(CONSUMERS, (), {consumer.name: consumer})
        request = parse_request(example_request(consumer), only)
    except AkError as error:
        if error.code != INVALID:
            raise
        raise AssertionError(f"the example is refused. {error.message}") from None
    assert request_fields(consumer), "--help would show no field"

    questions = consumer.questions(request.state)
    assert list(questions.items()) == list(request.questions.items()), (
        "the same state must give the same questions, in the same order"
    )
    try:
        inquiry, _ = inquiry_about(request, _installed_redactor())
    except RedactionError as error:
        raise AssertionError(str(error)) from None
    assert inquiry.state, "no field of the state would be sent"
    for key, question in questions.items():
        texts = list(question.options.values())
        assert question.instructions.strip(), f"question {key} has no instructions"
        assert all(map(str.strip, texts)) and len(set(texts)) == len(texts), (
            f"the model sees no ids, so each option of {key} needs a description of its own"
        )
        assert not isinstance(question, Score) or len(texts) <= 10, f"{key} has over 10 levels"


def _installed_redactor() -> Redactor:
    """A consumer's author need have none, and a broken one has its own check."""
    try:
        return load_redactor()
    except RedactionError:
        return Redactor(())


def check_provider(provider: Provider) -> None:
    """It asks over HTTPS, keeps credentials out of the body, and maps errors to their reasons."""
    assert _NAME.fullmatch(provider.name), "the name must be lower-case words joined by hyphens"
    access = made_up_access(provider)
    inquiry = Inquiry(next(iter(provider.models), "any"), {"task": "Align the footer"}, _QUESTIONS)
    request = provider.encode(inquiry, access)
    assert request == provider.encode(inquiry, access), "one inquiry must give one request"
    assert "Align the footer" in json.dumps(request.json), "the request lacks the state"

    requests = [request, *([provider.discovery.encode(access)] if provider.discovery else [])]
    for each in requests:
        if provider.uses_endpoint:
            assert each.url.startswith(access.endpoint), "a request must go to the user's endpoint"
        else:
            assert each.url.startswith("https://"), "a request must use HTTPS"
        for name, value in access.credentials.items():
            assert value not in json.dumps(each.json) + urlsplit(each.url).query, (
                f"{name} is in a request's body or query; send it in a header"
            )

    if provider.example_reply:
        reply = Reply(200, json.dumps(provider.example_reply(inquiry)).encode())
        read_answers(provider.decode(reply, inquiry).estimates, _QUESTIONS, _QUESTIONS)
    _check_failures(lambda reply: provider.decode(reply, inquiry))
    if provider.discovery:
        _check_failures(provider.discovery.decode)


def _check_failures(decode: Callable[[Reply], object]) -> None:
    for status, reason in _STATUSES.items():
        for body in (b"", b"<html>An error page</html>", b"{}"):
            found = _failure(decode, Reply(status, body))
            assert found and found.reason == reason, (
                f"HTTP {status} must give {reason}, not {found.reason if found else 'an answer'}"
            )
            assert status == 401 or found.retry, (
                f"HTTP {status} must be waited out: leave `retry` unset"
            )
    for body in (b"", b"<html>", b"null", b"[]", b"{}"):
        found = _failure(decode, Reply(200, body))
        assert found and found.reason == Reason.INVALID_RESPONSE, (
            f"the reply {body!r} must be invalid_response"
        )


def _failure(decode: Callable[[Reply], object], reply: Reply) -> ExplainedError | None:
    """The failure that the core would make of a reply. A mistake in the code is raised."""
    try:
        read_reply(decode, reply)
    except ExplainedError as error:
        return error
    return None
