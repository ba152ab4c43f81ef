"""How Claude Code is started to ask its model, and what its events mean."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agentkit.sdk.asking import HostModel, ModelQuestion, ModelReply, NoAnswerError, Workplace
from agentkit.sdk.hosts import dig

_ONE_RUN = (
    *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--no-session-persistence", "--strict-mcp-config"),
)
# The Skill tool is offered, but needs a consent that nobody is there to give. So the call shows in
# the events, while the Skill is neither loaded nor counted as used.
_PROBE_SETTINGS = {"disableAllHooks": True, "permissions": {"ask": ["Skill"]}}
_NOTE = "\n\n<system-reminder>\nUserPromptSubmit hook additional context: {}\n</system-reminder>"
_SYSTEM_PROMPT = "Answer the user's message by calling StructuredOutput once."
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeCodeModel(HostModel):
    program = "claude"
    environment = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}

    def __init__(self, home: str) -> None:
        self._settings = Path(home, "settings.json")

    def message(self, text: str, note: str = "") -> str:
        content = text + _NOTE.format(note) if note else text
        # In a message that a client composed, `@path` attaches nothing and `/name` runs nothing.
        message = {"role": "user", "content": content}
        return json.dumps({"type": "user", "client_composed": True, "message": message}) + "\n"

    def probe_arguments(self, place: Workplace) -> list[str]:
        return [
            *_ONE_RUN,
            *("--tools", "Skill", "--permission-mode", "dontAsk", "--max-turns", "1"),
            *("--settings", json.dumps(_PROBE_SETTINGS)),
        ]

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        for event in _until_refused(events):
            if event["type"] == "assistant":
                for block in event["message"]["content"]:
                    if block.get("name") == "Skill":
                        return [str(block["input"].get("skill")).removeprefix("/")]
            elif event["type"] == "result":
                return []
        return None

    def chosen_model(self) -> str:
        try:
            settings = json.loads(self._settings.read_bytes())
        except (OSError, ValueError):
            settings = {}
        return (
            dig(settings, str, "env", "ANTHROPIC_MODEL")
            or os.environ.get("ANTHROPIC_MODEL")
            or dig(settings, str, "model")
        )

    def question_arguments(self, question: ModelQuestion, place: Workplace) -> list[str]:
        # Safe mode leaves out CLAUDE.md, Skills, plugins and hooks. Unlike `--bare`, it keeps the
        # login of a subscription.
        return [
            *_ONE_RUN,
            *("--safe-mode", "--tools", "", "--max-turns", "2"),
            *("--system-prompt", _SYSTEM_PROMPT, "--json-schema", json.dumps(question.schema)),
            *([f"--model={question.model}"] if question.model else []),
        ]

    def reply(self, events: Iterable[Any]) -> ModelReply | None:
        for event in _until_refused(events):
            if event["type"] == "result":
                if event.get("structured_output") is None:
                    raise NoAnswerError("Its model did not answer in the form that was asked for.")
                usage = event["usage"]
                read = sum(usage.get(key) or 0 for key in _INPUT_TOKENS)
                answer = json.dumps(event["structured_output"])
                return ModelReply(answer, read, usage.get("output_tokens"))
        return None


def _until_refused(events: Iterable[Any]) -> Iterator[Any]:
    """The events, up to one that says that the run failed."""
    for event in events:
        if event.get("error_status") in (401, 403):  # it would try again for minutes
            raise NoAnswerError(f"The login was refused ({event['error_status']}).")
        failed = event["type"] == "result" and event.get("is_error")
        if failed and event["subtype"] != "error_max_turns":
            raise NoAnswerError(event.get("result") or event["subtype"])
        yield event
