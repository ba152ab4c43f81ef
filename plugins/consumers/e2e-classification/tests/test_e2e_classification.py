import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_e2e_classification import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def test_it_asks_for_the_cheapest_layer_and_about_flakiness():
    asked = consumer.questions(state(uses=[], fixed_sleeps=3))
    options = {key: list(question.options) for key, question in asked.items()}
    assert options == {"layer": ["unit", "integration", "e2e"], "flaky": ["true", "false"]}


@pytest.mark.parametrize("change", [{"assertions": []}, {"source": "func TestAll() {}"}])
def test_it_needs_assertions_and_takes_no_source(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        state(**change)
