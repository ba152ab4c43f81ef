"""The hook and the Claude Code plugin, inside the real hosts."""

import json
import shutil
from pathlib import Path

import pytest

from agentkit import find_host, install_hook, read_history
from agentkit.features.hook.memory import Log
from tests.hook.test_prompt import teach
from tests.hosts.rig import say

REPOSITORY = Path(__file__).parents[2]
REQUEST = "write the release notes and changelog for version 2"
NOTE = "Skills that may bear on this request."


def add_skill(ak, host):
    root = find_host(host.name).project_skills
    return taught(ak, host, root)


def taught(ak, host, root):
    """A Skill with an example, for which the hook speaks even if the host shows its description."""
    skill = ak.skill("release-notes", "Write release notes and a changelog.", root=root)
    teach(ak, "release-notes", REQUEST, "--runtime", host.name)
    return skill


def install(ak, host, *flags):
    assert ak("hook", "install", "--runtime", host.name, *flags).exit_code == 0
    if host.name == "codex":
        host.trust_hooks()


def warnings(ak, host, env=None):
    scopes = ak("hook", "status", "--runtime", host.name, "--json", env=env).data["scopes"]
    return [warning["code"] for scope in scopes for warning in scope["warnings"]]


def test_the_note_reaches_the_model_in_the_hosts_own_terms(ak, host):
    add_skill(ak, host)
    install(ak, host)
    sent = host.ask(REQUEST).sent()
    assert f"{NOTE} If one fits, {find_host(host.name).hook.usage};" in sent
    assert '\n- "release-notes"' in sent
    assert warnings(ak, host) == []
    (session,) = read_history().sessions
    assert [(each.kind, each.skill) for each in session.moments] == [("note", "release-notes")]


def test_status_says_whether_a_projects_hook_runs_from_a_subfolder(ak, host):
    taught(ak, host, find_host(host.name).user_skills())
    install(ak, host, "--scope", "project")
    env = {"PATH": f"{host.env['PATH']}:{Path(ak.command[0]).parent}"}
    runs = NOTE in host.ask(REQUEST, cwd=ak.write("docs/a", "").parent, env=env).sent()
    assert warnings(ak, host, env) == ([] if runs else ["hook.not_in_subfolders"])
    assert NOTE in host.ask(REQUEST, env=env).sent()


def test_codex_skips_the_hook_until_it_is_trusted_and_ak_says_so(ak, codex):
    add_skill(ak, codex)
    assert "trust" in ak("hook", "install", "--runtime", "codex").stderr
    assert warnings(ak, codex) == ["hook.untrusted"]
    assert NOTE not in codex.ask(REQUEST).sent()


def test_a_skill_comes_up_once_and_again_after_a_compaction(ak, claude):
    add_skill(ak, claude)
    install(ak, claude)
    claude.ask(REQUEST)
    assert claude.ask(REQUEST, resume=True).sent().count(NOTE) == 1
    claude.ask("/compact", say("Nothing was done yet."), resume=True)
    assert claude.ask(REQUEST, resume=True).sent().count(NOTE) == 1


@pytest.mark.parametrize("used", [True, False])
def test_the_hook_sees_in_the_hosts_transcript_whether_a_note_was_taken_up(ak, host, used):
    skill = add_skill(ak, host)
    install(ak, host)
    assert NOTE in host.ask(REQUEST, *[host.use(skill)] * used).sent()
    outcomes = Log(find_host(host.name), "", "").outcomes("release-notes")
    assert [taken_up for _, taken_up in outcomes] == [used]


def test_the_hook_is_silent_where_the_host_shows_the_description(ak, host):
    ak.skill("release-notes", "Write release notes.", root=find_host(host.name).project_skills)
    install(ak, host)
    host.ask("hi")  # from which the hook learns the model
    sent = host.ask(REQUEST).sent()
    assert sent.count("Write release notes.") == 1
    assert (NOTE in sent) == (host.name == "codex")


def test_the_host_runs_a_program_whose_path_has_spaces(ak, host, monkeypatch):
    add_skill(ak, host)
    (folder := ak.folder / "Jo O'Neil").mkdir()
    shutil.copy(ak.command[0], folder)
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", str(folder / "python"))
        assert "Neil" in install_hook(runtime=host.name).command
    install(ak, host)
    assert NOTE in host.ask(REQUEST).sent()


@pytest.fixture
def plugin(ak, claude):
    """Install the plugin from a copy of the repository's marketplace."""
    for name in (".claude-plugin", "claude-plugin"):
        shutil.copytree(REPOSITORY / name, ak.folder / "clone" / name)
    for words in (["marketplace", "add", ak.folder / "clone"], ["install", "ak@agentkit"]):
        run = claude.run("claude", "plugin", *words)
        assert run.exit_code == 0, run
    add_skill(ak, claude)


def with_ak(ak, claude, script):
    """An environment whose `ak` is this shell script."""
    program = ak.write(ak.folder / "bin" / "ak", f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{claude.env['PATH']}"}


@pytest.mark.parametrize("folder", [".", "claude-plugin"])
def test_the_marketplace_and_the_plugin_are_valid(claude, folder):
    run = claude.run("claude", "plugin", "validate", "--strict", REPOSITORY / folder)
    assert run.exit_code == 0, run.stdout


def test_the_plugin_brings_the_skill_and_a_hook_that_never_runs_twice(ak, claude, plugin):
    env = with_ak(ak, claude, f'echo >> "{ak.folder}/calls"; exec "{ak.command[0]}" "$@"')
    sent = claude.ask(REQUEST, env=env).sent()
    assert sent.count(NOTE) == 1 and "- ak:improve-skill" in sent
    assert "by the plugin" in ak("hook", "status").stdout
    install(ak, claude)
    assert claude.ask(REQUEST, env=env).sent().count(NOTE) == 1
    assert (ak.folder / "calls").read_text() == "\n"


@pytest.mark.parametrize("script", [None, "echo Usage: another ak; exit 2"])
def test_the_plugin_is_quiet_without_our_ak(ak, claude, plugin, script):
    flags = ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
    run = claude.ask(REQUEST, flags=flags, env=script and with_ak(ak, claude, script))
    events = map(json.loads, run.stdout.splitlines())
    (ended,) = [event for event in events if event.get("subtype") == "hook_response"]
    assert (ended["exit_code"], ended["stdout"], ended["stderr"]) == (0, "", "")
    assert len(run.requests) == 1
