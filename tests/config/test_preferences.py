"""`ak config prefs set` and `unset`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agentkit import AkError, set_preference, unset_preference
from agentkit.core.config.consent import DEFAULT_CONSUMERS, decision_policy
from agentkit.features.config.editing import with_value, without
from agentkit.features.config.preferences import KEYS
from agentkit.sdk.system import others_can_read

COMMENTED = """\
# My settings
---
theme:   {dark: True,   size: ~}
paths:
-   a
semantic_decision:   # the experiment
    # chosen in May
    provider: 'typesafe'  # for now
    enabled: true

# About the editor
editor: |
    keep
"""


def opt_in():
    for key, value in (("provider", "cloudflare"), ("model", "clef"), ("enabled", "true")):
        set_preference(f"semantic_decision.{key}", value)


def test_opting_in_from_the_command_line(ak):
    def prefs(*arguments):
        return ak("config", "prefs", *arguments, "--json").data

    file = ak.agentkit_home / "config.yaml"
    first = prefs("set", "semantic_decision.provider", "typesafe")
    assert first == {
        "action": "set",
        "key": "semantic_decision.provider",
        "scope": "user",
        "config_path": str(file),
        "found": True,
        "value_string": "typesafe",
        "allowed_consumers": [],
        "warnings": [],
    }
    old = file.read_bytes()
    second = prefs("set", "semantic_decision.timeout_ms", "100")
    backup = Path(second["backup_path"])
    assert (second["value_int"], backup.read_bytes()) == (100, old)
    assert backup.match(f"{ak.agentkit_home}/backups/config/config-*.yaml")
    third = prefs("set", "semantic_decision.enabled", "true")
    assert (third["value"], third["allowed_consumers"]) == (True, list(DEFAULT_CONSUMERS))
    assert file.read_text().startswith("version: 1\n")
    assert not any(map(others_can_read, (file, backup)))
    assert prefs("unset", "semantic_decision.enabled")["found"]
    assert decision_policy().reason == "user_disabled"


def test_help_lists_the_keys(ak):
    shown = ak("config", "prefs", "set", "--help").stdout
    assert all(key in shown for key in KEYS)


@pytest.mark.parametrize(
    ("key", "value", "scope", "cause"),
    [
        ("semanticDecision.enabled", "true", "user", "Did you mean semantic_decision.enabled?"),
        ("semantic_decision", "true", "user", "no preference"),
        ("semantic_decision.api_key", "hunter", "user", "Credentials go in"),
        ("semantic_decision.api_key=hunter", "", "user", "no preference"),
        ("semantic_decision.enabled", "True", "user", "true or false"),
        ("semantic_decision.timeout_ms", "30001", "user", "30000"),
        ("semantic_decision.timeout_ms", "hunter", "user", "integer"),
        ("semantic_decision.provider", "hunter", "user", "choose from cloudflare"),
        ("semantic_decision.model", "hunter two", "user", "semantic_decision.model"),
        ("semantic_decision.endpoint", "http://hunter.example", "user", "https://"),
        ("semantic_decision.consumers.nobody", "true", "user", "no such consumer"),
        ("semantic_decision.enabled", "true", "project", "can only turn off"),
        ("semantic_decision.provider", "typesafe", "project", "can only turn off"),
        ("semantic_decision.model", "clef", "project", "can only turn off"),
        ("semantic_decision.consumers.test-impact", "true", "project", "can only turn off"),
        ("skill_routing.cloud_discovery", "true", "project", "can only turn off"),
        ("features.skillx", "false", "project", "can only turn off"),
    ],
)
def test_a_refused_write_creates_nothing(ak, key, value, scope, cause):
    with pytest.raises(AkError) as caught:
        set_preference(key, value, scope)
    assert cause in str(caught.value)
    assert "hunter" not in str(caught.value)
    assert caught.value.exit_code == 1
    assert ak.files() == {}
    assert not ak.agentkit_home.exists()


def test_settings_must_suit_the_provider():
    set_preference("semantic_decision.provider", "systemone")
    set_preference("semantic_decision.model", "jev-latest")
    assert not set_preference("semantic_decision.endpoint", "http://[::1]:8080").warnings
    model, endpoint = set_preference("semantic_decision.provider", "cloudflare").warnings
    assert "not a model of cloudflare" in model.message
    assert "endpoint: ignored" in endpoint.message
    with pytest.raises(AkError, match="clef, clef-flash"):
        set_preference("semantic_decision.model", "jev-preview")


def test_a_first_false_stops_only_that_consumer(ak):
    opt_in()
    run = ak("config", "prefs", "set", "semantic_decision.consumers.fix-complexity", "false")
    assert "Allowed here: domain-routing, orchestration-risk." in run.stdout


def test_a_first_true_makes_the_list_explicit():
    opt_in()
    change = set_preference("semantic_decision.consumers.test-impact", "true")
    assert change.policy.consumers == ("test-impact",)
    change = set_preference("semantic_decision.consumers.test-impact", "false")
    assert change.policy.consumers == ()


def test_a_false_never_widens_an_empty_list(user):
    user("semantic_decision: {consumers: {}}")
    assert (
        set_preference("semantic_decision.consumers.test-impact", "false").policy.granted == set()
    )


def test_removing_a_projects_restriction_restores_the_users_policy(ak):
    opt_in()
    key = "semantic_decision.consumers.fix-complexity"
    change = set_preference(key, "false", "project")
    assert change.policy.consumers == ("domain-routing", "orchestration-risk")
    assert (ak.project / ".agentkit/.gitignore").read_text() == ".env\n"
    change = unset_preference(key, "project")
    assert change.policy.consumers == DEFAULT_CONSUMERS
    assert change.backup_path.name.startswith("project-config-")
    assert change.config_path.read_text() == "version: 1\n"


def test_each_command_answers_in_its_own_envelope(ak):
    def prefs(action, *arguments):
        run = ak("config", "prefs", action, *arguments, "--json")
        assert (run.exit_code, run.stderr) == (0, "")
        assert json.loads(run.stdout)["kind"] == f"config.prefs.{action}"
        return run.data

    key = "semantic_decision.timeout_ms"
    prefs("set", key, "30000")
    assert prefs("validate")["schema_version"] == 1
    removed, absent = prefs("unset", key), prefs("unset", key)
    assert (removed["action"], removed["found"], absent["found"]) == ("unset", True, False)
    assert ("backup_path" in removed, "backup_path" in absent) == (True, False)
    assert not {"value", "value_string", "value_int"} & removed.keys()


def test_removing_an_absent_key_writes_nothing(ak):
    assert not unset_preference("semantic_decision.model").found
    assert not unset_preference("semantic_decision.enabled", "project").found
    assert ak.files() == {}


def test_an_entry_can_be_removed_after_its_plugin(user):
    user("semantic_decision:\n  consumers:\n    gone: true\n")
    assert unset_preference("semantic_decision.consumers.gone").found
    with pytest.raises(AkError, match="no such consumer"):
        unset_preference("semantic_decision.consumers.gone")


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_key_changes(user, bom, newline):
    def holds(text):
        assert file.read_bytes() == text.replace("\n", newline).encode()

    file = user(bom + COMMENTED.replace("\n", newline))
    set_preference("semantic_decision.model", "no")
    holds(COMMENTED.replace("enabled: true\n", 'enabled: true\n    model: "no"\n'))
    unset_preference("semantic_decision.model")
    holds(COMMENTED)
    unset_preference("semantic_decision.enabled")
    holds(COMMENTED.replace("    enabled: true\n", ""))
    unset_preference("semantic_decision.provider")
    assert "semantic_decision" not in file.read_text()
    assert "# chosen in May\n\n# About the editor" in file.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "# only a comment",
        "# note\n{}\n",
        '# note\n{"other": [1, 2]}',
        "features:  # note\n",
        "features:\n  # note\nother: 1\n",
        "features: {skill_store: true}  # note\n",
        "other: |\n  text\n# note\n",
    ],
)
def test_any_layout_can_be_edited(user, text):
    file = user(text)
    set_preference("features.skillx", "true")
    assert yaml.safe_load(file.read_text())["features"]["skillx"] is True
    assert text[text.index("#") :][:6] in file.read_text()
    unset_preference("features.skillx")
    assert "skillx" not in file.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "features: &shared {skillx: false}\nother: *shared\n",
        "features: [\n",
        "version: 2\n",
        "features: [beta]\n",
        "features: {skillx: false, # note\n  beta: true}\n",
    ],
)
def test_a_file_that_an_edit_could_damage_is_left_alone(ak, user, text):
    user(text)
    before = ak.files()
    with pytest.raises(AkError):
        set_preference("features.skillx", "true")
    assert ak.files() == before


keys = st.sampled_from([("a", "x"), ("a", "y"), ("a", "deep", "x"), ("a", "deep", "y"), ("b", "x")])
values = (
    st.booleans() | st.integers() | st.from_regex(r"[a-z0-9][a-z0-9._:/-]{0,6}", fullmatch=True)
)


@given(st.lists(st.tuples(keys, values), max_size=5), st.sampled_from([COMMENTED, "", "# c\n"]))
def test_setting_keys_and_removing_them_gives_the_file_back(edits, original):
    text = original
    for key, value in edits:
        text = with_value(text, key, value)
        found = yaml.safe_load(text)
        for step in key:
            found = found[step]
        assert (found, type(found)) == (value, type(value))
    for key in dict(edits):
        text = without(text, key)
    assert text == original


def test_a_linked_user_config_stays_a_link(ak):
    kept = ak.write(ak.home / "dotfiles/ak.yaml", "# mine\n")
    ak.agentkit_home.mkdir()
    (ak.agentkit_home / "config.yaml").symlink_to(kept)
    set_preference("features.skillx", "true")
    assert kept.read_text() == "# mine\nfeatures:\n  skillx: true\n"


def test_project_scope_never_writes_outside_the_project(ak):
    (ak.project / ".agentkit").symlink_to(ak.home)
    with pytest.raises(AkError, match="leads out"):
        set_preference("semantic_decision.enabled", "false", "project")
    with pytest.raises(AkError, match="your own config"):
        set_preference("semantic_decision.enabled", "false", "project", cwd=ak.home)
    assert ak.files() == {}


def test_a_home_that_cannot_be_written_is_a_plain_error(ak):
    ak.write(ak.agentkit_home, "a file is in the way")
    run = ak("config", "prefs", "set", "features.skillx", "true", "--json")
    assert (run.exit_code, run.error["error_code"]) == (1, "config.write_failed")


def test_racing_writers_lose_no_change(ak):
    # Each writer waits, ready, until all can start at once.
    script = """
import sys
import filelock
from agentkit import set_preference
print(flush=True), sys.stdin.read()
for value in ["false", "true"] * 4:
    set_preference(sys.argv[1], value)
"""
    names = ["features.skillx", "features.skill_store", "skill_routing.cloud_discovery"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in names]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(list((ak.agentkit_home / "backups/config").iterdir())) == 3 * 8 - 1
    assert json.loads(ak("config", "prefs", "resolve").stdout)["prefs"] == {
        "features": {"skillx": True, "skillStore": True},
        "skillRouting": {"cloudDiscovery": True},
    }


def test_turning_one_consumer_off_does_not_lift_a_projects_ban_on_all(user, project):
    user("semantic_decision: {provider: typesafe, enabled: true}\n")
    project("semantic_decision:\n  consumers: {}\n")
    set_preference("semantic_decision.consumers.fix-complexity", "false", "project")
    assert decision_policy().consumers == ()


@pytest.mark.parametrize(
    ("name", "command"),
    [("config.yaml", "config prefs set features.skillx true"), ("projects.json", "projects add")],
)
def test_a_read_only_file_is_refused_and_left_as_it_is(ak, name, command):
    ak.write(ak.agentkit_home / name, '{"version": 1}\n').chmod(0o444)
    before = ak.files()
    done = ak(*command.split())
    assert (done.exit_code, "read-only" in done.stderr, ak.files()) == (1, True, before)
