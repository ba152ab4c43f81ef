"""Codex."""

from agentkit.sdk.hosts import Host, PromptHook


class Codex(Host):
    name = "codex"
    title = "Codex"
    default_home = "~/.codex"
    home_variables = ("CODEX_HOME",)
    mark = "$"

    watched_files = {
        "exposure_changed": (r"agents/openai\.yaml", "says when Codex may invoke the Skill")
    }

    hook = PromptHook(
        "UserPromptSubmit",
        "hooks.json",
        ".codex/hooks.json",
        "read its SKILL.md and follow it",
        "Codex skips a new hook until you trust it: start `codex`, and review it under /hooks.",
    )
    machine_openings = ("# AGENTS.md instructions",)
    machine_tags = r"[a-z]+_\w+|skill"


def ak_hosts() -> list[Host]:
    return [Codex()]
