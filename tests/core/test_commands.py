"""Commands are plugins: the built-in ones, and anyone's."""

import ast
import importlib
import importlib.metadata
import json
import re
import time
from pathlib import Path

import pytest

FEATURES = sorted(
    each.name
    for each in importlib.metadata.distribution("agentkit-core").entry_points
    if each.group == "agentkit.commands"
)
TRIALS = {
    "config": "features list",
    "devkit": "plugins list",
    "directory": "skills install team/notes --dry-run",
    "disable": "skills enable --help",
    "doctor": "skills doctor",
    "hook": "hook status",
    "improve": "skills evolution list",
    "route": "skills route release notes",
    "shadow": "eval decision --example fix-complexity",
}


def command(name, body="print('ran')"):
    return f"""
from agentkit.sdk.commands import Command
from agentkit.sdk.output import out
def run(word: str = "hello"):
    {body}
def ak_commands():
    return [Command({name!r}, "Say a word.", f"{{__name__}}:run")]
"""


@pytest.mark.parametrize("feature", FEATURES)
def test_the_other_commands_work_without_a_feature(ak, feature):
    # A copy of the core's metadata that comes first on the path stands in for the installed one.
    installed = importlib.metadata.distribution("agentkit-core")
    line = f"{feature} = agentkit.features.{feature}\n"
    record = ak.folder / "site/agentkit_core-0.dist-info"
    ak.write(record / "METADATA", installed.read_text("METADATA"))
    ak.write(record / "entry_points.txt", installed.read_text("entry_points.txt").replace(line, ""))
    ak.env["PYTHONPATH"] = str(record.parent)
    ak.write("kits/team/kit.yaml", "name: team")
    ak.skill("notes", "Write release notes.", root="kits/team/skills")
    runs = {name: ak(*TRIALS[name].split()) for name in FEATURES}
    assert [name for name, run in runs.items() if run.exit_code] == [feature]
    assert "No such command" in runs[feature].stderr


@pytest.mark.parametrize("name", ["greet", "skills greet", "team tools greet"])
def test_a_plugins_command_has_help_and_the_shared_flags(ak, name):
    ak.plugin("command", "greet", command(name, "out.result('greet', {'word': word}, [word])"))
    assert ak(*name.split(), "--word", "hi", "--json").data == {"word": "hi"}
    assert re.search(r"greet +Say a word", ak(*name.split()[:-1], "--help").stdout)


def test_the_cache_does_not_hide_a_broken_plugin_from_the_list(ak):
    part = ak.write(ak.folder / "site/part.py", "")
    ak.plugin("command", "greet", "import part\nak_commands = lambda: []")
    ak.env["PYTHONDONTWRITEBYTECODE"] = "1"
    time.sleep(0.1)  # a folder that has just changed is not remembered
    ak("--help")
    assert any(ak.cache.glob("routing/commands-*"))
    part.write_text("raise ValueError")
    assert '"greet" is not in use' in ak("plugins", "list").stdout


def test_a_command_that_exits_with_a_message_has_it_shown(ak):
    ak.plugin("command", "greet", command("greet", "raise SystemExit('Nobody is here.')"))
    run = ak("greet")
    assert (run.exit_code, run.stderr) == (1, "error: Nobody is here.\n")


def test_help_imports_no_plugin_once_it_is_remembered_and_sees_an_edit(ak):
    ak.env["PYTHONDONTWRITEBYTECODE"] = "1"
    ak.plugin("command", "greet", "print('imported')" + command("greet"))
    time.sleep(0.07)
    assert ["imported" in ak("--help").stderr for _ in range(2)] == [True, False]
    ak.write(ak.folder / "site/agentkit_command_greet.py", command("wave"))
    assert ak("wave").stderr == "ran\n"


def test_a_broken_command_plugin_is_named_and_costs_no_other(ak):
    ak.skill("release-notes", "Write release notes and a changelog.")
    ak.plugin("command", "greet", "import absent_dependency")
    time.sleep(0.07)
    for _ in ("cold", "warm"):
        event = json.dumps({"prompt": "hello"})
        assert ak("hook", "prompt", input=event).stderr == ""
        assert "release-notes" in ak("skills", "route", "write release notes").stdout
        assert "absent_dependency" in ak("greet").stderr
    assert 'agentkit_command_greet.py", line 1' in ak("plugins", "check", "greet").stdout


def test_no_plugin_replaces_a_built_in_command_or_anothers(ak):
    ak.plugin("command", "thief", command("features list"))
    ak.plugin("command", "one", command("greet"))
    ak.plugin("command", "two", command("greet"))
    assert "skillx" in ak("features", "list").stdout
    done = ak("greet")
    assert (done.exit_code, "agentkit-command-one and agentkit-command-two" in done.stderr) == (
        1,
        True,
    )
    plugins = ak("plugins", "list", "--json").data["plugins"]
    assert {each["name"] for each in plugins if each["error"]} == {"thief", "one", "two"}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (command("Greet!"), "plain words"),
        (command("greet").replace(":run", ":walk"), "walk"),
        (command("greet").replace('word: str = "hello"', "json: bool = False"), "--json"),
    ],
)
def test_check_fails_a_command_that_cannot_work(ak, source, cause):
    ak.plugin("command", "greet", source)
    done = ak("plugins", "check", "greet")
    assert (done.exit_code, cause in done.stdout) == (1, True)


@pytest.mark.parametrize("name", ["agentkit", *(f"agentkit.features.{each}" for each in FEATURES)])
def test_type_checkers_and_programs_see_the_same_names(name):
    package = importlib.import_module(name)
    body = ast.parse(Path(package.__file__).read_text()).body
    blocks = [n for n in body if isinstance(n, ast.If) and n.orelse]
    typed = {alias.name: line.module for b in blocks for line in b.body for alias in line.names}
    assert sorted(typed) == getattr(package, "__all__", [])
    for each, module in typed.items():
        assert getattr(importlib.import_module(module), each) is getattr(package, each)
