"""Gemini CLI."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from agentkit.sdk.errors import Notice
from agentkit.sdk.hosts import Disk, Header, Host, PromptHook, Root, dig
from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.sdk.settings import SettingChange


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    default_home = "~/.gemini"
    project_skills = ".gemini/skills"
    variables = ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    bundled = frozenset({"antigravity-support", "skill-creator"})

    watched_files = {
        "capability_changed": (
            r"\.gemini/.*|gemini-extension\.json|commands/.*\.toml",
            "declares hooks, servers, agents or commands",
        )
    }
    granting_keys = (
        *Host.granting_keys,
        r"/(httpurl|\w*(discovery|call|server)command|tools/allowed|includedirectories)=",
        r"/(trust|autoaccept)=true|/sandbox=false|approvalmode=(?!default|plan)",
        r"/decision=allow|/prompt=(?s:.*)!\{|^\.env=",
    )
    banning_keys = (r"/(tools/exclude|excludetools)=", r"/decision=(deny|ask_user)")
    instruction_files = ("GEMINI.md",)

    hook = PromptHook(
        "BeforeAgent",
        "settings.json",
        ".gemini/settings.json",
        "load it with activate_skill",
        timeout=5000,
        comments=True,
        compaction="Got it. Thanks for the additional context!",
        use='activate_skill","args":{"name":"NAME"',
    )
    machine_openings = ("I ran the following shell command:",)
    machine_tags = inset_tags = "session_context|hook_context"

    def home(self) -> str:
        moved = os.environ.get("GEMINI_CLI_HOME")
        return os.path.abspath(f"{moved}/.gemini") if moved else super().home()

    def hook_obstacles(self, path: str, settings: Mapping[str, Any]) -> list[Notice]:
        off = dig(settings, dict, "hooksConfig").get("enabled") is False
        return [Notice("hook.disabled", f"{path} sets hooksConfig.enabled to false.")] * off

    def roots(self, disk: Disk) -> Iterable[Root]:
        # It looks in the folder that it was started in, and in none above.
        if disk.start:
            yield Root(f"{disk.start}/.agents/skills", "shared")
            yield Root(f"{disk.start}/{self.project_skills}", "project")
        yield Root(f"{os.path.dirname(self.home())}/.agents/skills", "shared")
        yield Root(self.user_skills(), "user")

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        from agentkit_host_gemini.skills import all_skills

        return all_skills(disk, self.home(), found)

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        from agentkit_host_gemini.skills import loaded

        return loaded(disk, self.home(), skill, header)

    def cannot_disable(self, skill: Skill) -> str:
        return ""

    def disable(self, disk: Disk, skill: Skill) -> Iterable[SettingChange]:
        from agentkit_host_gemini.skills import disable

        return disable(disk, self.home(), skill)

    def enable(self, disk: Disk, skill: Skill) -> Iterable[SettingChange]:
        from agentkit_host_gemini.skills import enable

        return enable(disk, self.home(), skill)


def ak_hosts() -> list[Host]:
    return [Gemini()]
