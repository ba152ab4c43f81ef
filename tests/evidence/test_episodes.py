"""`read_episodes`: every use of a Skill, with its tokens, version and failures."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agentkit import Counts, improve_skill, list_sessions, read_episodes
from agentkit.testing.transcripts import Transcript
from tests.evidence.conftest import TEXT

MARCH = datetime(2026, 3, 1, tzinfo=UTC)


def on_day(ak, day=0, cwd=None):
    return Transcript(cwd or ak.project, start=MARCH + timedelta(days=day))


def uses(**options):
    return [(each.skill, each.invoker, each.via) for each in read_episodes(**options) if each.skill]


def counts(name="ship"):
    moments = (moment for each in read_episodes() for moment in each.moments)
    return Counts.of(moment for moment in moments if moment.skill == name)


def test_a_session_is_cut_into_uses_and_requests_that_no_skill_served(ak, ship):
    session = on_day(ak).prompt("Rename the login button").reply("Shall I go on?").prompt("yes")
    session.reply().prompt("Put out the new package").skill("ship", TEXT).reply("Which tag?")
    session.prompt("the beta tag for now").bash("npm publish", "denied", failed=True)
    session.prompt("Explain how the parser handles comments").reply().save(ak.claude_home)
    history = read_episodes()
    assert [(e.skill, e.first, e.last, [p.kind for p in e.prompts]) for e in history] == [
        (None, 1, 4, ["request", "approval"]),
        ("ship", 5, 12, ["request", "approval"]),
        (None, 13, 14, ["request"]),
    ]
    ((use, steps),) = history.steps(history.of("ship"))
    assert (use.path, use.version, use.tokens) == (str(ship / "SKILL.md"), "present", None)
    assert [(step.line, step.kind, step.text, step.tool) for step in steps] == [
        (5, "prompt", "Put out the new package", ""),
        (6, "skill", "ship", ""),
        (9, "agent", "Which tag?", ""),
        (10, "prompt", "the beta tag for now", ""),
        (11, "tool", "npm publish", "Bash"),
    ]
    assert next(history.steps([use], more_turns=1))[1][-1].line == 14
    session.prompt("thanks").save(ak.claude_home)
    assert [each.id for each in read_episodes()] == [each.id for each in history]


@pytest.mark.parametrize(
    ("asked", "reply", "episodes"),
    [
        (
            "Which registry should it go to?",
            "the private one that billing and payroll pull from",
            1,
        ),
        ("A or B?\nA) Now\nB) Later", "B) since billing still pulls the old package each night", 1),
        ("Shall I tag it?", "Rename the login button and move the footer links to the top", 2),
    ],
)
def test_an_answer_does_not_end_an_episode(ak, ship, asked, reply, episodes):
    on_day(ak).command("ship").reply(asked).prompt(reply).reply().save(ak.claude_home)
    assert len(list(read_episodes())) == episodes


def test_a_command_that_the_host_passed_on_as_text_is_still_the_user_s(ak, ship):
    session = on_day(ak).prompt("/ship the beta").skill("ship").reply("Which registry?")
    session.line("assistant", message={"model": "<synthetic>", "content": "No response requested."})
    session.prompt("the private one that billing and payroll pull from").save(ak.claude_home)
    assert [(use.invoker, len(use.prompts)) for use in read_episodes()] == [("user", 2)]


def test_tokens_count_once_and_include_subagents(ak, ship):
    session = on_day(ak).prompt("Tidy the readme").spend(7, 7, 7).command("ship")
    session.spend(10, 100, 1, id="m").spend(10, 100, 5, id="m")
    session.subagent().prompt("Check the tags").spend(20, 200, 2)
    gone = {"agentId": "gone", "usage": {"cache_creation_input_tokens": 30, "output_tokens": 3}}
    session.tool("Agent", {}, "Done", toolUseResult=gone)
    session.prompt("Explain how the parser handles comments").spend(9, 9, 9).save(ak.claude_home)
    copy = on_day(ak)
    copy.lines = session.lines[:-1]
    copy.save(ak.claude_home)
    assert [each.tokens for each in read_episodes()] == [(7, 7, 7), (60, 300, 10), (9, 9, 9)]
    (row,) = ak("skills", "usage", "--json").data["skills"]
    assert row["tokens"] == {"input": 60, "cached": 300, "output": 10}


def test_a_use_in_a_subagent_counts_everywhere_and_its_prompt_is_never_quoted(ak, ship):
    session = on_day(ak).prompt("Finish the work")
    child = session.subagent().prompt("Put out the new package").skill("ship")
    child.bash("npm publish", "npm: command not found", failed=True).prompt("No, that is wrong")
    session.save(ak.claude_home)
    (use,) = read_episodes().of("ship")
    assert (use.session, use.parent, use.counts) == (child.id, session.id, (1, 0, 1, 0))
    for chosen in ("all", "latest", session.id):
        result = improve_skill("ship", [chosen])
        assert [(each.id, each.skill_uses) for each in result.sessions] == [(session.id, 1)]
        assert [item.summary for item in result.items] == ["Command not found."]
    printed = ak("skills", "improve", "ship", "--session", "all", "--dry-run").stdout
    assert f"ak sessions show {child.id}:5-6" in printed
    assert "npm publish" in ak("sessions", "show", result.items[0].id).stdout


def test_an_agent_that_preloads_a_skill_uses_it_even_if_its_transcript_is_gone(ak, ship):
    ak.write(".claude/agents/go.md", "---\nname: releaser\nskills: [ship]\n---\nRelease.")
    session = on_day(ak).prompt("Release it").tool("Task", {"subagent_type": "releaser"}, "Done")
    session.tool("Task", {"subagent_type": "Explore"}, "Done").save(ak.claude_home)
    assert uses() == [("ship", "agent", "preload")]


@pytest.mark.parametrize(
    "place",
    ["{project}-fix", "{home}/.codex/worktrees/a1b2/{name}", "{project}/.claude/worktrees/x"],
)
def test_a_use_in_a_removed_worktree_stays(ak, ship, place):
    gone = place.format(project=ak.project, home=ak.home, name=ak.project.name)
    on_day(ak, cwd=gone).command("ship").reply().save(ak.claude_home)
    (use,) = read_episodes()
    assert (use.project, use.path) == (str(ak.project), str(ship / "SKILL.md"))


@pytest.mark.parametrize("checkout", ["", "-removed-worktree"])
def test_a_package_of_a_monorepo_has_its_own_skills(ak, checkout):
    folder = ak.skill("migrate", "Change the schema.", root="packages/api/.claude/skills")
    start = Path(f"{ak.project}{checkout}", "packages/api")
    on_day(ak, cwd=start).command("migrate").reply().save(ak.claude_home)
    assert [use.path for use in read_episodes()] == [str(folder / "SKILL.md")]
    (row,) = ak("skills", "usage", "--json").data["skills"]
    assert (row["installed"], row["uses"]) == (True, 1)


@pytest.mark.parametrize("name", ["c++", "c#", "r&d", "me@work", "ann's", "two words"])
def test_any_name_that_the_host_takes_is_counted(ak, name):
    ak.write(f".claude/skills/{name}/SKILL.md", "---\ndescription: Helps.\n---\nHelp.")
    on_day(ak).prompt("Help me").skill(name).reply().command(name).reply().save(ak.claude_home)
    assert [(use.skill, bool(use.path)) for use in read_episodes()] == [(name, True)] * 2


def test_a_refusal_that_the_model_mends_at_once_is_only_a_use(ak):
    session = on_day(ak).prompt("Commit this").unknown_skill("commit").skill("tools:commit")
    session.save(ak.claude_home)
    moments = read_episodes().sessions[0].moments
    assert [(each.kind, each.skill) for each in moments] == [("use", "tools:commit")]


@pytest.mark.parametrize("start", [MARCH, None])
@pytest.mark.parametrize(
    "only",
    [
        lambda s: s.prompt('<teammate-message teammate_id="a">Go</teammate-message>').reply(),
        lambda s: s.prompt("<command-name>/help</command-name>").prompt("<local-command-stdout>"),
        lambda s: s.line("system", subtype="local_command", content="/help").line("mode"),
    ],
)
def test_a_session_without_the_user_s_words_has_lost_nothing(ak, only, start):
    only(Transcript(ak.project, start=start)).line("last-prompt").save(ak.claude_home)
    assert read_episodes().warnings == ()


@pytest.mark.parametrize(
    "junk",
    [b'{"type": "assi\n', b'{"type": "new"}\n', b"x" * (17 << 20) + b"\n"],
    ids=["torn", "unknown", "huge"],
)
def test_a_bad_line_costs_only_itself(ak, ship, junk):
    session = on_day(ak).command("ship")
    session.lines.append(junk)
    session.spend(1, 2, 3).prompt("No, use pnpm instead of npm").save(ak.claude_home)
    history = read_episodes()
    assert [(use.counts, use.tokens) for use in history] == [((1, 1, 0, 0), (1, 2, 3))]
    assert history.warnings == ()


@pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")
def test_a_drive_s_case_and_the_kind_of_slash_make_no_other_project(ak, ship):
    for start in (str(ak.project)[0].lower() + str(ak.project)[1:], ak.project.as_posix()):
        on_day(ak, cwd=start).command("ship").reply().save(ak.claude_home)
    for project in (None, "."):
        found = [(use.project, use.path) for use in read_episodes(project=project)]
        assert found == [(str(ak.project), str(ship / "SKILL.md"))] * 2


@pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")
def test_a_skills_script_is_its_own_whatever_the_case_of_the_drive(ak, monkeypatch):
    home = ak.folder / "config"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home))
    script = (ak.skill("ship", "Release.", root=home / "skills") / "go.py").as_posix()
    on_day(ak).prompt("Release it").bash(f"python {script[0].swapcase()}{script[1:]}").save(home)
    assert [name for name, _, _ in uses()] == ["ship"]


def test_powershell_runs_a_skill_s_script_like_any_shell(ak, ship):
    ak.write(ship / "scripts/go.ps1", "")
    command = {"command": "& 'C:\\My Code\\.claude\\skills\\ship\\scripts\\go.ps1' -Now"}
    session = on_day(ak).prompt("Do it").tool("PowerShell", command, "Denied", failed=True)
    session.save(ak.claude_home)
    (use,) = read_episodes()
    assert [(m.kind, m.file) for m in use.moments] == [("use", None), ("failure", "scripts/go.ps1")]


def test_the_skill_s_own_step_counts_through_approvals(ak, ship):
    for day in range(3):
        session = on_day(ak, day).command("ship").reply().prompt("approved")
        for _ in range(6):
            session.bash("make")
        session.reply().prompt("proceed").bash("make docs", "boom", failed=True)
        session.bash("git add cli/package.json", "did not match any files", failed=True)
        session.save(ak.claude_home)
    assert counts() == (3, 0, 3, 0)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("limits are reset. continue where you left off", 0),
        ("sorry, my laptop went to sleep, please carry on", 0),
        ("the vpn is back up, try again", 0),
        ("continue, I hit escape by accident", 0),
        ("I have logged in now. Please continue with the task", 0),
        ("no, use pnpm instead and then continue", 1),
        ("continue, but don't use npm, use pnpm instead", 1),
    ],
)
def test_carrying_on_after_an_interruption_is_no_correction(ak, ship, words, found):
    on_day(ak).command("ship").bash("make").interrupt().prompt(words).save(ak.claude_home)
    assert counts().corrections == found
    assert len(list(read_episodes())) == 1


@pytest.mark.parametrize(("entrypoint", "found"), [("sdk-cli", 1), ("cli", 4)])
def test_a_script_that_repeats_a_prompt_is_missed_once(ak, skill, entrypoint, found):
    request = "Deploy the billing service to staging with a canary release"
    for day in range(4):
        on_day(ak, day).prompt(request, entrypoint=entrypoint).reply().save(ak.claude_home)
    assert len(improve_skill("rollout", ["all"]).items) == found


@pytest.mark.parametrize("shown_by", ["text", "edit", "file"])
def test_trouble_with_an_older_version_is_told_from_today_s(ak, ship, shown_by):
    before = on_day(ak).prompt("Release it").skill("ship", "Use npm." * (shown_by == "text"))
    before.reply().prompt("The ship skill is wrong, use pnpm")
    if shown_by == "edit":
        before.tool("Edit", {"file_path": str(ship / "SKILL.md")}, "ok")
    before.save(ak.claude_home)
    os.utime(ship / "SKILL.md", ((MARCH + timedelta(days=1)).timestamp(),) * 2)
    after = on_day(ak, 2).prompt("Release it").skill("ship", TEXT * (shown_by == "text"))
    after.save(ak.claude_home)
    history = read_episodes()
    assert [use.current for use in history.of("ship")] == [True, False]
    versions = history.versions(str(ship / "SKILL.md"))
    assert [(each.current, each.counts) for each in versions] == [
        (False, (1, 1, 0, 0)),
        (True, (1, 0, 0, 0)),
    ]


def test_arguments_and_command_output_make_no_new_version(ak):
    ak.skill("fix", "Fix.", "Fix $ARGUMENTS now.\nOn !`git branch`.\nDone.", root=".claude/skills")
    texts = ["Fix it.\nQuickly.", "Fix 7 now.\nOn main.\nDone.", "Fix x now.\nOn a\nb.\nDone."]
    for day, text in enumerate(texts):
        on_day(ak, day).prompt("Go").skill("fix", text).save(ak.claude_home)
    assert [use.current for use in read_episodes()] == [True, True, False]


def test_every_command_gives_the_same_counts(ak, ship):
    for day in range(2):
        session = on_day(ak, day).command("ship")
        for _ in range(2):
            session.bash("gh pr diff 7 --stat", "unknown flag: --stat", failed=True)
        session.prompt("No, use pnpm instead of npm").reply().prompt("Rename the login button")
        session.reply().prompt("You should have used the ship skill").save(ak.claude_home)
    (row,) = ak("skills", "usage", "--json").data["skills"]
    (listed,) = list_sessions().skills
    result = improve_skill("ship", ["all"])
    kinds = [item.kind for item in result.items]
    used = sum(each.skill_uses for each in result.sessions)
    assert (row["uses"], row["corrections"], row["failures"]) == (2, 4, 2)
    assert (listed.uses, listed.corrections, listed.failures) == (2, 4, 2)
    assert (used, kinds.count("correction"), kinds.count("failure")) == (2, 4, 2)


def test_failures_are_grouped_across_sessions_with_what_then_worked(ak, ship):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    for day in range(11):
        session = on_day(ak, day).command("ship")
        session.bash(f"gh pr diff {day} --stat", "unknown flag: --stat\nUsage: gh", failed=True)
        session.bash("ls").bash(f"gh pr diff {day}").save(ak.claude_home)
    session.command("ship").bash(f"up {token}", f"bad {token}", failed=True).save(ak.claude_home)
    history = read_episodes()
    groups = history.failures(history.of("ship"))
    assert [(g.command, g.error, len(g.sessions), g.worked) for g in groups] == [
        ("gh pr diff 10 --stat", "unknown flag: --stat", 11, "gh pr diff 10"),
        ("up [redacted-secret]", "bad [redacted-secret]", 1, ""),
    ]
    result = improve_skill("ship", ["all"])
    assert result.failures() == groups
    assert "--stat" not in json.dumps(result.to_json())


def test_a_failure_is_not_hidden_by_an_earlier_one_of_its_class(ak, ship):
    for day in range(3):
        session = on_day(ak, day).command("ship").bash(f"tool{day} go", "broke", failed=True)
        for _ in range(2):
            session.bash("gh pr diff 7 --colour", "it broke", failed=True)
        session.save(ak.claude_home)
    history = read_episodes()
    first, *others = history.failures(history.of("ship"))
    assert (first.command, first.failures, len(others)) == ("gh pr diff 7 --colour", 3, 3)


def test_a_large_history_is_read_on_several_cores_to_the_same_result(ak, ship):
    for day in range(6):
        session = on_day(ak, day).command("ship").bash("make", "x" * (3 << 20)).spend(1, 1, day)
        session.save(ak.claude_home)
    os.link(session.path(ak.claude_home), ak.folder / "second")
    data = ak("skills", "usage", "--json").data
    assert (data["skills"][0]["uses"], data["skills"][0]["tokens"]["output"]) == (5, 10)
    assert [each["code"] for each in data["warnings"]] == ["session.linked"]


@pytest.mark.parametrize(("below", "found"), [("\\src", 1), ("\\..\\other", 0)])
def test_a_history_that_moved_from_windows_keeps_its_subfolders(ak, ship, below, found):
    session = on_day(ak).prompt("Look around").reply()
    session.cwd += below
    session.command("ship").reply().save(ak.claude_home)
    assert len(uses(project=str(ak.project))) == found
