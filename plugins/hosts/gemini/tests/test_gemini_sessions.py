import hashlib
import json

import pytest

from agentkit import read_episodes, read_history, read_prompts
from agentkit.testing.checks.evidence import check_reader
from agentkit_host_gemini.sessions import GeminiSessions

NOTE = '<hook_context>Skills that may bear on this request.\n- "deploy"</hook_context>'


def called(id, tool, status, response, **arguments):
    result = [{"functionResponse": {"response": response}}]
    call = {"id": id, "name": tool, "args": arguments, "status": status, "result": result}
    return {"id": id * 2, "type": "gemini", "content": "", "toolCalls": [call]}


def test_each_part_of_a_session_counts_once(ak):
    failing = called("c", "run_shell_command", "success", {"output": "Exit Code: 2"}, command="up")
    records = [
        {"projectHash": hashlib.sha256(bytes(ak.project)).hexdigest(), "kind": "main"},
        {"id": "0", "type": "user", "content": [{"text": "<session_context>x</session_context>"}]},
        {"id": "1", "type": "user", "content": [{"text": "ship it"}, {"text": NOTE}]},
        {"$set": {"lastUpdated": "now"}},
        called("a", "activate_skill", "error", {"error": "one of the allowed values"}, name="gone"),
        called("b", "activate_skill", "scheduled", {}, name="deploy"),
        called("b", "activate_skill", "success", {"output": "Tag it."}, name="deploy"),
        failing,
        failing,
        {"id": "2", "type": "user", "content": "see a.py: x = 1", "displayContent": "see @a.py"},
    ]
    lines = [f"{json.dumps(record)}\n".encode() for record in records]
    ak.write(ak.home / ".gemini/tmp/shop/.project_root", str(ak.project))
    ak.write(ak.home / ".gemini/tmp/shop/chats/session-2026-01-02-ab12cd34.jsonl", b"".join(lines))
    check_reader(GeminiSessions(), lines)
    (session,) = read_history().sessions
    assert [(m.kind, m.skill, m.first, m.repeats) for m in session.moments] == [
        ("note", "deploy", 3, 1),
        ("refused", "gone", 5, 1),
        ("use", "deploy", 6, 1),
        ("failure", "deploy", 8, 1),
    ]
    assert [prompt.text for prompt in read_prompts()] == ["ship it", "see @a.py"]


@pytest.mark.parametrize("indent", [2, None])
def test_an_older_session_is_one_document_in_a_folder_named_by_a_hash(ak, indent):
    folder = ak.skill("deploy", "Ship a release.", root=".gemini/skills")
    digest = hashlib.sha256(bytes(ak.project)).hexdigest()
    used = called("b", "activate_skill", "success", {"output": "Tag it."}, name="deploy")
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 2}
    messages = [
        {"id": "1", "type": "user", "content": "ship it"},
        used,
        {"id": "2", "type": "gemini", "content": "Shipped.", "tokens": tokens},
    ]
    document = json.dumps({"projectHash": digest, "messages": messages}, indent=indent)
    ak.write(ak.home / f".gemini/tmp/{digest}/chats/session-2025-12-02-ab12cd34.json", document)
    for project in (None, "."):
        (use,) = read_episodes(project=project)
        assert (use.path, use.tokens) == (str(folder / "SKILL.md"), (40, 60, 7))
