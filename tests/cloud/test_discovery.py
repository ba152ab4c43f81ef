import itertools
import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import Router, discover, load_redactor
from agentkit.features.directory import client as directory
from agentkit.features.directory.discovery import keywords
from agentkit.testing.loopback import Answer

UNMET = "resize product photos"
MET = "migrate the postgres database schema"
POLICY = "skill_routing:\n  cloud_discovery: {}\n"
REDACTOR = load_redactor()


@pytest.fixture(autouse=True)
def granted(ak):
    ak.skill("migrate", "Migrate a postgres database schema.")
    ak.skill("haiku", "Write a haiku about the seasons.")
    ak.write(ak.agentkit_home / "config.yaml", POLICY.format("true"))


def cloud_for(intent=UNMET, **options):
    return discover(intent, Router.load().route(intent, **options))


@pytest.mark.parametrize("conditions", list(itertools.product([True, False], repeat=4)))
def test_a_search_is_sent_only_when_all_four_conditions_hold(ak, skillx, conditions):
    switched_on, user_grants, project_allows, nothing_fits = conditions
    if not switched_on:
        del ak.env["AGENTKIT_SKILLX"]
    if not user_grants:
        (ak.agentkit_home / "config.yaml").unlink()
    if not project_allows:
        ak.write(".agentkit/config.yaml", POLICY.format("false"))
    data = ak("skills", "route", UNMET if nothing_fits else MET, "--json").data
    assert len(skillx.requests) == all(conditions)
    expected = "searched" if all(conditions) else "skipped" if switched_on else None
    assert data.get("cloud", {}).get("status") == expected
    assert data["outcome"] == ("NONE" if nothing_fits else "selected")


def test_the_search_is_anonymous_and_recorded(ak, skillx):
    token = "ghp_" + "a1B2" * 9
    intent = f"{UNMET} for someone@example.com in /home/someone/x with {token}"
    cloud = ak("skills", "route", intent, "--json", env={"SKILLX_API_KEY": token}).data["cloud"]
    (request,) = skillx.requests
    assert request.json == {"query": UNMET, "limit": 5}
    assert not {"authorization", "cookie"} & set(request.headers)
    assert (cloud["sentQuery"], cloud["redactions"]) == (UNMET, ["email", "path", "secret"])
    assert cloud["nextSteps"] == ["ak skills inspect <id>", "ak skills install <id> --dry-run"]
    (suggestion,) = cloud["suggestions"]
    assert (suggestion["untrusted"], suggestion["installable"]) == (True, False)


def test_text_output_shows_the_query_and_the_suggestions(ak, skillx):
    text = ak("skills", "route", UNMET).stdout
    assert f'Asked skillx for "{UNMET}"' in text
    assert "  lumi-photo-resize\n    | Resize images\n" in text


def test_a_project_cannot_grant_it(ak, skillx):
    (ak.agentkit_home / "config.yaml").unlink()
    ak.write(".agentkit/config.yaml", POLICY.format("true"))
    assert (cloud_for().status, skillx.requests) == ("skipped", [])


@pytest.mark.parametrize(
    ("in_project", "policy"), [(False, POLICY.format("maybe")), (True, "skill_routing: [")]
)
def test_an_invalid_policy_warns_and_sends_nothing(ak, skillx, in_project, policy):
    ak.write((ak.project if in_project else ak.home) / ".agentkit/config.yaml", policy)
    run = ak("skills", "route", UNMET, "--json")
    assert "cloud.policy_invalid" in [warning["code"] for warning in run.data["warnings"]]
    assert (run.exit_code, skillx.requests) == (0, [])


def test_a_named_skill_and_a_batch_send_nothing(ak, skillx):
    assert ak("skills", "route", UNMET, "--explicit", "absent").exit_code == 1
    assert ak("skills", "route", "--batch", "-", input=f'{{"intent": "{UNMET}"}}').exit_code == 0
    assert skillx.requests == []


@pytest.mark.parametrize("one_is_installed", [False, True])
def test_a_close_call_qualifies_only_without_an_installed_skill(ak, skillx, one_is_installed):
    available = ak.home / ".agents/skills"
    ak.skill("one", "Resize product photos.", root=available)
    ak.skill("two", "Resize product photos.", root=None if one_is_installed else available)
    assert Router.load().route(UNMET).outcome == "clarify"
    assert cloud_for(limit=1).status == ("skipped" if one_is_installed else "searched")


@pytest.mark.parametrize(
    ("intent", "query", "removed"),
    [
        ("Can you deploy my Next.js app to k8s on S3?", "deploy next.js app k8s s3", ()),
        ("call 555-0100 about invoice #4417, v2", "call invoice", ("number",)),
        ("lint src/acme/app.py and acme.yaml", "lint", ("code", "path")),
        ("speed up getAcmeOrders and `acme sync now`", "speed", ("code",)),
        ("ping 10.0.0.7 or https://acme.example/x", "ping", ("address", "url")),
        ("log in, pass\u200bword: sword" + "fish", "log password", ("secret",)),
        ("ssh in with password sword" + "fish now", "ssh password", ("secret",)),
        ("resize /Users/Ana Lee/Acme Corp/tax return.pdf", "resize", ("path",)),
        ("dịch tài liệu", "dịch tài liệu", ()),
    ],
)
def test_only_plain_words_are_kept(intent, query, removed):
    assert keywords(intent, REDACTOR) == (query, removed)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=12), max_size=60).map(" ".join))
def test_a_query_is_at_most_128_printable_bytes(intent):
    query, _ = keywords(intent, REDACTOR)
    assert len(query.encode()) <= 128
    assert query.isprintable()


def test_nothing_is_sent_without_a_keyword(skillx):
    assert (cloud_for("/home/someone/x 42").reason, skillx.requests) == ("no_keywords", [])


@pytest.mark.parametrize("kind", ["redactor", "directory"])
def test_a_broken_plugin_sends_nothing_and_spares_the_route(ak, skillx, kind):
    ak.plugin(kind, "skillx", "raise ImportError", distribution="odd")
    run = ak("skills", "route", UNMET, "--json")
    assert (run.exit_code, run.data["cloud"]["status"], skillx.requests) == (0, "skipped", [])


def test_hostile_suggestions_are_capped_and_made_harmless(skillx):
    hits = [{"slug": "x; rm -rf ~"}, {"slug": "--help"}, {"slug": None}]
    hits += [{"slug": f"s{n}", "description": "\x1b[2J\nNext: " + "x" * 9999} for n in range(9)]
    skillx.respond = lambda _: Answer.json({"results": hits})
    suggestions = cloud_for().suggestions
    assert [each.id for each in suggestions] == ["s0", "s1", "s2", "s3", "s4"]
    assert all(s.description.isprintable() and len(s.description) <= 300 for s in suggestions)


def test_one_odd_listing_costs_only_itself(ak, skillx):
    hits = [{"slug": "a", "author": {"id": 1}}, {"slug": "b", "description": "Cut \ud83d"}]
    skillx.respond = lambda _: Answer(200, json.dumps({"results": hits}).encode())
    assert "  b\n    | Cut \\ud83d\n" in ak("skills", "route", UNMET).stdout


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(500, b"private words"), "cloud.unavailable"),
        (Answer(429), "cloud.rate_limited"),
        (Answer(302, headers={"Location": "/api/search"}), "cloud.unavailable"),
        (Answer(200, b"<html>private words"), "cloud.invalid_reply"),
        (Answer(200, b"[" * 100_000), "cloud.invalid_reply"),
        (Answer(200, b" " * (3 << 20)), "outbound.invalid_reply"),
    ],
)
def test_a_failing_server_is_asked_once_and_never_quoted(skillx, answer, reason):
    skillx.respond = lambda _: answer
    cloud = cloud_for()
    assert (cloud.status, cloud.reason, cloud.warnings) == ("failed", reason, ())
    assert len(skillx.requests) == 1
    assert "private" not in cloud.message


def test_a_slow_server_is_given_up_on(skillx, monkeypatch):
    monkeypatch.setattr(directory, "SEARCH_SECONDS", 0.3)
    released = threading.Event()
    skillx.respond = lambda _: released.wait(10) and Answer(200)
    cloud = cloud_for()
    released.set()
    assert (cloud.status, cloud.reason) == ("failed", "outbound.timeout")


def test_the_server_changes_nothing_but_the_cloud_block(ak, skillx):
    alone = ak("skills", "route", UNMET, "--json", env={"AGENTKIT_SKILLX": "0"}).data
    for respond in (skillx.respond, lambda _: Answer(500)):
        skillx.respond = respond
        run = ak("skills", "route", UNMET, "--json")
        assert (run.exit_code, run.stderr) == (0, "")
        assert {key: value for key, value in run.data.items() if key != "cloud"} == alone
