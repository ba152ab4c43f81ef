"""Asking one provider: its credentials and model, each exchange, and trying again."""

import math
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import JsonValue

from agentkit.core import forks
from agentkit.core.config.consent import DecisionPolicy
from agentkit.core.config.credentials import read_credentials
from agentkit.core.outbound import Gate
from agentkit.core.plugins import Loaded
from agentkit.core.redaction import RedactionError, Redactor
from agentkit.features.shadow.failures import (
    Backoff,
    ExplainedError,
    choose_among,
    doubling_wait,
    explaining,
    read_reply,
)
from agentkit.features.shadow.inquiry import inquiry_about, read_answers
from agentkit.features.shadow.request import DecisionRequest
from agentkit.features.shadow.results import ModelAnswer, TokenUsage
from agentkit.sdk.decision import Access, Provider, Reason
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply, Request
from agentkit.sdk.redaction import SECRET

T = TypeVar("T")
Plugins = tuple[Loaded[Provider], Redactor | RedactionError]
"""What a comparison needs besides its consumer."""

_RETRIES = 2
_FAILURES_AFTER_SENDING = {
    "outbound.timeout": Reason.TIMEOUT,
    "outbound.invalid_reply": Reason.INVALID_RESPONSE,
    "outbound.unreachable": Reason.PROVIDER_UNAVAILABLE,
}


def settings_of(policy: DecisionPolicy) -> tuple[object, ...]:
    """Whom it asks and how, apart from whether it may."""
    return policy.provider, policy.model, policy.endpoint, policy.timeout_ms


@dataclass
class Call:
    """One comparison's dealings with the provider, however far they get."""

    is_allowed: Callable[[], bool]
    """Asked before each request, since consent can end during a wait."""
    provenance: dict[str, object] = field(default_factory=dict)
    redactions: Mapping[str, int] | None = None
    state: Mapping[str, JsonValue] = field(default_factory=dict)
    """Redacted, as it is sent."""
    deadline: float | None = None


class ProviderClient:
    """Any number of questions to one provider, from any number of threads.

    A `patient` one waits for a busy provider, and gives each try its own deadline. Otherwise one
    deadline covers all the tries of a comparison. Use it inside `explaining`.
    """

    def __init__(self, policy: DecisionPolicy, plugins: Plugins, *, patient: bool) -> None:
        providers, redactor = plugins
        self._provider = provider = providers.named(policy.provider or "")
        if isinstance(redactor, RedactionError):
            raise ExplainedError(Reason.REDACTION_FAILED, str(redactor))
        self._access = Access(_credentials(provider), endpoint_of(provider, policy))
        self._model = configured_model(provider, policy.model)
        self._timeout = policy.timeout_ms / 1000
        self._patient = patient
        self._backoff = Backoff()
        self._refused_fields: frozenset[str] = frozenset()
        self._discovering = threading.Lock()
        self._redactor = redactor.with_literals(*self._access.credentials.values())
        self.gate = Gate(provider.name, self._redactor, max_reply_bytes=provider.max_reply_bytes)
        self.settings = settings_of(policy)

    def ask(self, request: DecisionRequest, call: Call) -> dict[str, ModelAnswer]:
        """The model's answers, by the caller's question ids."""
        inquiry, removed = inquiry_about(request, self._redactor)
        call.state, call.redactions = inquiry.state, removed or None
        inquiry = replace(inquiry, model=self.model(call))
        call.provenance["requested_model"] = inquiry.model

        def read(reply: Reply) -> dict[str, ModelAnswer]:
            judgment = self._provider.decode(reply, inquiry)
            answers = read_answers(judgment.estimates, inquiry.questions, request.questions)
            usage = TokenUsage(
                input_tokens=judgment.input_tokens, output_tokens=judgment.output_tokens
            )
            call.provenance["resolved_model"] = self._shown(judgment.model)
            call.provenance["usage"] = None if usage == TokenUsage() else usage
            return answers

        while True:
            inquiry = replace(inquiry, without=self._refused_fields)
            try:
                return self._exchange(self._provider.encode(inquiry, self._access), read, call)
            except ExplainedError as error:
                if error.refused_fields <= inquiry.without:
                    raise
                self._refused_fields |= error.refused_fields

    def model(self, call: Call) -> str:
        """The model that is set, or else the only one that the provider lists."""
        if self._model is not None:
            return self._model
        with forks.allowed(), self._discovering, forks.held_off():
            if self._model is None:
                if (discovery := self._provider.discovery) is None:
                    raise ExplainedError(Reason.MODEL_REQUIRED)

                def read(reply: Reply) -> str:
                    listed = sorted(set(map(self._shown, discovery.decode(reply))))
                    if len(listed) != 1:
                        raise choose_among(listed, Reason.MODEL_REQUIRED)
                    return listed[0]

                self._model = self._exchange(discovery.encode(self._access), read, call)
            return self._model

    def _shown(self, model: str) -> str:
        """A model's name is the only text of a reply that is ever shown."""
        if not re.fullmatch(r"[ -~]{1,256}", model):
            raise ExplainedError(Reason.INVALID_RESPONSE)
        redacted = self._redactor.redact(model) if model != self._model else None
        return redacted.text if redacted and SECRET in redacted.counts else model

    def _exchange(self, request: Request, decode: Callable[[Reply], T], call: Call) -> T:
        """Send a request and decode its reply, trying again while that is worth it."""
        failures = 0
        while True:
            self._backoff.wait(call.is_allowed)
            if self._patient or call.deadline is None:
                call.deadline = time.monotonic() + self._timeout
            try:
                reply = self._send(request, call, call.deadline)
                with explaining(self._provider.name):
                    result = read_reply(decode, reply)
            except ExplainedError as error:
                busy = error.asked_wait is not None
                failures += not (busy and self._patient)
                seconds = self._backoff.hold(error) if busy else doubling_wait(failures)
                patience = math.inf if self._patient else call.deadline - time.monotonic()
                if not error.retry or failures > _RETRIES or seconds >= patience:
                    self._backoff.record(error)
                    raise
                with forks.allowed():
                    time.sleep(0 if busy else seconds)
            else:
                self._backoff.record(None)
                return result

    def _send(self, request: Request, call: Call, deadline: float) -> Reply:
        started, reply = time.monotonic(), None
        try:
            reply = self.gate.send(request, call.is_allowed, deadline - started, self._model)
        except AkError as error:
            if (reason := _FAILURES_AFTER_SENDING.get(error.code)) is None:
                raise
            detail = "" if reason is Reason.TIMEOUT else str(error)
            failure = ExplainedError(reason, detail, retry=reason is Reason.PROVIDER_UNAVAILABLE)
        latency = round((time.monotonic() - started) * 1000)
        call.provenance.update(provider_attempted=True, latency_ms=latency)
        if reply is None:
            raise failure
        return reply


def endpoint_of(provider: Provider, policy: DecisionPolicy) -> str:
    """The user's endpoint, which a vendor's provider never gets."""
    if provider.uses_endpoint and not policy.endpoint:
        raise ExplainedError(Reason.ENDPOINT_REQUIRED)
    return (policy.endpoint or "") if provider.uses_endpoint else ""


def _credentials(provider: Provider) -> dict[str, str]:
    try:
        values = read_credentials(credential.name for credential in provider.credentials)
    except AkError as error:
        raise ExplainedError(Reason.CREDENTIAL_MISSING, str(error)) from None
    for credential in provider.credentials:
        value = values.get(credential.name)
        if credential.required if value is None else not re.fullmatch(credential.pattern, value):
            raise ExplainedError(
                Reason.CREDENTIAL_MISSING,
                f"{credential.name} is {'not set' if value is None else 'malformed'}. "
                "Set it in the environment or in $AGENTKIT_HOME/.env.",
            )
    return values


def configured_model(provider: Provider, model: str | None) -> str | None:
    """The model to ask, or None if the provider must first be asked which it has."""
    if not provider.models or model in provider.models:
        return model
    if model is None and len(provider.models) == 1:
        return provider.models[0]
    reason = Reason.MODEL_UNAVAILABLE if model else Reason.MODEL_REQUIRED
    raise choose_among(provider.models, reason)
