"""What `ak skills usage` says of requests that recur, and of the Skills made for them."""

import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from agentkit import apply_candidate
from agentkit.testing.transcripts import Transcript
from agentkit_command_usage.report import skill_usage

REQUEST = "review the open zanzibar pull request and list every risky change in it"


def session(ak, days_ago):
    return Transcript(ak.project, start=datetime.now(UTC) - timedelta(days=days_ago))


@pytest.fixture
def habit(ak):
    for day in range(1, 7):
        session(ak, day).prompt(REQUEST).bash("gh pr diff", "+ x").reply().save(ak.claude_home)


def test_the_largest_repeat_gets_a_line_without_its_words(ak, habit):
    done = ak("skills", "usage", "--html", "page.html")
    repeat = skill_usage().repeat
    assert (repeat.sessions, repeat.command in done.stdout) == (6, True)
    page = (ak.project / "page.html").read_text(encoding="utf-8")
    assert ("learn --new" in page, "zanzibar" in page + done.stdout) == (True, False)
    ak.write(".agentkit/config.yaml", "skill_learning:\n  enabled: false\n")
    assert skill_usage().repeat is None


@pytest.mark.posix("the command is split as sh would")
def test_a_proposal_waits_for_review_and_then_shows_whether_it_is_used(ak, habit):
    words = shlex.split(skill_usage().repeat.command.partition("&& ak")[2])
    groups = ak(*words, "--dry-run", "--json", cwd=ak.home).data["groups"]
    ak(*words, "--request", "request.md", cwd=ak.home)
    answer = {
        "kind": "new",
        "name": "review-pr",
        "confidence": "sure",
        "reason": "It is asked for daily.",
        "evidence": [groups[0]["id"]],
        "description": "Review a pull request and list its risky changes.",
        "body": "Read the diff, and list each risk.",
    }
    ak.write(ak.home / "answer.json", json.dumps({"proposals": [answer]}))
    (proposal,) = ak(*words, "--answer", "answer.json", "--json", cwd=ak.home).data["proposals"]
    report = skill_usage()
    assert (report.repeat, [each.skills for each in report.actions]) == (None, [["review-pr"]])
    assert "Review 1 proposal" in ak("skills", "usage", "--html", "page.html").stdout
    assert "Review 1 proposal" in (ak.project / "page.html").read_text(encoding="utf-8")
    made = ak(*words, "--accept", proposal["id"], "--json").data["candidates"][0]["candidateId"]
    apply_candidate(made, plan=apply_candidate(made).approval.plan_token, confirm=True)
    session(ak, -1).command("review-pr").save(ak.claude_home)
    report = skill_usage()
    (row,) = report.skills
    assert (row.uses, row.created_at is not None, row.change, report.actions) == (1, True, None, [])
    assert "in 1 use" in " ".join(ak("skills", "usage").stdout.split())
