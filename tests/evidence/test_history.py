"""`read_history` and `read_prompts`: all sessions at once."""

import gzip
import os
import time
from datetime import UTC, datetime

import pytest

from agentkit import read_history, read_prompts
from agentkit.testing.transcripts import Transcript

MARCH, MAY = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 5, 1, tzinfo=UTC)
NOTE = 'Skills that may bear on this request. If one fits, use it.\n- "rollout": "A"\n- "ops:audit"'


@pytest.fixture
def busy(ak):
    session = Transcript(ak.project, start=MARCH)
    session.prompt("Put the zqsecret build live").hook_note(NOTE).hook_note("Today is Monday")
    session.skill("rollout").skill("ops:audit").reply()
    session.command("charts").bash("plot", "plot: command not found", failed=True)
    session.prompt("No, use a zqsecret scale").unknown_skill("commit").reply()
    session.prompt("Send the customers their bills").bash("mail").reply()
    session.prompt("You should have used the invoices skill").reply()
    session.prompt("The zqsecret skill is wrong").reply().prompt("The rollout skill is wrong")
    session.save(ak.claude_home)
    return session


def moments(**options):
    found = read_history(**options).sessions
    return [(m.kind, m.skill, m.detail) for session in found for m in session.moments]


def test_each_thing_that_happened_to_a_skill_is_a_moment(ak, busy):
    assert moments(names=["invoices"]) == [
        ("note", "rollout", ""),
        ("note", "ops:audit", ""),
        ("use", "rollout", "model"),
        ("use", "ops:audit", "skill"),
        ("use", "charts", "user"),
        ("failure", "charts", "command_not_found"),
        ("correction", "charts", ""),
        ("refused", "commit", ""),
        ("miss", "invoices", ""),
        ("correction", "invoices", ""),
        ("complaint", "rollout", ""),
    ]
    (session,) = read_history().sessions
    assert (session.id, session.host, session.project) == (busy.id, "claude-code", str(ak.project))
    assert (session.started, (session.ended - MARCH).seconds) == (MARCH, len(busy.lines) - 1)
    assert [m.time.second + 1 for m in session.moments if m.kind == "use"] == [4, 7, 11]


def test_the_cache_holds_no_words_and_changes_no_result(ak, busy):
    time.sleep(0.1)  # a file that is still being written is not cached
    first = read_history(names=["invoices"])
    (cache,) = (path for path in ak.folder.rglob("history*") if path.is_file())
    assert b"zqsecret" not in gzip.decompress(cache.read_bytes()) and "zqsecret" not in repr(first)
    written = cache.stat().st_mtime_ns
    assert read_history(names=["invoices"]) == first and cache.stat().st_mtime_ns == written
    cache.write_bytes(cache.read_bytes()[:-9])
    assert read_history(names=["invoices"]) == first
    busy.command("rollout").reply().save(ak.claude_home)
    assert moments()[-1] == ("use", "rollout", "user")
    os.link(busy.path(ak.claude_home), ak.folder / "second")
    assert (moments(), [w.code for w in read_history().warnings]) == ([], ["session.linked"])


def test_it_can_be_narrowed_to_a_project_and_a_time(ak, busy):
    Transcript(ak.folder / "other", start=MAY).command("pdf").reply().save(ak.claude_home)
    assert moments(since=MAY) == [("use", "pdf", "user")]
    assert [session.id for session in read_history(project=".").sessions] == [busy.id]
    assert [prompt.command for prompt in read_prompts(since=MAY)] == ["pdf"]


def test_prompts_come_with_the_skills_used_after_them_and_a_copy_s_come_once(ak):
    session = Transcript(ak.project, start=MARCH).prompt("Put it live").skill("rollout").reply()
    session.reject("no").command("charts", "latency").line("system", subtype="compact_boundary")
    session.save(ak.claude_home)
    copy = Transcript(ak.project, start=MAY)
    copy.lines = list(session.lines)
    copy.prompt("thanks").save(ak.claude_home)
    assert [(p.text, p.command, p.skills, p.compacted) for p in read_prompts()] == [
        ("Put it live", "", ("rollout",), False),
        ("latency", "charts", ("charts",), True),
        ("thanks", "", (), False),
    ]


def test_scripts_share_the_cache_wherever_they_lie(ak, busy, monkeypatch):
    time.sleep(0.1)
    read_history()
    (cache,) = (path for path in ak.folder.rglob("history*") if path.is_file())
    written = cache.stat().st_mtime_ns
    monkeypatch.syspath_prepend(ak.project)
    read_history()
    assert cache.stat().st_mtime_ns == written


def test_a_repeat_neither_discovers_plugins_nor_loads_what_reads_lines(ak, busy):
    time.sleep(0.1)
    first = ak("skills", "usage", "--json")
    again = ak("skills", "usage", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert again.data == first.data
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"pluggy", "stevedore", "agentkit_scanner_claude_code.lines"})
