import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_skill_routing_eval import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def with_prompt(prompt):
    return state(cases=[{"id": "c000", "prompt": prompt}])


def test_each_prompt_goes_in_its_own_question_and_not_in_the_state():
    suite = state()
    first, second = consumer.questions(suite).values()
    assert first.instructions.endswith(suite.cases[0].prompt)
    assert suite.cases[0].prompt not in second.instructions + suite.model_dump_json()
    assert list(first.options) == ["s000", "s001", "none"]


@pytest.mark.parametrize("prompt", ["/s000", "Use $s001.", "try (/s000) first", "`/s001`: go"])
def test_a_prompt_that_gives_the_answer_away_is_refused(prompt):
    with pytest.raises(ValueError, match="may not invoke"):
        with_prompt(prompt)


@pytest.mark.parametrize("prompt", ["s000", "/s0001", "open docs/s000", "/s000/notes", "$s000-b"])
def test_a_lookalike_is_no_invocation(prompt):
    assert with_prompt(prompt).cases[0].prompt == prompt


def test_none_cannot_be_a_skill():
    with pytest.raises(ValueError, match="reserved"):
        state(catalog=[{"id": each, "name": "n", "description": "d"} for each in ("a", "none")])


def test_skills_of_one_name_are_told_apart_and_optional_fields_may_be_null():
    rest = {"description": "d", "when_to_use": None, "keywords": None}
    names = {"a": "deploy", "b": "deploy", "c": "plan"}
    suite = state(catalog=[{"id": key, "name": name, **rest} for key, name in names.items()])
    assert list(consumer.questions(suite)["c000"].options.values())[:3] == ["a", "b", "plan"]
