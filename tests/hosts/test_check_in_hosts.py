"""What `ak skills check` says that a host refuses, against the real hosts."""

import json

import pytest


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


@pytest.mark.parametrize("size", [32768, 32769])
def test_instructions_are_reported_just_if_codex_cuts_them(ak, codex, size):
    ak.write("AGENTS.md", "THE END!".rjust(size, "x"))
    assert codes(ak) == ([] if "THE END!" in codex.ask("hi").sent() else ["instructions_cut"])
