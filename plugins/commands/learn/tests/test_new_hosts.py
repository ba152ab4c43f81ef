"""`ak skills learn --new`, against the real hosts and a scripted model."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.hosts import rig

SECRET = "ghp_" + "Zq7" * 12


def as_if_typed(ak):
    """A host marks a headless prompt as a program's, and those are left out."""
    for file in ak.home.rglob("*.jsonl"):
        text = re.sub(r'"(entrypoint|promptSource)":"sdk[\w-]*"', r'"\1":"cli"', file.read_text())
        file.write_text(text.replace('"source":"exec"', '"source":"cli"'))
    for file in ak.home.rglob("opencode.db"):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE session SET permission = NULL")


@pytest.mark.parametrize(
    "rigged", [rig.ClaudeCode, rig.Codex, rig.Gemini, rig.OpenCode], ids=lambda h: h.name
)
def test_an_accepted_skill_is_listed_until_its_rollback(ak, shop, real_hosts, rigged):
    host = rigged(ak, real_hosts)
    for _ in range(3):
        assert host.ask(f"write the release notes with {SECRET}").exit_code == 0
    as_if_typed(ak)
    flags = ("--runtime", host.name)
    if rigged in (rig.Gemini, rig.OpenCode):  # which cannot be asked
        result = shop.answer_new(*flags)
    else:
        command = [*ak.command, "skills", "learn", "--new", "--json", *flags]
        script = [host.answer(shop.proposals(*flags))]
        run = host.run(*command, script=script)
        assert (run.exit_code, run.requests) == (2, [])
        run = host.run(*command, "--yes", script=script)
        (request,) = run.requests
        assert (ak.folder / "request.md").read_text() in run.sent().replace("\u2060", "")
        assert "Zq7" not in json.dumps(request)
        result = run.data
    accept = ("--new", "--accept", result["proposals"][0]["id"], "--json")
    shop.apply(shop.learn(*accept).data["candidates"][0]["candidateId"])
    assert "draft-notes" in host.ask("hello").sent()
    assert ak("skills", "evolution", "rollback", "draft-notes").exit_code == 0
    assert "draft-notes" not in host.ask("hello").sent()
