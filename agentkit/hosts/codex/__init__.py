"""Codex."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from agentkit.sdk.hosts import Disk, Header, Host, PromptHook, Root, dig
from agentkit.sdk.skills import Skill

_DEPTH = 6
_LONGEST_NAME = 64


class Codex(Host):
    name = "codex"
    title = "Codex"
    default_home = "~/.codex"
    home_variables = ("CODEX_HOME",)
    project_files = (".codex",)
    keeps_duplicates = True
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
        yield Root(self.user_skills(), "user", depth=_DEPTH)
        yield from (Root(f"{up}/.codex/skills", "project", depth=_DEPTH) for up in disk.project)
        yield from (Root(path, "shared", depth=_DEPTH) for path in disk.shared)
        if disk.as_host:
            yield Root(f"{self.user_skills()}/.system", "synced", depth=_DEPTH)

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        from agentkit.hosts.codex.skills import all_skills

        return all_skills(disk, self.home(), found)

    def load(self, skill: Skill, header: Header, as_host: bool) -> Skill:
        name = " ".join(dig(header.fields, str, "name").split()) or skill.bare_name
        if header.lead or not header.fields:
            why = "Codex needs frontmatter, from the file's very first byte"
        elif not dig(header.fields, str, "description").strip():
            why = "Codex needs a `description`"
        elif len(name) > _LONGEST_NAME:
            why = f"Codex takes no name of more than {_LONGEST_NAME} characters"
        else:
            why = skill.withheld
        return skill._replace(command=f"{skill.kit}:{name}" if skill.kit else name, withheld=why)


def ak_hosts() -> list[Host]:
    return [Codex()]
