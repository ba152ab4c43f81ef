"""Finds OpenCode's sessions, and turns their messages into events."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from agentkit.sdk import evidence
from agentkit.sdk.evidence import Event, HostNote, Place, Record, SessionFile, Topic, string
from agentkit.sdk.files import is_within
from agentkit.sdk.hosts import dig

from . import OpenCode, database
from .commands import Commands, Templates, find_command
from .tools import tool_events

# Their text shows whether OpenCode ran its own, or a Skill or command that has taken the name.
_OWN_COMMANDS = ("init", "review")
_BOOKKEEPING = {"step-start", "reasoning", "file", "agent", "snapshot", "patch", "retry"}


class OpenCodeReader:
    name = OpenCode.name

    def __init__(self) -> None:
        self._commands = Commands()

    def locate(self, project: Path) -> Iterator[SessionFile]:
        self._commands = Commands()  # their files may have changed since the last time
        files: list[SessionFile] = []
        failures = []
        for path in database.database_paths():
            try:
                files += self._sessions_in(path, project)
            except evidence.UnreadableError as error:
                failures.append(error)
        # A backup holds the same sessions again, so each is read where it is newest.
        files.sort(key=lambda file: file.updated or 0)
        yield from {file.id: file for file in files}.values()
        if failures:
            raise failures[0]

    def _sessions_in(self, path: Path, project: Path) -> Iterator[SessionFile]:
        sessions = database.list_sessions(path)
        everywhere = project == project.parent
        digests = {
            directory: hashlib.sha256(ascii(self._commands.at(directory)).encode()).hexdigest()[:16]
            for directory in {session.directory for session in sessions}
            if everywhere or is_within(unicodedata.normalize("NFC", directory), str(project))
        }
        for session in sessions:
            if digest := digests.get(session.directory):
                yield SessionFile(
                    session.id, path, filed_here=True, updated=session.updated, depends_on=digest
                )

    def lines(self, file: SessionFile) -> Iterator[bytes]:
        return database.session_records(file.path, file.id)

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        return evidence.json_events(lines, _Conversation(self._commands).events_of)


class _Conversation:
    """Reads one session's records in order, since a part is understood through its message."""

    def __init__(self, commands: Commands) -> None:
        self.commands = commands
        self.session: Record = {}
        self.message: Record = {}
        self.message_id = ""
        self.busy_until = 0
        """When the agent finished its last message, in milliseconds."""
        self.invoked = ""
        """The Skill or command that the user named in this turn."""
        self.prompt, self.overflowed = "", False
        """After an overflow of the context, OpenCode stores the last prompt again, unmarked."""

    def events_of(self, line: int, record: Record) -> Iterator[Event]:
        match record:
            case {"session": {"directory": str(directory)} as session}:
                self.session = session
                if session.get("parent"):
                    yield HostNote(line, Topic.PARENT, string(session["parent"]))
                yield evidence.Directory(line, directory)
            case {"id": id, "message": {"role": str()} as message}:
                self.message_id, self.message = id, message
                if message["role"] == "assistant":
                    self.busy_until = int(message["time"].get("completed", 0))
                if dig(message, str, "error", "name") == "MessageAbortedError":
                    yield evidence.Interruption(line)
            case {"of": self.message_id, "part": part}:
                yield self._line_info(line, part)
                yield from self._part_events(line, part)
            case _:  # such as the part of a broken message, whose speaker is unknown
                yield evidence.Skipped(line, broken=True)

    def _line_info(self, line: int, part: Record) -> evidence.LineInfo:
        created = self.message["time"]["created"]
        time = datetime.fromtimestamp(created / 1000, UTC).isoformat()
        return evidence.LineInfo(line, self._copy_id(line), time, self.session.get("version", ""))

    def _copy_id(self, line: int) -> str:
        """A fork gives its copies new ids, but keeps their times and their order.

        It copies no subagent, and those that start together may share their times.
        """
        subagent = self.session["id"] if self.session.get("parent") else ""
        return f"opencode{subagent}-{self.message['time']['created']}-{line}"

    def _part_events(self, line: int, part: Record) -> Iterator[Event]:
        match part["type"]:
            case "text":
                yield from self._text_events(line, part)
            case "subtask":
                yield from self._invocation(line, string(part.get("command", "")), "")
                if part.get("command") in _OWN_COMMANDS:
                    yield HostNote(line, Topic.SKILL_TEXT, string(part.get("prompt", "")))
            case "tool" if part["tool"] == "skill" and self._follows_its_command(part):
                pass
            case "tool":
                yield from tool_events(line, part)
            case "step-finish":
                yield evidence.Spent(line, self._copy_id(line), _tokens(part["tokens"]))
            case "compaction":
                self.overflowed = bool(part.get("overflow"))
                yield HostNote(line, Topic.COMPACTION)
            case other if other not in _BOOKKEEPING:
                yield evidence.Skipped(line, broken=False)

    def _text_events(self, line: int, part: Record) -> Iterator[Event]:
        if part.get("synthetic") or part.get("ignored"):
            return  # OpenCode's own text, such as an attached file
        if self.message["role"] == "user":
            yield from self._prompt_events(line, string(part["text"]))
        elif not self.message.get("summary"):  # of a compaction
            yield evidence.AgentText(line, evidence.clip(string(part["text"])))

    def _prompt_events(self, line: int, text: str) -> Iterator[Event]:
        repeated = self.overflowed and text == self.prompt
        self.prompt, self.overflowed = text, False
        if repeated:
            return
        if self.session.get("headless"):
            yield HostNote(line, Topic.SCRIPTED)
        self.invoked = ""
        # The command that started a subagent has been counted in its parent.
        if not self.session.get("parent") and (command := find_command(text, self.templates)):
            yield from self._invocation(line, command.name, command.arguments)
            if command.skill_text or command.name in _OWN_COMMANDS:
                yield HostNote(line, Topic.SKILL_TEXT, command.skill_text or text)
        else:
            queued = self.message["time"]["created"] < self.busy_until
            place = Place.MID_TURN if queued else Place.PROMPT
            yield evidence.UserWords(line, _unquoted(text), place)

    def _invocation(self, line: int, name: str, arguments: str) -> Iterator[Event]:
        self.invoked = name
        yield evidence.UserWords(line, _unquoted(arguments), Place.ARGUMENTS)
        if name:
            yield evidence.SkillUse(line, name, by_user=True)

    def _follows_its_command(self, part: Record) -> bool:
        """A command often just tells the model to load the Skill of its name. That is one use."""
        return bool(self.invoked) and dig(part, str, "state", "input", "name") == self.invoked

    @cached_property
    def templates(self) -> Templates:
        return self.commands.at(self.session["directory"])


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around a prompt that has a space."""
    quoted = re.fullmatch(r'"((?:\\"|[^"])*+)"', text)
    return quoted[1].replace('\\"', '"') if quoted else text


def _tokens(counts: Record) -> evidence.Tokens:
    return evidence.Tokens(
        input=int(counts["input"] + counts["cache"]["write"]),
        cached=int(counts["cache"]["read"]),
        output=int(counts["output"] + counts["reasoning"]),
    )


def ak_transcript_readers() -> list[evidence.TranscriptReader]:
    return [OpenCodeReader()]
