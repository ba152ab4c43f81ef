"""Exactly when a request leaves, and what it holds."""

import itertools
import json
import os
from pathlib import Path

import pytest

from agentkit import Shadow, compare
from tests.decision.lab import ACCOUNT, CREDENTIALS, KEY, TOKEN, example

DEFAULT, NEWER = "fix-complexity", "ticket-urgency"
HELPDESK = Path(__file__).parents[2] / "docs" / "examples" / "helpdesk"
TICKET = {
    "consumer": NEWER,
    "state": {"subject": "Help", "plan": "free"},
    "legacy": {"urgent": True},
}
# Each provider's path, the fields of its body, and its credential.
WIRES = {
    "typesafe": ("/v1/systemone", {"state", "questions"}, "TYPESAFE_API_KEY"),
    "openai-compatible": (
        "/v1/chat/completions",
        {"messages", "response_format", "temperature", "logprobs", "top_logprobs"},
        "OPENAI_COMPATIBLE_API_KEY",
    ),
}
ON = {"enabled": True, "provider": "typesafe", "model": "jev-latest"}
# The settings, and the consumers that they allow.
USERS = {
    "no file": (None, set()),
    "provider only": ({"provider": "typesafe", "model": "jev-latest"}, set()),
    "off": ({**ON, "enabled": False, "consumers": {DEFAULT: True, NEWER: True}}, set()),
    "on": (ON, {DEFAULT}),
    "empty list": ({**ON, "consumers": {}}, set()),
    "newer listed": ({**ON, "consumers": {NEWER: True}}, {NEWER}),
    "one stopped": ({**ON, "consumers": {DEFAULT: False, NEWER: True}}, {NEWER}),
    "both listed": ({**ON, "consumers": {DEFAULT: True, NEWER: True}}, {DEFAULT, NEWER}),
}
# The settings, and the consumers that they stop.
PROJECTS = {
    "no file": (None, set()),
    "off": ({"enabled": False}, {DEFAULT, NEWER}),
    "stops one": ({"consumers": {DEFAULT: False}}, {DEFAULT}),
    "tries to widen": (
        {
            "enabled": True,
            "provider": "cloudflare",
            "model": "clef",
            "consumers": {DEFAULT: True, NEWER: True},
        },
        set(),
    ),
}
# Where the key is, and whether that counts.
PLACES = {"nowhere": False, "environment": True, "user file": True, "project file": False}


def observed(request, cwd):
    results = []
    with Shadow(results.append, concurrency=1, cwd=cwd) as shadow:
        shadow.observe(**request)
    return results[0]


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("project", PROJECTS)
@pytest.mark.parametrize("provider", WIRES)
def test_a_request_arrives_only_with_consent_and_a_credential(lab, user, project, provider):
    (settings, granted), (restrictions, stopped) = USERS[user], PROJECTS[project]
    home, local = lab.ak.agentkit_home, lab.ak.project / ".agentkit"
    path, fields, variable = WIRES[provider]
    lab.ak.write(home / f"consumers/{NEWER}.yaml", (HELPDESK / f"{NEWER}.yaml").read_text())
    if settings:
        lab.configure(home, **settings | {"provider": provider, "endpoint": lab.endpoint})
    if restrictions:
        lab.configure(local, **restrictions)
    deep = lab.ak.write("src/deep/file.txt", "").parent

    for request, place, way in itertools.product((example(), TICKET), PLACES, (compare, observed)):
        line = f"{variable}={KEY}\n"
        lab.setenv(**{variable: KEY if place == "environment" else ""})
        lab.ak.write(home / ".env", line if place == "user file" else "")
        lab.ak.write(local / ".env", line if place == "project file" else "")
        lab.requests.clear()

        result = way(request, deep)

        if request["consumer"] not in granted - stopped:
            off = not (settings or {}).get("enabled") or project == "off"
            expected = ("disabled", "not_enabled" if off else "consumer_disabled")
        elif not PLACES[place] and provider == "typesafe":
            expected = ("unavailable", "credential_missing")
        else:
            expected = ("completed", None)
        assert (result.status, result.fallback_reason) == expected, (request, place, way)
        assert result.effective_decision == result.legacy_decision == request["legacy"]
        assert len(lab.requests) == result.provenance.provider_attempted == (expected[1] is None)
        for sent in lab.requests:
            bearer = f"Bearer {KEY}" if PLACES[place] else None
            assert (sent.path, sent.headers.get("authorization")) == (path, bearer)
            assert (set(sent.json), sent.json["model"]) == ({"model", *fields}, "jev-latest")
            assert KEY.encode() not in sent.body


def test_a_disabled_result_is_a_success_that_says_how_to_opt_in(lab):
    lab.setenv(**CREDENTIALS)
    run = lab.run()
    assert (run.exit_code, run.data["policy_reason"]) == (0, "user_disabled")
    assert "ak config prefs set" in run.data["detail"]
    assert not {"answers", "agreement", "consent_scope"} & set(run.data)
    assert not lab.requests


def test_a_project_that_narrows_is_named_and_one_that_widens_is_warned_of(lab):
    lab.allow()
    lab.configure(lab.ak.project / ".agentkit", enabled=False, model="other")
    result = lab.compare()
    assert (result.policy_reason, result.project_restriction_applied) == ("project_disabled", True)
    assert result.warnings


@pytest.mark.parametrize("way", ["file", "link", "batch"])
def test_the_project_that_holds_a_request_file_restricts_it(lab, way):
    lab.allow()
    lab.configure(lab.ak.project / ".agentkit", enabled=False)
    file = lab.ak.write("deep/r.json", json.dumps(example()))
    (lab.ak.home / "link.json").symlink_to(file)
    words = {"file": [file], "link": ["link.json"], "batch": ["--batch", file, "--output", "o"]}
    run = lab.ak("eval", "decision", *words[way], cwd=lab.ak.home)
    assert ("not_enabled" in run.stdout, lab.requests) == (True, [])


@pytest.mark.parametrize(
    "config",
    [
        "semanticDecision: {enabled: true, provider: typesafe, model: jev-latest}",
        "semantic_decision: {enabled: true}",
        "semantic_decision: {enabled: true, provider: typesafe, timeout_ms: 987654}",
        "semantic_decision: {enabled: true, provider: systemone, endpoint: 'ftp://987654'}",
        "semantic_decision: [987654",
    ],
)
def test_an_invalid_policy_sends_nothing_and_repeats_no_value(lab, config):
    lab.setenv(**CREDENTIALS)
    lab.ak.write(lab.ak.agentkit_home / "config.yaml", config)
    run = lab.run()
    assert (run.exit_code, run.stdout, lab.requests) == (1, "", [])
    assert "987654" not in run.error["error"]


def test_a_relative_home_stops_the_command(lab):
    lab.allow()
    lab.configure(lab.ak.project / "here", **ON)
    lab.setenv(AGENTKIT_HOME="here")
    run = lab.run()
    assert run.exit_code != 0
    assert "AGENTKIT_HOME" in run.error["error"]
    assert not lab.requests


def test_the_environment_comes_before_the_users_file(lab):
    lab.allow()
    lab.ak.write(lab.ak.agentkit_home / ".env", "TYPESAFE_API_KEY=from-the-file\n")
    lab.compare()
    assert lab.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_credentials_are_not_read_unless_an_allowed_consumer_runs(lab):
    lab.configure(lab.ak.agentkit_home, **ON)
    lab.ak.write(lab.ak.agentkit_home / ".env", b"\xff\xfe\xfd")
    assert lab.compare(example("review-triage")).status == "disabled"
    result = lab.compare()
    assert result.fallback_reason == "credential_missing"
    assert ".env is not UTF-8" in result.detail


@pytest.mark.parametrize(
    ("provider", "name", "value"),
    [
        ("typesafe", "TYPESAFE_API_KEY", "two words"),
        ("typesafe", "TYPESAFE_API_KEY", "kéy-with-accent"),
        ("systemone", "SYSTEMONE_API_KEY", "line\nbreak"),
        ("cloudflare", "CLOUDFLARE_ACCOUNT_ID", ACCOUNT[:31]),
        ("cloudflare", "CLOUDFLARE_ACCOUNT_ID", "../" + ACCOUNT[:29]),
        ("cloudflare", "CLOUDFLARE_API_TOKEN", " "),
    ],
)
def test_a_malformed_credential_is_missing_and_no_other_provider_steps_in(
    lab, provider, name, value
):
    lab.allow(provider)
    lab.setenv(**{name: value})
    result = lab.compare()
    assert (result.fallback_reason, result.provenance.provider) == ("credential_missing", provider)
    assert name in result.detail
    assert not lab.requests


@pytest.mark.parametrize("provider", ["systemone", "openai-compatible"])
def test_no_vendors_key_reaches_the_users_endpoint(lab, provider):
    lab.allow(provider)
    lab.setenv(OPENAI_API_KEY=KEY)
    assert lab.compare().status == "completed"
    assert "authorization" not in lab.requests.pop().headers

    lab.allow("typesafe", endpoint=f"{lab.endpoint}/mine")
    lab.compare()
    assert [sent.path for sent in lab.requests] == ["/v1/systemone"]


def test_the_test_server_is_not_named_by_a_file(lab):
    lab.allow("systemone")
    lab.ak.write(lab.ak.agentkit_home / ".env", "AGENTKIT_SYSTEMONE_HOST=nonsense\n")
    assert lab.compare().status == "completed"
    assert "AGENTKIT_SYSTEMONE_HOST" not in os.environ


def test_a_comparison_stores_nothing_and_shows_no_credential(lab):
    lab.allow("cloudflare")
    before = lab.ak.files()
    run = lab.run(example(summary=f"Rotate {TOKEN} for {ACCOUNT}"), "--verbose")
    assert run.data["status"] == "completed"
    assert lab.ak.files() == before
    for secret in (TOKEN, ACCOUNT):
        assert secret not in run.stdout + run.stderr + json.dumps(lab.requests[0].json)
