"""Codex."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from agentkit.sdk.hosts import Disk, Header, Host, Listing, PromptHook, Root
from agentkit.sdk.skills import Skill

_DEPTH = 6
_CONTEXT_TOKENS = 272_000
_DESCRIPTIONS_ON = r"(?m)^[ \t]*(features\.)?omit_skill_descriptions[ \t]*=[ \t]*false"


class Codex(Host):
    name = "codex"
    title = "Codex"
    default_home = "~/.codex"
    home_variables = ("CODEX_HOME",)
    project_files = (".codex",)
    longest_entry = 1024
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

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        from agentkit.hosts.codex.skills import loaded

        return loaded(disk, self.home(), skill, header)

    def listing(
        self, disk: Disk, skills: Iterable[Skill], transcript: str, context_tokens: int | None
    ) -> Listing:
        """By default only names and paths. Descriptions are all cut short if they overrun."""
        # One line decides, and tomllib is too slow to import before a prompt.
        config = str(disk.read(f"{self.home()}/config.toml", str))
        shown = self.longest_entry if re.search(_DESCRIPTIONS_ON, config) else 0
        budget = (context_tokens or _CONTEXT_TOKENS) * 4 // 50  # 2%, at 4 characters a token
        sizes = {
            s.command: len(f"- {s.command}: {s.description[:shown]} (file: r0/{s.alias}/SKILL.md)")
            for s in skills
        }
        total = sum(sizes.values())
        described = frozenset(sizes if shown and total <= budget else ())
        return Listing(described, sizes, total, budget, shown, basis="Codex's default")


def ak_hosts() -> list[Host]:
    return [Codex()]
