"""A comparison, step by step: check consent, ask, and set the answers beside the rules' own."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from pydantic import JsonValue

from agentkit.core.config.consent import DecisionPolicy, decision_policy
from agentkit.core.config.credentials import read_credentials
from agentkit.core.config.schema import MODEL_PATTERN
from agentkit.core.config.sources import project_source, read_text, user_source
from agentkit.core.files import StrPath
from agentkit.core.outbound import Gate
from agentkit.core.plugins import PROVIDERS, Loaded, load
from agentkit.core.records import Notices
from agentkit.core.redaction import RedactionError, Redactor, load_redactor
from agentkit.features.shadow.failures import (
    Backoff,
    ExplainedError,
    choose_among,
    doubling_wait,
    explaining,
    read_reply,
)
from agentkit.features.shadow.inquiry import inquiry_about, read_answers
from agentkit.features.shadow.request import AnyRequest, DecisionRequest, parse_request
from agentkit.features.shadow.results import Answer, Comparison, Record, Usage
from agentkit.sdk.decision import Access, Provider, Reason
from agentkit.sdk.errors import AkError, Exit, Notice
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


def compare(
    request: AnyRequest, cwd: StrPath | None = None, *, model: str | None = None
) -> Comparison:
    """Ask the user's provider, if the settings of `cwd` and of the request's file allow it.

    `model` names another of that provider's models than the one that is set.
    """
    request = parse_request(request)
    with closing(Comparer(policy_reader(model, cwd, *request.folders))) as comparer:
        return comparer.compare(request)


def policy_reader(model: str | None, *folders: StrPath | None) -> Callable[[], DecisionPolicy]:
    """Reads the settings that then hold in all those folders, with `model` in place of theirs."""
    if model is not None and not re.fullmatch(MODEL_PATTERN, model):
        raise AkError("validation_failed", "That is not the name of a model.", Exit.USAGE)
    roots = [Path(folder or os.curdir).resolve() for folder in folders]
    files = {project_source(each).path for root in roots for each in (root, *root.parents)}

    @lru_cache(maxsize=1)
    def parse(*_texts: str | None) -> DecisionPolicy:
        policy = decision_policy(*roots)
        return replace(policy, model=model or policy.model)

    return lambda: parse(*map(read_text, [user_source().path, *files]))


def load_plugins() -> Plugins:
    """A fault of the redactors is kept for the comparisons that are allowed to send."""
    try:
        return load(PROVIDERS), load_redactor()
    except RedactionError as error:
        return load(PROVIDERS), error


def settings_of(policy: DecisionPolicy) -> tuple[object, ...]:
    """Whom it asks and how, apart from whether it may."""
    return policy.provider, policy.model, policy.endpoint, policy.timeout_ms


@dataclass
class _Call:
    """One comparison's dealings with the provider, however far they get."""

    is_allowed: Callable[[], bool]
    """Asked before each request, since consent can end during a wait."""
    provenance: dict[str, object] = field(default_factory=dict)
    redactions: Mapping[str, int] | None = None
    deadline: float | None = None


class Comparer:
    """Any number of comparisons over reused connections. Threads may share it.

    The gate reads the settings before each request, so withdrawn consent holds at once. To spare
    a second reading, a seventh of a batch's time, a comparison begins under the settings that last
    allowed one, and starts again if they have changed. Credentials are read only once allowed.
    """

    def __init__(
        self, read_policy: Callable[[], DecisionPolicy], plugins: Plugins | None = None
    ) -> None:
        """One that is given its `plugins` is for a long run, and waits for a busy provider."""
        self._read_policy = read_policy
        self._plugins = plugins
        self._client: _Client | None = None
        self._allowing: DecisionPolicy | None = None
        self._closed = False
        self._lock = threading.Lock()

    def close(self) -> None:
        """Send nothing more."""
        self._closed = True
        if self._client:
            self._client.gate.close()

    def compare(self, request: DecisionRequest) -> Comparison:
        """A failure of the provider is a result, not an exception."""
        policy = self._allowing
        if policy is None or request.consumer.name not in policy.consumers:
            policy = self._read_policy()
        consent, call = policy.consent(request.consumer.name), self._call_under(policy)
        outcome: Mapping[str, object]
        try:
            if consent.allowed:
                call.provenance["provider"] = policy.provider
                with explaining(policy.provider or ""):
                    answers = self._client_for(policy).ask(request, call)
                agreement = {key: answers[key].choice == own for key, own in request.legacy.items()}
                outcome = {"status": "completed", "answers": answers, "agreement": agreement}
            else:
                refusal = {"fallback_reason": consent.refusal, "detail": consent.why}
                outcome = {"status": "disabled", **refusal}
        except ExplainedError as error:
            if "provider_attempted" not in call.provenance and self._read_policy() != policy:
                return self._start_again(request)
            outcome = error.outcome
        except AkError as error:
            if error.code == "outbound.not_allowed":
                return self._start_again(request)
            raise
        return request.result(
            call.provenance,
            redactions=call.redactions,
            policy_reason=consent.policy_reason,
            consent_scope=consent.consent_scope,
            project_restriction_applied=consent.project_restriction_applied,
            warnings=policy.warnings,
            **outcome,
        )

    def _start_again(self, request: DecisionRequest) -> Comparison:
        self._allowing = None
        return self.compare(request)

    def model(self, consumer: str) -> str | None:
        """The model that would be asked, if that can be known."""
        policy = self._read_policy()
        if policy.model is None and policy.consent(consumer).allowed:
            with suppress(ExplainedError), explaining(policy.provider or ""):
                return self._client_for(policy).model(self._call_under(policy))
        return policy.model

    def _call_under(self, policy: DecisionPolicy) -> _Call:
        return _Call(lambda: self._read_policy() == policy and not self._closed)

    def _client_for(self, policy: DecisionPolicy) -> "_Client":
        with self._lock:
            if self._closed:
                raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, "Not sent, since the run ended.")
            if self._client is None or self._client.settings != settings_of(policy):
                if self._client:
                    self._client.gate.close()
                plugins = self._plugins or load_plugins()
                self._client = _Client(policy, plugins, patient=bool(self._plugins))
            self._allowing = policy
            return self._client


class _Client:
    """Any number of questions to one provider, from any number of threads.

    A `patient` one waits for a busy provider, and gives each try its own deadline. Otherwise one
    deadline covers all the tries of a comparison. Use it inside `explaining`.
    """

    def __init__(self, policy: DecisionPolicy, plugins: Plugins, *, patient: bool) -> None:
        providers, redactor = plugins
        self._provider = provider = providers.named(policy.provider or "")
        if isinstance(redactor, RedactionError):
            raise ExplainedError(Reason.REDACTION_FAILED, str(redactor))
        self._access = Access(_credentials(provider), _endpoint_of(provider, policy))
        self._model = _configured_model(provider, policy.model)
        self._timeout = policy.timeout_ms / 1000
        self._patient = patient
        self._backoff = Backoff()
        self._discovering = threading.Lock()
        self._redactor = redactor.with_literals(*self._access.credentials.values())
        self.gate = Gate(provider.name, self._redactor, max_reply_bytes=provider.max_reply_bytes)
        self.settings = settings_of(policy)

    def ask(self, request: DecisionRequest, call: _Call) -> dict[str, Answer]:
        """The model's answers, by the caller's question ids."""
        inquiry, removed = inquiry_about(request, self._redactor)
        call.redactions = removed or None
        inquiry = replace(inquiry, model=self.model(call))
        call.provenance["requested_model"] = inquiry.model

        def read(reply: Reply) -> dict[str, Answer]:
            judgment = self._provider.decode(reply, inquiry)
            answers = read_answers(judgment.estimates, inquiry.questions, request.questions)
            usage = Usage(input_tokens=judgment.input_tokens, output_tokens=judgment.output_tokens)
            call.provenance["resolved_model"] = self._shown(judgment.model)
            call.provenance["usage"] = None if usage == Usage() else usage
            return answers

        return self._exchange(self._provider.encode(inquiry, self._access), read, call)

    def model(self, call: _Call) -> str:
        """The model that is set, or else the only one that the provider lists."""
        with self._discovering:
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

    def _exchange(self, request: Request, decode: Callable[[Reply], T], call: _Call) -> T:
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
                time.sleep(0 if busy else seconds)
            else:
                self._backoff.record(None)
                return result

    def _send(self, request: Request, call: _Call, deadline: float) -> Reply:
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


def _endpoint_of(provider: Provider, policy: DecisionPolicy) -> str:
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


def _configured_model(provider: Provider, model: str | None) -> str | None:
    """The model to ask, or None if the provider must first be asked which it has."""
    if not provider.models or model in provider.models:
        return model
    if model is None and len(provider.models) == 1:
        return provider.models[0]
    reason = Reason.MODEL_UNAVAILABLE if model else Reason.MODEL_REQUIRED
    raise choose_among(provider.models, reason)


class ShownRequest(Record, defer_build=True):
    """What a comparison would send. Each credential's name stands in its place."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: JsonValue
    redactions: Mapping[str, int]
    """How many spans of each category were removed."""
    allowed: bool
    """Whether there is consent to send it."""
    warnings: Notices


def show_request(
    request: AnyRequest, cwd: StrPath | None = None, *, model: str | None = None
) -> ShownRequest:
    """What `compare` would send to the chosen provider, once allowed. Nothing is sent."""
    request = parse_request(request)
    policy = policy_reader(model, cwd, *request.folders)()
    if policy.provider is None:
        remedy = "Run `ak config prefs set semantic_decision.provider <name>`, which sends nothing."
        raise AkError("decision.provider_required", "No provider is chosen.", remedy=remedy)
    provider = load(PROVIDERS).named(policy.provider)
    known = read_credentials(each.name for each in provider.credentials)
    used = [each.name for each in provider.credentials if each.required or each.name in known]
    redactor = load_redactor().with_literals(*known.values())
    inquiry, removed = inquiry_about(request, redactor)
    try:
        with explaining(provider.name), closing(Gate(provider.name, redactor)) as gate:
            access = Access({name: f"<{name}>" for name in used}, _endpoint_of(provider, policy))
            model = _configured_model(provider, policy.model) or "<the model that the server lists>"
            sent = gate.prepare(provider.encode(replace(inquiry, model=model), access), model)
    except ExplainedError as error:
        raise AkError(f"decision.{error.reason}", error.detail) from None
    consent = policy.consent(request.consumer.name)
    refusal = Notice(f"decision.{consent.refusal}", f"It would not be sent now. {consent.why}")
    return ShownRequest(
        method=sent.method,
        url=sent.url,
        headers=sent.headers,
        body=cast("JsonValue", sent.json),
        redactions=removed,
        allowed=consent.allowed,
        warnings=policy.warnings if consent.allowed else (*policy.warnings, refusal),
    )
