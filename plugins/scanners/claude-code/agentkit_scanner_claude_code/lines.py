"""Turns the lines of one transcript into events."""

from __future__ import annotations

import re
from typing import NamedTuple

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
from agentkit_scanner_claude_code import words
from agentkit_scanner_claude_code.queue import Queue, mid_turn

_BOOKKEEPING = frozenset(
    {
        "agent-name",
        "ai-title",
        "bridge-session",
        "custom-title",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "pr-link",
        "progress",
        "relocated",
        "summary",
        "worktree-state",
    }
)
# What each tool does, and which of its inputs it does it to.
_TOOLS = {
    "Bash": (Action.COMMAND, "command"),
    "PowerShell": (Action.COMMAND, "command"),
    "Read": (Action.READ, "file_path"),
    "Grep": (Action.READ, "path"),
    "Glob": (Action.READ, "path"),
    "Edit": (Action.EDIT, "file_path"),
    "MultiEdit": (Action.EDIT, "file_path"),
    "Write": (Action.EDIT, "file_path"),
    "NotebookEdit": (Action.EDIT, "notebook_path"),
    "Skill": (Action.SKILL, "skill"),
}
_OTHER_TOOL = (Action.OTHER, "")
_NEVER_RAN = re.compile(
    r"(<tool_use_error>)?(Permission to use|Permission for this action|Sibling tool call"
    r"|Cancelled: parallel|The user doesn't want to take this action|\[Request interrupted)"
)
_COMMAND_NAME = re.compile(r"<command-name>/?([^<\s]+)\s*</command-name>")
_MOST_OPEN_CALLS = 1000


_Call = tuple[int, str, Action, str]
"""Its line, tool, action and target. There is one for every third line, so it is a plain tuple."""


class _Command(NamedTuple):
    """A slash command. Only the lines after it show whether it is a Skill or a built-in."""

    line: int
    name: str
    arguments: str
    built_in: bool = False

    def events(self) -> list[Event]:
        opening = UserWords(self.line, self.arguments, Place.ARGUMENTS)
        if self.built_in:
            return [opening] if self.arguments else []
        return [opening, SkillUse(self.line, self.name, by_user=True)]


class Conversation:
    """What must be remembered from one line to the next."""

    def __init__(self) -> None:
        self._directory = ""
        self._skill = ""
        self._calls: dict[str, _Call] = {}
        self._command: _Command | None = None
        self._queue = Queue()

    def read(self, line: int, record: Record) -> list[Event]:
        """The events of one line, after any that earlier lines had left undecided."""
        kind = record["type"]
        if kind in _BOOKKEEPING or record.get("isSidechain"):
            return []
        if kind == "assistant":
            events = self._assistant(line, record)
        elif kind == "user":
            events = self._user(line, record)
        else:
            events = self._harness(line, record)
        directory = record.get("cwd")
        if directory == self._directory or not directory:
            return events
        self._directory = string(directory)
        # What earlier lines left undecided happened before the move.
        events = [*self._queue.unclaimed(), Directory(line, directory), *events]
        return sorted(events, key=lambda event: event.line)

    def settle(self) -> list[Event]:
        """Decide what is still open, because a turn or the file has ended."""
        command, self._command = self._command, None
        # The arguments of a built-in that the agent never answered are a setting, not a request.
        events = command.events() if command and not command.built_in else []
        return events + self._queue.unclaimed()

    def _assistant(self, line: int, record: Record) -> list[Event]:
        events: list[Event] = []
        if command := self._command:
            events, self._command = command.events(), None
            self._skill = self._skill if command.built_in else command.name
        if (skill := record.get("attributionSkill")) and skill != self._skill:
            # The only trace of a Skill invoked in a part of the session that is not in this file.
            if skill.rpartition(":")[2] != self._skill.rpartition(":")[2]:
                events.append(SkillUse(line, skill))
            self._skill = skill
        if record.get("isApiErrorMessage"):
            return events
        content = record["message"]["content"]
        if isinstance(content, str):
            return [*events, AgentText(line, clip(content))]
        for block in content:
            if block["type"] == "tool_use":
                _, tool, _, target = self._remember(line, block)
                if tool == "Skill" and target:
                    self._skill = target.removeprefix("/")
                    events.append(SkillUse(line, self._skill))
            elif block["type"] == "text":
                events.append(AgentText(line, clip(string(block["text"]))))
        return events

    def _remember(self, line: int, block: Record) -> _Call:
        if len(self._calls) >= _MOST_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        tool = string(block["name"])
        action, field = _TOOLS.get(tool, _OTHER_TOOL)
        target = string(block["input"].get(field) or "")
        call = self._calls[block["id"]] = (line, tool, action, clip(target))
        return call

    def _user(self, line: int, record: Record) -> list[Event]:
        content = record["message"]["content"]
        if isinstance(content, str):
            return [] if words.from_harness(record) else self._prompt(line, record, [content])
        events: list[Event] = []
        results = 0
        for block in content:
            if block["type"] == "tool_result":
                events += self._result(line, record, block)
                results += 1
        if results == len(content) or words.from_harness(record):
            return events
        if results:
            # What the user types while approving a call comes beside its result.
            return events + mid_turn(line, words.texts(content))
        return self._prompt(line, record, words.texts(content))

    def _prompt(self, line: int, record: Record, blocks: list[str]) -> list[Event]:
        events: list[Event] = []
        said, opens = [], False
        for block in blocks:
            text = block.strip()
            if own := words.own_words(text):
                said.append(own)
            elif text.startswith(("<command-name>", "<command-message>")):
                return self._slash_command(line, text)
            elif text.startswith("<local-command-std"):
                return self._built_in()
            elif text in words.INTERRUPTED:
                events.append(Interruption(line))
            elif text.startswith((words.PLAN_HAND_OFF, "<pasted_content")):
                opens = True
        if said or opens:
            events += self.settle()
            events.append(UserWords(line, "" if words.model_worded(record) else "\n".join(said)))
        return events

    def _slash_command(self, line: int, text: str) -> list[Event]:
        name = _COMMAND_NAME.search(text)
        if name is None:
            return [Skipped(line, broken=True)]
        events = self.settle()
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
        self._command = _Command(line, name[1], words.own_words(arguments))
        return events

    def _built_in(self) -> list[Event]:
        if self._command:
            self._command = self._command._replace(built_in=True)
        return []

    def _result(self, line: int, record: Record, block: Record) -> list[Event]:
        call = self._calls.pop(block["tool_use_id"], None)
        call_line, tool, action, target = call or (line, "", Action.OTHER, "")
        output = block.get("content") or ""
        if not isinstance(output, str):
            output = "\n".join(words.texts(output))
        failed = bool(block.get("is_error"))
        if failed and output.startswith(words.REJECTED):
            # An MCP server chooses its own error text, so only the host's field vouches for it.
            vouched = record.get("toolDenialKind") or not tool.startswith("mcp__")
            rejection = Interruption(line, rejected=True, target=target)
            said = words.feedback(output) if vouched else ""
            return [rejection, UserWords(line, said, Place.REJECTION)] if said else [rejection]
        if failed and _NEVER_RAN.match(output):
            return []
        if tool == "AskUserQuestion":
            said = "" if failed else words.typed_answers(record["toolUseResult"])
            return [UserWords(line, said, Place.ANSWER)] if said else []
        return [ToolRun(line, call_line, action, target, clip(output), failed)]

    def _harness(self, line: int, record: Record) -> list[Event]:
        match record["type"]:
            case "attachment":
                attachment = record["attachment"]
                if attachment["type"] == "queued_command":
                    human = not (words.from_harness(record) or words.from_harness(attachment))
                    return self._queue.attach(line, attachment, human=human)
            case "queue-operation":
                self._queue.operate(line, record)
            case "system":
                if record.get("subtype") == "local_command":
                    output = record["content"].startswith("<local-command-std")
                    return self._built_in() if output else self.settle()
            case _:
                return [Skipped(line, broken=False)]
        return []
