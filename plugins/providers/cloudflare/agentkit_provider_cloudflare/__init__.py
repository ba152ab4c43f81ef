"""Cloudflare's Clef models, through the Workers AI REST API."""

from __future__ import annotations

from pydantic import ValidationError

from agentkit.sdk.decision import (
    Access,
    Credential,
    Inquiry,
    Judgment,
    Provider,
    Reason,
    UnavailableError,
    failure_by_status,
)
from agentkit.sdk.http import Reply, Request
from agentkit_provider_systemone import wire
from agentkit_provider_systemone.size import tokens

API = "https://api.cloudflare.com/client/v4"
ACCOUNT = "CLOUDFLARE_ACCOUNT_ID"
TOKEN = "CLOUDFLARE_API_TOKEN"
CONTEXT_TOKENS = {"clef": 65_536, "clef-flash": 24_576, "clef-omni": 64_000}
"""Workers AI cuts a state that does not fit, and answers as if it had read it all."""
MOST_QUESTIONS = 64

_REASONS = {
    **dict.fromkeys((10000, 7003, 3023), Reason.AUTHENTICATION_FAILED),
    **dict.fromkeys((5018, 3041, 5035, 5007, 7000, 3042, 5028), Reason.MODEL_UNAVAILABLE),
    **dict.fromkeys((3003, 5006), Reason.INVALID_REQUEST),
    **dict.fromkeys((3006, 5021), Reason.REQUEST_TOO_LARGE),
    **dict.fromkeys((3007, 3008), Reason.TIMEOUT),
    **dict.fromkeys((3036, 4006), Reason.RATE_LIMITED),
    3040: Reason.PROVIDER_UNAVAILABLE,
}
"""By error code. The two for `rate_limited` mean that the day's allowance is spent."""
_WORTH_A_RETRY = (Reason.TIMEOUT, Reason.PROVIDER_UNAVAILABLE)


def ak_providers() -> list[Provider]:
    """Declare the `cloudflare` provider."""
    return [
        Provider(
            name="cloudflare",
            encode=_encode,
            decode=_decode,
            credentials=[Credential(ACCOUNT, r"[0-9a-fA-F]{32}"), Credential(TOKEN)],
            models=tuple(CONTEXT_TOKENS),
        )
    ]


def _encode(inquiry: Inquiry, access: Access) -> Request:
    body = wire.body(inquiry)
    if len(inquiry.questions) > MOST_QUESTIONS or tokens(body) > CONTEXT_TOKENS[inquiry.model]:
        raise UnavailableError(Reason.REQUEST_TOO_LARGE)
    url = f"{API}/accounts/{access.credentials[ACCOUNT]}/ai/run/@cf/cloudflare/{inquiry.model}"
    return Request("POST", url, wire.bearer(access.credentials[TOKEN]), body)


class _Error(wire.Wire):
    code: int


class _Outcome(wire.Wire):
    success: bool
    errors: list[_Error] | None = None


class _Success(wire.Wire):
    result: wire.Response


def _decode(reply: Reply, inquiry: Inquiry) -> Judgment:
    try:
        outcome = _Outcome.model_validate_json(reply.body)
    except ValidationError:
        raise failure_by_status(reply.status) from None
    if reply.status == 200 and outcome.success:
        judgment = _Success.model_validate_json(reply.body).result.judgment(inquiry.questions)
        # Our count was an estimate. A context that is full to the brim shows a cut state.
        if (judgment.input_tokens or 0) >= CONTEXT_TOKENS[inquiry.model]:
            raise UnavailableError(Reason.REQUEST_TOO_LARGE)
        return judgment
    for error in outcome.errors or ():
        if reason := _REASONS.get(error.code):
            raise UnavailableError(reason, retry=reason in _WORTH_A_RETRY)
    raise failure_by_status(reply.status)
