"""Codex: its roots, settings and plugins, and the list that it shows its model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from agentkit.hosts.codex import config
from agentkit.sdk.errors import Notice
from agentkit.sdk.hosts import Disk, Fault, Header, Host, Listing, PromptHook, Root, dig
from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.sdk.asking import HostModel
    from agentkit.sdk.folder import Folder
    from agentkit.sdk.settings import SettingChange

_DEPTH = 6
_MANIFESTS = (".codex-plugin/plugin.json", ".claude-plugin/plugin.json")
_CONTEXT_TOKENS = 272_000
_BUNDLED = """
    create-statusline imagegen match-settings-to-the-task openai-docs review-agent skill-creator
    skill-installer
"""
"""What it unpacks into `skills/.system`. The catalog gives those the scope `synced`."""


class Codex(Host):
    name = "codex"
    title = "Codex"
    default_home = "~/.codex"
    home_variables = ("CODEX_HOME",)
    project_files = (".codex",)
    longest_entry = 1024
    keeps_duplicates = True
    mark = "$"
    bundled = frozenset(_BUNDLED.split())

    watched_files = {
        "capability_changed": (
            r"(\.codex(-plugin)?|\.agents/plugins)/.*",
            "declares hooks, servers or settings",
        ),
        "exposure_changed": (r"agents/openai\.yaml", "says when Codex may invoke the Skill"),
    }
    granting_keys = (
        *Host.granting_keys,
        r"/(notify|command|\w*base_url|writable_roots)=|/network_access=true|^[^/]*\.rules=",
        r"/shell_environment_policy/set/",
        r"/approval_policy=(?!untrusted)|/sandbox_mode=(?!read-only)",
    )
    instruction_files = ("AGENTS.md", "AGENTS.override.md")

    hook: PromptHook = PromptHook(
        "UserPromptSubmit",
        "hooks.json",
        ".codex/hooks.json",
        "read its SKILL.md and follow it",
        "Codex skips a new hook until you trust it: start `codex`, and review it under /hooks.",
        subfolders=True,
        compaction='"compacted"',
        use=r"CommandExecution.{0,999}[/\\]NAME[/\\]+SKILL\.md",
    )
    machine_openings = ("# AGENTS.md instructions",)
    machine_tags = r"[a-z]+_\w+|skill"

    def instruction_faults(self, folder: "Folder") -> Iterable[Fault]:
        from agentkit.hosts.codex.checks import cut_instructions

        return cut_instructions(folder)

    def roots(self, disk: Disk) -> Iterable[Root]:
        yield Root(self.user_skills(), "user", depth=_DEPTH)
        yield from (Root(f"{up}/.codex/skills", "project", depth=_DEPTH) for up in disk.project)
        yield from (Root(path, "shared", depth=_DEPTH) for path in disk.shared)
        if disk.as_host:
            yield Root(f"{self.user_skills()}/.system", "synced", depth=_DEPTH)

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        """Adds the enabled plugins' Skills, and applies each Skill's own policy."""
        for skill in (*found, *_plugin_skills(disk, self.home())):
            if disk.as_host and (plugin := _plugin_around(disk, skill)):
                skill = skill._replace(alias=f"{plugin}:{skill.alias}", kit=plugin)
            settings = disk.read_yaml(f"{skill.location}/agents/openai.yaml", skill.location)
            if dig(settings, dict, "policy").get("allow_implicit_invocation") is False:
                skill = skill._replace(exposure="EXPLICIT")
            yield skill

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        """A Skill goes by its `name`, and is withheld if it is rejected or turned off."""
        name = " ".join(dig(header.fields, str, "name").split()) or skill.bare_name
        command = f"{skill.kit}:{name}" if skill.kit else name
        turned_off = config.is_disabled(disk, self.home(), skill._replace(command=command))
        reasons = {
            "Codex needs frontmatter, from the file's first byte": header.lead or not header.fields,
            "Codex needs a `description`": not dig(header.fields, str, "description").strip(),
            "Codex takes no name of more than 64 characters": len(name) > 64,
            "Codex follows a link to a folder, but not to a SKILL.md": skill.file,
            "`skills.config` turns it off": turned_off,
        }
        return skill._replace(command=command, withheld=next(filter(reasons.get, reasons), ""))

    def listing(
        self, disk: Disk, skills: Iterable[Skill], transcript: str, context_tokens: int | None
    ) -> Listing:
        """By default only names and paths. Descriptions are all cut short if they overrun."""
        shown = self.longest_entry if config.shows_descriptions(disk, self.home()) else 0
        budget = (context_tokens or _CONTEXT_TOKENS) * 4 // 50  # 2%, at 4 characters a token
        sizes = {
            s.command: len(f"- {s.command}: {s.description[:shown]} (file: r0/{s.alias}/SKILL.md)")
            for s in skills
        }
        total = sum(sizes.values())
        described = frozenset(sizes if shown and total <= budget else ())
        return Listing(described, sizes, total, budget, shown, basis="Codex's default")

    def model(self) -> "HostModel":
        from agentkit.hosts.codex.asking import CodexModel

        return CodexModel(self.home())

    def cannot_disable(self, skill: Skill) -> str:
        return ""

    def disable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        return config.disable(disk, self.home(), skill)

    def enable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        return config.enable(disk, self.home(), skill)

    def hook_obstacles(self, path: str, settings: Mapping[str, Any]) -> list[Notice]:
        groups = enumerate(settings.get("hooks", {}).get(self.hook.event, []))
        ours = [
            f"{path}:user_prompt_submit:{n}:" for n, each in groups if "hook prompt" in str(each)
        ]
        with suppress(OSError), open(os.path.join(self.home(), "config.toml"), "rb") as file:
            # In a Windows path, TOML may double each backslash.
            trusted = file.read().replace(b"\\\\", b"\\")
            ours = [key for key in ours if os.fsencode(key) not in trusted]
        return [Notice("hook.untrusted", self.hook.trust)] if ours else []


def _plugin_skills(disk: Disk, home: str) -> Iterator[Skill]:
    cache = disk.enter(f"{home}/plugins/cache") if disk.as_host else None
    for key, plugin in dig(config.read_config(disk, home), dict, "plugins").items():
        name, _, marketplace = key.partition("@")
        enabled = dig(plugin, dict).get("enabled") is not False
        if cache and enabled and (copies := disk.inside(cache, f"{marketplace}/{name}")):
            for version in list(disk.folders(copies))[-1:]:
                manifest = disk.read(f"{copies}/{version}/{_MANIFESTS[0]}", within=copies)
                named = dig(manifest, list, "skills") or [dig(manifest, str, "skills") or "skills"]
                paths = (disk.inside(f"{copies}/{version}", str(each)) for each in named)
                for path in filter(None, paths):
                    skills = disk.skills(Root(path, "plugin", copies, depth=_DEPTH))
                    yield from (skill._replace(root=cache, version=version) for skill in skills)


def _plugin_around(disk: Disk, skill: Skill) -> str:
    """The name in the nearest plugin manifest above a Skill, which Codex puts before its own."""
    folder = skill.location
    while folder not in (os.path.dirname(folder), *disk.project[-1:]):
        folder = os.path.dirname(folder)
        for manifest in (f"{folder}/{name}" for name in _MANIFESTS):
            if disk.exists(manifest):
                return dig(disk.read(manifest, within=folder), str, "name")
    return ""


def ak_hosts() -> list[Host]:
    return [Codex()]
