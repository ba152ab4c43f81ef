"""`ak config prefs resolve`, `validate` and `ak config status`."""

import json

from agentkit import resolve_preferences, validate_config

ON = "semantic_decision:\n  provider: typesafe\n  enabled: true\n"


def test_resolve_merges_what_is_written_and_hides_credentials(ak, user, project):
    own = user(
        ON + "plan: {naming_format: a, max_tokens: 3, since: 2026-01-02}\n"
        "keys: {a: hunter}\napi: {b: hunter}\nchat: {hooks: [{bot_token: hunter}]}\n"
    )
    near = project("plan: {naming_format: b}\nsemantic_decision: {enabled: false, provider: x}\n")
    assert json.loads(ak("config", "prefs", "resolve", "--json").stdout) == {
        "schema_version": 1,
        "prefs": {
            "semanticDecision": {"provider": "typesafe", "enabled": False},
            "plan": {"namingFormat": "b", "maxTokens": 3, "since": "2026-01-02"},
            "chat": {"hooks": [{}]},
        },
        "sources": [
            {"scope": "user", "path": str(own), "present": True},
            {"scope": "project", "path": str(near), "present": True, "root": str(ak.project)},
        ],
    }


def test_resolve_leaves_out_only_the_section_that_is_invalid(user, project):
    user(ON + "plan: {style: short}\n")
    project("semanticDecision: {enabled: false}\n")
    resolved = resolve_preferences()
    assert resolved.prefs == {"plan": {"style": "short"}}
    assert [warning.code for warning in resolved.warnings] == ["config.invalid"]


def test_resolves_project_is_the_repository_and_never_the_home_directory(ak):
    (ak.project / "sub").mkdir()
    assert resolve_preferences(ak.project / "sub").project.root == str(ak.project)
    (ak.home / ".git").mkdir()
    ak.write(ak.folder / ".agentkit/config.yaml", "plan: {style: above-home}\n")
    resolved = json.loads(ak("config", "prefs", "resolve", cwd=ak.home).stdout)
    assert resolved["prefs"] == {}
    assert resolved["sources"][1:] == [{"scope": "project", "path": "", "present": False}]


def test_resolves_project_is_the_nearest_and_only_restrictions_come_from_above(ak, project):
    project("plan: {outer: 1}\nsemantic_decision: {enabled: false}\n")
    near = project("plan: {inner: 2}\n", "app")
    resolved = json.loads(ak("config", "prefs", "resolve", cwd=ak.project / "app").stdout)
    assert resolved["prefs"] == {"plan": {"inner": 2}, "semanticDecision": {"enabled": False}}
    assert [source["path"] for source in resolved["sources"]][1:] == [str(near)]


def test_validate_lists_every_fault_with_its_line(ak, user, project):
    user("other: {anything: goes}\n" + ON + "  timeout_ms: 5\n  colour: red\nfeatures: {beta: 1}\n")
    project("semantic_decision:\n  enabled: true\n  consumers:\n    fix-complexty: false\n")
    run = ak("config", "prefs", "validate", "--json")
    assert (run.exit_code, run.stderr) == (1, "")
    found = [
        [(each["severity"], each["line"], each["path"]) for each in file["findings"]]
        for file in run.data["files"]
    ]
    assert found == [
        [
            ("error", 5, "semantic_decision.timeout_ms"),
            ("error", 6, "semantic_decision.colour"),
            ("warning", 7, "features.beta"),
        ],
        [
            ("warning", 2, "semantic_decision.enabled"),
            ("warning", 4, "semantic_decision.consumers.fix-complexty"),
        ],
    ]
    assert ak("config", "prefs", "validate", "--file", ".agentkit/config.yaml").exit_code == 0


def test_validate_reports_a_file_that_does_not_parse(ak):
    (checked,) = validate_config(ak.write("draft.yaml", "a: 1\nb: [\n"))
    assert [(each.line, each.message) for each in checked.findings] == [(3, "invalid YAML")]
    assert not checked.valid


def test_status_names_the_file_behind_each_answer_and_writes_nothing(ak, user, project):
    own = user(ON + "skill_routing: {cloud_discovery: true}\n")
    near = project("semantic_decision: {consumers: {fix-complexity: false}}\n")
    before = ak.files()
    data = ak("config", "status", "--json").data
    consumers = {
        each["name"]: (each["allowed"], each["decided_by"])
        for each in data["semantic_decision"]["consumers"]
    }
    assert consumers["domain-routing"] == (True, str(own))
    assert consumers["fix-complexity"] == (False, str(near))
    assert consumers["test-impact"] == (False, str(own))
    assert not data["cloud_discovery"]["allowed"]
    assert "skillx switch is off" in data["cloud_discovery"]["why"]
    text = ak("config", "status", env={"AGENTKIT_SKILLX": "1"}).stdout
    assert "Shadow decisions: on" in text
    assert "Cloud discovery: on" in text
    assert ak.files() == before


def test_status_explains_an_invalid_policy(ak, user):
    user("semanticDecision: {enabled: true}\n")
    text = ak("config", "status").stdout
    assert "Shadow decisions: off\n  ~/.agentkit/config.yaml:1: semanticDecision" in text
