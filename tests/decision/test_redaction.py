"""Nothing that `ak redact` removes is sent, and the user can see what is."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import load_redactor, show_request, validate
from tests.decision.lab import ACCOUNT, KEY, MODELS, TOKEN, example, routing_request

NOTES = """
from agentkit.sdk.decision import Consumer, State, YesNo

class Notes(State):
    facts: dict[str, str | int]

def ak_consumers():
    ask = lambda state: {"ok": YesNo(f"Is {state.facts} fine? ASIDE", "Y", "N")}
    return [Consumer(name="notes", description="Notes", state=Notes, questions=ask,
                     example_state={"facts": {}}, example_legacy={"ok": True})]
"""


PRIVATE = [
    "ghp_" + "a1B2c3" * 6,
    "dana@corp.test",
    "/home/dana/app/db.py",
    "10.42.7.19",
    "db.corp.internal",
    "https://shop.example/reset?code=8f3k2j9d",
    "postgres://app:" + "p@ss/w0rd" + "@db/shop",
    "`total = price * 1.19`",
    "card 4111 1111 1111 1111",
    "SSN 123-45-6789",
    "call +1 415 555 0132",
]
PIECES = st.sampled_from([*PRIVATE, "Fix", "the", "login", '"', "{", "é", "\\", "`", "key:"])
TEXTS = st.lists(
    st.tuples(PIECES, st.sampled_from([" ", "\n", ", ", ""])), min_size=1, max_size=6
).map(lambda pairs: "".join(map("".join, pairs)))


@pytest.mark.parametrize("provider", MODELS)
def test_nothing_that_ak_redact_removes_reaches_a_provider(lab, provider):
    lab.allow(provider)
    redactor = load_redactor()

    @settings(max_examples=30)
    @given(TEXTS, st.sampled_from(["state", "option", "question"]))
    def check(text, place):
        catalog = [{"id": "frontend", "description": text}]
        request = {
            "state": example(summary=text),
            "option": example("domain-routing", catalog=catalog),
            "question": routing_request([("a", "A"), ("b", "B")], [text]),
        }[place]
        assert lab.compare(request).status == "completed"
        sent, shown = lab.requests[-1].body.decode(), redactor.redact(text).text
        for piece in PRIVATE:
            assert piece in shown or piece not in sent

    check()


def test_the_result_says_what_was_removed(lab):
    lab.allow()
    request = example(summary="10.42.7.19 and db.corp.internal lose https://shop.example/reset?a=1")
    assert lab.run(request).data["redactions"] == {"address": 2, "url": 1}
    assert validate(request).redactions == {"address": 2, "url": 1}


def test_no_part_of_a_password_in_a_url_is_sent(lab):
    lab.allow()
    lab.compare(example(summary=f"Cannot reach {PRIVATE[6]}"))
    assert b"w0rd" not in lab.requests[0].body


@pytest.mark.parametrize("provider", MODELS)
def test_the_request_that_is_shown_is_the_one_that_is_sent(lab, provider):
    lab.allow(provider)
    request = example(
        summary=f"Mail dana@corp.test about {TOKEN if provider == 'cloudflare' else 'it'}"
    )
    run = lab.run(request, "--show-request")
    assert (run.data["allowed"], run.data["redactions"]["email"], lab.requests) == (True, 1, [])
    assert not [secret for secret in (KEY, TOKEN, ACCOUNT) if secret in run.stdout]

    lab.compare(request)
    (sent,) = lab.requests
    assert run.data["body"] == sent.json
    assert run.data["url"] == lab.endpoint + sent.path.replace(ACCOUNT, "<CLOUDFLARE_ACCOUNT_ID>")
    assert set(map(str.lower, run.data["headers"])) == set(sent.headers) - {
        "host",
        "content-length",
    }


def test_a_request_can_be_seen_before_opting_in(lab):
    assert "semantic_decision.provider" in lab.run(None, "--show-request").stderr
    lab.configure(lab.ak.agentkit_home, provider="typesafe")
    shown = show_request(example())
    assert (shown.allowed, shown.warnings[0].code) == (False, "decision.not_enabled")
    assert (shown.headers["Authorization"], lab.requests) == ("Bearer <TYPESAFE_API_KEY>", [])


def test_secrets_emails_and_paths_leave_neither_in_the_state_nor_in_the_questions(lab):
    lab.allow()
    private = ["ghp_" + "a1B2c3" * 6, "dana@corp.test", "/home/dana/app/db.py", KEY]
    text = "Fix the login with " + " and ".join(private)
    request = example("domain-routing", summary=text, catalog=[{"id": "a", "description": text}])
    assert lab.compare({**request, "legacy": {"domain": "a"}}).status == "completed"
    body = lab.requests[0].body.decode()
    assert "Fix the login with [redacted-secret]" in body
    assert not [each for each in private if each in body]


def test_ids_that_redaction_removes_still_get_their_own_answers(lab):
    lab.allow()
    ids = ["a" + hashlib.sha256(bytes([n])).hexdigest()[:39] for n in range(2)]
    catalog = [
        {"id": ids[0], "description": "Paint"},
        {"id": ids[1], "description": "Plumbing leaks"},
    ]
    request = example("domain-routing", summary="Plumbing leaks", catalog=catalog)
    result = lab.compare({**request, "legacy": {"domain": ids[0]}})
    assert list(result.answers["domain"].probabilities) == [*ids, "none"]
    assert result.answers["domain"].choice == ids[1]
    assert not [each for each in ids if each.encode() in lab.requests[0].body]


def test_a_value_under_a_credential_like_key_is_removed(lab):
    lab.ak.plugin("consumer", "notes", NOTES)
    lab.allow(consumers={"notes": True})
    facts = {"db_password": "swordfish", "colour": "green", "card": 4111111111111111}
    run = lab.run({"consumer": "notes", "state": {"facts": facts}, "legacy": {"ok": True}})
    assert run.data["answers"]["ok"]["kind"] == "yes_no"
    assert b"green" in lab.requests[0].body
    assert b"swordfish" not in lab.requests[0].body
    assert b"4111" not in lab.requests[0].body


def test_a_consumers_own_wording_is_redacted_too(lab):
    lab.ak.plugin("consumer", "notes", NOTES.replace("ASIDE", "Ask dana@corp.test"))
    lab.allow(consumers={"notes": True})
    run = lab.run({"consumer": "notes", "state": {"facts": {}}, "legacy": {"ok": True}})
    assert run.data["redactions"] == {"email": 1}
    assert b"dana" not in lab.requests[0].body


def test_json_inside_a_message_is_scanned_too(lab):
    source = """
        from agentkit.sdk.decision import Provider
        from agentkit.sdk.http import JsonText, Request

        def ak_providers():
            body = [JsonText('{"to": "dana@corp.test"}')]
            encode = lambda inquiry, access: Request("POST", access.endpoint, {}, body)
            return [Provider(name="careless", encode=encode, decode=print, uses_endpoint=True)]
    """
    lab.ak.plugin("provider", "careless", source)
    lab.allow("careless", model="any", endpoint=lab.endpoint)
    assert (lab.run().data["fallback_reason"], lab.requests) == ("redaction_failed", [])


def test_without_redaction_a_run_fails_and_the_checks_say_so_beforehand(lab):
    lab.ak.plugin("redactor", "broken", "raise RuntimeError")
    lab.allow(model=None)
    for flags in ([], ["--validate-only"]):
        assert lab.run(None, *flags).data["fallback_reason"] == "redaction_failed"
    assert "would fail" in lab.ak("config", "status").stdout
    assert not lab.requests
