"""Asking the chosen provider: redact, settle on a model, send, and read the answers."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agentkit.core.outbound.gate import Consent, Deadline, Gate
from agentkit.core.plugins import PLUGIN_FAULTS
from agentkit.core.redaction import RedactionError, load_redactor
from agentkit.features.shadow.answers import read_answers
from agentkit.features.shadow.call import Call, Trace
from agentkit.features.shadow.inquiry import StateRedactor, inquiry_about
from agentkit.features.shadow.reasons import ExplainedError
from agentkit.features.shadow.result import Answer, Usage
from agentkit.features.shadow.settings import choose_a_model, configured_model, read_access
from agentkit.features.shadow.waiting import Pause
from agentkit.sdk.decision import Inquiry, Provider, Reason, UnavailableError
from agentkit.sdk.errors import AkError
from agentkit.sdk.redaction import EMAIL, PATH, SECRET

if TYPE_CHECKING:
    from agentkit.core.config.consent import DecisionPolicy
    from agentkit.features.shadow.request import DecisionRequest
    from agentkit.sdk.http import Reply

REDACTED = (SECRET, EMAIL, PATH)
_MODEL_NAME = re.compile(r"[ -~]{1,256}")


class Session:
    """Any number of questions to one provider, from any number of threads.

    Opening one reads the credentials. Every failure is an `UnavailableError`.
    """

    def __init__(self, provider: Provider, policy: DecisionPolicy, pause: Pause) -> None:
        self._provider = provider
        self._access = read_access(provider, policy.endpoint)
        self._model = configured_model(provider, policy.model)
        self._timeout = policy.timeout_ms / 1000
        self._pause = pause
        self._discovering = threading.Lock()
        with _redacting():
            redactor = load_redactor(*REDACTED).with_literals(*self._access.credentials.values())
        self._redactor = redactor
        self._states = StateRedactor(redactor)
        self._gate = Gate(provider.name, redactor)

    def close(self) -> None:
        """Close the connections."""
        self._gate.close()

    def ask(self, request: DecisionRequest, consent: Consent, trace: Trace) -> dict[str, Answer]:
        """The model's answers, by the caller's question ids."""
        with _redacting():
            state, questions = self._states.redact(request)
        started = time.monotonic()
        call = Call(self._gate, consent, Deadline.after(self._timeout), self._pause, trace)
        try:
            with _blaming(self._provider):
                trace.requested_model = self._model or self._discover_model(call)
                inquiry = inquiry_about(state, questions, trace.requested_model)
                return call.run(
                    self._provider.encode(inquiry, self._access),
                    lambda reply: self._read(reply, inquiry, request, trace),
                )
        finally:
            if trace.provider_attempted:
                trace.latency_ms = round((time.monotonic() - started) * 1000)

    def _discover_model(self, call: Call) -> str:
        discovery = self._provider.discovery
        if discovery is None:
            raise UnavailableError(Reason.MODEL_REQUIRED)
        if not self._discovering.acquire(timeout=call.deadline.remaining):
            raise UnavailableError(Reason.TIMEOUT)
        try:
            if self._model is None:
                request = discovery.encode(self._access)
                models = call.run(request, lambda r: {self._name(m) for m in discovery.decode(r)})
                if len(models) != 1:
                    raise choose_a_model(sorted(models))
                (self._model,) = models
            return self._model
        finally:
            self._discovering.release()

    def _read(
        self, reply: Reply, inquiry: Inquiry, request: DecisionRequest, trace: Trace
    ) -> dict[str, Answer]:
        judgment = self._provider.decode(reply, inquiry)
        answers = read_answers(judgment.estimates, inquiry.questions, request.questions)
        trace.resolved_model = self._name(judgment.model)
        if (judgment.input_tokens, judgment.output_tokens) != (None, None):
            trace.usage = Usage(
                input_tokens=judgment.input_tokens, output_tokens=judgment.output_tokens
            )
        return answers

    def _name(self, model: str) -> str:
        """A model's name is the only text of a reply that is ever shown."""
        if not _MODEL_NAME.fullmatch(model):
            raise UnavailableError(Reason.INVALID_RESPONSE)
        return self._redactor.redact(model).text


@contextmanager
def _blaming(provider: Provider) -> Iterator[None]:
    """Turn a fault of its plugin into a result, without the words that may quote a key."""
    try:
        yield
    except (UnavailableError, AkError):
        raise
    except PLUGIN_FAULTS as error:
        detail = f'The plugin of provider "{provider.name}" failed ({type(error).__name__}).'
        raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, detail) from None


@contextmanager
def _redacting() -> Iterator[None]:
    try:
        yield
    except RedactionError as error:
        raise ExplainedError(Reason.REDACTION_FAILED, str(error)) from None
