"""A comparison, step by step: check consent, ask, and set the answers beside the rules' own."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from agentkit.core.config.consent import decision_policy
from agentkit.core.plugins import PLUGIN_FAULTS, PROVIDERS, Loaded, load
from agentkit.features.shadow.call import Trace
from agentkit.features.shadow.inquiry import inquiry_about
from agentkit.features.shadow.reasons import explain
from agentkit.features.shadow.request import DecisionRequest
from agentkit.features.shadow.result import Answer, Comparison, Provenance
from agentkit.features.shadow.session import Session
from agentkit.features.shadow.waiting import Pause
from agentkit.sdk.decision import Access, Provider, Reason, UnavailableError
from agentkit.sdk.errors import Notice


def compare(request: DecisionRequest, cwd: Path | None = None) -> Comparison:
    """Ask the user's chosen provider, if the settings that hold in `cwd` allow it."""
    with Experiment(cwd) as experiment:
        comparison = experiment.compare(request)
    return comparison.model_copy(update={"warnings": experiment.policy.warnings})


def validate(request: DecisionRequest, providers: Loaded[Provider] | None = None) -> Comparison:
    """Check that every installed provider could take the request whole.

    It reads no preference and no credential, and uses no network.
    """
    providers = providers or load(PROVIDERS)
    warnings = list(providers.warnings)
    outcome: dict[str, object] | None = None
    for provider in providers.declarations:
        try:
            outcome = outcome or _misfit(request, provider)
        except PLUGIN_FAULTS as fault:
            # Only the type is told: the error's own words may quote the unredacted state.
            message = f'The provider "{provider.name}" failed ({type(fault).__name__}).'
            warnings.append(Notice("plugin.failed", f"{message} Upgrade or uninstall its plugin."))
    return _comparison(
        request,
        Provenance(question_count=len(request.questions)),
        policy_reason="offline_validation",
        warnings=tuple(warnings),
        **(outcome or {"status": "validated"}),
    )


def _misfit(request: DecisionRequest, provider: Provider) -> dict[str, object] | None:
    for model in provider.models or [""]:
        inquiry = inquiry_about(request.state, request.questions, model)
        try:
            provider.encode(inquiry, made_up_access(provider))
        except UnavailableError as error:
            who = f"{provider.name} {model}".strip()
            return {**_unavailable(error), "detail": f"{who}: {explain(error)}"}
    return None


def made_up_access(provider: Provider) -> Access:
    """Enough for a provider to encode a request that is never sent."""
    credentials = {each.name: f"made-up-{each.name}" for each in provider.credentials}
    return Access(credentials, "http://127.0.0.1" if provider.uses_endpoint else "")


class Experiment:
    """Any number of comparisons under one reading of the settings, over reused connections.

    Threads may share it. Credentials are read when the first allowed comparison runs.
    """

    def __init__(self, cwd: Path | None = None) -> None:
        self.policy = decision_policy(cwd)
        self.pause = Pause()
        self._session: Session | None = None
        self._failure: UnavailableError | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # After Ctrl-C, threads may still be waiting for their turn to send.
        self.give_up(UnavailableError(Reason.PROVIDER_UNAVAILABLE))
        if self._session:
            self._session.close()

    def compare(self, request: DecisionRequest) -> Comparison:
        """A failure of the provider is a result, not an exception."""
        consent = self.policy.consent(request.consumer.name)
        trace = Trace()
        outcome: Mapping[str, object]
        if not consent.allowed:
            outcome = {
                "status": "disabled",
                "fallback_reason": consent.refusal,
                "detail": consent.why,
            }
        else:
            try:
                outcome = _completed(request, self._open().ask(request, consent, trace))
            except UnavailableError as error:
                outcome = _unavailable(error)
        provider = self.policy.provider if consent.allowed else None
        return _comparison(
            request,
            Provenance(question_count=len(request.questions), provider=provider, **vars(trace)),
            policy_reason=consent.policy_reason,
            consent_scope=consent.consent_scope,
            project_restriction_applied=consent.project_restriction_applied,
            **outcome,
        )

    def give_up(self, failure: UnavailableError) -> None:
        """Send nothing more: every allowed comparison from now on ends with this failure."""
        self._failure = failure

    def _open(self) -> Session:
        with self._lock:
            if self._failure:
                raise self._failure.with_traceback(None)
            if self._session is None:
                provider = load(PROVIDERS).named(self.policy.provider or "")
                try:
                    self._session = Session(provider, self.policy, self.pause)
                except UnavailableError as error:
                    self.give_up(error)
                    raise
            return self._session


def _completed(request: DecisionRequest, answers: Mapping[str, Answer]) -> dict[str, object]:
    agreement = {key: answers[key].choice == legacy for key, legacy in request.legacy.items()}
    return {"status": "completed", "answers": answers, "agreement": agreement}


def _unavailable(error: UnavailableError) -> dict[str, object]:
    return {"status": "unavailable", "fallback_reason": error.reason, "detail": explain(error)}


def _comparison(request: DecisionRequest, provenance: Provenance, **outcome: Any) -> Comparison:
    """Every result is made here, so none can have another effective decision than the rules'."""
    topics = {key: question.topic for key, question in request.questions.items() if question.topic}
    return Comparison(
        consumer=request.consumer.name,
        profile_version=request.consumer.version,
        provenance=provenance,
        legacy_decision=request.legacy,
        effective_decision=request.legacy,
        topics=topics or None,
        **outcome,
    )
