"""What `ak skills check` says that a host refuses, against the real hosts."""

import json

import pytest

from tests.hosts import model


def codes(ak):
    ak.skill("notes", "Write release notes.", root="skills")
    findings = ak("skills", "check", "--json").data["findings"]
    return [each["code"] for each in findings if each["severity"] != "note"]


RUN = {"type": "command", "command": "touch ran"}
GROUPS = {
    "sound": [{"matcher": "Bash", "hooks": [RUN]}],
    "a pattern": [{"matcher": "(?:Edit|Ba.h)", "hooks": [RUN]}],
    "no list": {"hooks": [RUN]},
    "no inner list": [RUN],
    "no type": [{"hooks": [{"command": "touch ran"}]}],
    "a timeout in quotes": [{"hooks": [{**RUN, "timeout": "5"}]}],
    "an object to match": [{"matcher": {"tools": ["Bash"]}, "hooks": [RUN]}],
    "a permission to match": [{"matcher": "Bash(echo *)", "hooks": [RUN]}],
    "lower case": [{"matcher": "bash", "hooks": [RUN]}],
}


@pytest.mark.parametrize("how", GROUPS)
def test_a_projects_hook_is_reported_just_if_it_never_runs(ak, claude, how):
    ak.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": GROUPS[how]}}))
    claude.ask("hi", claude.shell("echo hi"))
    assert codes(ak) == ([] if (ak.project / "ran").exists() else ["never_loaded"])


@pytest.mark.parametrize("kind", ["command", "http", "prompt", "agent"])
def test_a_hook_at_the_start_is_reported_just_if_its_type_is_refused(ak, claude, kind):
    hook = {**RUN, "type": kind, "prompt": "Go.", "url": f"http://127.0.0.1:{model.PORT}/hook"}
    ak.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    claude.ask("hi", flags=["--debug-file", log := ak.folder / "log"])
    is_refused = "not supported for SessionStart" in log.read_text()
    assert codes(ak) == (["never_loaded"] if is_refused else [])


@pytest.mark.parametrize("place", ["", ".claude-plugin/"])
def test_a_manifest_is_reported_just_if_its_skills_are_lost(ak, claude, place):
    market = {"owner": {"name": "us"}, "plugins": [{"name": "p", "source": "./p"}]}
    ak.write(".claude-plugin/marketplace.json", json.dumps(market))
    ak.write(f"p/{place}plugin.json", '{"name": "p", "skills": "./extra"}')
    ak.skill("bake", "Bake rye bread.", root="p/extra")
    is_loaded = "Bake rye bread." in claude.ask("hi", flags=["--plugin-dir", "p"]).sent()
    assert codes(ak) == ([] if is_loaded else ["never_loaded"])


@pytest.mark.parametrize("size", [32768, 32769])
def test_instructions_are_reported_just_if_codex_cuts_them(ak, codex, size):
    ak.write("AGENTS.md", "THE END!".rjust(size, "x"))
    assert codes(ak) == ([] if "THE END!" in codex.ask("hi").sent() else ["instructions_cut"])
