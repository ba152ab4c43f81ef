"""Claude Code transcripts for tests, written as the host writes them."""

import json
import re
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

_REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it "
    "was a file edit, the new_string was NOT written to the file). "
)


class Transcript:
    """Build a session with chained calls, then `save` it.

    Given a `start`, each line has an id and a time, a second after the last.
    """

    def __init__(
        self, cwd: str | Path, id: str | None = None, start: datetime | None = None
    ) -> None:
        self.time = start
        self.id = id or str(uuid.uuid4())
        self.cwd = self._start = str(cwd)
        self.lines: list[bytes] = []
        self._marks: dict[str, object] = {}
        self._subagents: list[Transcript] = []

    def line(self, type: str, **fields: object) -> Self:
        """Any line, with the fields that all conversation lines have."""
        record = {"type": type, "sessionId": self.id, "cwd": self.cwd, "isSidechain": False}
        if self.time:
            record |= {"uuid": str(uuid.uuid4()), "timestamp": self.time.isoformat()}
            self.time += timedelta(seconds=1)
        self.lines.append(f"{json.dumps(record | self._marks | fields)}\n".encode())
        return self

    def prompt(self, content: object, **fields: object) -> Self:
        """A `user` line, holding text or a list of blocks."""
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text: str = "Done.") -> Self:
        """The agent says something."""
        return self.line("assistant", message={"content": [{"type": "text", "text": text}]})

    def tool(
        self, name: str, input: object, output: object, *, failed: bool = False, **fields: object
    ) -> Self:
        """A tool call and its result."""
        id = f"toolu_{len(self.lines)}"
        call = {"type": "tool_use", "id": id, "name": name, "input": input}
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        return self.line("assistant", message={"content": [call]}).prompt([result], **fields)

    def bash(self, command: str, output: str = "", *, failed: bool = False) -> Self:
        """The agent runs a shell command."""
        output = f"Exit code 1\n{output}" if failed else output
        return self.tool("Bash", {"command": command}, output, failed=failed)

    def skill(self, name: str, text: str = "") -> Self:
        """The agent invokes a Skill, whose instructions are `text`."""
        return self.tool("Skill", {"skill": name}, f"Launching skill: {name}")._body(name, text)

    def command(self, name: str, arguments: str = "") -> Self:
        """The user invokes a Skill by hand."""
        tags = f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
        return self.prompt(f"{tags}\n<command-args>{arguments}</command-args>")._body(name)

    def unknown_skill(self, name: str) -> Self:
        """The agent calls a Skill that is not installed."""
        refusal = f"<tool_use_error>Unknown skill: {name}</tool_use_error>"
        return self.tool("Skill", {"skill": name}, refusal, failed=True)

    def hook_note(self, text: str) -> Self:
        """A prompt hook tells the model something."""
        attachment = {"type": "hook_additional_context", "content": [text]}
        return self.line("attachment", attachment=attachment)

    def reject(self, feedback: str = "") -> Self:
        """The user rejects a tool call."""
        said = f"To tell you how to proceed, the user said:\n{feedback}"
        reason = said if feedback else "STOP what you are doing and wait for the user."
        return self.tool("Bash", {"command": "make"}, _REJECTED + reason, failed=True)

    def interrupt(self) -> Self:
        """The user stops the agent."""
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])

    def spend(self, input: int, cached: int, output: int, id: str | None = None) -> Self:
        """A line of a message that cost these tokens."""
        usage = {"input_tokens": input, "cache_read_input_tokens": cached, "output_tokens": output}
        message = {"id": id or str(uuid.uuid4()), "content": [], "usage": usage}
        return self.line("assistant", message=message)

    def subagent(self, name: str = "general-purpose") -> "Transcript":
        """The agent starts a subagent. Returns its transcript, which is saved with this one."""
        id = uuid.uuid4().hex[:16]
        child = Transcript(self.cwd, f"agent-{id}", self.time)
        child._marks = {"isSidechain": True, "agentId": id, "sessionId": self.id}
        self._subagents.append(child)
        self.tool("Agent", {"subagent_type": name}, "Done.", toolUseResult={"agentId": id})
        return child

    def path(self, claude_home: Path) -> Path:
        """Where the host files this session."""
        folder = re.sub("[^A-Za-z0-9]", "-", self._start)
        return claude_home / "projects" / folder / f"{self.id}.jsonl"

    def save(self, claude_home: Path) -> str:
        """Write the file, and return the session's id."""
        path = self.path(claude_home)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines))
        for child in self._subagents:
            folder = path.with_suffix("") / "subagents"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{child.id}.jsonl").write_bytes(b"".join(child.lines))
        return self.id

    def _body(self, name: str, text: str = "") -> Self:
        body = f"Base directory for this skill: {self.cwd}/.claude/skills/{name}"
        text = f"{body}\n\n{text or f'# {name}'}"
        return self.prompt([{"type": "text", "text": text}], isMeta=True)
