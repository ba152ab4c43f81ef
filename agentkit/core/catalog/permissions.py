"""What a Skill may do, judged by what it declares and what it ships."""

import os
from typing import Literal, NamedTuple

from agentkit.core.files import entries_below
from agentkit.core.hosts import find_host
from agentkit.sdk.files import with_slashes
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import is_executable, is_link

SideEffectClass = Literal["none", "read", "write", "execute"]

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


def is_script(path: str, executable: bool = False) -> bool:
    """Whether a file, given by its path in the Skill, is meant to be run."""
    path = path.lower()
    in_script_folder = path.startswith(("scripts/", "bin/", "hooks/"))
    is_prose = path.endswith((".md", ".txt"))
    return path.endswith(_SCRIPT_SUFFIXES) or ((executable or in_script_folder) and not is_prose)


def permissions_of(skill: Skill) -> Permissions:
    """Read afresh each time: a script can be added without SKILL.md changing."""
    if skill.runs_commands or _ships_script(skill.location):
        return Permissions("execute", True)
    if not skill.tools:
        return Permissions("none", False)
    host = find_host()  # authors name the default host's tools, whichever host loads the Skill
    beyond_reading = {tool.partition("(")[0] for tool in skill.tools} - {*host.reading_tools}
    # A tool that we do not know, such as an MCP server's, can do anything.
    if beyond_reading - {*host.writing_tools}:
        return Permissions("execute", False)
    return Permissions("write" if beyond_reading else "read", False)


def _ships_script(location: str) -> bool:
    """A tree that is too large to look through, or that cannot be, counts as shipping one."""
    try:
        entries = enumerate(entries_below(location), 1)
        return any(n > _MOST_ENTRIES or _may_run(entry, location) for n, entry in entries)
    except OSError:
        return os.path.isdir(location)  # a command is one file


def _may_run(entry: os.DirEntry[str], location: str) -> bool:
    if not is_link(entry) and entry.is_dir():
        return not os.access(entry, os.R_OK | os.X_OK)
    executable = not is_link(entry) and is_executable(entry, entry.stat())
    return is_script(with_slashes(entry.path[len(location) + 1 :]), executable)
