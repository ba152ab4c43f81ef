import json

import pytest

from agentkit.sdk.decision import Access, Inquiry, Score, UnavailableError, YesNo
from agentkit.sdk.http import Reply
from agentkit.testing.checks.decision import check_provider
from agentkit_provider_systemone import ak_providers

(PROVIDER,) = ak_providers()
SIZE = Score("How large?", {"o0": "Small", "o1": "Large"})
INQUIRY = Inquiry("local", {"task": "Fix it"}, {"q0": SIZE, "q1": YesNo("Risky?", "Yes", "No")})


def test_it_conforms():
    check_provider(PROVIDER)


def test_a_request_has_the_documented_shape():
    request = PROVIDER.encode(INQUIRY, Access({}, "https://models.test/team"))
    assert (request.url, request.headers) == ("https://models.test/team/v1/systemone", {})
    assert request.json["questions"] == {
        "q0": {"type": "score", "instructions": "How large?", "criteria": ["Small", "Large"]},
        "q1": {
            "type": "noul",
            "instructions": "Risky?",
            "criteria": {"true": "Yes", "false": "No"},
        },
    }


def test_levels_are_read_by_rank_and_any_legend_is_ignored():
    size = {"type": "score", "legend": ["Small", "Large"], "probabilities": {"1": 0.9, "0": 0.1}}
    body = {"model": "m", "answers": {"q0": size, "q1": {"type": "noul", "noul": 0.25}}}
    estimates = PROVIDER.decode(Reply(200, json.dumps(body).encode()), INQUIRY).estimates
    assert estimates["q0"].probabilities == {"o0": 0.1, "o1": 0.9}
    assert estimates["q1"].probabilities == {"true": 0.25, "false": 0.75}


def test_more_levels_than_the_protocol_has_are_refused():
    eleven = Score("How large?", {f"o{n}": str(n) for n in range(11)})
    with pytest.raises(UnavailableError, match="request_too_large"):
        PROVIDER.encode(Inquiry("local", {}, {"q0": eleven}), Access({}))
