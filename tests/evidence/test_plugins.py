"""What a stranger's reader or scanner can do."""

import sqlite3
from contextlib import closing

from agentkit.testing.transcripts import Transcript

DATABASE_READER = """
import sqlite3
from contextlib import closing
from pathlib import Path
from agentkit.sdk.evidence import Directory, SessionFile, SkillUse, UserWords

PATH = Path.home() / "sessions.db"

def rows(query, *values):
    with closing(sqlite3.connect(PATH)) as database:
        return database.execute(query, values).fetchall()

class Reader:
    name = "boxed"

    def locate(self, project):
        return [SessionFile(id, PATH) for (id,) in rows("select distinct id from lines")]

    def lines(self, file):
        return [text.encode() for (text,) in rows("select text from lines where id = ?", file.id)]

    def events(self, lines):
        for number, line in enumerate(lines, 1):
            yield (Directory, UserWords, SkillUse)[number - 1](number, line.decode())

def ak_transcript_readers():
    return [Reader()]
"""
SCANNER = """
from agentkit.sdk.evidence import Kind, Signal, ToolRun

class Twice:
    name = "twice"

    def scan(self, turn):
        earlier = {{run.target: run for run in turn.episode if isinstance(run, ToolRun)}}
        for run in turn.events:
            if isinstance(run, ToolRun) and run.target {test}:
                yield Signal({signal})

def ak_evidence_scanners():
    return [Twice()]
"""
IMPROVE = ("skills", "improve", "rollout", "--session", "all", "--dry-run", "--json")


def test_each_session_of_one_database_is_read(ak, skill):
    ak.plugin("reader", "boxed", DATABASE_READER)
    with closing(sqlite3.connect(ak.home / "sessions.db")) as database, database:
        database.execute("create table lines (id, text)")
        for id in "abc":
            texts = str(ak.project), f"Put build {id} live", "rollout"
            database.executemany("insert into lines values (?, ?)", [(id, text) for text in texts])
    assert ak("skills", "usage", "--json").data["sessions"] == 3
    assert [item["summary"][10] for item in ak(*IMPROVE).data["evidence"]] == ["a", "b", "c"]
    assert "Put build b live" in ak("sessions", "show", "b:2").stdout


def repeat_a_command(ak):
    session = Transcript(ak.project).command("rollout").bash("npm test").reply().prompt("proceed")
    session.bash("npm test").save(ak.claude_home)


def test_a_scanner_links_two_events_of_an_episode_and_is_named(ak, skill):
    signal = "Kind.CORRECTION, run, related=earlier[run.target]"
    ak.plugin("scanner", "twice", SCANNER.format(test="in earlier", signal=signal))
    repeat_a_command(ak)
    (item,) = ak(*IMPROVE).data["evidence"]
    assert (item["scanner"], item["relatedLine"], item["citation"]["to"]) == ("twice", 4, 8)
    assert item["summary"] == 'The scanner "twice" found fault with a tool call.'


def test_a_bad_signal_is_told_with_its_place(ak, skill):
    signal = "Kind.FAILURE, run, error='flaky'"
    ak.plugin("scanner", "twice", SCANNER.format(test="== 'npm test'", signal=signal))
    repeat_a_command(ak)
    (warning,) = ak(*IMPROVE).data["warnings"]
    assert "ErrorClass" in warning["message"]
    assert "agentkit_scanner_twice.py:11" in warning["message"]
    assert ak("plugins", "check", "twice").exit_code == 1
