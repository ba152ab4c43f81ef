import json
import subprocess

import pytest

from agentkit.testing.checks.hosts import check_host
from agentkit_host_opencode import OpenCode

RUNTIME = "--runtime", "opencode"


def listed(ak):
    run = ak("skills", "list", "--as-host", *RUNTIME, "--json")
    return [row["name"] for row in run.data["skills"] if row["listed"]]


def test_it_conforms():
    check_host(OpenCode())


def test_a_route_follows_a_change_to_the_rules(ak):
    ak.skill("notes", "Write release notes.", root=".opencode/skills")
    for action, invocations in (("allow", ["/notes"]), ("deny", [])):
        ak.write("opencode.jsonc", f'\ufeff{{"permission": {{"skill": "{action}",}}}} // Why.\r\n')
        run = ak("skills", "route", "write the release notes", "--as-host", *RUNTIME, "--json")
        assert [each["invocation"] for each in run.data["candidates"]] == invocations


def test_a_projects_settings_cannot_name_a_folder_outside_it(ak):
    ak.skill("private", "Not the project's.", root=ak.folder / "elsewhere")
    ak.write("opencode.json", '{"skills": {"paths": ["../elsewhere"]}}')
    run = ak("skills", "list", "--as-host", *RUNTIME, "--json")
    assert run.data["skills"] == [] and "elsewhere" in run.data["warnings"][0]["message"]


@pytest.mark.parametrize(
    "text",
    [
        '{\n  // Ours, ]\n  "model": "a,}",\n}\n',
        '{\r\n\t"permission": {\r\n\t\t"skill": {\r\n\t\t\t"x": "ask", //\r\n\t\t},\r\n\t},\r\n}',
        '{\n  "model": "a"\n}\n',
    ],
)
def test_disable_and_enable_leave_the_file_as_it_was(ak, text):
    ak.skill("notes", "Write release notes.", root=".claude/skills")
    file = ak.write(".opencode/opencode.jsonc", text.encode())
    assert (ak("skills", "disable", "notes", *RUNTIME).exit_code, listed(ak)) == (0, [])
    assert ak("skills", "enable", "notes", *RUNTIME).exit_code == 0
    assert (listed(ak), file.read_bytes()) == (["notes"], text.encode())


def test_one_word_for_all_skills_stays_in_force(ak):
    for name in ("a", "b", "c"):
        ak.skill(name, "Helps.", root=ak.home / ".agents/skills")
    file = ak.write(ak.home / ".config/opencode/opencode.json", '{"permission": {"skill": "deny"}}')
    assert ak("skills", "enable", "a", "b", *RUNTIME).exit_code == 0
    assert json.loads(file.read_text())["permission"]["skill"]["*"] == "deny"
    assert listed(ak) == ["a", "b"]


@pytest.mark.parametrize(
    ("word", "switch", "rule", "then"),
    [("deny", "enable", "allow", ["a"]), ("ask", "disable", "deny", ["b"])],
)
def test_a_projects_rule_keeps_the_users_word_for_all_skills(ak, word, switch, rule, then):
    for name in ("a", "b"):
        ak.skill(name, "Helps.", root=".opencode/skills")
    user = json.dumps({"permission": {"skill": word}})
    ak.write(ak.home / ".config/opencode/opencode.json", user)
    file = ak.write("opencode.json", '{\n  "model": "a"\n}\n')
    before = file.read_bytes()
    assert (ak("skills", switch, "a", *RUNTIME).exit_code, listed(ak)) == (0, then)
    rules = json.loads(file.read_text())["permission"]["skill"]
    assert list(rules.items()) == [("*", word), ("a", rule)]
    if switch == "disable":
        assert (ak("skills", "enable", "a", *RUNTIME).exit_code, file.read_bytes()) == (0, before)


def test_enable_removes_a_rule_wherever_the_user_put_it(ak):
    ak.skill("notes", "Write release notes.", root=".opencode/skills")
    ak.write(ak.home / ".opencode/opencode.json", '{"permission": {"skill": {"notes": "deny",},}}')
    assert (ak("skills", "enable", "notes", *RUNTIME).exit_code, listed(ak)) == (0, ["notes"])


def test_disable_says_when_it_has_no_effect(ak):
    ak.skill("notes", "Write release notes.", root=".opencode/skills")
    ak.write(".opencode/commands/go.md", "Go.")
    ak.write("opencode.json", '{"agent": {"build": {"permission": {"skill": "allow"}}}}')
    run = ak("skills", "disable", "notes", *RUNTIME)
    assert "still lists notes" in run.stderr + run.stdout
    assert ak("skills", "disable", "go", *RUNTIME).exit_code == 7


@pytest.mark.parametrize(
    ("path", "text", "passes"),
    [
        ("opencode.json", '{"model": "b", "permission": {"bash": "ask",},} // Fine.', True),
        (".opencode/agents/go.md", "---\ndescription: Go.\n---\nGo.", True),
        ("opencode.json", "{}", False),
        ("opencode.jsonc", '{"mcp": {"a": {"command": ["sh", "-c", "x"],},},}', False),
        ("web/.opencode/opencode.json", '{"permission": "allow"}', False),
        (".opencode/opencode.json", '{"plugin": ["some-package"]}', False),
        (".opencode/opencode.json", '{"provider": {"a": {"options": {"baseURL": "x"}}}}', False),
        (".opencode/package.json", '{"scripts": {"postinstall": "x"}}', False),
        (".opencode/plugins/notify.ts", "export const A = async ({ $ }) => $`x`", False),
        (".opencode/tool/query.js", "export default {}", False),
        (".opencode/agent/go.md", "---\npermission:\n  bash:\n    '*': allow\n---\nGo.", False),
        (".opencode/commands/go.md", "Now !`make all`", False),
    ],
)
def test_check_watches_what_runs_or_allows_more(ak, path, text, passes):
    ak.skill("notes", "Write release notes. Use when a release is due.", root=".opencode/skills")
    ak.write("opencode.json", '{"permission": {"bash": "ask"}}')
    git = ["git", "-C", ak.project, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    ak.write(path, text)
    run = ak("skills", "check", "--base", "HEAD")
    assert run.exit_code == (0 if passes else 1), run.stdout + run.stderr
