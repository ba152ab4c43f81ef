"""`ak skills usage`: the counts, and what it says to do."""

import json
import os
import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from agentkit import add_project, apply_candidate, improve_skill, roll_back, start_draft
from agentkit.testing.transcripts import Transcript
from agentkit_command_usage.report import skill_usage

PRIVATE = "no, use pnpm instead of npm in the zanzibar repo"


def session(project, days_ago=1):
    return Transcript(project, start=datetime.now(UTC) - timedelta(days=days_ago))


def rows(**options):
    return {row.name: row for row in skill_usage(**options).skills}


def other_project(ak, name="other"):
    (ak.home / name / ".git").mkdir(parents=True)
    return ak.home / name


@pytest.fixture
def checks(ak):
    return ak.skill("run-checks", "Run the linter and the tests.", "Run `npm test`.\n")


def test_it_counts_every_project_from_any_folder_and_quotes_no_one(ak, checks):
    ak.skill("idle", "Make slide decks.")
    session(ak.project).command("run-checks").reject(PRIVATE).save(ak.claude_home)
    failing = session(other_project(ak), 40).prompt("check the zanzibar branch").skill("run-checks")
    failing.bash("npm test", "sh: npm: command not found", failed=True).save(ak.claude_home)
    done = ak("skills", "usage", "--json", "--html", "page.html", cwd=ak.home)
    used, idle = done.data["skills"]
    counts = [used[key] for key in ("name", "uses", "byUser", "byModel", "corrections", "failures")]
    assert counts == ["run-checks", 2, 1, 1, 1, 1]
    assert (idle["name"], idle["uses"], idle["unused"], idle["lastUse"]) == ("idle", 0, True, None)
    assert idle["listingCharacters"] >= len("- idle: Make slide decks.")
    text = ak("skills", "usage").stdout
    assert text.startswith("Worth doing")
    assert f"2 sessions in 2 projects, from {datetime.now(UTC) - timedelta(days=40):%F}" in text
    written = [content for _, content in ak.files().values() if b"sessionId" not in content]
    assert b"zanzibar" not in b"".join(written) + (done.stdout + text).encode()


@pytest.mark.parametrize(
    ("options", "uses"),
    [([], 3), (["--since", "2w"], 2), (["--since", "2000-01-01"], 3), (["--project", "."], 1)],
)
def test_a_period_or_a_project_narrows_it(ak, checks, options, uses):
    other = other_project(ak)
    for project, days_ago in ((ak.project, 1), (other, 2), (other, 20)):
        session(project, days_ago).command("run-checks").save(ak.claude_home)
    assert ak("skills", "usage", "--json", *options).data["skills"][0]["uses"] == uses


@pytest.mark.parametrize(
    ("options", "exit_code", "cause"),
    [
        (["--since", "lately"], 2, "30d"),
        (["--since", "9" * 30 + "d"], 2, "30d"),
        (["--project", "absent"], 5, "absent"),
        (["--html", "absent/page.html"], 1, "absent/page.html"),
    ],
)
def test_a_bad_option_is_named(ak, options, exit_code, cause):
    done = ak("skills", "usage", *options)
    assert (done.exit_code, cause in done.stderr) == (exit_code, True)


def test_one_projects_sessions_condemn_only_its_own_skills(ak, checks):
    ak.skill("deploy", "Deploy the service.", root=".claude/skills")
    session(ak.project).prompt("hello").save(ak.claude_home)
    assert skill_usage(project=".").actions[0].skills == ["deploy"]


def test_only_sessions_that_had_a_skill_count_against_it(ak):
    ak.skill("deploy", "Deploy the service.", root=".claude/skills")
    session(other_project(ak)).prompt("hello").save(ak.claude_home)
    assert skill_usage().actions == []
    session(ak.project).prompt("hello").save(ak.claude_home)
    assert "deploy: not used in 1 session." in skill_usage().actions[0].summary


def test_without_a_session_nothing_is_called_dead_weight(ak, checks):
    report = skill_usage()
    assert (report.sessions, report.actions, len(report.skills)) == (0, [], 1)


def test_same_named_skills_of_two_projects_are_apart_and_each_command_works(ak):
    other = other_project(ak, "it's other")
    for project in (ak.project, other):
        ak.skill("deploy", "Deploy the service.", root=project / ".claude/skills")
    session(ak.project).command("deploy").command("deploy").save(ak.claude_home)
    session(other).command("deploy").reject("no, deploy to staging first").save(ak.claude_home)
    report = skill_usage()
    found = [(row.project, row.uses, row.corrections) for row in report.skills]
    assert found == [(str(ak.project), 2, 0), (str(other), 1, 1)]
    line = report.actions[0].command.replace("ak skills edit", "pwd; echo")
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.stdout.splitlines() == [str(other), "deploy"]


def test_a_skill_that_a_used_one_calls_is_not_dead_weight(ak):
    ak.skill("ship", "Ship a change.", "First use /lint, then lint the docs too.")
    ak.skill("lint", "Lint.", "Finish with the fix-imports Skill.")
    ak.skill("fix-imports", "Fix imports.")
    ak.skill("docs", "Write docs.", "Then use /spell.")
    ak.skill("spell", "Check spelling.")
    session(ak.project).command("ship").save(ak.claude_home)
    found = rows()
    assert sorted(name for name, row in found.items() if row.unused) == ["docs", "spell"]
    assert found["fix-imports"].called_by == ["lint"]


def test_callers_come_in_the_same_order_on_every_run(ak):
    steps = [f"step-{letter}" for letter in "abcdef"]
    ak.skill("ship", "Ship a change.", f"Use {', '.join(reversed(steps))}.")
    for step in steps:
        ak.skill(step, "A step.", "Then use /lint.")
    ak.skill("lint", "Lint.")
    session(ak.project).command("ship").save(ak.claude_home)
    assert rows()["lint"].called_by == steps


def test_a_registered_name_wins_over_a_folder_of_that_name(ak):
    other = other_project(ak)
    add_project(other, "docs")
    (ak.project / "docs").mkdir()
    ak.skill("here", "Only in this project.", root=".claude/skills")
    session(other).command("there").save(ak.claude_home)
    assert list(rows(project="docs")) == ["there"]


def test_the_hosts_own_record_outlives_its_transcripts(ak, checks):
    record = '{"skillUsage": {"run-checks": {"usageCount": 3, "lastUsedAt": 1700000000000}}}'
    ak.write(ak.home / ".claude.json", record)
    session(ak.project).prompt("hello").save(ak.claude_home)
    row = rows()["run-checks"]
    assert (row.uses, row.unused, row.last_use.year) == (0, False, 2023)


def test_it_names_the_descriptions_that_unused_skills_push_out(ak, monkeypatch):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "8000")
    ak.skill("a-idle", "Make slide decks. " * 55)
    ak.skill("z-used", "Review a change. " * 55)
    session(ak.project).command("z-used").save(ak.claude_home)
    (action,) = skill_usage().actions
    assert (action.kind, action.skills, "z-used" in action.summary) == ("prune", ["a-idle"], True)
    assert "z-used" in ak(*shlex.split(action.command)[1:], env=os.environ).stdout


def test_a_refused_call_is_no_use_and_asks_for_an_install(ak):
    ak.write("kits/team/kit.yaml", "name: team")
    ak.skill("commit", "Write a commit message.", root="kits/team/skills")
    asked = session(ak.project)
    for _ in range(7):
        asked.prompt("save my work").unknown_skill("commit")
    asked.save(ak.claude_home)
    report = skill_usage()
    assert [(row.uses, row.failures, row.refusals) for row in report.skills] == [(0, 0, 7)]
    assert ak(*shlex.split(report.actions[0].command)[1:]).exit_code == 0
    assert "install" not in [action.kind for action in skill_usage().actions]


def test_it_says_how_often_a_use_followed_the_hooks_note(ak):
    ak.skill("release-notes", "Write release notes and a changelog.")
    event = '{"prompt": "write the release notes and changelog"}'
    note = json.loads(ak("hook", "prompt", input=event).stdout)
    for followed in (True, False, False):
        noted = session(ak.project).prompt("write the release notes and changelog")
        noted.hook_note(note["hookSpecificOutput"]["additionalContext"])
        (noted.skill("release-notes") if followed else noted.reply()).save(ak.claude_home)
    row = rows()["release-notes"]
    assert (row.notes, row.notes_followed) == (3, 1)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((8, 8), (2, 0), "too_few"),
        ((8, 8), (8, 0), "better"),
        ((8, 4), (8, 3), "no_clear_change"),
        ((20, 1), (8, 8), "worse"),
    ],
)
def test_it_says_whether_a_change_helped(ak, checks, before, after, verdict):
    def use(uses, corrections, days_ago):
        for number in range(uses):
            one = session(ak.project, days_ago).command("run-checks")
            (one.reject(PRIVATE) if number < corrections else one.reply()).save(ak.claude_home)

    use(*before, 3)
    assert skill_usage().actions[0].kind == "fix"
    start_draft("run-checks", "draft")
    ak.write("draft/files/SKILL.md", (checks / "SKILL.md").read_text().replace("npm", "pnpm"))
    found = improve_skill("run-checks", ["latest"], candidate="draft", dry_run=False)
    made = found.proposal.candidate.candidate_id
    apply_candidate(made, plan=apply_candidate(made).approval.plan_token, confirm=True)
    use(*after, -1)
    report = skill_usage()
    change = report.skills[0].change
    assert [(side.uses, side.corrections) for side in (change.before, change.after)] == [
        before,
        after,
    ]
    assert change.verdict == verdict
    kinds = [action.kind for action in report.actions]
    assert ("fix" in kinds, "undo" in kinds) == (after[1] > 0, verdict == "worse")
    missed = session(ak.project, -1).prompt("run the linter and the tests on this branch").reply()
    missed.command("run-checks").save(ak.claude_home)
    assert any("1 miss in" in action.summary for action in skill_usage().actions)
    roll_back(made)
    assert skill_usage().skills[0].change is None
