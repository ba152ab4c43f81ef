"""Choosing sessions, refusing them, and listing them."""

import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from agentkit import AkError, add_project, improve_skill, list_sessions, read_episodes
from agentkit.testing.transcripts import Transcript

CODEX_ID = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000"


def refusal(*sessions, **options):
    with pytest.raises(AkError) as raised:
        improve_skill("rollout", sessions, **options)
    return raised.value.code, raised.value.exit_code


def chosen(*sessions, **options):
    return [session.id for session in improve_skill("rollout", sessions, **options).sessions]


def saved(ak, cwd, time, id=None):
    session = Transcript(cwd, id).prompt("Put the new build live").skill("rollout").reply()
    session.save(ak.claude_home)
    os.utime(session.path(ak.claude_home), (time, time))
    return session


def codex(ak, cwd):
    said = [("user_message", "$rollout to staging"), ("agent_message", "Done.")]
    lines = [
        {"type": "session_meta", "payload": {"id": CODEX_ID, "cwd": str(cwd)}},
        *({"type": "event_msg", "payload": {"type": t, "message": m}} for t, m in said),
    ]
    name = f".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{CODEX_ID}.jsonl"
    ak.write(ak.home / name, "\n".join(map(json.dumps, lines)))


@pytest.mark.parametrize(
    "selector", ["", "../x", "a/b", "a b", "x.jsonl", "latest@3", "all@3", "abc@0"]
)
def test_a_malformed_selector_is_a_usage_error(selector):
    assert refusal(selector) == ("session.invalid_selector", 2)


def test_one_to_five_sessions_each_read_once(ak):
    ids = [saved(ak, ak.project, time).id for time in range(6)]
    assert chosen(*ids[:5]) == ids[:5]
    assert chosen("latest", ids[5], ids[5][:8].upper()) == ids[5:]
    assert refusal(*ids) == refusal() == ("validation_failed", 2)


def test_an_ambiguous_prefix_is_refused(ak):
    for last in "12":
        saved(ak, ak.project, 1, f"aaaaaaaa-0000-4000-8000-00000000000{last}")
    assert refusal("aaaaaaaa") == ("session.invalid_selector", 2)


def test_latest_is_the_newest_session_that_started_in_the_project(ak, monkeypatch):
    saved(ak, ak.project, 1)
    below = saved(ak, ak.project / "web" / "app", 2)
    saved(ak, f"{ak.project}-old", 3)
    folder = Transcript(ak.project).path(ak.claude_home).parent
    ak.write(folder / "agent-a1b2c3.jsonl", b"".join(below.lines))
    ak.write(Transcript(ak.project).path(ak.claude_home), '{"type": "summary"}\n')
    (ak.project / "docs").mkdir()
    monkeypatch.chdir(ak.project / "docs")
    assert chosen("latest") == [below.id]


def test_latest_reads_only_the_head_of_newer_sessions_and_no_older_one(ak):
    for name, cwd, time in [("old", ak.project, 1), ("own", ak.project, 2), ("new", "/x", 3)]:
        os.utime(ak.write(f"logs/{name}", f"{cwd}\n{name} 2\n{name} 3\n"), (time, time))
    source = """
        import sys
        from agentkit.sdk.evidence import Directory, SessionFile

        class Reader:
            name = "logs"
            def locate(self, project):
                return [SessionFile(path.name, path) for path in project.glob("logs/*")]
            def events(self, lines):
                for number, line in enumerate(lines, 1):
                    print(line.decode().strip(), file=sys.stderr)
                    if number == 1:
                        yield Directory(1, line.decode().strip())

        def ak_transcript_readers():
            return [Reader()]
    """
    ak.plugin("reader", "logs", source)
    run = ak("skills", "improve", "rollout", "--session", "latest", "--dry-run", "--json")
    assert set(run.stderr.splitlines()) == {"/x", str(ak.project), "own 2", "own 3"}
    assert [session["id"] for session in run.data["sessions"]] == ["own"]


@pytest.mark.parametrize("event", ["UserWords(1, None)", "UserWords(None, 'x')", "{}"])
def test_a_readers_malformed_event_costs_only_its_own_session(ak, used, event):
    used.save(ak.claude_home)
    ak.write("log", "one line\n")
    source = f"""
        import os
        from agentkit.sdk.evidence import Directory, SessionFile, AgentText, UserWords

        class Reader:
            name = "logs"
            def locate(self, project):
                return [SessionFile("log", project / "log", filed_here=True)]
            def events(self, lines):
                return [Directory(1, os.getcwd()), {event}, AgentText(1, "Done.")]

        def ak_transcript_readers():
            return [Reader()]
    """
    ak.plugin("reader", "logs", source)
    found = ak("sessions", "list", "--json").data
    assert [session["id"] for session in found["sessions"]] == [used.id]
    assert 'the reader "logs" failed' in found["warnings"][0]["message"]


@pytest.mark.parametrize("variable", ["AGENTKIT_CLAUDE_HOME", "CLAUDE_CONFIG_DIR"])
def test_the_claude_home_can_be_moved(ak, used, monkeypatch, variable):
    used.save(ak.folder / "elsewhere")
    assert refusal("latest") == ("session.not_found", 5)
    monkeypatch.setenv(variable, str(ak.folder / "elsewhere"))
    assert chosen("latest") == [used.id]


def test_a_registered_project_is_chosen_by_name_or_by_the_directory(ak, monkeypatch):
    shop = ak.folder / "shop"
    (shop / "inner" / ".git").mkdir(parents=True)
    add_project(shop)
    session = saved(ak, shop, 1)
    assert chosen("latest", project="shop") == [session.id]
    assert refusal("latest", project="unknown")[1] == 5
    monkeypatch.chdir(shop / "inner")
    assert chosen("latest") == [session.id]


@pytest.mark.parametrize("suffix", ["-old", "/../other"])
def test_a_session_of_another_project_is_refused(ak, suffix):
    assert refusal(saved(ak, f"{ak.project}{suffix}", 1).id) == ("session.not_found", 5)


def test_a_transcript_recorded_outside_the_project_is_refused(ak, session):
    session.cwd = str(ak.folder / "other")
    session.prompt("Hello").save(ak.claude_home)
    assert refusal(session.id) == ("session.out_of_scope", 7)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda real, path: path.symlink_to(real), "session.linked"),
        (os.link, "session.linked"),
        (lambda _, path: os.mkfifo(path), "session.not_regular"),
        (lambda _, path: os.mkdir(path), "session.not_regular"),
    ],
)
def test_only_a_plain_file_is_read(ak, used, make, code):
    used.save(ak.claude_home)
    path = used.path(ak.claude_home)
    make(path.rename(ak.folder / "real.jsonl"), path)
    assert refusal(used.id) == refusal("latest") == (code, 7)
    listed = list_sessions()
    assert (listed.sessions, [warning.code for warning in listed.warnings]) == ((), [code])


@pytest.mark.posix("it stands in for the user's id")
def test_another_user_s_session_is_refused(ak, used, monkeypatch):
    used.save(ak.claude_home)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert refusal(used.id) == ("session.not_owned", 7)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe not a transcript\n"])
def test_a_session_without_a_conversation_is_unreadable(ak, session, content):
    ak.write(session.path(ak.claude_home), content)
    assert refusal(session.id) == ("session.unreadable", 1)


def test_a_codex_session_is_chosen_like_any_other(ak):
    codex(ak, ak.folder / "other")
    assert refusal(CODEX_ID) == refusal("latest") == ("session.not_found", 5)
    codex(ak, ak.project)
    result = improve_skill("rollout", [CODEX_ID])
    assert [(session.host, session.last_line) for session in result.sessions] == [("codex", 3)]
    assert [item.summary for item in result.items] == ["$rollout to staging"]


def test_a_pin_holds_while_the_session_grows(ak, examine, used):
    whole = used.prompt("No, use pnpm instead").lines[-1]
    used.lines[-1] = whole[:40]
    before = examine(used)
    assert (before.sessions[0].pin, before.sessions[0].broken_lines) == (f"{used.id}@5", 1)
    used.lines[-1] = whole
    assert examine(used).evidence.digest != before.evidence.digest
    assert improve_skill("rollout", [before.sessions[0].pin]).evidence == before.evidence
    assert refusal(f"{used.id}@7") == ("session.unreadable", 1)


def test_an_oversized_line_is_skipped_and_counted(examine, used):
    result = examine(used.prompt("x" * (17 << 20)).prompt("No, use pnpm instead"))
    assert (result.sessions[0].broken_lines, result.items[-1].citation.first) == (1, 7)


def test_the_list_shows_which_skill_needs_work(ak):
    calm, rough = saved(ak, ak.project, 3), saved(ak, ak.project, 2)
    rough.prompt("No, use pnpm instead").reply().prompt("Plot it").skill("charts")
    rough.save(ak.claude_home)
    os.utime(rough.path(ak.claude_home), (2, 2))
    saved(ak, f"{ak.project}-old", 4)
    data = ak("sessions", "list", "--by-skill", "--json").data
    assert [(s["id"], s["host"], s["time"], s["corrections"]) for s in data["sessions"]] == [
        (calm.id, "claude-code", "1970-01-01T00:00:03Z", 0),
        (rough.id, "claude-code", "1970-01-01T00:00:02Z", 1),
    ]
    assert [(s["name"], s["uses"], s["corrections"], s["sessions"]) for s in data["skills"]] == [
        ("rollout", 2, 1, [rough.id, calm.id]),
        ("charts", 1, 0, [rough.id]),
    ]
    assert [session.id for session in list_sessions(skill="/charts").sessions] == [rough.id]
    assert [session.id for session in list_sessions(limit=1).sessions] == [calm.id]
    text = ak("sessions", "list").stdout
    assert "ak skills improve rollout --session all --dry-run" in text


def corrected(ak, cwd, *corrections):
    session = Transcript(cwd, start=datetime(2026, 3, 1, tzinfo=UTC))
    for correction in corrections:
        session.prompt("Put the new build live").skill("rollout").reply().prompt(correction).reply()
    session.save(ak.claude_home)
    return session


def test_all_is_every_session_of_the_project_that_bears_on_the_skill(ak, skill):
    own = {saved(ak, ak.project / "web", time).id for time in range(7)}
    Transcript(ak.project).prompt("Tidy the readme").reply().save(ak.claude_home)
    other = saved(ak, ak.folder / "other", 9).id
    assert set(chosen("all")) == own
    assert set(chosen("all", all_projects=True)) == set(chosen(all_projects=True)) == {*own, other}
    assert refusal("all", "latest") == ("validation_failed", 2)
    text = ak("skills", "improve", "rollout", "--all-projects", "--dry-run").stdout
    assert "Consent: all sessions (8 with the Skill), all projects" in text
    assert "rollout --session all --all-projects --dry-run --brief" in text


def test_another_project_s_skill_of_the_same_name_is_another_skill(ak):
    ak.skill("rollout", "Deploy a service.", root=".claude/skills")
    own, _ = saved(ak, ak.project, 1), saved(ak, ak.folder / "other", 2)
    result = improve_skill("rollout", ["all"], all_projects=True)
    assert [session.id for session in result.sessions] == [own.id]
    assert [warning.code for warning in result.warnings] == ["evidence.project_skill"]


def test_what_recurs_comes_first_and_requests_are_folded(ak, skill):
    corrected(ak, ak.project, "No, wait for the canary", "No, use pnpm instead of npm")
    corrected(ak, ak.project, "wrong, use pnpm and not npm", "The rollout skill is wrong")
    command = ("skills", "improve", "rollout", "--session", "all", "--dry-run")
    text = ak(*command).stdout
    parts = ["In 2 sessions", "pnpm", "skill is wrong", "canary", "successes (4)"]
    assert sorted(parts, key=text.index) == parts and text.rindex("pnpm") < text.index(parts[2])
    assert "new build" not in text and "new build" in ak(*command, "--verbose").stdout
    data = ak(*command, "--json").data
    assert data["recurring"] == [[i["id"] for i in data["evidence"] if "pnpm" in i["summary"]]]


def test_a_copied_session_counts_once(ak, skill):
    original = corrected(ak, ak.project, "No, use pnpm instead")
    copy = Transcript(ak.project, start=original.time)
    copy.lines = [line.replace(original.id.encode(), copy.id.encode()) for line in original.lines]
    copy.command("rollout").reply().prompt("No, wait for the canary").save(ak.claude_home)
    for selectors in (["all"], [original.id, copy.id]):
        result = improve_skill("rollout", selectors)
        assert [item.kind for item in result.items].count("correction") == 2
        assert sum(session.skill_uses for session in result.sessions) == 2
    listed = list_sessions()
    assert [session.id for session in listed.sessions] == [copy.id]
    assert [(each.uses, each.corrections) for each in listed.skills] == [(2, 2)]


def test_lines_that_a_host_writes_again_in_one_file_count_once(ak, skill):
    session = Transcript(ak.project, start=datetime(2026, 3, 1, tzinfo=UTC))
    session.command("rollout").spend(1, 2, 3).reply()
    session.lines *= 2
    session.spend(1, 1, 1).prompt("No, use pnpm instead").save(ak.claude_home)
    found = [(use.tokens, use.counts.corrections) for use in read_episodes()]
    assert found == [((2, 3, 4), 1)]


def test_worktrees_belong_to_their_project(ak, monkeypatch):
    tree, stranger = ak.folder / "shop-fix", ak.folder / "stranger"
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m a", f"worktree add -q {tree}"):
        subprocess.run([*git, *words.split()], cwd=ak.project, check=True)
    ak.write(ak.project / ".git/worktrees/claimed/gitdir", f"{stranger}/.git\n")
    (stranger / ".git").mkdir(parents=True)
    both = [saved(ak, tree / "web", 2).id, saved(ak, ak.project, 1).id]
    saved(ak, stranger, 3)
    assert chosen("all") == both and chosen("latest") == both[:1]
    monkeypatch.chdir(tree)
    assert chosen("all") == both and list_sessions().project == ak.project.name


def test_evidence_from_before_a_change_does_not_rank_a_skill_first(ak, skill):
    corrected(ak, ak.project, "No, use pnpm instead", "No, wait for the canary")
    other = Transcript(ak.project).command("charts").reply().prompt("No, use a log scale")
    other.save(ak.claude_home)
    assert [each.name for each in list_sessions().skills] == ["rollout", "charts"]
    ak.write("draft/files/notes.md", "Install with pnpm.\n")
    made = improve_skill("rollout", ["all"], candidate="draft", dry_run=False)
    apply = ("skills", "evolution", "apply", made.proposal.candidate.short_id)
    token = ak(*apply, "--json").data["approval"]["planToken"]
    assert ak(*apply, "--yes", "--plan", token).exit_code == 0
    assert [(s.name, s.corrections) for s in list_sessions().skills] == [
        ("charts", 1),
        ("rollout", 2),
    ]


def test_only_a_session_with_no_readable_turn_gets_a_warning(ak, skill, used):
    used.line("hologram").save(ak.claude_home)
    idle = Transcript(ak.project, start=datetime.now(UTC))
    idle.prompt("<command-name>/exit</command-name>").prompt("<local-command-stdout>Bye")
    idle.line("last-prompt").save(ak.claude_home)
    assert improve_skill("rollout", ["all"]).warnings == list_sessions().warnings == ()
    changed = Transcript(ak.project).line("person", version="9.1.4", says="Put it live")
    changed.line("agent", version="9.1.4").save(ak.claude_home)
    for result in (improve_skill("rollout", ["all"]), list_sessions()):
        (warning,) = result.warnings
        assert warning.code == "session.no_turns" and "claude-code 9.1.4" in warning.message
