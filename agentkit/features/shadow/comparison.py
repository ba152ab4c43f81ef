"""A comparison, step by step: check consent, ask, and set the answers beside the rules' own."""

import os
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import cast

from pydantic import JsonValue

from agentkit.core.config.consent import DecisionPolicy, decision_policy
from agentkit.core.config.credentials import read_credentials
from agentkit.core.config.schema import MODEL_PATTERN
from agentkit.core.config.sources import project_source, read_text, user_source
from agentkit.core.outbound import Gate
from agentkit.core.plugins import PROVIDERS, load
from agentkit.core.records import Notices
from agentkit.core.redaction import RedactionError, load_redactor
from agentkit.features.shadow.client import (
    Call,
    Plugins,
    ProviderClient,
    configured_model,
    endpoint_of,
    settings_of,
)
from agentkit.features.shadow.failures import (
    ExplainedError,
    explaining,
)
from agentkit.features.shadow.inquiry import inquiry_about
from agentkit.features.shadow.request import AnyRequest, DecisionRequest, parse_request
from agentkit.features.shadow.results import Comparison, Record
from agentkit.sdk.decision import Access, Reason
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.system import StrPath

_WithState = tuple[Comparison, Mapping[str, JsonValue]]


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
    """A function that gives the policy in force whenever it is called.

    The restrictions of all the folders add up, and `model` replaces the user's choice.
    """
    if model is not None and not re.fullmatch(MODEL_PATTERN, model):
        raise AkError("validation_failed", "That is not the name of a model.", Exit.USAGE)
    roots = [Path(folder or os.curdir).resolve() for folder in folders]
    files = {project_source(each).path for root in roots for each in (root, *root.parents)}

    @lru_cache(maxsize=1)
    def parse(*_texts: str | None) -> DecisionPolicy:
        """The files' texts are only the cache's key, so that a change is parsed again."""
        policy = decision_policy(*roots)
        return replace(policy, model=model or policy.model)

    return lambda: parse(*map(read_text, [user_source().path, *files]))


def load_plugins() -> Plugins:
    """A fault of the redactors is kept for the comparisons that are allowed to send."""
    try:
        return load(PROVIDERS), load_redactor()
    except RedactionError as error:
        return load(PROVIDERS), error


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
        self._client: ProviderClient | None = None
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
        return self.compare_with_state(request)[0]

    def compare_with_state(self, request: DecisionRequest) -> _WithState:
        """The result, and the redacted state that the provider was given."""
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
        result = request.result(
            call.provenance,
            redactions=call.redactions,
            policy_reason=consent.policy_reason,
            consent_scope=consent.consent_scope,
            project_restriction_applied=consent.project_restriction_applied,
            warnings=policy.warnings,
            **outcome,
        )
        return result, call.state

    def _start_again(self, request: DecisionRequest) -> _WithState:
        self._allowing = None
        return self.compare_with_state(request)

    def model(self, consumer: str) -> str | None:
        """The model that would be asked, if that can be known."""
        policy = self._read_policy()
        if policy.model is None and policy.consent(consumer).allowed:
            with suppress(ExplainedError), explaining(policy.provider or ""):
                return self._client_for(policy).model(self._call_under(policy))
        return policy.model

    def _call_under(self, policy: DecisionPolicy) -> Call:
        return Call(lambda: self._read_policy() == policy and not self._closed)

    def _client_for(self, policy: DecisionPolicy) -> ProviderClient:
        with self._lock:
            if self._closed:
                raise ExplainedError(Reason.PROVIDER_UNAVAILABLE, "Not sent, since the run ended.")
            if self._client is None or self._client.settings != settings_of(policy):
                if self._client:
                    self._client.gate.close()
                plugins = self._plugins or load_plugins()
                self._client = ProviderClient(policy, plugins, patient=bool(self._plugins))
            self._allowing = policy
            return self._client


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
            access = Access({name: f"<{name}>" for name in used}, endpoint_of(provider, policy))
            model = configured_model(provider, policy.model) or "<the model that the server lists>"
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
