import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_review_triage import SIGNALS, ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def findings(*severities):
    return [{"id": f"F{n}", "severity": each, "summary": "x"} for n, each in enumerate(severities)]


def test_a_grave_or_ungraded_finding_always_keeps_its_deep_review():
    review = state(findings=findings("critical", "high", "unknown", "medium", "low"))
    asked = [key for key, each in consumer.questions(review).items() if each.topic == "deep_review"]
    assert asked == ["F3.deep_review", "F4.deep_review"]


def test_the_largest_review_fits_one_request():
    review = state(findings=findings(*["low"] * 9), signals=list(SIGNALS))
    assert len(consumer.questions(review)) == 63
    with pytest.raises(ValueError, match="at most 9"):
        state(findings=findings(*["low"] * 10))
