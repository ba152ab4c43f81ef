import json

import pytest

from agentkit.testing.checks.decision import check_consumer
from agentkit_consumer_domain_routing import ak_consumers

(consumer,) = ak_consumers()


def state(**changes):
    return consumer.state.model_validate_json(json.dumps(consumer.example_state | changes))


def test_it_conforms():
    check_consumer(consumer)


def catalog(*ids):
    return [{"id": each, "description": "Some work"} for each in ids]


def test_fifteen_capabilities_are_all_offered_with_none():
    ids = list("abcdefghijklmno")
    asked = consumer.questions(state(catalog=catalog(*ids)))
    assert list(asked["domain"].options) == [*ids, "none"]


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        ("abcdefghijklmnop", "at most 15"),
        ("aa", "unique"),
        (["none"], "reserved"),
        ("A", "pattern"),
    ],
)
def test_a_catalog_that_does_not_fit_is_refused_and_never_trimmed(ids, cause):
    with pytest.raises(ValueError, match=cause):
        state(catalog=catalog(*ids))
