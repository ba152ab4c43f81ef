"""Choosing sessions, refusing them, and listing them."""

import json
import os

import pytest

from agentkit import AkError, add_project, improve_skill, list_sessions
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


@pytest.mark.parametrize("selector", ["", "../x", "a/b", "a b", "x.jsonl", "latest@3", "abc@0"])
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
        (os.symlink, "session.linked"),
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
    assert f"ak skills improve rollout --session {rough.id[:8]} --session {calm.id[:8]}" in text
