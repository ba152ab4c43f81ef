"""Claude Code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from agentkit.sdk.errors import Notice
from agentkit.sdk.hosts import Disk, Fault, Header, Host, Listing, PromptHook, Root
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import without_bom

if TYPE_CHECKING:
    from agentkit.sdk.asking import HostModel
    from agentkit.sdk.folder import Folder
    from agentkit.sdk.settings import SettingChange

_CAPABILITIES = ("context", "agent", "background", "shell", "model", "effort", "arguments")
_EXPOSURES = ("disable-model-invocation", "user-invocable", "paths")
_MESSAGE_TAGS = (
    r"(?:local-command|bash)-\w+|(?:teammate|agent|cross-session)-message"
    r"|task-notification|[\w-]+-hook"
)
# Its Skills, then its commands, then the commands of its interactive client and older releases.
_BUNDLED = """
    batch claude-api code-review dataviz debug deep-research doctor fewer-permission-prompts
    keybindings-help loop plugin-authoring run run-skill-generator simplify update-config verify
    workflow-authoring

    __remote-workflow agents auto-mode-setup autocompact clear color compact config context effort
    fast focus goal heapdump init insights list-agents mcp model output-style recap reload-plugins
    reload-skills rename security-review team-onboarding usage workflow-launch-exec

    add-dir btw copy cost exit export help hooks ide login logout memory permissions plan plugin
    pr-comments rc release-notes remote-control remote-env resume review rewind schedule skills
    status statusline tasks theme
"""


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    default_home = "~/.claude"
    home_variables = ("AGENTKIT_CLAUDE_HOME", "CLAUDE_CONFIG_DIR")
    agents_folder = "agents"
    project_skills = ".claude/skills"
    variables = (
        "AGENTKIT_PLUGIN_DIR",
        "CLAUDE_CODE_PLUGIN_CACHE_DIR",
        "CLAUDE_CODE_PLUGIN_DIRS",
        "AGENTKIT_ADD_DIR",
    )
    longest_entry = 1536
    bundled = frozenset(_BUNDLED.split())

    fields = (
        *_CAPABILITIES,
        *_EXPOSURES,
        *("when_to_use", "argument-hint", "disallowed-tools", "hooks", "version"),
    )
    watched_fields = {"capability_changed": _CAPABILITIES, "exposure_changed": _EXPOSURES}
    watched_files = {
        "capability_changed": (
            r"\.(mcp|lsp)\.json|\.claude(-plugin)?/.*|settings\.json|monitors/.*"
            r"|hooks/hooks\.json|(commands|agents|output-styles)/.*\.md",
            "declares packages, servers, agents or commands",
        )
    }
    granting_keys = (
        *Host.granting_keys,
        r"\b(mcp|lsp|lspservers|monitors)\b.*/(command|args|url)=",
        r"/(\w*statusline|filesuggestion)/command=|/(\w+helper|aws(authrefresh|credentialexport))=",
        r"/permissions/(allow|additionaldirectories)=",
        r"/(defaultmode|permissionmode)=(?!default|plan)",
        r"/(enable(allprojectmcp|dmcpjson)servers|enabledplugins/.*)=(?!false)",
        r"/disableallhooks=true|/extraknownmarketplaces/",
        r"/sandbox/(enabled=false|excludedcommands=|(.*/)?(allow|autoallow)\w*=(?!false))",
    )
    banning_keys = (r"/permissions/(deny|ask|disable\w+)=", r"/sandbox/(enabled=true|.*/deny\w*=)")
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md")
    network_tools = ("WebFetch", "WebSearch")
    reading_tools = ("Read", "Grep", "Glob", "LS", *network_tools, "AskUserQuestion")
    writing_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit", "TodoWrite")
    plugin_variable = "CLAUDE_PLUGIN_ROOT"

    hook = PromptHook(
        "UserPromptSubmit",
        "settings.json",
        ".claude/settings.json",
        "use it with the Skill tool",
        start_variable="CLAUDE_PROJECT_DIR",
        plugin="ak@agentkit",
        compaction='"compact_boundary"',
        use='skill": ?"NAME"',
    )
    machine_openings = (
        "[Request interrupted by user",
        "Another Claude session sent a message",
        "Base directory for this skill:",
        "Caveat: The messages below were generated",
        "Continue from where you left off",
        "Implement the following plan:",
        "Operation stopped by hook:",
        "Stop hook feedback:",
        "This session is being continued",
        "Tool loaded.",
    )
    machine_tags = rf"{_MESSAGE_TAGS}|command-\w+|skill-format|tick|goal"
    inset_tags = rf"{_MESSAGE_TAGS}|system-reminder|ide_\w+"
    paste_tags = "pasted_content"

    def model(self) -> HostModel:
        from agentkit.hosts.claude_code.asking import ClaudeCodeModel

        return ClaudeCodeModel(self.home())

    def hook_obstacles(self, path: str, settings: Mapping[str, object]) -> list[Notice]:
        message = f"No hook runs while disableAllHooks is set in {path}."
        return [Notice("hook.disabled", message)] if settings.get("disableAllHooks") is True else []

    def roots(self, disk: Disk) -> Iterable[Root]:
        return [root._replace(hidden=True) for root in super().roots(disk)]

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        from agentkit.hosts.claude_code.skills import all_skills

        return all_skills(disk, self.home(), found)

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        from agentkit.hosts.claude_code.skills import loaded

        return loaded(skill, header, disk.as_host)

    def measure(self, disk: Disk, skills: Iterable[Skill]) -> object:
        from agentkit.hosts.claude_code.listing import measured

        return measured(disk, self, skills)

    def listing(
        self, disk: Disk, skills: Iterable[Skill], transcript: str, context_tokens: int | None
    ) -> Listing:
        from agentkit.hosts.claude_code.listing import predicted, recorded

        return recorded(transcript) or predicted(disk, self, skills, context_tokens)

    def last_uses(self, disk: Disk) -> Mapping[str, float]:
        from agentkit.hosts.claude_code.listing import recorded_uses

        return {name: last for name, (_, last) in recorded_uses(disk, self.home()).items()}

    def cannot_disable(self, skill: Skill) -> str:
        if not skill.kit:
            return ""
        return (
            "Claude Code has no setting for one Skill of a plugin. "
            f"You can disable all of {skill.kit} there, under /plugin."
        )

    def disable(self, disk: Disk, skill: Skill) -> Iterable[SettingChange]:
        from agentkit.hosts.claude_code.overrides import disable

        return disable(disk, self.home(), skill)

    def enable(self, disk: Disk, skill: Skill) -> Iterable[SettingChange]:
        from agentkit.hosts.claude_code.overrides import enable

        return enable(disk, self.home(), skill)

    def obeys_exposure(self, header: Header) -> bool:
        return not without_bom(header.lead)

    def skill_faults(self, text: str, fields: Mapping[str, str]) -> Iterable[Fault]:
        from agentkit.hosts.claude_code.checks import skill_faults

        return skill_faults(text, fields)

    def read_layout(self, folder: Folder) -> tuple[Sequence[str], Sequence[Fault]]:
        from agentkit.hosts.claude_code.layout import read_layout

        return read_layout(folder)


def ak_hosts() -> list[Host]:
    return [ClaudeCode()]
