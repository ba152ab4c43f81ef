"""What is sent, and what a completed comparison says."""

import json
import math

import pytest
import yaml

from agentkit import set_preference
from agentkit.testing import systemone
from tests.benchmarks.harness import read_catalog
from tests.decision.lab import ACCOUNT, INSTALLED, MODELS, TOKEN, example, routing_request


@pytest.mark.parametrize("provider", MODELS)
@pytest.mark.parametrize("consumer", INSTALLED.by_name)
def test_every_consumer_completes_with_every_provider(lab, provider, consumer):
    lab.allow(provider)
    request = example(consumer)
    result = lab.compare(request)
    assert result.status == "completed", result.detail
    assert result.answers.keys() == request["legacy"].keys()
    for key, answer in result.answers.items():
        assert math.isclose(sum(answer.probabilities.values()), 1, abs_tol=1e-4)
        assert result.agreement[key] == (answer.choice == request["legacy"][key])


def test_a_disagreement_changes_nothing_and_the_output_is_the_documented_object(lab):
    lab.allow("cloudflare")
    probabilities = {"o2": 0.1, "o0": 0.2, "o1": 0.7}
    answer = {"type": "choice", "choice": "o1", "confidence": 0.6, "probabilities": probabilities}
    usage = {"input_tokens": 90, "output_tokens": 4}
    reply = {"result": {"model": "clef", "answers": {"q0": answer}, "usage": usage}}
    lab.server.respond = lambda _: systemone.Answer.json({**reply, "success": True})
    file = lab.ak.write("r.json", json.dumps({**example(), "legacy": {"complexity": "simple"}}))

    run = lab.ak("eval", "decision", file)

    printed = json.loads(run.stdout)
    assert printed["provenance"].pop("latency_ms") >= 0
    assert (run.exit_code, run.stderr) == (0, "")
    assert printed == {
        "status": "completed",
        "consumer": "fix-complexity",
        "answers": {
            "complexity": {
                "kind": "choice",
                "choice": "moderate",
                "confidence": 0.6,
                "probabilities": {"simple": 0.2, "moderate": 0.7, "complex": 0.1},
            }
        },
        "provenance": {
            "question_count": 1,
            "provider_attempted": True,
            "provider": "cloudflare",
            "requested_model": "clef",
            "resolved_model": "clef",
            "usage": usage,
        },
        "legacy_decision": {"complexity": "simple"},
        "effective_decision": {"complexity": "simple"},
        "agreement": {"complexity": False},
        "policy_reason": "user_granted",
        "consent_scope": "user",
        "project_restriction_applied": False,
    }
    (sent,) = lab.requests
    assert sent.path == f"/client/v4/accounts/{ACCOUNT}/ai/run/@cf/cloudflare/clef"
    assert (sent.headers["authorization"], sent.json["model"]) == (f"Bearer {TOKEN}", "clef")


def test_what_is_sent_does_not_depend_on_the_legacy_answer_and_has_opaque_ids(lab):
    lab.allow()
    for answer in ("simple", "complex"):
        lab.compare({**example(), "legacy": {"complexity": answer}})
    first, second = lab.requests
    assert first.body == second.body
    assert list(first.json["questions"]["q0"]["criteria"]) == ["o0", "o1", "o2"]


def test_a_provider_that_is_not_installed_is_named(lab):
    lab.allow("elsewhere")
    assert "agentkit-provider-elsewhere" in lab.run().stderr


@pytest.mark.parametrize(
    ("provider", "listed", "expected"),
    [
        ("typesafe", ["only"], "only"),
        ("typesafe", ["jev-latest", "jev-preview"], "model_required"),
        ("typesafe", [], "model_unavailable"),
        ("systemone", ["only"], "only"),
        ("systemone", ["other", "jev-latest"], "jev-latest"),
        ("systemone", ["one", "two"], "model_required"),
        ("cloudflare", [], "model_required"),
    ],
)
def test_with_no_model_set_the_only_one_listed_is_used(lab, provider, listed, expected):
    lab.allow(provider, model=None)
    lab.server.respond = lambda request: systemone.respond(request, listed)
    result = lab.compare()
    assert (result.fallback_reason or result.provenance.requested_model) == expected
    assert any(sent.body for sent in lab.requests) == (result.status == "completed")


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("cloudflare", "clef-omni"),
        ("systemone", "~typesafe/jev-latest"),
        ("systemone", "typesafe:jev@1"),
        ("systemone", "models.example.com/team/jev:Q4_K_M"),
    ],
)
def test_a_model_may_have_any_name_that_servers_give(lab, provider, model):
    lab.allow(provider)
    set_preference("semantic_decision.model", model)
    assert lab.compare().provenance.resolved_model == lab.requests[0].json["model"] == model


def test_a_model_that_is_set_is_used_without_asking_for_the_list(lab):
    lab.allow(model="jev-1.13.0")
    assert lab.compare().provenance.resolved_model == "jev-1.13.0"
    assert [sent.method for sent in lab.requests] == ["POST"]


@pytest.mark.parametrize("suffix", ["/", "/v1", "/v1/systemone"])
def test_an_endpoint_may_be_written_as_servers_manuals_give_it(lab, suffix):
    lab.allow("systemone", endpoint=lab.endpoint + suffix)
    assert lab.compare().status == "completed"


def no_repeats(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def meets_the_evaluation_scripts_rules(lab, request):
    def round_coarsely(reply):
        for answer in reply["answers"].values():
            answer["probabilities"] = {k: round(p, 2) for k, p in answer["probabilities"].items()}

    lab.allow()
    lab.spoil(round_coarsely)
    assert lab.run(request, "--validate-only").data["status"] == "validated"

    printed = lab.run(request).stdout
    assert len(printed.encode()) <= 1 << 20
    data = json.loads(printed, object_pairs_hook=no_repeats, parse_constant=pytest.fail)["data"]
    assert (data["status"], data["profile_version"]) == ("completed", "skill-routing-v1")
    assert data["provenance"]["provider"]
    assert data["provenance"]["resolved_model"]
    assert data["answers"].keys() == request["legacy"].keys()
    for answer in data["answers"].values():
        shares = answer["probabilities"]
        assert set(answer) == {"kind", "choice", "confidence", "probabilities"}
        assert answer["kind"] == "choice"
        assert set(shares) == {skill["id"] for skill in request["state"]["catalog"]} | {"none"}
        assert all(0 <= share <= 1 for share in [answer["confidence"], *shares.values()])
        assert abs(sum(shares.values()) - 1) <= 0.001
        assert shares[answer["choice"]] == max(shares.values())


def test_a_hundred_skills_meet_the_evaluation_scripts_rules(lab):
    about = "Use this to review, repair and explain reports of kind {}. ".format
    skills = [(f"report-kind-{n}", about(n) * 6) for n in range(100)]
    request = routing_request(skills, [f"Repair my report number {n}" for n in range(8)])
    assert len(json.dumps(request)) > 32 * 1024
    meets_the_evaluation_scripts_rules(lab, request)


def test_a_hundred_real_skills_meet_the_evaluation_scripts_rules(lab, shared_data):
    catalog = list(read_catalog(shared_data, "coding").items())[:100]
    skills = [(name, next(yaml.safe_load_all(text))["description"]) for name, text in catalog]
    meets_the_evaluation_scripts_rules(lab, routing_request(skills, ["Plan a release"] * 8))
