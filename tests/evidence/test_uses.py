"""What is a use of a Skill that no host announces, and whose it is."""

import pytest

from agentkit import improve_skill, list_sessions, read_episodes
from tests.evidence.conftest import TEXT
from tests.evidence.test_episodes import counts, on_day, uses


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("cat {0}/ship/SKILL.md {0}/lint/SKILL.md", ["ship", "lint"]),
        ("cd {0}/ship && cat SKILL.md", ["ship"]),
        ("sed -n '1,200p' \"{0}/ship/SKILL.md\" 2>/dev/null | head -n 200", ["ship"]),
        ("Get-Content C:\\me\\.claude\\skills\\ship\\SKILL.md", ["ship"]),
        ("python3 -u {0}/ship/scripts/go.py --now", ["ship"]),
        ("cd {0}/ship; ./scripts/go.sh && ./scripts/go.sh", ["ship"]),
        ("cat {0}/{{ship,lint}}/SKILL.md", ["ship", "lint"]),
        ("bash -lc 'pushd {0}/ship; /bin/cat SKILL.md'", ["ship"]),
        ("if [ -d x ]; then tail -n +1 {0}/ship/SKILL.md; fi", ["ship"]),
        ("cat {0}/ship/SKILL.md || echo missing", ["ship"]),
        ("timeout 60 env A=1 perl {0}/ship/go.pl", ["ship"]),
        ("uv run --with rich {0}/ship/go.py", ["ship"]),
        ('python "$CODEX_HOME/skills/ship/go.py"', ["ship"]),
        ("cat > in.txt <<'EOF'\ncat {0}/lint/SKILL.md\nEOF\nsh {0}/ship/go.sh", ["ship"]),
        ("head -5 {0}/ship/SKILL.md; sed -n '1,12p' {0}/lint/SKILL.md", []),
        ("cat {0}/ship/SKILL.md | wc -l; cat {0}/lint/SKILL.md | head -n 4", []),
        ("cat {0}/{{a,b,c,d,e,f}}/SKILL.md", []),
        ("sed -i s/a/b/ {0}/ship/SKILL.md", []),
        ("cat {0}/ship/SKILL.md && echo more >> {0}/ship/SKILL.md", []),
        ("cat > {0}/ship/SKILL.md <<EOF", []),
        ("git add {0}/ship/SKILL.md; grep -n tag {0}/ship/SKILL.md", []),
        ("cat {0}/ship/scripts/go.sh", []),
        ("cat skills/ship/SKILL.md; python src/skills/ship/go.py", []),
    ],
)
def test_reading_a_skill_or_running_its_script_is_a_use(ak, ship, command, found):
    on_day(ak).prompt("Release it").bash(command.format(".claude/skills")).save(ak.claude_home)
    assert [name for name, _, _ in uses()] == found


@pytest.mark.parametrize(("edited", "found"), [("app.py", 1), (".claude/skills/ship/SKILL.md", 0)])
def test_reading_a_skill_in_order_to_edit_it_is_no_use(ak, ship, edited, found):
    session = on_day(ak).prompt("Do it").tool("Read", {"file_path": str(ship / "SKILL.md")}, TEXT)
    session.tool("Edit", {"file_path": edited}, "ok").save(ak.claude_home)
    assert counts().uses == found


@pytest.mark.parametrize(
    ("prompt", "found"),
    [
        ("Review the ship skill", 0),
        ("What does the ship skill do?", 0),
        ("Thanks. Can you audit all of my skills for stale paths?", 0),
        ("Look at .claude/skills/ship/SKILL.md and tell me what is wrong", 0),
        ("Improve the lint skill", 1),
        ("Review this release using the ship skill", 1),
        ("Run the review skill", 1),
        ("Read this skill first: .claude/skills/ship/SKILL.md", 1),
    ],
)
def test_reading_a_skill_in_order_to_study_it_is_no_use(ak, ship, prompt, found):
    session = on_day(ak).prompt(prompt).tool("Read", {"file_path": str(ship / "SKILL.md")}, TEXT)
    session.save(ak.claude_home)
    assert counts().uses == found


def test_another_skill_s_script_is_one_step_of_the_work_in_hand(ak, ship):
    session = on_day(ak).command("ship").spend(1, 1, 1).bash("sh .claude/skills/lint/go.sh")
    session.spend(2, 2, 2).reply("Tag it?").prompt("yes").save(ak.claude_home)
    found = [(use.skill, use.tokens, len(use.prompts)) for use in read_episodes()]
    assert found == [("ship", (3, 3, 3), 2), ("lint", (0, 0, 0), 0)]


def test_a_skill_that_is_read_in_a_called_one_s_turn_does_not_take_its_work(ak, ship):
    read = "cat .claude/skills/lint/SKILL.md"
    session = on_day(ak).command("ship").spend(1, 1, 1).bash(read).spend(2, 2, 2).reply()
    session.prompt("No, use pnpm instead of npm").bash(read).spend(4, 4, 4).save(ak.claude_home)
    found = [(use.skill, use.tokens) for use in read_episodes()]
    assert found == [("ship", (3, 3, 3)), ("lint", (0, 0, 0)), ("lint", (4, 4, 4))]
    assert counts().corrections == 1


@pytest.mark.parametrize("installed", [False, True])
def test_skills_of_one_name_are_told_apart_alike_by_every_command(ak, installed):
    if installed:
        ak.skill("audit", "Audit the code.", root=".claude/skills")
    on_day(ak).command("audit").reply().save(ak.claude_home)
    for day in (1, 2):
        session = on_day(ak, day).command("tools:audit").reply()
        session.prompt("The audit skill is wrong, use pnpm").save(ak.claude_home)
    listed = {each.name: (each.uses, each.corrections) for each in list_sessions().skills}
    assert listed == {"audit": (1, 0), "tools:audit": (2, 2)}
    for name, expected in listed.items():
        result = improve_skill(name, ["all"])
        kinds = [item.kind for item in result.items]
        assert (sum(s.skill_uses for s in result.sessions), kinds.count("correction")) == expected
        assert sum(each.uses for each in list_sessions(skill=name).skills) == expected[0]
        assert len(read_episodes().of(name)) == expected[0]


def test_a_use_of_the_host_s_own_command_is_not_that_of_a_skill_with_its_name(ak):
    text = "Compare the branch with main.\nList what breaks the style guide."
    folder = ak.skill("review", "Review a branch.", text, root=".claude/skills")
    session = on_day(ak).prompt("<command-name>/review</command-name>")
    session.prompt("You are a code reviewer.\n   \nStart with `gh pr list`.", isMeta=True).reply()
    session.prompt("No, use pnpm instead of npm").save(ak.claude_home)
    older = on_day(ak, 1).prompt("Go").skill("review", "It was once all else.\nBe very kind.")
    older.save(ak.claude_home)
    found = [(use.skill, use.path, use.counts.corrections) for use in read_episodes()]
    assert found == [("review", str(folder / "SKILL.md"), 0), ("claude-code:review", "", 1)]
    result = improve_skill("review", ["all"])
    assert [(each.id, each.skill_uses) for each in result.sessions] == [(older.id, 1)]
    rows = ak("skills", "usage", "--json").data["skills"]
    assert {row["name"]: row["status"] for row in rows}["claude-code:review"] == "host"
