"""Turns the lines of one rollout into events."""

from __future__ import annotations

import re

import orjson

from agentkit import find_host
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Directory,
    Event,
    Interruption,
    Place,
    Record,
    SkillUse,
    Skipped,
    ToolRun,
    UserWords,
    clip,
    string,
)

HOST = find_host("codex")
_SHELLS = ("exec_command", "shell", "shell_command")
_INJECTED_SKILL = re.compile(r"\s*<skill>\s*<name>([^<\s]+)</name>")
# The model picks a Skill by reading its file.
_READ_SKILL = re.compile(r"\b(?:cat|sed|head|nl)\s[^|;&>]{0,500}?skills/([\w.:-]+)/SKILL\.md")
_PATCHED_FILE = re.compile(r"^\*\*\* \w+ File: (.+)", re.MULTILINE)
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_EDITOR_REQUEST = "## My request for Codex:"
_REJECTED = ("aborted by user", "exec command rejected by user", "patch rejected by user")
_PATCH_FAILED = "apply_patch verification failed"
_MOST_OPEN_CALLS = 1000


class Rollout:
    """What must be remembered from one line to the next."""

    def __init__(self) -> None:
        self._subagent = False
        self._open_turn = False
        self._place = Place.PROMPT
        self._calls: dict[str, ToolRun] = {}
        self._processes: dict[int, str] = {}
        self._polls: dict[str, str] = {}

    def read(self, line: int, record: Record) -> list[Event]:
        """The events of one line."""
        kind, payload = record["type"], record.get("payload", {})
        if kind == "session_meta":
            # A subagent's "user" is the parent model, so its rollout is nobody's session.
            source = payload.get("source")
            self._subagent |= isinstance(source, dict) and "subagent" in source
        if self._subagent or kind == "compacted":
            return []
        if kind in ("session_meta", "turn_context"):
            return [Directory(line, string(payload["cwd"]))]
        if kind == "event_msg":
            return self._message(line, payload)
        if kind == "response_item":
            return self._item(line, payload)
        return [Skipped(line, broken=False)]

    def _message(self, line: int, payload: Record) -> list[Event]:
        match payload["type"]:
            case "user_message":
                said = _own_words(payload["message"])
                if not said:
                    return []
                words = UserWords(line, said, self._place)
                self._place = Place.MID_TURN if self._open_turn else Place.PROMPT
                return [words]
            case "agent_message":
                return [AgentText(line, clip(string(payload["message"])))]
            case "task_started" | "task_complete" | "turn_aborted" as mark:
                self._open_turn, self._place = mark == "task_started", Place.PROMPT
                return [Interruption(line)] if payload.get("reason") == "interrupted" else []
            case "exec_command_end":
                output = payload.get("aggregated_output", "")
                return self._finish(line, payload["call_id"], output, payload["exit_code"] != 0)
        return []

    def _item(self, line: int, payload: Record) -> list[Event]:
        match payload["type"]:
            case "message" if payload["role"] == "user":
                # This role repeats the user's words among much that is not theirs.
                found = (_INJECTED_SKILL.match(b.get("text", "")) for b in payload["content"])
                return [SkillUse(line, skill[1], by_user=True) for skill in found if skill]
            case "function_call" | "custom_tool_call":
                return self._call(line, payload)
            case "function_call_output" | "custom_tool_call_output":
                return self._output(line, payload)
        return []

    def _call(self, line: int, payload: Record) -> list[Event]:
        if len(self._calls) >= _MOST_OPEN_CALLS:
            self._calls.clear()
            self._processes.clear()
        action, target = Action.OTHER, ""
        if payload["name"] == "write_stdin":
            process = orjson.loads(payload["arguments"])["session_id"]
            self._polls[payload["call_id"]] = self._processes.get(process, "")
            return []
        if payload["name"] in _SHELLS:
            arguments = orjson.loads(payload["arguments"])
            command = arguments.get("cmd") or arguments["command"]
            action, target = Action.COMMAND, _script(command)
        elif payload["name"] == "apply_patch":
            action, target = Action.EDIT, "\n".join(_PATCHED_FILE.findall(payload.get("input", "")))
        self._calls[payload["call_id"]] = ToolRun(line, line, action, clip(target), "", False)
        return [SkillUse(line, name) for name in _READ_SKILL.findall(clip(target))]

    def _output(self, line: int, payload: Record) -> list[Event]:
        call = self._polls.pop(payload["call_id"], payload["call_id"])
        output = payload["output"] if isinstance(payload["output"], str) else ""
        if output.startswith('{"output"'):
            result = orjson.loads(output)
            return self._finish(line, call, result["output"], result["metadata"]["exit_code"] != 0)
        if output.startswith(_REJECTED):
            run = self._calls.pop(call, None)
            return [Interruption(line, rejected=True, target=run.target if run else "")]
        header, found, printed = output.partition("\nOutput:\n")
        if running := _RUNNING.search(header):
            self._processes[int(running[1])] = call
            return []
        if found and (code := _EXIT.search(header)):
            return self._finish(line, call, printed, code[1] != "0")
        return self._finish(line, call, output, output.startswith(_PATCH_FAILED))

    def _finish(self, line: int, call: str, output: str, failed: bool) -> list[Event]:
        # A command's end can be recorded twice; the first record closes the call.
        run = self._calls.pop(call, None)
        return [run._replace(line=line, output=clip(string(output)), failed=failed)] if run else []


def _script(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return " ".join(command[2:] if command[1:2] in (["-lc"], ["-c"]) else command)


def _own_words(message: str) -> str:
    said = message.strip()
    if said.startswith(_EDITOR_CONTEXT):
        return said.rpartition(_EDITOR_REQUEST)[2].strip() if _EDITOR_REQUEST in said else ""
    return "" if HOST.is_machine_turn(said) else said
