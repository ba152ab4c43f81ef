"""The real OpenCode, against a scripted model: what it lists, and what its sessions yield."""

import json
import re
import sys

import pytest

from agentkit import find_host, improve_skill, read_episodes
from tests.hosts import layouts
from tests.hosts.layouts import skill
from tests.hosts.rig import call, say

OWN = "customize-opencode"


def offered(opencode, **options):
    """Each Skill in the model's request: its name, and where it lies."""
    sent = opencode.ask("hi", **options).sent()
    return dict(re.findall(r"(?s)<skill>\s*<name>(.*?)</name>.*?<location>(.*?)</location>", sent))


def listed(ak, **options):
    run = ak("skills", "list", "--as-host", "--runtime", "opencode", "--json", **options)
    return sorted(row["name"] for row in run.data["skills"] if row["listed"])


def agreed(ak, opencode, **options):
    names = sorted(offered(opencode, **options).keys() - {OWN})
    assert listed(ak, **options) == names
    return names


def test_it_lists_the_same_skills(ak, opencode):
    layouts.for_any_host(ak, opencode.home / "skills", ak.project / ".opencode/skills")
    # A known difference: OpenCode loads a file that is all frontmatter, with no closing line.
    (opencode.home / "skills/unclosed/SKILL.md").unlink()
    layouts.add_with_skills_cli(ak, opencode, "opencode")
    for folder in (ak.home, ak.project, ak.project / "web"):
        for root in (".claude/skills", ".agents/skills", ".opencode/skill", ".claude/skills/.dot"):
            skill(ak, folder / root / f"{folder.name}{root}".replace("/", "-"))
    skill(ak, ak.project / "lib/.claude/skills/alone")
    skill(ak, ak.project / "team/deep/relative")
    skill(ak, ak.home / "mine/by-tilde")
    ak.write(opencode.home / "opencode.jsonc", '{"skills": {"paths": ["team", "~/mine",],},} // !')
    ak.write(".opencode/commands/go.md", "---\nname: go\ndescription: Go.\n---\nGo.")
    assert len(agreed(ak, opencode)) > 50
    for folder in ("web", "lib"):
        agreed(ak, opencode, cwd=ak.project / folder)


@pytest.mark.parametrize(
    "env",
    [
        {"OPENCODE_DISABLE_CLAUDE_CODE": "true", "OPENCODE_CONFIG_DIR": "{home}/extra"},
        {"OPENCODE_DISABLE_CLAUDE_CODE_SKILLS": "1", "OPENCODE_DISABLE_PROJECT_CONFIG": "1"},
        {"OPENCODE_DISABLE_EXTERNAL_SKILLS": "1", "OPENCODE_CONFIG": "{home}/named.json"},
        {"OPENCODE_PERMISSION": '{"skill": {"cl*": "deny"}}'},
        {"OPENCODE_CONFIG_CONTENT": '{"tools": {"skill": false}, "permission": "ask"}'},
    ],
    ids=lambda env: next(iter(env)),
)
def test_its_variables(ak, opencode, env):
    for name in ("claude", "agents", "opencode"):
        skill(ak, ak.project / f".{name}/skills/{name}")
    for name in ("hidden", "mine"):
        skill(ak, opencode.home / "skills" / name)
    skill(ak, ak.home / "extra/skills/extra")
    ak.write("opencode.json", '{"permission": {"skill": {"hidden": "deny"}}}')
    ak.write(ak.home / "named.json", '{"permission": {"skill": {"mine": "deny"}}}')
    env = {name: value.replace("{home}", str(ak.home)) for name, value in env.items()}
    assert listed(ak) != agreed(ak, opencode, env=env)


def test_the_last_rule_of_all_its_files_wins(ak, opencode):
    for name in ("a-1", "a-2", "a-3", "b", "[c]", "c", "d", "e", "f"):
        skill(ak, opencode.home / "skills" / name)
    for path, rules in {
        opencode.home / "opencode.json": {"a-1": "allow", "a-?": "deny", "b": "deny", "f": "ask"},
        "opencode.jsonc": {"a-1": "allow", "a-2": "allow", "b": "allow", "[c]*": "deny"},
        ".opencode/opencode.json": {"b": "deny", "F": "deny"},
    }.items():
        ak.write(path, json.dumps({"permission": {"skill": rules}}))
    ak.write("opencode.json", '{"agent": {"build": {"permission": {"skill": {"d": "deny"}}}}}')
    ak.write(".opencode/agents/build.md", "---\npermission:\n  skill:\n    e: deny\n---\n")
    assert agreed(ak, opencode) == ["a-2", "c", "f"]


def test_disable_hides_a_skill_and_enable_brings_it_back(ak, opencode):
    skill(ak, opencode.home / "skills/mine")
    skill(ak, ak.project / ".agents/skills/ours")
    ak.write(opencode.home / "opencode.jsonc", '{\n  "permission": "allow", // All.\n}\n')
    assert "/name" in ak("skills", "disable", "mine", "ours", "--runtime", "opencode").stdout
    assert "skills/mine" in opencode.ask("go", flags=["--command", "mine"]).sent()
    assert list(offered(opencode)) == [OWN] and OWN in find_host("opencode").bundled
    assert ak("skills", "enable", "mine", "ours", "--runtime", "opencode").exit_code == 0
    assert agreed(ak, opencode) == ["mine", "ours"]


def test_a_use_and_a_correction_come_out_and_a_fork_adds_none(ak, opencode):
    folder = ak.skill("deploy", "Ship a release.", "Run scripts/push.sh.", root=".opencode/skills")
    ak.write(folder / "scripts/push.sh", "no-such-tool up\n")
    script = opencode.use(folder), opencode.shell(f"sh {folder}/scripts/push.sh"), say("Shipped.")
    opencode.ask("put the new build live", *script)
    opencode.ask("No, that is wrong, use staging", resume=True)
    result = improve_skill("deploy", ["latest"], runtime="opencode")
    assert [(item.kind, item.summary) for item in result.items] == [
        ("intended_outcome", "put the new build live"),
        ("failure", "Command not found in scripts/push.sh."),
        ("correction", "No, that is wrong, use staging"),
    ]
    (report,) = result.sessions
    assert (result.warnings, report.turns, report.unknown_lines) == ((), 2, 0)

    opencode.ask("and the docs", resume=True, flags=["--fork"])
    history = read_episodes()
    (use,) = history.of("deploy")
    assert (use.counts.failures, use.counts.corrections, use.current) == (1, 1, True)
    # Each of its three requests costs 3 new tokens, 7 cached ones and 1 of output.
    assert (use.tokens, history.warnings) == ((9, 21, 3), ())
    report = ak("skills", "usage", "--json").data
    (row,) = (row for row in report["skills"] if row["name"] == "deploy")
    assert (row["uses"], row["corrections"]) == (1, 1)


def test_commands_subagents_and_refusals(ak, opencode):
    root = ".opencode/skills"
    ak.write(f"{root}/folder/SKILL.md", "---\nname: label\ndescription: A\n---\nDo it.")
    for name in ("inner", "denied"):
        ak.skill(name, "Helps.", root=root)
    ak.write("opencode.json", '{"permission": {"skill": {"denied": "deny"}}}')
    template = "No, never guess. Look up $ARGUMENTS in the tracker, on !`echo main`."
    ak.write(".opencode/commands/git/find.md", f"---\ndescription: A\n---\n{template}\n")
    task = call("task", {"description": "x", "prompt": "work", "subagent_type": "general"})
    uses = map(opencode.use, ["gone", "denied", "label"])
    opencode.ask("go", task, opencode.use("inner"), say("Ok."), *uses)
    for command in ("label", "git/find", "init", "review"):
        opencode.ask("the thing", resume=True, flags=["--command", command])
    history = read_episodes()
    (session,) = history.sessions
    uses = [(use.skill, use.invoker, bool(use.parent), bool(use.path)) for use in history]
    assert sorted(use for use in uses if use[0]) == [
        ("git/find", "user", False, True),
        ("init", "user", False, False),
        ("inner", "model", True, True),
        ("label", "model", False, True),
        ("label", "user", False, True),
        ("review", "user", False, False),
    ]
    assert [m.skill for m in session.moments if m.kind != "use"] == ["gone"]
    assert [text for _, text in history.prompts(session)][:3] == ["go", "the thing", "the thing"]
    assert history.warnings == ()


def test_a_command_that_starts_a_subagent_is_one_use(ak, opencode):
    template = "Run all of the checks on $ARGUMENTS, and then say what has failed."
    ak.write(
        ".opencode/commands/checks.md", f"---\ndescription: A\nsubtask: true\n---\n{template}\n"
    )
    opencode.ask("the parser", flags=["--command", "checks"])
    assert [(use.invoker, use.parent) for use in read_episodes().of("checks")] == [("user", "")]


def test_a_session_is_read_while_opencode_writes_it(ak, opencode):
    ak.skill("deploy", "Ship a release.", root=".opencode/skills")
    count = "import agentkit; h = agentkit.read_episodes(); print(len(h.of('deploy')), h.warnings)"
    inside = opencode.shell(f'{sys.executable} -c "{count}"')
    assert "\n1 ()\n" in opencode.ask("ship it", opencode.use("deploy"), inside).sent(2)
