"""From a batch of every consumer's requests to its report."""

import json

from agentkit_consumer_review_triage import SIGNALS
from tests.decision.lab import INSTALLED, Lab, example


def request(consumer, **state):
    """The example with another state, and the first option as each legacy answer."""
    changed, declared = example(consumer, **state), INSTALLED.named(consumer)
    asked = declared.questions(declared.state.model_validate_json(json.dumps(changed["state"])))
    firsts = {key: next(iter(question.options)) for key, question in asked.items()}
    return changed | {"legacy": {key: first == "true" or first for key, first in firsts.items()}}


def test_every_question_that_a_consumer_can_ask_reaches_the_report(ak, loopback):
    Lab(ak, loopback).allow()
    attempts = [{"change": "Retry once", "outcome": "passed"}]
    steps = {
        "fix": {"attempts": attempts, "root_cause_confirmed": False},
        "debug": {"hypothesis": "A stale cache", "observations": [], "reproduced": True},
    }
    requests = [
        *map(example, INSTALLED.by_name),
        request("review-triage", signals=list(SIGNALS)),
        request("ui-regression", observed={"journey": ["The form is cleared after an error"]}),
        *(request("workflow-controller", scenario=None, **{k: v}) for k, v in steps.items()),
    ]
    ak.write("requests.jsonl", "\n".join(map(json.dumps, requests)))
    ak("eval", "decision", "--batch", "requests.jsonl", "--output", "results.jsonl")

    data = ak("eval", "report", "results.jsonl", "--json").data
    assert (data["completed"], data["incomplete"]) == (len(requests), [])
    compared = {
        each["consumer"]: {asked["question"]: asked["compared"] for asked in each["questions"]}
        for each in data["experiments"]
    }
    assert compared["skill-routing-eval"] == {"skill": 2}
    assert compared["test-impact"] == {"affected": 3}
    assert compared["review-triage"] == dict.fromkeys(SIGNALS, 2) | {"decision": 4}
    assert len(compared["workflow-controller"]) == 5


def test_an_id_that_is_named_like_a_credential_is_only_an_id(ak, loopback):
    lab = Lab(ak, loopback)
    lab.allow()
    ids, words = ("password", "api-key", "auth-token"), "Reset2FA and sign-in flows"
    catalog = [{"id": each, "description": words} for each in ids]
    catalog.append({"id": "oauth2-login", "description": "Reset the password"})
    states = {
        "domain-routing": {"catalog": catalog},
        "test-impact": {"suites": [{"id": each, "covers": words} for each in ids]},
        "review-triage": {
            "findings": [{"id": each, "severity": "low", "summary": words} for each in ids]
        },
    }
    for consumer, state in states.items():
        assert lab.compare(request(consumer, **state)).status == "completed", consumer
