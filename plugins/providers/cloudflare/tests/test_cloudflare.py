import json

import pytest

from agentkit.sdk.decision import Access, Inquiry, UnavailableError, YesNo
from agentkit.sdk.http import Reply
from agentkit.testing.checks.decision import check_provider
from agentkit_provider_cloudflare import ak_providers

(PROVIDER,) = ak_providers()
ACCESS = Access({"CLOUDFLARE_ACCOUNT_ID": "id", "CLOUDFLARE_API_TOKEN": "t"})
RISKY = YesNo("Risky?", "Yes", "No")
INQUIRY = Inquiry("clef-flash", {"task": "Fix it"}, {"q0": RISKY})


def test_it_conforms():
    check_provider(PROVIDER)


def test_it_calls_workers_ai_directly_with_the_short_model_name():
    request = PROVIDER.encode(INQUIRY, ACCESS)
    path = "client/v4/accounts/id/ai/run/@cf/cloudflare/clef-flash"
    assert (request.url, request.json["model"]) == (
        f"https://api.cloudflare.com/{path}",
        "clef-flash",
    )


@pytest.mark.parametrize(
    ("errors", "reason", "retry"),
    [
        ([(401, 10000), (404, 7003), (403, 3023)], "authentication_failed", False),
        ([(403, 5018), (403, 3041), (403, 5035), (400, 5007)], "model_unavailable", False),
        ([(400, 7000), (404, 3042), (410, 5028)], "model_unavailable", False),
        ([(400, 3003), (400, 5006), (200, 5006)], "invalid_request", False),
        ([(413, 3006), (413, 5021)], "request_too_large", False),
        ([(408, 3007), (408, 3008)], "timeout", True),
        ([(429, 3036), (429, 4006)], "rate_limited", False),
        ([(429, 1)], "rate_limited", True),
        ([(429, 3040), (502, 1)], "provider_unavailable", True),
        ([(200, 1)], "invalid_response", False),
    ],
)
def test_each_documented_error_has_its_reason(errors, reason, retry):
    for status, code in errors:
        body = {"result": {}, "success": False, "errors": [{"code": code, "message": "No"}]}
        with pytest.raises(UnavailableError) as raised:
            PROVIDER.decode(Reply(status, json.dumps(body).encode()), INQUIRY)
        assert (raised.value.reason, raised.value.retry) == (reason, retry), code


def test_more_than_64_questions_are_refused():
    questions = {f"q{n}": RISKY for n in range(65)}
    with pytest.raises(UnavailableError, match="request_too_large"):
        PROVIDER.encode(Inquiry("clef", {}, questions), ACCESS)


def test_an_answer_from_a_full_context_is_not_taken():
    answers = {"q0": {"type": "noul", "noul": 0.5}}
    result = {"model": "clef-flash", "answers": answers, "usage": {"input_tokens": 24_576}}
    reply = Reply(200, json.dumps({"result": result, "success": True}).encode())
    with pytest.raises(UnavailableError, match="request_too_large"):
        PROVIDER.decode(reply, INQUIRY)
