"""Turns the lines of one rollout into events."""

from __future__ import annotations

import hashlib
import re

import orjson

from agentkit import find_host
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Directory,
    Event,
    HostNote,
    Interruption,
    LineInfo,
    Place,
    Record,
    SkillUse,
    Skipped,
    Spent,
    Subagent,
    Tokens,
    ToolRun,
    Topic,
    UserWords,
    clip,
    string,
)
from agentkit.sdk.hosts import dig

HOST = find_host("codex")
_BOOKKEEPING = ("token_usage_record", "world_state", "inter_agent_communication_metadata")
_SHELLS = ("exec_command", "shell", "shell_command")
_INJECTED_SKILL = re.compile(r"(?s)\s*<skill>\s*<name>([^<\n]+)</name>(?:\s*<path>.*?</path>)?(.*)")
_LISTED_SKILL = re.compile(r"^- (.+?): .*\(file: .*SKILL\.md\)$", re.MULTILINE)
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
        self._own_from = 0
        """The ordinal at which a subagent's copy of its parent ends."""
        self._history = ""
        """A digest of the first thread's id and every prompt since, which a fork repeats."""
        self._scripted = False
        self._open_turn = False
        self._place = Place.PROMPT
        self._calls: dict[str, ToolRun] = {}
        self._processes: dict[int, str] = {}
        self._polls: dict[str, str] = {}
        self._script_line = 0
        self._reported: set[str] = set()
        """The ids of the calls that have ended."""
        self._last: tuple[int, Record] | None = None

    def read(self, line: int, record: Record) -> list[Event]:
        """The events of one line."""
        kind, payload = record["type"], record.get("payload", {})
        if kind in _BOOKKEEPING or record.get("ordinal", self._own_from) < self._own_from:
            return []
        if kind == "session_meta":
            return self._begin(line, record, payload)
        if kind == "turn_context":
            return [Directory(line, string(payload["cwd"]))]
        if kind == "compacted":
            return [HostNote(line, Topic.COMPACTION)]
        if kind not in ("event_msg", "response_item"):
            return [Skipped(line, broken=False)]
        events = self._message(line, payload) if kind == "event_msg" else self._item(line, payload)
        self._last = line, record
        for words in [event for event in events if type(event) is UserWords]:
            self._history = hashlib.sha256(ascii((self._history, words.text)).encode()).hexdigest()
            # Ids that merely count, such as `item-1`, are the same in every session.
            id = str(payload.get("item", {}).get("id", ""))
            events.append(_info(line, record, id if len(id) > 20 else self._history))
            events += [HostNote(line, Topic.SCRIPTED)] if self._scripted else []
        return events

    def _begin(self, line: int, record: Record, meta: Record) -> list[Event]:
        """A thread's header. That of a fork or a subagent is followed by its parent's."""
        self._history = str(meta.get("forked_from_id") or meta.get("id") or meta)
        source = meta.get("source")
        self._scripted = source == "exec"
        about = _info(line, record)._replace(version=str(meta.get("cli_version", "")))
        events: list[Event] = [Directory(line, string(meta["cwd"])), about]
        if isinstance(source, dict) and "subagent" in source:
            self._own_from = int(meta.get("subagent_history_start_ordinal") or 0)
            spawner = dig(source, str, "subagent", "thread_spawn", "parent_thread_id")
            self._history = string(meta.get("parent_thread_id") or spawner or "unknown")
            events.insert(0, HostNote(line, Topic.PARENT, self._history))
        return events

    def finish(self) -> list[Event]:
        """What is left at the end of the file."""
        return [_info(*self._last)] if self._last else []

    def _words(self, line: int, message: str) -> list[Event]:
        said = _own_words(message)
        if not said:
            return []
        words = UserWords(line, said, self._place)
        self._place = Place.MID_TURN if self._open_turn else Place.PROMPT
        return [words]

    def _completed(self, line: int, item: Record) -> list[Event]:
        """Newer rollouts record each step once, when it is complete."""
        kind = item["type"]
        if kind in ("UserMessage", "AgentMessage"):
            text = "\n".join(block["text"] for block in item["content"] if "text" in block)
            return (
                self._words(line, text) if kind == "UserMessage" else [AgentText(line, clip(text))]
            )
        if kind == "SubAgentActivity" and item["kind"] == "started":
            return [Subagent(line, string(item["agent_thread_id"]))]
        if kind not in ("CommandExecution", "FileChange") or item.get("id") in self._reported:
            return []
        if kind == "FileChange":
            action, target, output = Action.EDIT, "\n".join(item["changes"]), item.get("stderr")
        else:
            action, target = Action.COMMAND, _script(item["command"])
            output = item.get("aggregated_output")
        if item.get("status") == "declined":
            return [Interruption(line, rejected=True, target=target)]
        call = str(item.get("id"))
        begun = ToolRun(line, self._script_line or line, action, clip(target), "", False, "exec")
        self._calls.setdefault(call, begun)
        failed = item.get("status") == "failed" or bool(item.get("exit_code"))
        return self._finish(line, call, output or "", failed)

    def _message(self, line: int, payload: Record) -> list[Event]:
        match payload["type"]:
            case "item_completed":
                return self._completed(line, payload["item"])
            case "user_message":
                return self._words(line, payload["message"])
            case "agent_message":
                return [AgentText(line, clip(string(payload["message"])))]
            case "task_started" | "task_complete" | "turn_aborted" as mark:
                self._open_turn, self._place = mark == "task_started", Place.PROMPT
                return [Interruption(line)] if payload.get("reason") == "interrupted" else []
            case "token_count" if counts := payload.get("info"):
                # The same counts are sent again whenever the rate limits change.
                return [Spent(line, str(counts["total_token_usage"]), _tokens(counts))]
            case "exec_command_end":
                output = payload.get("aggregated_output", "")
                return self._finish(line, payload["call_id"], output, payload["exit_code"] != 0)
        return []

    def _item(self, line: int, payload: Record) -> list[Event]:
        match payload["type"]:
            case "message" if payload["role"] == "user":
                # This role repeats the user's words among much that is not theirs.
                texts = [block.get("text", "") for block in payload["content"]]
                events: list[Event] = []
                for use in filter(None, map(_INJECTED_SKILL.match, texts)):
                    events.append(SkillUse(line, use[1], by_user=True))
                    events.append(HostNote(line, Topic.SKILL_TEXT, use[2].replace("</skill>", "")))
                return events
            case "message" if payload["role"] == "developer":
                text = "\n".join(block.get("text", "") for block in payload["content"])
                if listed := _LISTED_SKILL.findall(text):
                    return [HostNote(line, Topic.SKILL_LIST, "\n".join(listed))]
                return [HostNote(line, Topic.HOOK_CONTEXT, text)]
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
        # The commands inside a script have records of their own.
        self._script_line = line if payload["name"] == "exec" else 0
        if self._script_line:
            return []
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
        self._calls[payload["call_id"]] = ToolRun(
            line, line, action, clip(target), "", False, payload["name"]
        )
        return []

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
        if run is None:
            return []
        self._reported.add(call)
        return [run._replace(line=line, output=clip(string(output), run.target), failed=failed)]


def _info(line: int, record: Record, id: str = "") -> LineInfo:
    return LineInfo(line, id, str(record.get("timestamp", "")))


def _tokens(counts: Record) -> Tokens:
    last = counts["last_token_usage"]
    cached = int(last.get("cached_input_tokens") or 0)
    return Tokens(int(last["input_tokens"]) - cached, cached, int(last["output_tokens"]))


def _script(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return " ".join(command[2:] if command[1:2] in (["-lc"], ["-c"], ["-Command"]) else command)


def _own_words(message: str) -> str:
    said = message.strip()
    if said.startswith(_EDITOR_CONTEXT):
        return said.rpartition(_EDITOR_REQUEST)[2].strip() if _EDITOR_REQUEST in said else ""
    return "" if HOST.is_machine_turn(said) else said
