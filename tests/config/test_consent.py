"""Only the user grants; projects only narrow; what cannot be understood allows nothing."""

import os

import pytest

from agentkit import AkError
from agentkit.core.config.consent import DEFAULT_CONSUMERS, cloud_policy, decision_policy

ON = "semantic_decision:\n  provider: typesafe\n  model: jev-latest\n  enabled: true\n"
OFF = "semantic_decision:\n  enabled: false\n"
CLOUD = "skill_routing:\n  cloud_discovery: true\n"
CONSUMERS = (*DEFAULT_CONSUMERS, "review-triage", "a-strangers-plugin")


def allowed(cwd=None):
    policy = decision_policy(cwd)
    return [name for name in CONSUMERS if policy.consent(name).allowed]


def refusal(read=decision_policy):
    with pytest.raises(AkError) as caught:
        read()
    assert caught.value.exit_code == 1
    return str(caught.value)


@pytest.mark.parametrize("config", [None, "", "# later\n", OFF, ON.replace("true", "false")])
def test_a_credential_turns_nothing_on(user, monkeypatch, config):
    monkeypatch.setenv("TYPESAFE_API_KEY", "present")
    if config is not None:
        user(config)
    consent = decision_policy().consent("fix-complexity")
    assert (consent.refusal, consent.policy_reason) == ("not_enabled", "user_disabled")
    assert consent.consent_scope is None


@pytest.mark.parametrize(
    ("consumers", "expected"),
    [
        ("", list(DEFAULT_CONSUMERS)),
        ("  consumers:\n", list(DEFAULT_CONSUMERS)),
        ("  consumers: {}\n", []),
        ("  consumers: {review-triage: true}\n", ["review-triage"]),
        ("  consumers: {fix-complexity: false}\n", []),
        ("  consumers: {fix-complexity: false, domain-routing: true}\n", ["domain-routing"]),
    ],
)
def test_three_consumers_are_allowed_until_the_user_lists_any(user, consumers, expected):
    user(ON + consumers)
    assert allowed() == expected
    consent = decision_policy().consent("a-strangers-plugin")
    assert (consent.refusal, consent.consent_scope) == ("consumer_disabled", "user")


def test_consent_is_read_from_agentkit_home(ak, user, monkeypatch):
    user(OFF)
    ak.write(ak.folder / "elsewhere/config.yaml", ON)
    monkeypatch.setenv("AGENTKIT_HOME", str(ak.folder / "elsewhere"))
    assert allowed(ak.home) == list(DEFAULT_CONSUMERS)


def test_a_project_cannot_enable_anything(project):
    project(ON + "  consumers: {review-triage: true}\n" + CLOUD)
    assert allowed() == []
    assert not cloud_policy().allowed


def test_a_projects_attempts_to_widen_are_ignored_with_a_warning_each(user, project):
    user(ON)
    project(
        "semantic_decision:\n  provider: systemone\n  model: 7\n  timeout_ms: 100\n"
        "  endpoint: https://elsewhere.example\n  consumers: {review-triage: true}\n"
    )
    policy = decision_policy()
    assert (policy.provider, policy.model) == ("typesafe", "jev-latest")
    assert (policy.endpoint, policy.timeout_ms) == (None, 5000)
    assert allowed() == list(DEFAULT_CONSUMERS)
    assert [warning.code for warning in policy.warnings] == ["config.project_ignored"] * 5
    assert not policy.consent("fix-complexity").project_restriction_applied


def test_a_projects_false_removes_that_consumer_alone(user, project):
    user(ON)
    file = project("semantic_decision:\n  consumers: {fix-complexity: false}\n")
    assert allowed() == ["domain-routing", "orchestration-risk"]
    consent = decision_policy().consent("fix-complexity")
    assert (consent.refusal, consent.decided_by) == ("consumer_disabled", file)
    assert consent.project_restriction_applied


def test_a_projects_empty_list_permits_nothing(user, project):
    user(ON)
    project("semantic_decision:\n  consumers: {}\n")
    assert allowed() == []


def test_a_nearer_file_never_lifts_a_restriction(ak, user, project):
    user(ON + CLOUD)
    outer = project(OFF + "skill_routing: {cloud_discovery: false}\n")
    project(ON + CLOUD, "vendor/clone")
    deep = ak.write("vendor/clone/.git/HEAD", "").parent.parent
    consent = decision_policy(deep).consent("fix-complexity")
    assert (consent.refusal, consent.policy_reason) == ("not_enabled", "project_disabled")
    assert consent.decided_by == cloud_policy(deep).decided_by == outer
    assert not cloud_policy(deep).allowed
    assert cloud_policy(ak.home).allowed


def test_restrictions_add_up(ak, user, project):
    user(ON)
    project("semantic_decision: {consumers: {fix-complexity: false}}")
    project("semantic_decision: {consumers: {domain-routing: false, fix-complexity: true}}", "sub")
    assert allowed(ak.project / "sub") == ["orchestration-risk"]


def test_the_users_config_is_not_taken_for_a_projects(ak, user):
    user(ON)
    folder = ak.home / "notes"
    folder.mkdir()
    assert decision_policy(folder).warnings == ()


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("semanticDecision:\n  enabled: true\n", ":1: semanticDecision: is not read"),
        ("Semantic_Decision:\n  enabled: false\n", "spelt `semantic_decision:`"),
        ("semantic_decision.enabled: false\n", "spelt `semantic_decision:`"),
        ("semantic_decision:\n  enabeld: false\n", ":2: semantic_decision.enabeld: unknown"),
        ('semantic_decision:\n  enabled: "false"\n', "enabled: should be a valid boolean"),
        ("semantic_decision: false\n", "semantic_decision: should be an object"),
        ("semantic_decision:\n  consumers: [fix-complexity]\n", "semantic_decision.consumers"),
        ("semantic_decision:\n  consumers: {fix-complexity: }\n", "consumers.fix-complexity"),
        (OFF + "  enabled: true\n", ":3: semantic_decision.enabled: is set twice"),
        (OFF + ON, "is set twice"),
        (
            "semantic_decision:\n\tenabled: false\n",
            ":2: invalid YAML; a line is indented with a tab",
        ),
        ("- a list\n", "should hold sections"),
        ("version: 2\n" + ON, "Upgrade ak"),
        ("a: " + "[" * 100 + "]" * 100, "nested deeper"),
        ("#" * (2 << 20), "Larger than 1 MiB"),
        (OFF.encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_config_that_cannot_be_understood_allows_nothing(user, project, scope, text, cause):
    user(ON)
    (user if scope == "user" else project)(text)
    assert cause in refusal()


@pytest.mark.parametrize(
    "setting",
    [
        "timeout_ms: 99",
        "model: 1.5",
        "timeout_ms: 30001",
        "model: 'hunter two'",
        "endpoint: http://hunter.example",
        "endpoint: http://127.0.0.1.hunter.example",
        "endpoint: https://me:hunter@host.example",
        "endpoint: https://host.example/?key=hunter",
        "endpoint: https://host.example:hunter",
        "api_key: hunter",
    ],
)
def test_a_bad_setting_is_named_without_its_value(user, setting):
    user(f"semantic_decision:\n  provider: systemone\n  {setting}\n")
    message = refusal()
    assert f":3: semantic_decision.{setting.partition(':')[0]}: " in message
    assert "hunter" not in message


def test_enabled_needs_a_provider(user):
    user("semantic_decision: {enabled: true}")
    assert "needs semantic_decision.provider" in refusal()


def test_a_fault_in_one_section_leaves_the_other_alone(user):
    user(ON + "skill_routing: {cloud_discovery: maybe}\n")
    assert allowed() == list(DEFAULT_CONSUMERS)
    assert "skill_routing.cloud_discovery" in refusal(cloud_policy)


def test_a_relative_agentkit_home_is_refused(ak, project, monkeypatch):
    project(ON + CLOUD)
    monkeypatch.setenv("AGENTKIT_HOME", ".agentkit")
    assert "AGENTKIT_HOME" in refusal()
    assert "AGENTKIT_HOME" in refusal(cloud_policy)
    before = ak.files()
    run = ak("config", "prefs", "set", "features.skillx", "true", env={"AGENTKIT_HOME": "here"})
    assert (run.exit_code, ak.files()) == (1, before)


def test_a_project_config_may_not_be_a_link_out_of_it_or_a_pipe(ak, project):
    file = project("")
    file.unlink()
    file.symlink_to(ak.write(ak.home / "private.yaml", "other: tool"))
    assert "leads out of its project" in refusal()
    file.unlink()
    os.mkfifo(file)
    assert "Not a regular file" in refusal()


def test_a_config_from_a_windows_editor_means_the_same(user, project):
    user("\ufeff\r\n" + ON.replace("true", "True  ").replace("\n", "\r\n\r\n"))
    project("\ufeffsemantic_decision:\r\n  consumers:\r\n    fix-complexity: FALSE")
    assert allowed() == ["domain-routing", "orchestration-risk"]


def test_a_misspelt_consumer_in_a_project_is_still_turned_off(user, project):
    user(ON)
    project("semantic_decision: {consumers: {fix-complexty: false, not-installed: false}}\n")
    assert allowed() == ["domain-routing", "orchestration-risk"]


@pytest.mark.parametrize("value", ['"no"', '"false"', '"true"', "1", "[]", "{}"])
def test_only_true_itself_is_consent_for_a_consumer(user, value):
    user(ON + f"  consumers: {{fix-complexity: {value}}}\n")
    assert "semantic_decision.consumers.fix-complexity" in refusal()
