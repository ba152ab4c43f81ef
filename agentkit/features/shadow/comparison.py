"""A comparison, step by step: check consent, ask, and set the answers beside the rules' own."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from pydantic import JsonValue

from agentkit.core.config.consent import DecisionPolicy, decision_policy
from agentkit.core.config.schema import MODEL_PATTERN
from agentkit.core.config.sources import project_source, read_credentials, read_text, user_source
from agentkit.core.locations import StrPath
from agentkit.core.outbound import Gate
from agentkit.core.plugins import PROVIDERS, Loaded, guard, load
from agentkit.core.records import Notices
from agentkit.core.redaction import RedactionError, Redactor, load_redactor
from agentkit.features.shadow.client import (
    Call,
    Client,
    ExplainedError,
    configured_model,
    endpoint_of,
    explain,
    explaining,
)
from agentkit.features.shadow.inquiry import inquiry_about, remembering
from agentkit.features.shadow.request import AnyRequest, DecisionRequest, parse_request
from agentkit.features.shadow.results import Comparison, Provenance, Record
from agentkit.sdk.decision import Access, Inquiry, Provider, Reason, UnavailableError
from agentkit.sdk.errors import AkError, Exit, Notice


def compare(
    request: AnyRequest, cwd: StrPath | None = None, *, model: str | None = None
) -> Comparison:
    """Ask the user's provider, if the settings of `cwd` and of the request's file allow it.

    `model` names another of that provider's models than the one that is set.
    """
    request = parse_request(request)
    with closing(Experiment(policy_reader(model, cwd, *request.folders))) as experiment:
        return experiment.compare(request)


def policy_reader(model: str | None, *folders: StrPath | None) -> Callable[[], DecisionPolicy]:
    """Reads the settings that then hold in all those folders, with `model` in place of theirs."""
    if model is not None and not re.fullmatch(MODEL_PATTERN, model):
        raise AkError("validation_failed", "That is not the name of a model.", Exit.USAGE)
    roots = [Path(folder or os.curdir).resolve() for folder in folders]
    files = [project_source(each).path for root in roots for each in (root, *root.parents)]

    @lru_cache(maxsize=1)
    def parse(*_texts: str | None) -> DecisionPolicy:
        policy = decision_policy(*roots)
        return replace(policy, model=model or policy.model)

    return lambda: parse(*map(read_text, [user_source().path, *files]))


class Plugins(NamedTuple):
    """What a comparison needs besides its consumer."""

    providers: Loaded[Provider]
    redactor: Redactor | RedactionError

    @classmethod
    def load(cls) -> Plugins:
        try:
            return cls(load(PROVIDERS), load_redactor())
        except RedactionError as error:
            return cls(load(PROVIDERS), error)


class Experiment:
    """Any number of comparisons over reused connections. Threads may share it.

    The settings are read again before each request, so that withdrawn consent holds at once.
    Credentials are read when the first allowed comparison runs.
    """

    def __init__(
        self, read_policy: Callable[[], DecisionPolicy], plugins: Plugins | None = None
    ) -> None:
        """One that is given its `plugins` is for a long run, and waits for a busy provider."""
        self._read_policy = read_policy
        self._plugins = plugins
        self._client: Client | None = None
        self._settings: object = None
        self._closed = False
        self._lock = threading.Lock()

    def close(self) -> None:
        """Send nothing more."""
        self._closed = True
        if self._client:
            self._client.close()

    def compare(self, request: DecisionRequest) -> Comparison:
        """A failure of the provider is a result, not an exception."""
        policy = self._read_policy()
        consent = policy.consent(request.consumer.name)
        call = self._call(
            policy, len(request.questions), policy.provider if consent.allowed else None
        )
        outcome: Mapping[str, object]
        try:
            if consent.allowed:
                with explaining(policy.provider or ""):
                    answers = self._client_for(policy).ask(request, call)
                agreement = {key: answers[key].choice == own for key, own in request.legacy.items()}
                outcome = {"status": "completed", "answers": answers, "agreement": agreement}
            else:
                refusal = {"fallback_reason": consent.refusal, "detail": consent.why}
                outcome = {"status": "disabled", **refusal}
        except ExplainedError as error:
            outcome = _unavailable(error)
        except AkError as error:
            if error.code == "outbound.not_allowed":  # the settings changed while it waited
                return self.compare(request)
            raise
        return _comparison(
            request,
            call.provenance,
            redactions=call.redactions,
            policy_reason=consent.policy_reason,
            consent_scope=consent.consent_scope,
            project_restriction_applied=consent.project_restriction_applied,
            warnings=policy.warnings,
            **outcome,
        )

    def model(self, consumer: str) -> str | None:
        """The model that would be asked, if that can be known."""
        policy = self._read_policy()
        if policy.model is None and policy.consent(consumer).allowed:
            with suppress(ExplainedError), explaining(policy.provider or ""):
                return self._client_for(policy).model(self._call(policy, 0, None))
        return policy.model

    def _call(self, policy: DecisionPolicy, questions: int, provider: str | None) -> Call:
        provenance = Provenance(question_count=questions, provider=provider)
        return Call(provenance, lambda: self._read_policy() == policy)

    def _client_for(self, policy: DecisionPolicy) -> Client:
        with self._lock:
            if self._closed:
                raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, "Not sent, since the run ended.")
            if self._client is None or self._settings != settings_of(policy):
                providers, redactor = self._plugins or Plugins.load()
                provider, earlier = providers.named(policy.provider or ""), self._client
                if isinstance(redactor, RedactionError):
                    raise ExplainedError(Reason.REDACTION_FAILED, str(redactor))
                self._client = Client(provider, policy, redactor, patient=bool(self._plugins))
                self._settings = settings_of(policy)
                if earlier:
                    earlier.close()
            return self._client


def settings_of(policy: DecisionPolicy) -> tuple[object, ...]:
    """Whom it asks and how, apart from whether it may."""
    return policy.provider, policy.model, policy.endpoint, policy.timeout_ms


def validate(request: AnyRequest, providers: Loaded[Provider] | None = None) -> Comparison:
    """Check that the request can be redacted, and that every installed provider could take it.

    It reads no preference and no credential, and uses no network.
    """
    return validate_all([parse_request(request)], providers or load(PROVIDERS))[0]


def validate_all(
    requests: Iterable[DecisionRequest], providers: Loaded[Provider]
) -> list[Comparison]:
    """`validate` for many requests, with the redaction rules loaded once."""
    redactor = cache(lambda: remembering(load_redactor()))
    results = []
    for request in requests:
        warnings = list(providers.warnings)
        try:
            with explaining(""):
                inquiry, removed = inquiry_about(request, redactor())
            for provider in providers.declarations:
                with guard("provider", provider.name, passing=(ExplainedError,), warnings=warnings):
                    _check_fit(provider, inquiry)
            outcome: dict[str, Any] = {"status": "validated", "redactions": removed or None}
        except ExplainedError as error:
            outcome = _unavailable(error)
        outcome |= {"policy_reason": "offline_validation", "warnings": warnings}
        results.append(
            _comparison(request, Provenance(question_count=len(request.questions)), **outcome)
        )
    return results


def _check_fit(provider: Provider, inquiry: Inquiry) -> None:
    for model in provider.models or [""]:
        try:
            provider.encode(replace(inquiry, model=model), made_up_access(provider))
        except UnavailableError as error:
            who = f"{provider.name} {model}".strip()
            raise ExplainedError(error.reason, f"{who}: {explain(error).detail}") from None


def made_up_access(provider: Provider) -> Access:
    """Enough for a provider to encode a request that is never sent."""
    credentials = {each.name: f"made-up-{each.name}" for each in provider.credentials}
    return Access(credentials, "http://127.0.0.1" if provider.uses_endpoint else "")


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
        with explaining(provider.name), Gate(provider.name, redactor) as gate:
            access = Access({name: f"<{name}>" for name in used}, endpoint_of(provider, policy))
            model = configured_model(provider, policy.model) or "<the model that the server lists>"
            sent = gate.prepare(provider.encode(replace(inquiry, model=model), access), model)
    except ExplainedError as error:
        raise AkError(f"decision.{error.reason}", error.detail) from None
    consent = policy.consent(request.consumer.name)
    refusal = Notice(f"decision.{consent.refusal}", f"It would not be sent now. {consent.why}")
    return ShownRequest(
        method=sent.method,
        url=sent.url.geturl(),
        headers=sent.headers,
        body=orjson.loads(sent.body or b"null"),
        redactions=removed,
        allowed=consent.allowed,
        warnings=policy.warnings if consent.allowed else (*policy.warnings, refusal),
    )


def _unavailable(error: ExplainedError) -> dict[str, Any]:
    return {"status": "unavailable", "fallback_reason": error.reason, "detail": error.detail}


def _comparison(request: DecisionRequest, provenance: Provenance, **outcome: Any) -> Comparison:
    """Every result is made here, so none can have another effective decision than the rules'."""
    topics = {key: question.topic for key, question in request.questions.items() if question.topic}
    return Comparison(
        consumer=request.consumer.name,
        id=request.id,
        expected=request.expected,
        profile_version=request.consumer.version,
        provenance=provenance,
        legacy_decision=request.legacy,
        effective_decision=request.legacy,
        topics=topics or None,
        **outcome,
    )
