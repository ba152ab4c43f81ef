"""Why a comparison did not complete, in words. None of them comes from a provider's reply."""

from __future__ import annotations

from agentkit.sdk.decision import Reason, UnavailableError

_SET = "ak config prefs set semantic_decision"
_USUAL_DETAIL = {
    Reason.CREDENTIAL_MISSING: "A credential is missing. See `ak config status`.",
    Reason.AUTHENTICATION_FAILED: "The provider refused the credentials. See `ak config status`.",
    Reason.ENDPOINT_REQUIRED: f"No server is set. Run `{_SET}.endpoint <url>`.",
    Reason.MODEL_REQUIRED: f"The provider has several models. Run `{_SET}.model <name>`.",
    Reason.MODEL_UNAVAILABLE: f"That model is not on offer. Run `{_SET}.model <name>`.",
    Reason.REDACTION_FAILED: "Redaction could not be verified, so nothing was sent.",
    Reason.REQUEST_TOO_LARGE: "The request is too large for the model. Shorten it or ask less.",
    Reason.INVALID_REQUEST: "The provider does not accept the request's form.",
    Reason.RATE_LIMITED: "The provider's rate limit or allowance is used up. Try again later.",
    Reason.TIMEOUT: f"No whole reply came in time. Run `{_SET}.timeout_ms <ms>` to wait longer.",
    Reason.PROVIDER_UNAVAILABLE: "The provider could not be reached, or failed. Try again later.",
    Reason.INVALID_RESPONSE: "The provider's reply was malformed or did not fit the questions.",
}


class ExplainedError(UnavailableError):
    """A failure that the core can say more about than its reason does."""

    def __init__(self, reason: Reason, detail: str, *, retry: bool = False) -> None:
        super().__init__(reason, retry=retry)
        self.detail = detail


def explain(error: UnavailableError) -> str:
    """What happened and what to do next."""
    return error.detail if isinstance(error, ExplainedError) else _USUAL_DETAIL[error.reason]
