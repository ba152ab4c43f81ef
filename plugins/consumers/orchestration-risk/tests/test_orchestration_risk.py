import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_orchestration_risk import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def test_it_asks_for_the_risk_and_the_capability():
    asked = consumer.questions(state(task="arbiter", effect="destructive", importance="high"))
    options = {key: list(question.options) for key, question in asked.items()}
    assert options == {"risk": ["R0", "R1", "R2", "R3"], "capability": ["C1", "C2", "C3"]}


def test_no_free_text_fits_in():
    with pytest.raises(ValueError, match="task"):
        state(task="Deploy the billing service")
