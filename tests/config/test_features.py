"""Feature switches."""

import subprocess
import sys

import pytest

from agentkit.core.config.switches import switch


@pytest.mark.parametrize(
    ("variable", "preference", "expected"),
    [
        ("", "", (False, "default")),
        ("", "features: {skillx: true}", (True, "user")),
        ("", "# skillx, one day", (False, "default")),
        ("1", "features: {skillx: false}", (True, "environment")),
        ("true", "features: {skillx: true}", (False, "environment")),
    ],
)
def test_the_variable_decides_then_the_user(user, monkeypatch, variable, preference, expected):
    user(preference)
    monkeypatch.setenv("AGENTKIT_SKILLX", variable)
    assert switch("skillx") == ("skillx", *expected, None)


def test_a_project_has_no_say(project):
    project("features: {skillx: true, skill_overlays: false}")
    assert (switch("skillx").enabled, switch("skill_overlays").enabled) == (False, True)


def test_a_broken_config_leaves_the_default_and_says_why(user):
    user("features: {skillx: 'true'}")
    state = switch("skillx")
    assert not state.enabled
    assert "features.skillx" in state.problem.message


@pytest.mark.parametrize(("variable", "config"), [("1", "features: {skillx: true}"), ("", "a: 1")])
def test_the_usual_answer_needs_no_slow_import(user, monkeypatch, variable, config):
    user(config)
    monkeypatch.setenv("AGENTKIT_SKILLX", variable)
    script = (
        "import sys; from agentkit.core.config.switches import switch; switch('skillx');"
        "print(sorted({'pydantic', 'yaml', 'dataclasses'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_list_answers_the_probe_of_existing_skills(ak):
    features = {each["name"]: each for each in ak("features", "list", "--json").data["features"]}
    states = {name: each["enabled"] for name, each in features.items()}
    assert states == {"skill_overlays": True, "skill_store": False, "skillx": False}
    assert features["skill_store"]["scopes"] == {"global": False, "project": False}
    text = ak("features", "list", env={"AGENTKIT_SKILL_OVERLAYS": "0"}).stdout
    assert text.splitlines()[1].split()[:3] == ["skill_overlays", "off", "environment"]
