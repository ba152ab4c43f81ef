import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_fix_complexity import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def test_the_last_two_facts_are_false_unless_given():
    fix = state(summary="é" * 1000)
    assert (fix.architecture_decision, fix.security_sensitive) == (False, False)
    assert list(consumer.questions(fix)["complexity"].options) == ["simple", "moderate", "complex"]


@pytest.mark.parametrize(
    "change", [{"summary": "é" * 1001}, {"changed_files": ["a.py"]}, {"changed_files": 100_001}]
)
def test_a_long_summary_or_anything_but_a_count_is_refused(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        state(**change)
