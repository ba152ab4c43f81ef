"""Reads the sessions of Gemini CLI."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from agentkit import find_host, list_projects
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
    Spent,
    Subagent,
    Tokens,
    ToolRun,
    Topic,
    TranscriptReader,
    UserWords,
    clip,
    json_events,
    string,
)
from agentkit.sdk.files import is_within, read_regular

_HOST = find_host("gemini")
_SESSION = re.compile(r"session-.*-(\w{8})\.jsonl?")
_LARGEST_DOCUMENT = 256 << 20
_INSTRUCTIONS = re.compile(r"(?s)<instructions>(.*)</instructions>")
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
        roots = _roots() | {_hash(str(project)): str(project)}
        for folder in Path(_HOST.home(), "tmp").glob("*"):
            root = _marked_root(folder) or roots.get(folder.name)
            if project == project.parent or (root and is_within(root, str(project))):
                for path in folder.glob("chats/session-*.json*"):
                    if named := _SESSION.fullmatch(path.name):
                        yield SessionFile(named[1], path, filed_here=bool(root))

    def subagents(self, session: SessionFile) -> Iterator[SessionFile]:
        """List the files in the folder that has the session's whole id for its name."""
        for path in session.path.parent.glob(f"{session.id}*/*.jsonl"):
            yield SessionFile(path.stem, path)

    def unpack(self, file: BinaryIO) -> BinaryIO:
        """An older session is one JSON document. Its header and each message count as a line."""
        first = file.readline(_LARGEST_DOCUMENT)
        file.seek(0)
        if first.strip().endswith(b"}") and b'"messages"' not in first:
            return file
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            header = json.loads(file.read(_LARGEST_DOCUMENT))
            records = [header, *header.pop("messages")]
            return BytesIO("".join(f"{json.dumps(record)}\n" for record in records).encode())
        file.seek(0)
        return file

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a session."""
        chat = _Chat()
        yield from json_events(lines, chat.read)
        yield from [chat.last] if chat.last else []


def _roots() -> dict[str, str]:
    """The directories that sessions may have started in, by the hash that a session gives."""
    marked = map(_marked_root, Path(_HOST.home(), "tmp").glob("*"))
    # Older releases left no mark, so the folders that the user works in are tried.
    here = map(str, (Path.cwd(), *Path.cwd().parents))
    registered = (entry.dir for entry in list_projects())
    return {_hash(root): root for root in (*marked, *here, *map(str, registered)) if root}


def _marked_root(folder: Path) -> str:
    with suppress(OSError, ValueError):
        return read_regular(folder / ".project_root", 1 << 16).decode().strip()
    return ""


def _hash(root: str) -> str:
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()


class _Chat:
    """A message is written again whenever it changes, so each part of it counts the first time."""

    def __init__(self) -> None:
        self.last: LineInfo | None = None
        self._seen: set[str] = set()
        self._call_lines: dict[str, int] = {}

    def read(self, line: int, record: Record) -> list[Event]:
        if "projectHash" in record:
            # Of a session in an unknown directory, the user's own Skills still count.
            root = _roots().get(record["projectHash"], _HOST.home())
            started = LineInfo(line, time=str(record.get("startTime", "")))
            if record.get("kind") == "subagent":
                return [HostNote(line, Topic.PARENT, "unknown"), Directory(line, root), started]
            return [Directory(line, root), started]
        if any(key.startswith("$") for key in record):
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
                *([Spent(line, id, _tokens(record["tokens"]))] if record.get("tokens") else []),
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
            text = "".join(_INSTRUCTIONS.findall(output))
            return [SkillUse(call_line, target), HostNote(line, Topic.SKILL_TEXT, text or output)]
        if action is Action.SKILL:
            unknown = _UNKNOWN_SKILL.search(output)
            return [HostNote(call_line, Topic.UNKNOWN_SKILL, target)] if unknown else []
        failed = status == "error" or (action is Action.COMMAND and bool(_FAILED.search(output)))
        output = clip(output, target)
        run = ToolRun(line, call_line, action, clip(target), output, failed, string(call["name"]))
        return [run, Subagent(line, string(call["agentId"]))] if "agentId" in call else [run]


def _tokens(counts: Record) -> Tokens:
    sent, cached, tool, output, thoughts = (
        int(counts.get(key) or 0) for key in ("input", "cached", "tool", "output", "thoughts")
    )
    return Tokens(sent - cached + tool, cached, output + thoughts)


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
