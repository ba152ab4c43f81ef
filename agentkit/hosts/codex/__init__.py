"""Codex."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from agentkit.sdk.hosts import Disk, Host, PromptHook, Root, dig
from agentkit.sdk.skills import Skill


class Codex(Host):
    name = "codex"
    title = "Codex"
    default_home = "~/.codex"
    home_variables = ("CODEX_HOME",)
    project_files = (".codex",)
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

    def roots(self, disk: Disk) -> Iterable[Root]:
        yield Root(self.user_skills(), "user")
        yield from (Root(f"{up}/.codex/skills", "project") for up in disk.project)
        yield from (Root(path, "shared") for path in disk.shared)

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        for skill in found:
            settings = disk.read_yaml(f"{skill.location}/agents/openai.yaml", skill.location)
            explicit = dig(settings, dict, "policy").get("allow_implicit_invocation") is False
            yield skill._replace(exposure="EXPLICIT") if explicit else skill


def ak_hosts() -> list[Host]:
    return [Codex()]
