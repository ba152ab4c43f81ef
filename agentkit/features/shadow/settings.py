"""What the user's settings give a provider: credentials, an endpoint and a model."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agentkit.core.config.credentials import read_credentials
from agentkit.features.shadow.reasons import ExplainedError
from agentkit.sdk.decision import Access, Provider, Reason, UnavailableError
from agentkit.sdk.errors import AkError


def read_access(provider: Provider, endpoint: str | None) -> Access:
    """A provider gets its own credentials alone, and a vendor's never gets the endpoint."""
    if provider.uses_endpoint and not endpoint:
        raise UnavailableError(Reason.ENDPOINT_REQUIRED)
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
    return Access(values, endpoint if endpoint and provider.uses_endpoint else "")


def configured_model(provider: Provider, model: str | None) -> str | None:
    """The model to ask, or None if the provider must first be asked which it has."""
    if not provider.models or model in provider.models:
        return model
    if model is not None:
        raise ExplainedError(Reason.MODEL_UNAVAILABLE, _how_to_choose(provider.models))
    if len(provider.models) > 1:
        raise choose_a_model(provider.models)
    return provider.models[0]


def choose_a_model(models: Sequence[str]) -> UnavailableError:
    """The failure for a list that does not hold exactly one model."""
    if not models:
        return ExplainedError(Reason.MODEL_UNAVAILABLE, "The provider lists no model.")
    return ExplainedError(Reason.MODEL_REQUIRED, _how_to_choose(models))


def _how_to_choose(models: Sequence[str]) -> str:
    return (
        f"Choose one of the provider's models ({', '.join(models[:8])}): "
        "run `ak config prefs set semantic_decision.model <name>`."
    )
