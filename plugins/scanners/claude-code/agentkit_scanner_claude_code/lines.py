"""Turns the lines of one transcript into events."""

from __future__ import annotations

import re
from typing import NamedTuple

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
    Via,
    clip,
    string,
)
from agentkit_scanner_claude_code import words
from agentkit_scanner_claude_code.queue import Queue, mid_turn

_BOOKKEEPING = frozenset(
    """
    agent-name ai-title api-request api-request-blob api-request-route api-request-shape atis-latch
    bridge-session call-started cost-state custom-title file-history-delta file-history-snapshot
    last-prompt mode permission-mode pr-link progress relocated summary tools-used worktree-state
    """.split()  # noqa: SIM905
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
    "Agent": (Action.OTHER, "subagent_type"),
    "Task": (Action.OTHER, "subagent_type"),
}
_OTHER_TOOL = (Action.OTHER, "")
_NEVER_RAN = re.compile(
    r"(<tool_use_error>)?(Permission to use|Permission for this action|Sibling tool call"
    r"|Cancelled: parallel|The user doesn't want to take this action|\[Request interrupted)"
)
_COMMAND_NAME = re.compile(r"<command-name>/?([^<\n]+?)\s*</command-name>")
_PLAIN_COMMAND = re.compile(r"/([^\s/]+)(?:\s+(.*))?", re.DOTALL)
_FORKED = re.compile(r'<forked-skill-launch>[^<]*?"skillName":\s*"([^"]+)"')
_FOLDER = re.compile(r"Base directory for this skill: .*[/\\]skills[/\\]([^/\\\n]+)(?:\n|\Z)")
_UNKNOWN = re.compile(
    r"(?:<tool_use_error>)?Unknown (?:skill|slash command): /?([^<\s]+?)\.?(?:[<\s]|\Z)"
)
_LISTED = re.compile(r"^- (\S+?)(?:: | \(|$)", re.MULTILINE)
_MOST_OPEN_CALLS = 1000


_Call = tuple[int, str, Action, str]
"""Its line, tool, action and target. There is one for every third line, so it is a plain tuple."""


class _Command(NamedTuple):
    """A slash command. Only the lines after it show whether it is a Skill or a built-in."""

    line: int
    name: str
    arguments: str
    built_in: bool = False
    prompt: str = ""
    """The whole line, if it came without tags. Then it is a prompt, unless a Skill is forked."""
    has_folder: bool = False


class Conversation:
    """What must be remembered from one line to the next."""

    def __init__(self) -> None:
        self._directory = ""
        self._active = ""
        self._used: set[str] = set()
        self._ids: set[object] = set()
        self._calls: dict[str, _Call] = {}
        self._command: _Command | None = None
        self._loading: dict[str, SkillUse] = {}
        """The agent's calls of Skills, until it is known that they ran and under what name."""
        self._queue = Queue()
        self._last: tuple[int, Record] | None = None
        self._spent: object = None
        self._is_subagent = False

    def read(self, line: int, record: Record) -> list[Event]:
        """The events of one line, after any that earlier lines had left undecided."""
        kind = record["type"]
        if kind in _BOOKKEEPING:
            return []
        if record.get("isSidechain") and not self._is_subagent:
            if self._directory or "agentId" not in record:
                return []  # old hosts mixed a subagent's lines with the session's
            self._is_subagent = True
            parent = HostNote(line, Topic.PARENT, string(record["sessionId"]))
            return [parent, _info(line, record)._replace(id=""), *self.read(line, record)]
        if (id := record.get("uuid") or line) in self._ids:
            return []  # the host has written the conversation into its file again
        self._ids.add(id)
        if kind == "assistant":
            events = self._assistant(line, record) + self._tokens(line, record["message"])
        elif kind == "user":
            events = self._user(line, record)
        else:
            events = self._harness(line, record)
        directory = record.get("cwd")
        if not directory:
            return events
        self._last = line, record
        if directory == self._directory:
            return events
        self._directory = string(directory)
        # What earlier lines left undecided happened before the move.
        events = [*self._queue.unclaimed(), Directory(line, directory), *events]
        return sorted(events, key=lambda event: event.line)

    def finish(self) -> list[Event]:
        """What is left at the end of the file."""
        last = [_info(*self._last)._replace(id="")] if self._last else []
        return [*self._settle(), *last]

    def _settle(self) -> list[Event]:
        """Decide what is still open, because a turn has ended."""
        # The arguments of a built-in that the agent never answered are a setting, not a request.
        if self._command and self._command.built_in:
            self._command = None
        return [*self._invocations(), *self._queue.unclaimed()]

    def _invocations(self) -> list[Event]:
        """The slash command and the calls of Skills that nothing has refused."""
        if not (self._command or self._loading):
            return []
        events: list[Event] = [*self._loading.values()]
        if command := self._command:
            if command.prompt:
                events.append(UserWords(command.line, command.prompt))
            elif command.arguments or not command.built_in:
                events.append(UserWords(command.line, command.arguments, Place.ARGUMENTS))
            if not (command.prompt or command.built_in):
                use = SkillUse(command.line, command.name, by_user=True)
                events.append(use._replace(has_folder=command.has_folder))
        self._command, self._loading = None, {}
        self._used.update(e.name.rpartition(":")[2] for e in events if type(e) is SkillUse)
        return events

    def _assistant(self, line: int, record: Record) -> list[Event]:
        # Calls that are sent together have a line each, and their results come after the last.
        answered = self._loading and self._loading.keys().isdisjoint(self._calls)
        events = self._invocations() if self._command or answered else []
        if record.get("isApiErrorMessage") or record["message"].get("model") == "<synthetic>":
            return events  # the host wrote it
        # A subagent is marked with the Skill that started it, which is its parent's use.
        if (
            active := record.get("attributionSkill") or ""
        ) != self._active and not self._is_subagent:
            self._active = string(active)
            called = (use.name.rpartition(":")[2] for use in self._loading.values())
            if active and (short := active.rpartition(":")[2]) not in {*self._used, *called}:
                # The only trace of a Skill invoked in a part of the session that is not here.
                self._used.add(short)
                events.append(SkillUse(line, active))
            events.append(HostNote(line, Topic.ACTIVE_SKILL, active))
        content = record["message"]["content"]
        if isinstance(content, str):
            return [*events, AgentText(line, clip(content))]
        for block in content:
            if block["type"] == "tool_use":
                events += self._call(line, record, block)
            elif block["type"] == "text":
                events.append(AgentText(line, clip(string(block["text"]))))
        return events

    def _tokens(self, line: int, message: Record) -> list[Event]:
        """Every line of a message repeats its tokens, as far as they were then known."""
        spent = message.get("id"), message.get("usage")
        if spent == self._spent or not isinstance(spent[1], dict):
            return []
        self._spent = spent
        return [Spent(line, str(spent[0] or line), _tokens(spent[1]))]

    def _call(self, line: int, record: Record, block: Record) -> list[Event]:
        if len(self._calls) >= _MOST_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        tool = string(block["name"])
        action, field = _TOOLS.get(tool, _OTHER_TOOL)
        target = string(block["input"].get(field) or "")
        self._calls[block["id"]] = (line, tool, action, clip(target))
        if tool == "AskUserQuestion":
            return [HostNote(line, Topic.QUESTION, words.questions(block["input"]))]
        if tool == "Skill" and target:
            self._loading[block["id"]] = SkillUse(line, target.removeprefix("/"))
        # A call that may use or change a Skill needs its own time and id.
        return [_info(line, record)] if tool == "Skill" or "skills" in target else []

    def _user(self, line: int, record: Record) -> list[Event]:
        content = record["message"]["content"]
        events: list[Event] = []
        results = 0
        for block in () if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                events += self._result(line, record, block)
                results += 1
        if results == len(content):
            return events
        if record.get("isMeta"):
            return events + self._body(line, record, "\n".join(words.texts(content)))
        if words.from_harness(record):
            return events
        if results:
            # What the user types while approving a call comes beside its result.
            return events + mid_turn(line, words.texts(content))
        events = [*self._prompt(line, record, words.texts(content)), _info(line, record)]
        if any(type(event) is UserWords for event in events) or self._command:
            self._active = ""  # the host's marks begin anew at each prompt
        scripted = "sdk" in f"{record.get('entrypoint')} {record.get('promptSource')}"
        scripted &= not record.get("origin")  # a program that relays a person says so
        return [*events, HostNote(line, Topic.SCRIPTED)] if scripted else events

    def _body(self, line: int, record: Record, text: str) -> list[Event]:
        """A Skill's instructions. They give its folder, and so the name that it really has."""
        call = record.get("sourceToolUseID") or next(reversed(self._loading), "")
        has_folder = bool(_FOLDER.match(text))
        if use := self._loading.get(call):
            name = _real_name(use.name, text)
            self._loading[call] = use._replace(name=name, has_folder=has_folder)
        elif self._command and not (self._command.built_in or self._command.prompt):
            name = _real_name(self._command.name, text)
            self._command = self._command._replace(name=name, has_folder=has_folder)
        else:
            return _started_with(line, text) if self._is_subagent else []
        # Calls that still wait for their results are left open.
        ready = self._invocations() if len(self._loading) <= 1 else []
        return [*ready, HostNote(line, Topic.SKILL_TEXT, words.instructions(text))]

    def _prompt(self, line: int, record: Record, blocks: list[str]) -> list[Event]:
        events: list[Event] = []
        said, opens = [], False
        for block in blocks:
            text = block.strip()
            if "Unknown s" in text and (unknown := _UNKNOWN.fullmatch(text)):
                self._command = None
                return [HostNote(line, Topic.UNKNOWN_SKILL, unknown[1])]
            if own := words.own_words(text):
                said.append(own)
            elif text.startswith(("<command-name>", "<command-message>")):
                return self._slash_command(line, text)
            elif text.startswith("<local-command-std"):
                return self._command_output(text)
            elif text in words.INTERRUPTED:
                events += [*self._invocations(), Interruption(line)]
            elif words.opens_turn(text):
                opens = True
        if said or opens:
            events += self._settle()
            prompt = "" if words.model_worded(record) else "\n".join(said)
            if prompt[:1] == "/" and (plain := _PLAIN_COMMAND.fullmatch(prompt)):
                self._command = _Command(line, plain[1], plain[2] or "", prompt=prompt)
            else:
                events.append(UserWords(line, prompt))
        return events

    def _slash_command(self, line: int, text: str) -> list[Event]:
        name = _COMMAND_NAME.search(text)
        if name is None:
            return [Skipped(line, broken=True)]
        events = self._settle()
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
        self._command = _Command(line, name[1], words.own_words(arguments))
        return events

    def _command_output(self, text: str) -> list[Event]:
        """A built-in command's output, or that of a Skill which ran in a fork."""
        if command := self._command:
            forked = _FORKED.search(text)
            name = forked[1] if forked else command.name
            is_skill = forked or (command.prompt and text.startswith("<local-command-stdout"))
            self._command = _Command(command.line, name, command.arguments, built_in=not is_skill)
        return []

    def _result(self, line: int, record: Record, block: Record) -> list[Event]:
        call = self._calls.pop(block["tool_use_id"], None)
        call_line, tool, action, target = call or (line, "", Action.OTHER, "")
        output = block.get("content") or ""
        if not isinstance(output, str):
            output = "\n".join(words.texts(output))
        failed = bool(block.get("is_error"))
        # A Skill whose own shell line fails ("for pattern") was used. Any other error is a refusal.
        if failed and tool == "Skill" and "for pattern" not in output:
            self._loading.pop(block["tool_use_id"], None)
            if _UNKNOWN.match(output):
                return [HostNote(call_line, Topic.UNKNOWN_SKILL, target.removeprefix("/"))]
            if not output.startswith(words.REJECTED):
                return []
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
            if said:
                return [UserWords(line, said, Place.ANSWER)]
            return [HostNote(line, Topic.ANSWER, output)]
        run = ToolRun(line, call_line, action, target, clip(output, target), failed, tool)
        result = record.get("toolUseResult")
        result = result if isinstance(result, dict) else {}
        if "agentId" in result or (tool in ("Agent", "Task") and not failed):
            id = result.get("agentId") or record.get("uuid") or f"{record.get('sessionId')}-{line}"
            tokens = _tokens(result["usage"]) if result.get("usage") else None
            return [Subagent(line, f"agent-{id}", target, tokens), run]
        return [run]

    def _harness(self, line: int, record: Record) -> list[Event]:
        match record["type"]:
            case "attachment":
                return self._attachment(line, record, record["attachment"])
            case "queue-operation":
                self._queue.operate(line, record)
            case "system" if record.get("subtype") == "local_command":
                text = record["content"]
                output = text.startswith(("<local-command-std", "<forked-skill-launch"))
                return self._command_output(text) if output else self._settle()
            case "system":
                if record.get("subtype") == "compact_boundary":
                    return [*self._settle(), HostNote(line, Topic.COMPACTION)]
            case _:
                return [Skipped(line, broken=False)]
        return []

    def _attachment(self, line: int, record: Record, attachment: Record) -> list[Event]:
        match attachment["type"]:
            case "queued_command":
                human = not (words.from_harness(record) or words.from_harness(attachment))
                return self._queue.attach(line, attachment, human=human)
            case "hook_additional_context":
                content = attachment["content"]
                text = content if isinstance(content, str) else "\n".join(content)
                return [*self._invocations(), HostNote(line, Topic.HOOK_CONTEXT, text)]
            case "skill_listing":
                names = attachment.get("names") or _LISTED.findall(attachment["content"])
                return [HostNote(line, Topic.SKILL_LIST, "\n".join(names))]
            case "unknown_command_fallback":
                name = string(attachment["commandName"])
                return [*self._invocations(), HostNote(line, Topic.UNKNOWN_SKILL, name)]
        return []


def _info(line: int, record: Record) -> LineInfo:
    get = record.get
    return LineInfo(line, str(get("uuid") or ""), str(get("timestamp")), str(get("version")))


def _started_with(line: int, text: str) -> list[Event]:
    """The Skill that a subagent preloads, or that it was forked to run."""
    if "<skill-format>" in text and (name := _COMMAND_NAME.search(text)):
        use = SkillUse(line, name[1], via=Via.PRELOAD)
        text = text.partition("</skill-format>")[2].lstrip()
    elif line == 1 and (folder := _FOLDER.match(text)):
        use = SkillUse(line, folder[1], via=Via.FORK)
    else:
        return []
    return [use, HostNote(line, Topic.SKILL_TEXT, words.instructions(text))]


def _tokens(usage: Record) -> Tokens:
    get = usage.get
    fresh = int(get("input_tokens") or 0) + int(get("cache_creation_input_tokens") or 0)
    return Tokens(fresh, int(get("cache_read_input_tokens") or 0), int(get("output_tokens") or 0))


def _real_name(called: str, body: str) -> str:
    """The host takes a frontmatter name for the folder's, but in a plugin it is the real one."""
    folder = None if ":" in called else _FOLDER.match(body)
    return folder[1] if folder and not re.search(r"[/\\]plugins[/\\]", folder[0]) else called
