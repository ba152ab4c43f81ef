"""OpenCode as a host: which Skills it loads, and which of its files `ak skills check` watches.

The module is imported on every prompt, so the others are imported where they are needed.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from agentkit.sdk.hosts import Disk, Header, Host, Root, dig
from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.sdk.settings import SettingChange


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    default_home = "~/.config/opencode"
    project_skills = ".opencode/skills"
    project_files = (".opencode", "opencode.json", "opencode.jsonc", ".claude/skills")
    variables = (
        "XDG_CONFIG_HOME",
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_CONTENT",
        "OPENCODE_CONFIG_DIR",
        "OPENCODE_PERMISSION",
        "OPENCODE_DISABLE_CLAUDE_CODE",
        "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
        "OPENCODE_DISABLE_EXTERNAL_SKILLS",
        "OPENCODE_DISABLE_PROJECT_CONFIG",
    )
    bundled = frozenset({"customize-opencode", "init", "review"})
    disabled_note = "That only hides a Skill from the model. You can still run it as /name."

    watched_files = {
        "capability_changed": (
            r"(opencode|tui)\.jsonc?"
            r"|\.opencode/((opencode|tui|package)\.jsonc?|(agent|mode|command|plugin|tool)s?/.*)",
            "declares servers, plugins, tools, agents or permissions",
        )
    }
    trailing_commas = True
    granting_keys = (
        r"/mcp/.*/(command|url|environment/.*)=|/(formatter|lsp)/.*/command=",
        r"\.jsonc?/(plugin|shell|instructions|skills/(urls|paths)|(dev)?dependencies/.*|scripts/.*)=",
        r"/permission(/.*)?=allow$|/tools/.*=true$|/share=auto|/autoshare=true",
        r"/provider/.*/(npm|api|baseurl)=|/template=(?s:.*)!`|\.md/shell line=",
        r"^[^/]*\.[jt]s=",  # it runs every plugin and tool at start
    )
    banning_keys = (r"/permission(/.*)?=(deny|ask)$|/tools/.*=false$",)
    instruction_files = ("AGENTS.md", "CLAUDE.md")

    def home(self) -> str:
        from .config import user_folder

        return user_folder()

    def roots(self, disk: Disk) -> Iterable[Root]:
        from .folders import skill_roots

        return skill_roots(disk)

    def skills(self, disk: Disk, found: Sequence[Skill]) -> Iterable[Skill]:
        """Only the user runs a command file. One named as a Skill is just a way to start that."""
        names = {skill.alias for skill in found if not skill.is_command_file}
        for skill in found:
            if not skill.is_command_file:
                yield skill
            elif skill.alias not in names:
                yield skill._replace(command=skill.command.replace(":", "/"), exposure="EXPLICIT")

    def load(self, disk: Disk, skill: Skill, header: Header) -> Skill:
        from .frontmatter import why_rejected
        from .permissions import current_rules, is_denied

        if skill.is_command_file:
            return skill
        if why := why_rejected(disk, skill, header):
            return skill._replace(command="", withheld=why)
        name = dig(header.fields, str, "name")
        skill = skill._replace(command=name)
        if not dig(header.fields, str, "description"):
            return skill._replace(withheld="it has no description")
        if is_denied(name, current_rules(disk)):
            return skill._replace(withheld="a permission rule denies it")
        return skill

    def cannot_disable(self, skill: Skill) -> str:
        if skill.is_command_file:
            return "OpenCode has no setting for a command, and never tells its model of one."
        if "*" in skill.command or "?" in skill.command:
            return "OpenCode would take its name for a pattern, which could hide other Skills."
        return ""

    def disable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        from .permissions import deny

        return deny(disk, skill)

    def enable(self, disk: Disk, skill: Skill) -> Iterable["SettingChange"]:
        from .permissions import allow

        return allow(disk, skill)


def ak_hosts() -> list[Host]:
    return [OpenCode()]
