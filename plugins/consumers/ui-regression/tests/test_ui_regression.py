import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_ui_regression import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


@pytest.mark.parametrize(
    ("observed", "signals"),
    [
        ({"journey": None}, []),
        ({"journey": []}, ["error-recovery"]),
        ({"accessibility": ["The Pay button has no name"]}, ["accessibility"]),
    ],
)
def test_what_was_not_looked_at_is_not_asked_about(observed, signals):
    assert list(consumer.questions(state(observed=observed))) == ["verdict", "impact", *signals]
