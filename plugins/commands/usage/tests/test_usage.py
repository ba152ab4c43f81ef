"""`ak skills usage`: what it counts, and how it shows that."""

import json
import os
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from agentkit import (
    add_project,
    apply_candidate,
    improve_skill,
    propose_change,
    resolve_base,
    roll_back,
    start_draft,
)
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


def installed_long_ago(folder):
    for path in (folder, folder / "SKILL.md"):
        os.utime(path, (1e9, 1e9))


@pytest.fixture
def checks(ak):
    return ak.skill("run-checks", "Run the linter and the tests.", "Run `npm test`.\n")


def test_it_counts_every_project_from_any_folder_and_quotes_no_one(ak, checks):
    installed_long_ago(ak.skill("idle", "Make slide decks."))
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
        (["--html", "absent/page.html"], 1, "page.html"),
    ],
)
def test_a_bad_option_is_named(ak, options, exit_code, cause):
    done = ak("skills", "usage", *options)
    assert (done.exit_code, cause in done.stderr) == (exit_code, True)


def test_same_named_skills_of_two_projects_are_apart(ak):
    other = other_project(ak, "it's other")
    for project in (ak.project, other):
        ak.skill("deploy", "Deploy the service.", root=project / ".claude/skills")
    session(ak.project).command("deploy").command("deploy").save(ak.claude_home)
    session(other).command("deploy").reject("no, deploy to staging first").save(ak.claude_home)
    report = skill_usage()
    found = [(row.project, row.uses, row.corrections) for row in report.skills]
    assert found == [(str(ak.project), 2, 0), (str(other), 1, 1)]


def test_a_skill_that_a_used_one_calls_is_not_dead_weight(ak):
    ak.skill("ship", "Ship a change.", "First use /lint, then lint the docs too.")
    ak.skill("lint", "Lint.", "Finish with the fix-imports Skill.")
    ak.skill("fix-imports", "Fix imports.")
    ak.skill("docs", "Write docs.", "Then use /spell.")
    ak.skill("spell", "Check spelling.")
    session(ak.project).command("ship").save(ak.claude_home)
    found = rows()
    assert [name for name, row in found.items() if row.status == "called"] == [
        "fix-imports",
        "lint",
    ]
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
    assert kinds == {"worse": ["undo"], "no_clear_change": ["fix"]}.get(verdict, [])
    if verdict == "worse":
        assert ak(*shlex.split(report.actions[0].command)[1:], "--yes", cwd=ak.home).exit_code == 0
    else:
        roll_back(made)
    assert skill_usage().skills[0].change is None


@pytest.mark.parametrize("name", ["ship", "ops:ship"], ids=["command file", "plugin's Skill"])
def test_a_change_belongs_to_the_one_skill_that_it_made(ak, name):
    for command in ("ship", "lint") if name == "ship" else ("lint",):
        ak.write(f".claude/commands/{command}.md", "---\ndescription: Do it.\n---\nRun npm.\n")
    if name == "ops:ship":
        ak.write(ak.claude_home / "skills/ops/.claude-plugin/plugin.json", '{"name": "ops"}')
        ak.skill("ship", "Do it.", "Run npm.\n", root=ak.claude_home / "skills/ops/skills")
    for _ in range(3):
        session(ak.project, 3).command(name).reject(PRIVATE).save(ak.claude_home)
    assert [action.skills for action in skill_usage().actions] == [[name]]
    base = resolve_base(name)
    edited = {path: file.text.replace("npm", "pnpm") for path, file in base.files.items()}
    made = propose_change(base, edited).candidate.candidate_id
    apply_candidate(made, plan=apply_candidate(made).approval.plan_token, confirm=True)
    report = skill_usage()
    (changed,) = [row for row in report.skills if row.change]
    assert ("ship" in changed.name, changed.change.before.corrections) == (True, 3)
    assert report.actions == []


def test_a_change_by_hand_gets_its_before_and_after(ak, checks):
    now = "Run `npm test`.\nThen stop.\n"
    ak.skill("run-checks", "Run the tests.", now)
    for _ in range(8):
        old = session(ak.project, 9).prompt("check").skill("run-checks", "Run `make`.\nThen stop.")
        old.spend(500, 0, 0).reject(PRIVATE).save(ak.claude_home)
        new = session(ak.project, 2).prompt("check").skill("run-checks", now)
        new.spend(200, 0, 0).save(ak.claude_home)
    report = skill_usage()
    found = [
        (v.uses, v.corrections, v.tokens_per_use, v.verdict) for v in report.skills[0].versions
    ]
    assert (found, report.actions) == ([(8, 8, 500, None), (8, 0, 200, "better")], [])
    assert "Better" in ak("skills", "usage", "run-checks").stdout


def test_a_filter_is_named_and_hides_no_last_use(ak, checks):
    installed_long_ago(checks)
    session(other_project(ak), 35).command("run-checks").save(ak.claude_home)
    session(ak.project).prompt("hello").save(ak.claude_home)
    since = f"{datetime.now() - timedelta(weeks=2):%F}"
    for options, named in (
        (["--since", "2w"], f"since {since}"),
        (["--project", "."], "in project"),
    ):
        (row,) = ak("skills", "usage", "--json", *options).data["skills"]
        assert (row["uses"], row["unused"], row["status"]) == (0, False, "used")
        assert row["lastUse"].startswith(f"{datetime.now(UTC) - timedelta(days=35):%F}")
        assert named in ak("skills", "usage", *options).stdout


def test_the_hosts_own_skills_are_shown_as_that_with_their_counts(ak):
    ak.skill("imagegen", "Make images.", root=ak.home / ".codex/skills/.system")
    session(ak.project).command("simplify").skill("code-review").save(ak.claude_home)
    found = {name: (row.status, row.uses, row.unused) for name, row in rows().items()}
    assert found == {
        "simplify": ("host", 1, False),
        "code-review": ("host", 1, False),
        "imagegen": ("host", 0, False),
    }
    text = ak("skills", "usage").stdout.lower()
    assert ("simplify" in text, "not installed" in text) == (True, False)


def test_a_skill_that_is_gone_is_in_the_terminals_table_too(ak):
    session(ak.project).command("tools:ship").reject(PRIVATE).save(ak.claude_home)
    lines = [line.split()[:3] for line in ak("skills", "usage").stdout.splitlines()]
    assert ["tools:ship", "1", "1"] in lines
    session(ak.project).prompt("save my work").unknown_skill("commit").save(ak.claude_home)
    assert "commit" in ak("skills", "usage").stdout


def test_over_the_hosts_budget_it_counts_what_is_really_sent(ak, monkeypatch):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "30000")
    for number in range(300):
        ak.skill(f"skill-{number:03}", "Do one thing well. " * 16)
    report = skill_usage()
    (listing,) = report.listings
    bare = [row for row in report.skills if not row.described]
    assert {row.sent_characters for row in bare} == {len("- skill-000")}
    assert (listing.budget, listing.dropped) == (30_000, len(bare))
    assert 29_600 < listing.sent_characters <= 30_000 < 90_000 < listing.needed_characters


def test_with_no_skill_or_no_session_it_says_where_it_looked(ak):
    assert ".claude" in ak("skills", "usage").stdout
    ak.skill("deploy", "Deploy the service.")
    text = ak("skills", "usage").stdout
    assert (".claude" in text, "not used" in text.lower()) == (True, False)
    assert (rows()["deploy"].unused, skill_usage().actions) == (False, [])


@pytest.mark.posix("TZ sets the time zone")
def test_weeks_are_local_and_run_from_the_first_session_to_today(ak, checks):
    sunday_evening = datetime(2024, 3, 4, 3, tzinfo=UTC)
    Transcript(ak.project, start=sunday_evening).command("run-checks").save(ak.claude_home)
    zone = {"TZ": "PST8"}
    weeks = ak("skills", "usage", "--json", env=zone).data["weeks"]
    assert (weeks[0]["start"], weeks[0]["uses"], weeks[-1]["uses"]) == ("2024-02-26", 1, 0)
    assert datetime.now() - datetime.fromisoformat(weeks[-1]["start"]) < timedelta(days=8)
    text = ak("skills", "usage", env=zone).stdout
    assert ("2024-03-03" in text, "2024-03-04" in text) == (True, False)


def test_one_skill_in_detail(ak, checks):
    ak.skill("idle", "Make slide decks.")
    one = session(ak.project, 1).command("run-checks").spend(100, 800, 100)
    one.reject(PRIVATE).save(ak.claude_home)
    other = session(other_project(ak), 15).command("run-checks").spend(3000, 0, 0)
    other.save(ak.claude_home)
    (row,) = ak("skills", "usage", "/Run-Checks", "--json").data["skills"]
    assert (row["tokensPerUse"], [week["uses"] for week in row["weeks"]]) == (2000, [1, 1])
    projects = {os.path.basename(each["project"]): each["corrections"] for each in row["projects"]}
    assert projects == {"project": 1, "other": 0}
    text = ak("skills", "usage", "run-checks").stdout
    assert [word in text for word in ("2.0k", "other", "idle", "zanzibar")] == [1, 1, 0, 0]
    missing = ak("skills", "usage", "run-check")
    assert (missing.exit_code, "run-checks" in missing.stderr) == (5, True)


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_disk_leaves_the_old_page_or_none(ak, checks):
    old = ak.write("pages/old.html", "the old page")
    ak("skills", "usage")  # fills the caches
    ak.command = ["sh", "-c", 'ulimit -f 2; exec "$@"', "sh", *ak.command]
    for name in ("old.html", "new.html"):
        done = ak("skills", "usage", "--html", f"pages/{name}")
        assert [(each, each.read_text()) for each in old.parent.iterdir()] == [
            (old, "the old page")
        ]
        assert (done.exit_code, name in done.stderr) == (1, True)
