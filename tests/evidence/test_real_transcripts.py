"""Public transcripts of real work."""

import json
import re

import pytest

from agentkit import improve_skill, list_sessions
from agentkit.features.sessions import without_markers
from agentkit.testing.transcripts import Transcript
from tests.evidence.real import moved, real_transcripts

CODEX_ID = "019ddd6f-3680-7fb3-8f93-e567af97d303"


@pytest.fixture
def lines(ak, shared_data):
    """Installs every real session in the project, and gives each one's lines."""
    content = {path.stem: moved(path, ak.project) for path in real_transcripts(shared_data)}
    for id, text in content.items():
        ak.write(Transcript(ak.project, id).path(ak.claude_home), text)
    content[CODEX_ID] = moved(shared_data / "transcripts/codex-rollout.jsonl", ak.project)
    ak.write(ak.home / f".codex/sessions/rollout-2026-04-30-{CODEX_ID}.jsonl", content[CODEX_ID])
    return {id: text.split(b"\n") for id, text in content.items()}


def typed(record):
    """The fields of a line that can hold the user's words, found without the reader."""
    assert not any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    if record["type"] == "queue-operation":
        return record["content"]
    if record["type"] == "attachment":
        return record["attachment"]["prompt"]
    assert record["type"] == "user"
    content = record["message"]["content"]
    if isinstance(content, str):
        return content
    said = (b.get("text") or str(b.get("content")).partition("the user said:")[2] for b in content)
    return " ".join(said)


def test_every_session_runs_and_every_excerpt_is_in_its_cited_line(lines):
    overview = list_sessions()
    assert ({session.id for session in overview.sessions}, overview.warnings) == (set(lines), ())
    traced = 0
    for session in overview.sessions:
        for name in [skill.name for skill in session.skills] or ["unused"]:
            result = improve_skill(name, [session.id])
            assert result.sessions[0].unknown_lines == 0
            assert result.sessions[0].broken_lines == session.id.startswith("130d7b7e")
            for item in result.items:
                assert "injection_suspected" not in item.flags
                if item.excerpt:
                    source = typed(json.loads(lines[session.id][item.citation.first - 1]))
                    words = iter(re.findall(r"\w+", source))
                    assert all(
                        w in words for w in re.findall(r"\w+", without_markers(item.excerpt))
                    )
                    traced += 1
    assert traced >= 20


def test_three_corrections_and_a_failing_script_are_what_its_author_needs(ak, lines):
    ak.write(
        ak.skill("test-repo", "Try a strategy in a scratch repository.") / "test-harness.sh", ""
    )
    items = improve_skill("test-repo", ["f6833005"]).evidence.scored
    assert [i.citation.first for i in items if i.kind == "correction"] == [200, 204, 241]
    assert {i.file for i in items if i.kind == "failure"} == {"test-harness.sh"}


@pytest.mark.parametrize(("name", "session"), [("changelog", "fddf9dc4"), ("simplify", "76731dd6")])
def test_a_skill_typed_after_other_work_claims_none_of_it(lines, name, session):
    assert improve_skill(name, [session]).evidence.tasks == ()


def test_a_session_that_leaves_the_project_loses_only_those_turns(lines):
    (report,) = improve_skill("unused", ["130d7b7e"]).sessions
    assert (report.turns, report.dropped_turns) == (2, 3)
