import json
import sys
from importlib import import_module

import pytest

from agentkit import read_episodes, read_prompts
from agentkit.sdk.evidence import Interruption, SkillUse, Skipped, ToolRun, UserWords
from agentkit.testing.checks.evidence import check_reader
from agentkit_scanner_codex import ak_transcript_readers

(READER,) = ak_transcript_readers()
ID = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000"


def line(kind, **payload):
    return json.dumps({"type": kind, "payload": payload}).encode()


def said(message):
    return line("event_msg", type="user_message", message=message)


def as_user(text):
    return line("response_item", type="message", role="user", content=[{"text": text}])


def call(id, name, **arguments):
    fields = {"call_id": id, "name": name, "arguments": json.dumps(arguments)}
    return line("response_item", type="function_call", **fields)


def output(id, text):
    return line("response_item", type="function_call_output", call_id=id, output=text)


def events(kind, *lines):
    found = READER.events([line("session_meta", cwd="/work"), *lines])
    return [event[1:] for event in found if isinstance(event, kind)]


def test_it_conforms():
    check_reader(READER, [line("session_meta", cwd="/work"), said("hello")])


def test_the_user_s_words_are_found_once_and_nothing_else_is():
    assert events(
        UserWords,
        line("event_msg", type="task_started"),
        as_user("<environment_context>x</environment_context>"),
        as_user("# AGENTS.md instructions"),
        as_user("fix it"),
        said("fix it"),
        said("<subagent_notification>x</subagent_notification>"),
        said("not that file"),
        line("event_msg", type="agent_message", message="x"),
        line("event_msg", type="task_complete"),
        said("# Context from my IDE setup:\nx\n## My request for Codex:\nnow test it"),
    ) == [("fix it", "prompt"), ("not that file", "mid_turn"), ("now test it", "prompt")]


def test_a_subagent_s_rollout_gives_no_prompt(ak):
    meta = line("session_meta", cwd="/work", source={"subagent": "review"})
    ak.write(ak.home / f".codex/sessions/rollout-2026-{ID}.jsonl", meta + b"\n" + said("review it"))
    assert [prompt.text for prompt in read_prompts() if prompt.text] == []


def test_a_skill_that_the_user_names_is_injected():
    injected = as_user("<skill>\n<name>rollout</name>\nbody</skill>")
    assert events(SkillUse, injected) == [("rollout", True, "call", False)]


@pytest.mark.parametrize(
    "ending",
    [
        [output("1", "Process exited with code 1\nOutput:\nboom")],
        [output("1", json.dumps({"output": "boom", "metadata": {"exit_code": 1}}))],
        [
            line(
                "event_msg",
                type="exec_command_end",
                call_id="1",
                exit_code=1,
                aggregated_output="boom",
            ),
            output("1", "Process exited with code 1\nOutput:\nboom"),
        ],
        [
            output("1", "Process running with session ID 7\nOutput:\n"),
            call("2", "write_stdin", session_id=7),
            output("2", "Process exited with code 1\nOutput:\nboom"),
        ],
    ],
)
def test_a_command_is_one_run_however_its_end_is_recorded(ending):
    start = call("1", "shell", command=["bash", "-lc", "make"])
    assert events(ToolRun, start, *ending) == [(2, "command", "make", "boom", True, "shell")]


def item(kind, **fields):
    return line("event_msg", type="item_completed", item={"type": kind, **fields})


def test_completed_items_are_the_steps_of_a_newer_rollout():
    command = {"id": "e", "command": ["bash", "-lc", "make"], "aggregated_output": "boom"}
    lines = [
        as_user("fix it"),
        item("UserMessage", content=[{"type": "text", "text": "fix it"}, {"type": "image"}]),
        line("response_item", type="custom_tool_call", call_id="1", name="exec", input="text()"),
        item("CommandExecution", **command, exit_code=2),
        line("response_item", type="custom_tool_call_output", call_id="1", output=[]),
        line("world_state"),
        line("token_usage_record"),
    ]
    assert events(UserWords, *lines) == [("fix it", "prompt")]
    assert events(ToolRun, *lines) == [(4, "command", "make", "boom", True, "exec")]
    assert events(Skipped, *lines) == []


def test_a_compressed_rollout_is_read(ak):
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    content = zstd.compress(line("session_meta", cwd="/work") + b"\n" + said("fix it") + b"\n")
    ak.write(ak.home / f".codex/sessions/rollout-2026-01-02-{ID}.jsonl.zst", content)
    assert [(prompt.line, prompt.text) for prompt in read_prompts()] == [(2, "fix it")]


def test_interruptions_and_unknown_lines():
    lines = [line("event_msg", type="turn_aborted", reason="interrupted"), line("hologram"), b"{"]
    assert events(Interruption, *lines) == [(False, "")]
    assert events(Skipped, *lines) == [(False,), (True,)]


def test_rollouts_are_found_under_the_codex_home(ak, monkeypatch):
    path = ak.write(f"codex/archived_sessions/rollout-2026-01-02T03-04-05-{ID}.jsonl", "")
    monkeypatch.setenv("CODEX_HOME", str(ak.project / "codex"))
    assert [file[:3] for file in READER.locate(ak.project)] == [(ID, path, False)]


def spent(total):
    last = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 5}
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": last}
    return line("event_msg", type="token_count", info=info)


def reads(name):
    command = f"cat .agents/skills/{name}/SKILL.md"
    return [call(name, "exec_command", cmd=command), output(name, "Exit code: 0\nOutput:\nGo.")]


@pytest.mark.parametrize(
    "origin",
    [{"forked_from_id": ID}, {"source": {"subagent": {"thread_spawn": {"parent_thread_id": ID}}}}],
)
def test_what_a_fork_or_a_child_replays_counts_once(ak, origin):
    other = ID.replace("0000", "1111")
    first = [said("ship it"), *reads("ship"), spent(105), spent(105)]
    parent = [line("session_meta", id=ID, cwd="/work"), *first]
    own = [said("now audit the release"), *reads("audit"), spent(210)]
    child = [line("session_meta", id=other, cwd="/work", **origin), *parent, *own]
    for id, lines in ((ID, parent), (other, child)):
        ak.write(ak.home / f".codex/sessions/rollout-2026-{id}.jsonl", b"\n".join(lines))
    assert sorted((use.skill, use.tokens) for use in read_episodes()) == [
        ("audit", (40, 60, 5)),
        ("ship", (40, 60, 5)),
    ]
