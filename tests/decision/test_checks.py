"""The conformance checks catch what they promise to."""

from dataclasses import replace
from itertools import count

import pytest

from agentkit.core.plugins import PROVIDERS, load
from agentkit.sdk.decision import Choice, Judgment
from agentkit.sdk.http import Request
from agentkit.testing.checks.decision import check_consumer, check_provider
from tests.decision.lab import INSTALLED

OPTIONS = {"simple": "Small", "moderate": "Middling", "complex": "Large"}
CALLS = count()


def asking(instructions, options):
    return {"questions": lambda _: {"complexity": Choice(instructions(), options)}}


def posting(url, body):
    return {
        "encode": lambda inquiry, access: Request("POST", url, {}, [inquiry.state, body(access)])
    }


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"example_legacy": {}}, "example is refused"),
        (asking(lambda: f"Call {next(CALLS)}", OPTIONS), "same questions"),
        (asking(lambda: "How hard?", dict.fromkeys(OPTIONS, "Same")), "description of its own"),
    ],
)
def test_a_faulty_consumer_is_caught(change, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_consumer(replace(INSTALLED.named("fix-complexity"), **change))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (posting("http://models.test", lambda _: ""), "HTTPS"),
        (posting("https://models.test", lambda access: access.credentials), "in a header"),
        ({"decode": lambda *_: Judgment(model="m", estimates={})}, "HTTP 401 must give"),
    ],
)
def test_a_faulty_provider_is_caught(change, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_provider(replace(load(PROVIDERS).named("typesafe"), **change))
