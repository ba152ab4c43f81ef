"""What `ak skills usage` says is worth doing, and that each line's command does it."""

import json
import os
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from agentkit import apply_candidate, disable_skills, list_candidates, roll_back
from agentkit.testing.transcripts import Transcript
from agentkit_command_usage.report import dismiss_advice, skill_usage

CORRECTION = "no, use pnpm instead of npm"
STEPS = "Run `npm test`.\nReport each failure.\n"
LONG = "Make slide decks. " * 55
pastes = pytest.mark.posix("the commands are pasted into sh")


def session(project, days_ago=1):
    return Transcript(project, start=datetime.now(UTC) - timedelta(days=days_ago))


def install(ak, name, description="Run the tests.", body=STEPS, **options):
    """A Skill that came long before any session."""
    folder = ak.skill(name, description, body, **options)
    for path in (folder, folder / "SKILL.md"):
        os.utime(path, (1e9, 1e9))
    return folder


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def use(ak, name, *, well=0, corrected=0, project=None, days_ago=1):
    for number in range(well + corrected):
        one = session(project or ak.project, days_ago).command(name)
        (one.reject(CORRECTION) if number < corrected else one.reply()).save(ak.claude_home)


def advice(**options):
    return [(action.kind, *action.skills) for action in skill_usage(**options).actions]


def paste(ak, command):
    """Run a line in an unrelated project, which has Skills of its own by the same names."""
    elsewhere = ak.home / "elsewhere"
    (elsewhere / ".git").mkdir(parents=True, exist_ok=True)
    for name in ("ship", "a-idle"):
        ak.skill(name, "Another one.", root=elsewhere / ".agents/skills")
    path = os.pathsep.join([os.path.dirname(ak.command[0]), ak.env["PATH"]])
    environment = os.environ | ak.env | {"PATH": path}
    done = subprocess.run(
        command, shell=True, cwd=elsewhere, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def edited_by(ak, command):
    """The text that a pasted `edit` opens, on a terminal, in an editor that changes nothing."""
    import pexpect

    editor = ak.write(ak.home / "editor", '#!/bin/sh\ncat "$1" > "$HOME/opened"\n')
    editor.chmod(0o755)
    path = os.pathsep.join([os.path.dirname(ak.command[0]), ak.env["PATH"]])
    environment = ak.env | {"PATH": path, "EDITOR": str(editor)}
    terminal = pexpect.spawn("sh", ["-c", command], cwd=ak.folder, env=environment)
    while terminal.expect([pexpect.EOF, r"\[Y/n\]"], timeout=60):
        terminal.sendline("")
    return (ak.home / "opened").read_text()


def answer_with_a_lesson(ak, name):
    request = ak("skills", "learn", name, "--request", "request.md", "--json").data
    episode = request["episodes"][0]
    lesson = {
        "kind": "corrected",
        "confidence": "sure",
        "lesson": "Zanzibar uses pnpm.",
        "cites": [{"episode": episode["id"], "line": episode["from"]}],
        "edit": {"file": "SKILL.md", "find": "npm test", "replace": "pnpm test"},
    }
    ak.write("answer.json", json.dumps({"lessons": [lesson]}))
    return ak("skills", "learn", name, "--answer", "answer.json", "--json").data["lessons"][0]["id"]


@pytest.fixture
def crowded(ak, monkeypatch):
    """Room for one description: that of an unused Skill pushes out that of a used one."""
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "8000")
    install(ak, "a-idle", LONG)
    install(ak, "z-used", LONG)

    def work(sessions=24, days=24):
        for number in range(sessions):
            use(ak, "z-used", well=1, days_ago=1 + number * days / sessions)

    return work


@pastes
def test_an_unused_skill_that_pushes_a_description_out_is_switched_off(ak, crowded):
    install(ak, "b-idle", "Small.")
    crowded()
    (action,) = skill_usage().actions
    assert (action.kind, action.skills, "z-used" in action.summary) == ("prune", ["a-idle"], True)
    paste(ak, action.command)
    report = skill_usage()
    found = {row.name: (row.status, row.described) for row in report.skills}
    assert (found["a-idle"], found["z-used"], report.actions) == (
        ("off", False),
        ("used", True),
        [],
    )


def test_an_unused_skill_that_costs_no_description_may_stay(ak, crowded, monkeypatch):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "30000")
    crowded()
    assert advice() == []


@pytest.mark.parametrize(("sessions", "days"), [(1, 1), (19, 40), (40, 10)])
def test_a_short_history_condemns_nothing(ak, crowded, sessions, days):
    crowded(sessions, days)
    assert advice() == []


def test_a_skill_that_came_after_the_sessions_is_too_new_to_tell(ak, crowded):
    crowded()
    os.utime(ak.claude_home / "skills/a-idle")
    report = skill_usage()
    assert (report.actions, report.skills[1].status) == ([], "new")


@pytest.mark.parametrize(("names", "expected"), [(["a-idle"], [("prune", "a-idle")]), ([], [])])
def test_the_hosts_record_of_a_sessions_skills_outranks_a_files_date(ak, crowded, names, expected):
    if names:
        os.utime(ak.claude_home / "skills/a-idle")
    names = [*names, "z-used"]
    listing = {"type": "skill_listing", "names": names, "content": "- " + "\n- ".join(names)}
    for day in range(1, 25):
        one = session(ak.project, day).line("attachment", attachment=listing)
        one.command("z-used").save(ak.claude_home)
    assert advice() == expected


@pytest.mark.parametrize("filter", [{"project": "."}, {"since": datetime.now() - timedelta(30)}])
def test_a_use_outside_the_filter_still_keeps_a_skill(ak, crowded, filter):
    crowded()
    assert advice(**filter) == [("prune", "a-idle")]
    use(ak, "a-idle", well=1, project=repository(ak.home / "other"), days_ago=35)
    assert advice(**filter) == []


@pytest.mark.parametrize("sign", ["agent", "instructions", "caller", "namesake", "edit", "record"])
def test_any_sign_of_use_keeps_a_skill(ak, crowded, sign):
    crowded()
    if sign == "agent":
        ak.write(".claude/agents/go.md", "---\nname: go\nskills: [a-idle]\n---\n")
    elif sign == "instructions":
        ak.write("CLAUDE.md", "Before a talk, use a-idle.")
    elif sign == "caller":
        install(ak, "z-used", LONG, "Finish with /a-idle.")
    elif sign == "namesake":
        use(ak, "tools:a-idle", well=1)
    elif sign == "edit":
        file = {"file_path": str(ak.claude_home / "skills/a-idle/SKILL.md")}
        session(ak.project).prompt("tidy up").tool("Edit", file, "Done.").save(ak.claude_home)
    else:
        record = {"skillUsage": {"a-idle": {"usageCount": 3, "lastUsedAt": 1700000000000}}}
        ak.write(ak.home / ".claude.json", json.dumps(record))
    assert advice() == []


def test_one_remark_one_bad_session_or_an_old_typo_is_not_worth_doing(ak):
    for name in ("ship", "lint"):
        install(ak, name)
    use(ak, "ship", well=30, corrected=1)
    afternoon = session(ak.project)
    for _ in range(4):
        afternoon.command("lint").reject(CORRECTION).reply()
    afternoon.save(ak.claude_home)
    session(ak.project, 100).prompt("hello").unknown_skill("rc").save(ak.claude_home)
    assert advice() == []


def test_trouble_counts_only_while_the_skill_is_as_it_was_on_and_in_use(ak):
    folders = {name: install(ak, name) for name in ("edited", "off", "forgotten", "same")}
    for name in folders:
        use(ak, name, corrected=3, days_ago=90 if name == "forgotten" else 5)
    file = {"file_path": str(folders["edited"] / "SKILL.md")}
    session(ak.project, 3).prompt("tidy up").tool("Edit", file, "Done.").save(ak.claude_home)
    use(ak, "edited", well=3)
    disable_skills("off")
    assert advice() == [("fix", "same")]


@pytest.mark.parametrize(("errors", "expected"), [("aaa", [("fix", "ship")]), ("abc", [])])
def test_a_failure_is_worth_fixing_when_the_same_one_recurs(ak, errors, expected):
    install(ak, "ship")
    for error in errors:
        one = session(ak.project).command("ship")
        one.bash("npm test", f"error: missing script {error}", failed=True).save(ak.claude_home)
    assert advice() == expected


def test_open_lessons_come_first_and_then_the_most_trouble(ak):
    for name, well, corrected in (("a", 40, 2), ("b", 3, 2), ("c", 3, 5), ("d", 3, 0)):
        install(ak, name)
        use(ak, name, well=well, corrected=corrected)
    lesson = answer_with_a_lesson(ak, "d")
    assert advice() == [("lessons", "d"), ("fix", "c"), ("fix", "b"), ("learn", "a")]
    shown = ak("skills", "usage", "d", "--html", "page.html").stdout
    assert lesson in shown
    assert "Zanzibar" not in shown + (ak.project / "page.html").read_text(encoding="utf-8")


@pastes
def test_the_list_can_be_finished(ak):
    install(ak, "ship")
    use(ak, "ship", corrected=3)
    lesson = answer_with_a_lesson(ak, "ship")
    (action,) = skill_usage().actions
    assert lesson in paste(ak, action.command)
    ak("skills", "learn", "--dismiss", lesson)
    assert advice() == []


@pastes
@pytest.mark.parametrize("name", ["ship", "-rf", "c++", "it's"])
def test_each_command_means_its_own_skill_from_any_folder(ak, name):
    projects = [repository(ak.home / "it's a/app"), repository(ak.home / "b/app")]
    for count, project in enumerate(projects, 3):
        install(ak, name, root=project / ".claude/skills")
        use(ak, name, corrected=count, project=project)
    os.chdir(projects[0])
    commands = [action.command for action in skill_usage().actions]
    said = [paste(ak, line.replace(" learn ", " learn --dry-run ")) for line in commands]
    assert ["4 uses" in said[0], "3 uses" in said[1]] == [True, True]


@pastes
def test_a_user_wide_skill_learns_from_every_project(ak):
    install(ak, "ship")
    use(ak, "ship", corrected=2)
    use(ak, "ship", corrected=2, project=repository(ak.home / "other"))
    (action,) = skill_usage().actions
    assert "4 uses" in paste(ak, f"{action.command} --dry-run")


@pastes
def test_where_learning_is_forbidden_the_fix_is_an_edit(ak):
    install(ak, "ship")
    use(ak, "ship", corrected=3)
    ak.write(".agentkit/config.yaml", "skill_learning:\n  enabled: false\n")
    (action,) = skill_usage().actions
    assert "ak skills edit ship --all-projects" in action.command


@pastes
def test_a_description_that_the_model_keeps_passing_over_needs_rewording(ak):
    install(ak, "run-checks", "Run the linter and the tests.")
    for _ in range(3):
        missed = session(ak.project).prompt("run the linter and the tests on this branch").reply()
        missed.command("run-checks").save(ak.claude_home)
    assert advice() == [("reword", "run-checks")]
    assert "linter and the tests" in edited_by(ak, skill_usage().actions[0].command)


def test_a_user_who_mostly_types_a_skills_name_is_not_told_to_reword_it(ak):
    folder = install(ak, "run-checks", "Run the linter and the tests.")
    use(ak, "run-checks", well=15, days_ago=5)
    file = {"file_path": str(folder / "SKILL.md")}
    session(ak.project, 3).prompt("tidy up").tool("Edit", file, "Done.").save(ak.claude_home)
    for _ in range(3):
        missed = session(ak.project).prompt("run the linter and the tests on this branch").reply()
        missed.command("run-checks").save(ak.claude_home)
    assert advice() == []


@pastes
def test_a_codex_skills_commands_name_its_host(ak):
    folder = install(ak, "deploy", root=".agents/skills")
    for number in range(3):
        read = json.dumps({"cmd": f"cat {folder}/SKILL.md"})
        records = [
            ("session_meta", {"cwd": str(ak.project)}),
            ("event_msg", {"type": "user_message", "message": f"deploy build {number}"}),
            ("response_item", {"type": "function_call", "name": "exec_command", "arguments": read}),
            ("response_item", {"type": "function_call_output", "output": STEPS}),
            ("event_msg", {"type": "task_complete"}),
            ("event_msg", {"type": "user_message", "message": CORRECTION}),
        ]
        time = (datetime.now(UTC) - timedelta(days=number + 1)).isoformat()
        lines = [
            {"timestamp": time, "type": t, "payload": {"call_id": "a", **p}} for t, p in records
        ]
        name = f".codex/sessions/rollout-2026-{uuid.uuid4()}.jsonl"
        ak.write(ak.home / name, "".join(f"{json.dumps(line)}\n" for line in lines))
    (action,) = skill_usage().actions
    assert "3 uses" in paste(ak, f"{action.command} --dry-run")
    assert "--runtime codex" in " ".join(ak("sessions", "list", "--by-skill").stdout.split())


@pastes
def test_a_skill_that_takes_most_tokens_is_named(ak):
    for name, tokens in (("dear", 900_000), ("cheap", 1000)):
        install(ak, name)
        for _ in range(10):
            session(ak.project).command(name).spend(0, tokens, 0).save(ak.claude_home)
    (action,) = skill_usage().actions
    assert (action.kind, action.skills) == ("cost", ["dear"])
    assert "900k" in paste(ak, action.command)


@pastes
def test_a_refused_skill_is_advised_only_if_a_command_installs_it(ak, monkeypatch):
    for _ in range(3):
        session(ak.project).prompt("save my work").unknown_skill("commit").save(ak.claude_home)
    assert advice() == []
    ak.write("kits/team/kit.yaml", "name: team")
    ak.skill("commit", "Write a commit message.", root="kits/team/skills")
    report = skill_usage()
    assert [(row.uses, row.failures, row.refusals) for row in report.skills] == [(0, 0, 3)]
    paste(ak, report.actions[0].command)
    assert (advice(), skill_usage().skills[0].installed) == ([], True)


def test_a_refused_call_that_the_model_put_right_is_nothing_to_do(ak):
    ak.write("kits/team/kit.yaml", "name: team")
    ak.skill("commit", "Write a commit message.", root="kits/team/skills")
    for _ in range(7):
        one = session(ak.project).prompt("save my work").unknown_skill("commit")
        one.skill("tools:commit").save(ak.claude_home)
    report = skill_usage()
    assert ([(row.name, row.uses) for row in report.skills], report.actions) == (
        [("tools:commit", 7)],
        [],
    )


def test_after_a_rollback_the_trouble_stands_again(ak):
    install(ak, "ship")
    use(ak, "ship", corrected=3)
    lesson = answer_with_a_lesson(ak, "ship")
    assert ak("skills", "learn", "--accept", lesson).exit_code == 0
    made = list_candidates().candidates[0].candidate_id
    apply_candidate(made, plan=apply_candidate(made).approval.plan_token, confirm=True)
    assert advice() == []
    roll_back(made)
    assert advice() != []


def test_a_dismissed_line_returns_only_with_new_cause(ak):
    install(ak, "ship")
    use(ak, "ship", corrected=3)
    (action,) = skill_usage().actions
    assert ak("skills", "usage", "--dismiss", action.id, "--dismiss", "nothing").exit_code == 5
    assert advice() == [("fix", "ship")]
    assert ak("skills", "usage", "--dismiss", action.id.upper(), cwd=ak.home).exit_code == 0
    use(ak, "ship", well=2)
    assert (advice(), skill_usage().dismissed) == ([], 1)
    use(ak, "ship", corrected=1)
    assert [each.id for each in skill_usage().actions] == [action.id]


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 2}', '{"version": 1, "causes": 3}'])
def test_unreadable_dismissals_cost_a_warning_and_are_not_replaced(ak, content):
    install(ak, "ship")
    use(ak, "ship", corrected=3)
    (action,) = dismiss_advice(skill_usage().actions[0].id)
    path = ak.agentkit_home / "usage/dismissed.json"
    assert json.loads(path.read_bytes())["version"] == 1
    ak.write(path, content)
    report = skill_usage()
    assert (report.actions, len(report.warnings)) == ([action], 1)
    assert (ak("skills", "usage", "--dismiss", action.id).exit_code, path.read_text()) == (
        1,
        content,
    )
