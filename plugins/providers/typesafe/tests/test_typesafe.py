import json

import pytest

from agentkit.sdk.decision import Access, Inquiry, UnavailableError, YesNo
from agentkit.sdk.http import Reply
from agentkit.testing.checks.decision import check_provider
from agentkit_provider_typesafe import ak_providers

(PROVIDER,) = ak_providers()
ACCESS = Access({"TYPESAFE_API_KEY": "k"})
QUESTIONS = {"q0": YesNo("Risky?", "Yes", "No")}
INQUIRY = Inquiry("jev-latest", {"task": "Fix it"}, QUESTIONS)


def test_it_conforms():
    check_provider(PROVIDER)


def test_it_addresses_the_documented_endpoints():
    assert PROVIDER.encode(INQUIRY, ACCESS).url == "https://api.typesafe.ai/v1/systemone"
    assert PROVIDER.discovery.encode(ACCESS).url == "https://api.typesafe.ai/v1/models"


@pytest.mark.parametrize(
    ("status", "detail", "reason", "retry"),
    [
        (401, {"error_type": "authentication_error"}, "authentication_failed", False),
        (403, {"error_type": "authentication_error"}, "authentication_failed", False),
        (400, {"message": "Unknown model: jev-0"}, "model_unavailable", False),
        (400, {"error_type": "api_usage_error", "message": "Bad"}, "invalid_request", False),
        (400, "Too many options", "invalid_request", False),
        (400, {"error_type": "max_tokens_exceeded"}, "request_too_large", False),
        (422, [{"loc": ["body"], "input": "Unknown model"}], "invalid_request", False),
        (404, "Not Found", "provider_unavailable", False),
        (302, None, "provider_unavailable", False),
        (408, None, "timeout", True),
        (429, None, "rate_limited", True),
        (500, None, "provider_unavailable", True),
        (529, None, "provider_unavailable", True),
    ],
)
def test_each_documented_error_has_its_reason(status, detail, reason, retry):
    with pytest.raises(UnavailableError) as raised:
        PROVIDER.decode(Reply(status, json.dumps({"detail": detail}).encode()), INQUIRY)
    assert (raised.value.reason, raised.value.retry) == (reason, retry)


def test_a_state_past_the_token_limit_is_refused():
    with pytest.raises(UnavailableError, match="request_too_large"):
        PROVIDER.encode(Inquiry("jev-latest", {"task": "word " * 32_000}, QUESTIONS), ACCESS)
