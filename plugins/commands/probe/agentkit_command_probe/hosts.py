"""How each host is started, and how its events show the Skill that its model chose."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from typing import Any

# The Skill tool is offered, but needs a consent that nobody is there to give. So the call shows in
# the events, while the Skill is neither loaded nor counted as used.
_CLAUDE_SETTINGS = {"disableAllHooks": True, "permissions": {"ask": ["Skill"]}}
_CLAUDE_FLAGS = (
    "-p --output-format stream-json --verbose --tools Skill --permission-mode dontAsk "
    "--max-turns 1 --no-session-persistence --strict-mcp-config --settings"
)
_CODEX_FLAGS = "exec --json --ephemeral --skip-git-repo-check --ignore-rules"
_CODEX_OFF = ("hooks", "apps", "browser_use", "computer_use", "image_generation", "memories")


class Probe:
    """How to put one request to the host's model with no hook or tool run, and no session kept."""

    program: str
    prompt = "{request}"
    """What the program reads on standard input."""
    noted = "{request}\n\n{note}"
    """The same with our hook's note."""

    def arguments(self, project: str) -> list[str]:
        """The program's arguments, which make it print its events as JSON Lines."""
        raise NotImplementedError

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        """The Skills that the model loads first, by name or folder. The program is then stopped.

        Returns None if the events end before an answer. Raises RuntimeError for a failure.
        """
        raise NotImplementedError


class ClaudeCodeProbe(Probe):
    program = "claude"
    # The space keeps a request that opens with a slash from being run as a command.
    prompt = " {request}"
    noted = (
        " {request}\n\n<system-reminder>\n"
        "UserPromptSubmit hook additional context: {note}\n</system-reminder>"
    )

    def arguments(self, project: str) -> list[str]:
        return [*_CLAUDE_FLAGS.split(), json.dumps(_CLAUDE_SETTINGS)]

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        for event in events:
            if event.get("error_status") in (401, 403):  # it would try again for minutes
                raise RuntimeError(f"The login was refused ({event['error_status']}).")
            if event["type"] == "assistant":
                for block in event["message"]["content"]:
                    if block.get("name") == "Skill":
                        return [str(block["input"].get("skill")).removeprefix("/")]
            elif event["type"] == "result":
                if event.get("is_error") and event["subtype"] != "error_max_turns":
                    raise RuntimeError(event.get("result") or event["subtype"])
                return []
        return None


class CodexProbe(Probe):
    """Its model loads a Skill by reading the SKILL.md."""

    program = "codex"

    def arguments(self, project: str) -> list[str]:
        # The sandbox holds the Skills but no shell, so a command is reported and cannot start.
        readable = ",".join(f'{_quoted(top)}="read"' for top in {project, os.path.expanduser("~")})
        settings = [
            'default_permissions="ak-probe"',
            f"permissions.ak-probe.filesystem={{{readable}}}",
            f"mcp_servers={{{','.join(_servers_off())}}}",
            'approval_policy="never"',
            'web_search="disabled"',
            "notify=[]",
            *(f"features.{feature}=false" for feature in _CODEX_OFF),
        ]
        return [*_CODEX_FLAGS.split(), *(f"--config={setting}" for setting in settings)]

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        for event in events:
            item = event.get("item", {})
            if event["type"] == "turn.failed":
                raise RuntimeError(event["error"]["message"])
            if names := re.findall(r"""([^/'"]+)['"]?/SKILL\.md""", item.get("command", "")):
                return names
            # The model may start several commands at once. Its first step ends when one does.
            if event["type"] == "turn.completed" or item.get("exit_code") is not None:
                return []
        return None


def _servers_off() -> Iterable[str]:
    """A setting for each MCP server, whose tools would run outside the sandbox."""
    listed = subprocess.run(["codex", "mcp", "list", "--json"], capture_output=True, timeout=60)
    if listed.returncode:
        raise RuntimeError(listed.stderr.decode(errors="replace"))
    for server in json.loads(listed.stdout):
        # A plugin's server has no entry to merge with, so each gets a whole one.
        place = "command" if server["transport"]["type"] == "stdio" else "url"
        yield f'{_quoted(server["name"])}={{enabled=false,{place}="off"}}'


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


PROBES = {"claude-code": ClaudeCodeProbe(), "codex": CodexProbe()}
