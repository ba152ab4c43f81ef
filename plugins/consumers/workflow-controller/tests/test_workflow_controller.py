import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_workflow_controller import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


FIX = {"attempts": [{"change": "Retry once", "outcome": "passed"}], "root_cause_confirmed": False}
DEBUG = {"hypothesis": "A stale cache", "observations": [], "reproduced": True}


def test_each_workflow_has_its_own_questions():
    steps = [state(), state(scenario=None, fix=FIX), state(scenario=None, debug=DEBUG)]
    assert [list(consumer.questions(step)) for step in steps] == [
        ["scenario.candidate", "scenario.next"],
        ["fix.next"],
        ["debug.support", "debug.next"],
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scenario": None}, "exactly one"),
        ({"fix": FIX}, "exactly one"),
        ({"scenario": {"candidate": "a", "kept": ["b"], "kept_total": 0}}, "kept_total"),
        ({"scenario": {"candidate": "a", "kept": ["b"] * 17, "kept_total": 17}}, "at most 16"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        state(**change)
