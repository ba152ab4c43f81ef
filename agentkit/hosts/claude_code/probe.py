"""Asking Claude Code's model which Skill it would load."""

import json
from collections.abc import Iterable
from typing import Any

from agentkit.sdk.hosts import Probe

# The Skill tool is offered, but needs a consent that nobody is there to give. So the call shows in
# the events, while the Skill is neither loaded nor counted as used.
_SETTINGS = {"disableAllHooks": True, "permissions": {"ask": ["Skill"]}}
_FLAGS = (
    "-p --output-format stream-json --verbose --tools Skill --permission-mode dontAsk "
    "--max-turns 1 --no-session-persistence --strict-mcp-config --settings"
)


class ClaudeCodeProbe(Probe):
    program = "claude"
    # The space keeps a request that opens with a slash from being run as a command.
    prompt = " {request}"
    noted = (
        " {request}\n\n<system-reminder>\n"
        "UserPromptSubmit hook additional context: {note}\n</system-reminder>"
    )

    def arguments(self, project: str) -> list[str]:
        return [*_FLAGS.split(), json.dumps(_SETTINGS)]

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
