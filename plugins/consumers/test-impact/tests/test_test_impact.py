import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_test_impact import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def test_each_suite_is_asked_about_alone_and_reported_with_the_others():
    asked = consumer.questions(state())
    assert list(asked) == ["pricing", "invoices", "login"]
    assert asked["login"].instructions.endswith("Signing in and out")
    assert {question.topic for question in asked.values()} == {"affected"}


def test_two_suites_cannot_share_an_id():
    with pytest.raises(ValueError, match="unique"):
        state(suites=[{"id": "api", "covers": "Orders"}, {"id": "api", "covers": "Users"}])
