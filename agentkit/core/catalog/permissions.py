"""What a Skill may do, judged by what it declares and what it ships."""

import os
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.core.catalog.frontmatter import Document

SideEffectClass = Literal["none", "read", "write", "execute"]

_READING_TOOLS = {"Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "AskUserQuestion"}
_WRITING_TOOLS = {"Write", "Edit", "MultiEdit", "NotebookEdit", "TodoWrite"}
_SCRIPT_SUFFIXES = (
    *(".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat", ".cmd", ".exe"),
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua"),
)
_MOST_ENTRIES = 2000


class Permissions(NamedTuple):
    side_effect_class: SideEffectClass
    """The most that it does, or lets the agent do, without asking."""
    executable: bool
    """Whether it ships a script, or runs commands as it loads."""


def allowed_tools(document: "Document") -> tuple[str, ...]:
    """The tools that `allowed-tools` grants, written with spaces, commas or as a list."""
    return tuple(re.findall(r"[^\s,()\[\]]+(?:\([^()]*\))?", document.text("allowed-tools")))


def shell_lines(body: str) -> list[str]:
    """The commands that the host runs when it loads this body."""
    inline = re.findall(r"(?<!\S)!`([^`]+)`", body) if "!`" in body else []
    fenced = re.findall(r"(?s)```!(.*?)(?:```|\Z)", body)
    return [command.strip() for command in inline + fenced]


def runs_commands(document: "Document") -> bool:
    return bool(document.fields.get("hooks") or shell_lines(document.body))


def is_script(path: str, executable: bool = False) -> bool:
    """Whether a file, given by its path in the Skill, is meant to be run."""
    path = path.lower()
    in_script_folder = path.startswith(("scripts/", "bin/", "hooks/"))
    is_prose = path.endswith((".md", ".txt"))
    return path.endswith(_SCRIPT_SUFFIXES) or ((executable or in_script_folder) and not is_prose)


def permissions_of(skill: Skill) -> Permissions:
    """Read afresh each time: a script can be added without SKILL.md changing."""
    executable = skill.runs_commands or _ships_script(skill.location)
    tools = {tool.partition("(")[0] for tool in skill.tools}
    # A tool that we do not know, such as an MCP server's, can do anything.
    if executable or tools - _READING_TOOLS - _WRITING_TOOLS:
        return Permissions("execute", executable)
    return Permissions("write" if tools & _WRITING_TOOLS else "read" if tools else "none", False)


def _ships_script(location: str) -> bool:
    """A tree too large to look through counts as shipping one."""
    folders, seen = [location], 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    seen += 1
                    if seen > _MOST_ENTRIES or _is_script_file(entry, location):
                        return True
                    if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                        folders.append(entry.path)
        except OSError:
            continue
    return False


def _is_script_file(entry: os.DirEntry[str], location: str) -> bool:
    if entry.is_dir(follow_symlinks=False):
        return False
    executable = not entry.is_symlink() and bool(entry.stat().st_mode & 0o100)
    return is_script(entry.path[len(location) + 1 :], executable)
