import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from agentkit import read_episodes
from agentkit.sdk.evidence import Interruption, Place, ToolRun, UserWords
from agentkit.testing.checks.evidence import check_reader
from agentkit.testing.transcripts import Transcript
from agentkit_host_opencode import database
from agentkit_host_opencode.sessions import OpenCodeReader
from tests.hosts.opencode_store import Store, agent, tool, use, user

SESSION = "ses_d1da530e2ffelkr1y4qRgzgklj"
CORRECTED = user("put the build live"), use("ship"), user("No, that is wrong, use staging")


@pytest.fixture
def store(ak):
    ak.skill("ship", "Ship a release.", root=".opencode/skills")
    return Store(ak.home)


def events(ak, store, kinds, *messages):
    store.add(SESSION, ak.project, *messages)
    reader = OpenCodeReader()
    (file,) = reader.locate(ak.project)
    return [event for event in reader.events(reader.lines(file)) if isinstance(event, kinds)]


def uses(ak):
    """Each Skill's count, and the warnings, from another process."""
    report = ak("skills", "usage", "--json").data
    counts = {row["name"]: row["uses"] for row in report["skills"] if row["uses"]}
    return counts, [warning["message"] for warning in report["warnings"]]


def test_it_conforms(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    check_reader(OpenCodeReader(), database.session_records(store.path, SESSION))


def test_only_what_the_user_typed_is_their_words(ak, store):
    template = "Never guess. Look up $ARGUMENTS in the tracker. Status: !`git status`."
    ak.write(".opencode/command/find.md", f"\ufeff---\r\ndescription: A\r\n---\r\n{template}\r\n")
    ak.write(".opencode/command/review.md", "Review $ARGUMENTS")
    feedback = "The user rejected permission to use it with the following feedback: use pnpm"
    question = {"question": "Which?", "options": [{"label": "A"}]}
    found = events(
        ak,
        store,
        UserWords,
        user("Review the code"),
        user("<file>No, wrong</file>", synthetic=True),
        agent(tool("bash", {"command": "npm i"}, error=feedback)),
        agent(tool("question", {"questions": [question] * 2}, answers=[["A"], ["neither"]])),
        user("Never guess. Look up bug 7.1 in the tracker. Status: Clean. Really.\n."),
        agent(time={"created": 1, "completed": 2 * 10**12}),
        user("wait, stop"),
    )
    assert [(event.text, event.place) for event in found] == [
        ("Review the code", Place.PROMPT),
        ("use pnpm", Place.REJECTION),
        ("neither", Place.ANSWER),
        ("bug 7.1", Place.ARGUMENTS),
        ("wait, stop", Place.MID_TURN),
    ]


def test_a_call_that_was_stopped_is_no_failure(ak, store):
    stopped = tool("bash", {"command": "sleep 9"}, error="Tool execution aborted")
    patch = {"patchText": "*** Begin Patch\n*** Update File: a.py\n"}
    interruption, *runs = events(
        ak,
        store,
        (ToolRun, Interruption),
        agent(stopped, error={"name": "MessageAbortedError"}),
        agent(tool("bash", {"command": "false"}, exit=1), tool("apply_patch", patch)),
    )
    assert isinstance(interruption, Interruption)
    assert [(run.target, run.failed) for run in runs] == [("false", True), ("a.py", False)]


def test_a_command_that_loads_the_skill_of_its_name_is_one_use(ak, store):
    text = "Load the skill named ship, and follow it to the letter."
    ak.write(".opencode/commands/ship.md", text)
    store.add(SESSION, ak.project, user(text), use("ship"), user("again"), use("ship"))
    assert [each.invoker for each in read_episodes().of("ship")] == ["user", "model"]


def test_its_own_command_is_no_use_of_a_skill_with_that_name(ak, store):
    ak.skill("init", "Start a project.", "Make the usual folders.", root=".opencode/skills")
    text = "Create or update `AGENTS.md` for this repository.\n\nThe goal is a short guide."
    store.add(SESSION, ak.project, user(text), user("again"), use("init"))
    assert uses(ak) == ({"opencode:init": 1, "init": 1}, [])


@pytest.mark.parametrize(("overflow", "prompts"), [(True, 2), (False, 3)])
def test_a_prompt_that_opencode_repeats_after_an_overflow_counts_once(ak, store, overflow, prompts):
    compaction = {"role": "user"}, [{"type": "compaction", "overflow": overflow}]
    summary = agent({"type": "text", "text": "So far."}, summary=True)
    messages = user("go"), compaction, summary, user("go"), agent(), user("go")
    assert len(events(ak, store, (UserWords,), *messages)) == prompts


def test_what_was_undone_does_not_count(ak, store):
    _, _, undone = store.add(SESSION, ak.project, *CORRECTED)
    store.execute("UPDATE session SET revert = ?", [json.dumps({"messageID": undone})])
    assert [each.counts.corrections for each in read_episodes().of("ship")] == [0]


def test_a_repeat_reads_only_the_sessions_that_changed(ak, store, monkeypatch):
    text = "Run all of the checks, and then say what has failed."
    for name in ("ses_a", "ses_b"):
        store.add(name, ak.project, user(text), use("ship"))
    store.add("ses_elsewhere", ak.folder / "other", *CORRECTED)
    read, records = set(), database.session_records
    monkeypatch.setattr(database, "session_records", lambda *a: read.add(a[1]) or records(*a))

    def sessions_read():
        read.clear()
        return len(read_episodes(project=str(ak.project)).of("ship")), read

    assert sessions_read() == (2, {"ses_a", "ses_b"})
    assert sessions_read() == (2, set())
    store.add("ses_b", ak.project, *CORRECTED)
    assert sessions_read() == (3, {"ses_b"})
    ak.write(".opencode/commands/checks.md", text)
    assert len(read_episodes(project=str(ak.project)).of("checks")) == 2


def test_nothing_is_written_to_the_database_or_beside_it(ak, store):
    def files():
        return {path.name: path.stat().st_mtime_ns for path in store.path.parent.iterdir()}

    store.add("ses_a", ak.project, *CORRECTED)
    before = files()
    assert (uses(ak), files(), list(before)) == (({"ship": 1}, []), before, ["opencode.db"])
    with closing(store.connect()) as running:
        running.execute("SELECT * FROM session").fetchall()
        store.add("ses_b", ak.project, *CORRECTED)  # this stays in the log
        running.execute("DELETE FROM part")  # and this is not committed
        before = files()
        assert (uses(ak), files(), len(before)) == (({"ship": 2}, []), before, 3)


def lock(store):
    holder = store.connect()
    holder.executescript("PRAGMA locking_mode = EXCLUSIVE; UPDATE session SET version = '2'")
    return holder


def cut_short(store):
    store.path.write_bytes(store.path.read_bytes()[:6000])


def store_the_next_way(store):
    store.execute("DELETE FROM message")
    store.execute("INSERT INTO session_message SELECT id, 'user' FROM session")


@pytest.mark.parametrize(
    ("spoil", "word"),
    [
        (lock, "locked"),
        (cut_short, "damaged"),
        (lambda store: store.path.write_text("No database. " * 99), "damaged"),
        (lambda store: store.execute("ALTER TABLE part RENAME TO piece"), "Upgrade"),
        (lambda store: store.execute("ALTER TABLE part RENAME data TO json"), "Upgrade"),
        (store_the_next_way, "Upgrade"),
    ],
)
def test_a_database_that_cannot_be_read_costs_one_warning(ak, store, spoil, word):
    for name in ("ses_a", "ses_b"):
        store.add(name, ak.project, *CORRECTED)
    ak.skill("notes", "Write release notes.")
    Transcript(ak.project).prompt("write the notes").skill("notes").save(ak.claude_home)
    holder = spoil(store)
    counts, (warning,) = uses(ak)
    assert counts == {"notes": 1} and word in warning and "opencode.db" in warning
    if spoil is lock:
        holder.close()
        assert uses(ak) == ({"notes": 1, "ship": 2}, [])


def test_a_broken_row_costs_only_itself(ak, store):
    _, broken, _ = store.add(SESSION, ak.project, user("go"), use("ship"), use("ship"))
    store.execute("UPDATE part SET data = x'7bff' WHERE message_id = ?", [broken])
    assert uses(ak)[0] == {"ship": 1}


def test_the_parts_of_a_broken_message_are_nobodys_words(ak, store):
    said = agent({"type": "text", "text": "No, that is wrong, use staging"})
    *_, broken = store.add(SESSION, ak.project, user("go"), use("ship"), user("go on"), said)
    store.execute("UPDATE message SET data = '{' WHERE id = ?", [broken])
    assert [event.text for event in events(ak, store, UserWords)] == ["go", "go on"]


def test_an_undo_that_holds_half_an_emoji_still_holds(ak, store):
    *_, undone = store.add(SESSION, ak.project, *CORRECTED, use("ship"))
    store.execute(
        "UPDATE session SET revert = ?", [json.dumps({"messageID": undone, "diff": "\ud83d"})]
    )
    assert uses(ak) == ({"ship": 1}, [])


def test_a_folder_that_cannot_be_listed_costs_no_session(ak, store):
    store.add("ses_a", ak.project / ("a" * 300), user("go"), use("ship"))
    store.add("ses_b", ak.project, *CORRECTED)
    assert uses(ak) == ({"ship": 2}, [])


def test_a_command_that_runs_as_a_subagent_is_one_use(ak, store):
    text = "Run all of the checks, and then say what has failed."
    ak.write(".opencode/commands/checks.md", f"---\nsubtask: true\n---\n{text}")
    started = {"type": "subtask", "command": "checks", "prompt": text}
    store.add("ses_a", ak.project, ({"role": "user"}, [started]))
    store.add("ses_b", ak.project, user(text), parent="ses_a")
    assert uses(ak) == ({"checks": 1}, [])


def test_subagents_that_start_together_are_no_copies(ak, store):
    store.add(SESSION, ak.project, user("go"))
    for name in ("ses_a", "ses_b"):
        store.add(name, ak.project, user("do it"), use("ship"), parent=SESSION)
    store.execute("UPDATE message SET data = json_set(data, '$.time.created', 1780000000000)")
    assert uses(ak) == ({"ship": 2}, [])


def test_a_backup_or_an_empty_database_changes_nothing(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    shutil.copy(store.path, store.path.with_name("opencode-backup.db"))
    store.path.with_name("opencode-dev.db").touch()
    store.add(SESSION, ak.project, *CORRECTED)
    assert uses(ak) == ({"ship": 2}, [])
    assert len(ak("sessions", "list", "--json").data["sessions"]) == 1


@pytest.mark.posix("it makes a symbolic link")
def test_a_database_that_was_moved_and_linked_is_read(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    store.path.symlink_to(store.path.rename(ak.folder / "moved.db"))
    assert uses(ak) == ({"ship": 1}, [])


def test_a_command_that_finds_no_session_names_the_lock(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    learn = "skills", "learn", "ship", "--runtime", "opencode", "--request", "request.json"
    with closing(lock(store)):
        for words in (learn, ("sessions", "show", f"{SESSION}:3")):
            assert "locked" in ak(*words).stderr


def test_the_variables_that_move_the_database(ak, store, monkeypatch):
    store.add(SESSION, ak.project, *CORRECTED)
    moved = ak.folder / "100% #data" / "opencode"
    moved.mkdir(parents=True)
    store.path.rename(moved / "mine.sqlite")
    monkeypatch.setenv("XDG_DATA_HOME", str(moved.parent))
    monkeypatch.setenv("OPENCODE_DB", "mine.sqlite")
    assert len(read_episodes().of("ship")) == 1


def test_a_citation_is_not_cut_to_a_start_that_other_sessions_share(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    options = "--session", "all", "--runtime", "opencode", "--brief", "--dry-run"
    run = ak("skills", "improve", "ship", *options)
    assert f"{SESSION}:" in run.stdout


def test_the_command_that_the_list_suggests_names_the_host(ak, store):
    store.add(SESSION, ak.project, *CORRECTED)
    assert "--runtime opencode" in ak("sessions", "list").stdout


@pytest.mark.parametrize("left", [("", "-wal", "-shm"), ("", "-wal")])
@pytest.mark.posix("on Windows, SQLite makes a missing index itself")
def test_a_log_left_by_a_crash_is_read_if_it_has_its_index(ak, store, left):
    with closing(store.connect()) as running:
        running.execute("SELECT * FROM session").fetchall()
        store.add(SESSION, ak.project, *CORRECTED)
        files = {
            Path(f"{store.path}{end}"): Path(f"{store.path}{end}").read_bytes() for end in left
        }
    for path, content in files.items():
        path.write_bytes(content)
    counts, warnings = uses(ak)
    assert (counts, len(warnings)) == (({"ship": 1}, 0) if "-shm" in left else ({}, 1))
    assert {path: path.read_bytes() for path in store.path.parent.iterdir()} == files
