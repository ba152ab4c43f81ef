"""Reads the sessions of Gemini CLI."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agentkit import find_host
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Directory,
    Event,
    HostNote,
    Interruption,
    LineInfo,
    Record,
    SessionFile,
    SkillUse,
    Skipped,
    ToolRun,
    Topic,
    TranscriptReader,
    UserWords,
    clip,
    json_events,
    string,
)

_HOST = find_host("gemini")
_SESSION = re.compile(r"session-.*-(\w{8})\.jsonl")
# What each tool does, and which of its arguments it does it to.
_TOOLS = {
    "run_shell_command": (Action.COMMAND, "command"),
    "read_file": (Action.READ, "file_path"),
    "list_directory": (Action.READ, "dir_path"),
    "replace": (Action.EDIT, "file_path"),
    "write_file": (Action.EDIT, "file_path"),
    "activate_skill": (Action.SKILL, "name"),
}
_FAILED = re.compile(r"^Exit Code: (?!0\b)-?\d+$", re.MULTILINE)
_UNKNOWN_SKILL = re.compile("allowed values|not found")
# The files that `@name` brings in follow this line, in the same message.
_ATTACHED = "--- Content from referenced files ---"


class GeminiSessions:
    """The files in `<gemini home>/tmp/<project>/chats`."""

    name = "gemini"

    def locate(self, project: Path) -> Iterator[SessionFile]:
        """List the sessions of each folder that stands for the project or a part of it."""
        for folder, root in _roots():
            if Path(root).is_relative_to(project):
                for path in folder.glob("chats/session-*.jsonl"):
                    if named := _SESSION.fullmatch(path.name):
                        yield SessionFile(named[1], path, filed_here=True)

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a session."""
        chat = _Chat()
        yield from json_events(lines, chat.read)
        yield from [chat.last] if chat.last else []


def _roots() -> Iterator[tuple[Path, str]]:
    """Each folder of sessions, with the directory that they started in."""
    for marker in Path(_HOST.home(), "tmp").glob("*/.project_root"):
        with suppress(OSError, ValueError):
            if marker.is_file():
                yield marker.parent, marker.read_text(encoding="utf-8").strip()


class _Chat:
    """A message is written again whenever it changes, so each part of it counts the first time."""

    def __init__(self) -> None:
        self.last: LineInfo | None = None
        self._subagent = False
        self._seen: set[str] = set()
        self._call_lines: dict[str, int] = {}

    def read(self, line: int, record: Record) -> list[Event]:
        if "projectHash" in record:
            # A session names its directory only by a hash. A subagent's "user" is the model.
            self._subagent = record.get("kind") == "subagent"
            roots = {hashlib.sha256(root.encode()).hexdigest(): root for _, root in _roots()}
            root = None if self._subagent else roots.get(record["projectHash"])
            return [Directory(line, root)] if root else []
        if self._subagent or any(key.startswith("$") for key in record):
            return []
        kind = record["type"]
        if kind not in ("user", "gemini", "info", "warning", "error"):
            return [Skipped(line, broken=False)]
        id = string(record["id"])
        self.last = LineInfo(line, time=str(record.get("timestamp", "")))
        texts = _texts(record["content"])
        is_new = any(texts) and id not in self._seen
        self._seen.update([id] if is_new else [])
        if kind == "gemini":
            said = [AgentText(line, clip("".join(texts)))] if is_new else []
            return [
                *said,
                *(e for call in record.get("toolCalls", ()) for e in self._call(line, call)),
            ]
        if kind == "user" and is_new:
            events = _prompt(line, _texts(record.get("displayContent") or texts), texts)
            return [*events, self.last._replace(id=id)] if events else []
        return [Interruption(line)] if is_new and texts == ["Request cancelled."] else []

    def _call(self, line: int, call: Record) -> list[Event]:
        id, status = string(call["id"]), call["status"]
        call_line = self._call_lines.setdefault(id, line)
        if id in self._seen or status not in ("success", "error", "cancelled"):
            return []
        self._seen.add(id)
        action, argument = _TOOLS.get(call["name"], (Action.OTHER, ""))
        target = string(call["args"].get(argument) or "")
        if status == "cancelled":
            return [Interruption(line, rejected=True, target=target)]
        responses = [
            part["functionResponse"]["response"]
            for part in call.get("result") or ()
            if "functionResponse" in part
        ]
        output = "\n".join(str(each.get("output") or each.get("error") or "") for each in responses)
        if action is Action.SKILL and status == "success":
            return [SkillUse(call_line, target), HostNote(line, Topic.SKILL_TEXT, output)]
        if action is Action.SKILL:
            unknown = _UNKNOWN_SKILL.search(output)
            return [HostNote(call_line, Topic.UNKNOWN_SKILL, target)] if unknown else []
        failed = status == "error" or (action is Action.COMMAND and bool(_FAILED.search(output)))
        return [ToolRun(line, call_line, action, clip(target), clip(output), failed)]


def _texts(content: str | list[Record] | list[str]) -> list[str]:
    parts = [content] if isinstance(content, str) else content
    texts = (
        part if isinstance(part, str) else None if part.get("thought") else part.get("text")
        for part in parts
    )
    return [string(text) for text in texts if text]


def _prompt(line: int, shown: list[str], sent: list[str]) -> list[Event]:
    """`shown` is what the user typed, and `sent` what the model got."""
    typed = "\n".join(text for text in shown if not _HOST.is_machine_turn(text.strip()))
    typed = re.split(f"{_ATTACHED}|<(?:hook|session)_context>", typed)[0].strip()
    notes = [HostNote(line, Topic.HOOK_CONTEXT, t) for t in sent if t.startswith("<hook_context>")]
    return [UserWords(line, typed), *notes] if typed else []


def ak_transcript_readers() -> list[TranscriptReader]:
    """Declare the reader."""
    return [GeminiSessions()]
