"""Asking Codex's model which Skill it would load. It loads one by reading its SKILL.md."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from typing import Any

from agentkit.sdk.hosts import Probe

_FLAGS = "exec --json --ephemeral --skip-git-repo-check --ignore-rules"
_FEATURES_OFF = ("hooks", "apps", "browser_use", "computer_use", "image_generation", "memories")


class CodexProbe(Probe):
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
            *(f"features.{feature}=false" for feature in _FEATURES_OFF),
        ]
        return [*_FLAGS.split(), *(f"--config={setting}" for setting in settings)]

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
