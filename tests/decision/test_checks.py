"""The conformance checks catch what they promise to."""

from dataclasses import replace
from itertools import count

import pytest

from agentkit.core.plugins import PROVIDERS, load
from agentkit.sdk.decision import Choice, Judgment, UnavailableError, failure_by_status
from agentkit.sdk.http import Request
from agentkit.testing.checks.decision import check_consumer, check_provider
from agentkit.testing.loopback import Answer
from tests.decision.lab import INSTALLED

OPTIONS = {"simple": "Small", "moderate": "Middling", "complex": "Large"}
CALLS = count()


def asking(instructions, options):
    return {"questions": lambda _: {"complexity": Choice(instructions(), options)}}


def never_retrying(reply, _inquiry):
    raise UnavailableError(failure_by_status(reply.status).reason, retry=False)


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
        ({"decode": never_retrying}, "HTTP 429 must be waited out"),
    ],
)
def test_a_faulty_provider_is_caught(change, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_provider(replace(load(PROVIDERS).named("typesafe"), **change))


@pytest.mark.parametrize(
    ("kind", "right", "typo"),
    [
        ("consumer", '"second_review": YesNo(', '"second_review": YesNoo('),
        ("provider", "json.loads(", "json.laods("),
        ("provider", 'answer["choices"]', 'answer["choises"]'),
        ("provider", "Judgment(model=", "Judgment(modle="),
    ],
)
def test_a_typo_in_a_new_plugin_fails_its_check_and_is_shown(ak, kind, right, typo):
    ak("plugins", "new", kind, "acme")
    (source,) = ak.project.glob("agentkit-*/agentkit_*/__init__.py")
    ak.plugin(kind, "acme", source.read_text().replace(right, typo))
    run = ak("plugins", "check", "acme")
    assert (run.exit_code, typo in run.stdout) == (1, True)


def test_a_typo_in_decode_is_not_blamed_on_the_service(lab):
    lab.ak("plugins", "new", "provider", "acme")
    (source,) = lab.ak.project.glob("agentkit-*/agentkit_*/__init__.py")
    lab.ak.plugin("provider", "acme", source.read_text().replace("json.loads", "jsno.loads"))
    lab.allow("acme")
    lab.setenv(ACME_API_KEY="made-up", AGENTKIT_ACME_HOST=lab.server.host)
    lab.server.respond = lambda _: Answer.json({})
    assert "(NameError). Upgrade or uninstall its plugin" in lab.run().data["detail"]
