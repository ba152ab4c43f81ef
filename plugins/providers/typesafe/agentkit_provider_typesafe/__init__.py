"""TypeSafe's hosted System One service and its Jev models."""

from __future__ import annotations

from agentkit.sdk.decision import (
    Access,
    Credential,
    Discovery,
    Inquiry,
    Provider,
    Reason,
    UnavailableError,
)
from agentkit.sdk.http import Request
from agentkit_provider_systemone import wire
from agentkit_provider_systemone.size import tokens

API = "https://api.typesafe.ai/v1"
KEY = "TYPESAFE_API_KEY"
MOST_TOKENS = 64_000
MOST_TOKENS_A_QUESTION = 32_000
"""For the state together with the longest question."""


def ak_providers() -> list[Provider]:
    """Declare the `typesafe` provider."""
    return [
        Provider(
            name="typesafe",
            encode=_encode,
            decode=wire.decode,
            credentials=[Credential(KEY)],
            discovery=Discovery(_ask_for_models, wire.decode_models),
        )
    ]


def _encode(inquiry: Inquiry, access: Access) -> Request:
    state = tokens(inquiry.state)
    questions = [tokens(wire.encode_question(each)) for each in inquiry.questions.values()]
    if state + sum(questions) > MOST_TOKENS or state + max(questions) > MOST_TOKENS_A_QUESTION:
        raise UnavailableError(Reason.REQUEST_TOO_LARGE)
    headers = wire.bearer(access.credentials[KEY])
    return Request("POST", f"{API}/systemone", headers, wire.body(inquiry))


def _ask_for_models(access: Access) -> Request:
    return Request("GET", f"{API}/models", wire.bearer(access.credentials[KEY]))
