"""How Codex is started to ask its model, and what its events mean."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agentkit.sdk.asking import HostModel, ModelQuestion, ModelReply, NoAnswerError, Workplace
from agentkit.sdk.hosts import dig

_ONE_RUN = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules")
_ALWAYS_OFF = ("hooks", "apps", "browser_use", "computer_use", "image_generation", "memories")
_OFF_FOR_A_QUESTION = ("shell_tool", "plugins", "goals", "view_image", "sleep_tool")
_BARE_PROMPT = (
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "agents.enabled=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "tools.experimental_request_user_input.enabled=false",
)
# A model's entry in Codex's catalog brings tools of its own, whatever the settings say.
_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
_INSTRUCTIONS = "Answer the user's message with one JSON object, and nothing else."
# Codex puts a Skill's text into any prompt that holds `$name`, and has no escape for that. An
# invisible word joiner after the `$` stops it.
_JOINED = "$\u2060"


class CodexModel(HostModel):
    program = "codex"

    def __init__(self, home: str) -> None:
        self._config = Path(home, "config.toml")

    def message(self, text: str, note: str = "") -> str:
        whole = f"{text}\n\n{note}" if note else text
        return re.sub(r"\$(?=[\w:-])", _JOINED, whole)

    def probe_arguments(self, place: Workplace) -> list[str]:
        # The sandbox holds the Skills but no shell, so a command is reported and cannot start.
        around = (place.folder, *place.folder.parents)
        project = next((up for up in around if (up / ".git").exists()), place.folder)
        readable = ",".join(f'{_quoted(top)}="read"' for top in {project, Path.home()})
        return _arguments(
            place,
            'default_permissions="ak-probe"',
            f"permissions.ak-probe.filesystem={{{readable}}}",
        )

    def choice(self, events: Iterable[Any]) -> list[str] | None:
        """Its model loads a Skill by reading the SKILL.md."""
        for event in _until_failed(events):
            item = event.get("item", {})
            if names := re.findall(r"""([^/\\'"]+)['"]?[/\\]+SKILL\.md""", item.get("command", "")):
                return names
            # The model may start several commands at once. Its first step ends when one does.
            if event["type"] == "turn.completed" or item.get("exit_code") is not None:
                return []
        return None

    def chosen_model(self) -> str:
        try:
            return dig(tomllib.loads(self._config.read_text("utf-8-sig")), str, "model")
        except (OSError, ValueError):
            return ""

    def question_arguments(self, question: ModelQuestion, place: Workplace) -> list[str]:
        catalog = json.loads(place.output_of("debug", "models"))
        catalog["models"] = [entry | _NO_TOOLS for entry in catalog["models"]]
        models = _write(place.scratch / "models.json", json.dumps(catalog))
        instructions = _write(place.scratch / "instructions.md", _INSTRUCTIONS)
        schema = _write(place.scratch / "schema.json", json.dumps(question.schema))
        # The user's config stays in force, since it says which provider gets the text.
        arguments = _arguments(
            place,
            f"model_catalog_json={_quoted(models)}",
            f"model_instructions_file={_quoted(instructions)}",
            *_BARE_PROMPT,
            *(f"features.{feature}=false" for feature in _OFF_FOR_A_QUESTION),
        )
        model = [f"--model={question.model}"] if question.model else []
        return [*arguments, "--sandbox=read-only", f"--output-schema={schema}", *model]

    def reply(self, events: Iterable[Any]) -> ModelReply | None:
        text = ""
        for event in _until_failed(events):
            if event.get("item", {}).get("type") == "agent_message":
                text = event["item"]["text"]
            elif event["type"] == "turn.completed":
                # The model may have copied our joiner, as it is or as JSON escapes it.
                text = text.replace(_JOINED, "$").replace(r"$\u2060", "$")
                usage = event["usage"]
                return ModelReply(text, usage.get("input_tokens"), usage.get("output_tokens"))
        return None


def _arguments(place: Workplace, *settings: str) -> list[str]:
    """One run with these settings, and with no hook, server or search."""
    every = (
        *settings,
        f"mcp_servers={{{','.join(_servers_off(place))}}}",
        'approval_policy="never"',
        'web_search="disabled"',
        "notify=[]",
        *(f"features.{feature}=false" for feature in _ALWAYS_OFF),
    )
    return [*_ONE_RUN, *(f"--config={setting}" for setting in every)]


def _servers_off(place: Workplace) -> Iterator[str]:
    """A setting for each MCP server, whose tools would run outside the sandbox."""
    for server in json.loads(place.output_of("mcp", "list", "--json")):
        # A plugin's server has no entry to merge with, so each gets a whole one.
        key = "command" if server["transport"]["type"] == "stdio" else "url"
        yield f'{_quoted(server["name"])}={{enabled=false,{key}="off"}}'


def _until_failed(events: Iterable[Any]) -> Iterator[Any]:
    for event in events:
        if event["type"] == "turn.failed":
            raise NoAnswerError(event["error"]["message"])
        yield event


def _write(file: Path, text: str) -> Path:
    file.write_text(text, encoding="utf-8")
    return file


def _quoted(value: str | Path) -> str:
    """As a TOML string."""
    return json.dumps(str(value), ensure_ascii=False)
