"""Codex's `config.toml`: the rules that switch Skills off, and whether it shows descriptions."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentkit.sdk.hosts import Disk, dig
from agentkit.sdk.skills import Skill

if TYPE_CHECKING:
    from agentkit.sdk.settings import SettingChange

_RULES = ("skills", "config")
_OMITS = r"(?m)^[^#\n]*\bomit_skill_descriptions[\"']?[ \t]*=[ \t]*(true|false)"


def read_config(disk: Disk, home: str) -> object:
    import tomllib

    return disk.read(f"{home}/config.toml", tomllib.loads) if disk.as_host else {}


def shows_descriptions(disk: Disk, home: str) -> bool:
    """The nearest file that says so decides, and a project's only once the user trusts it."""
    # One line decides, and tomllib is too slow to import before every prompt.
    for folder in disk.project:
        omits = re.search(_OMITS, str(disk.read(f"{folder}/.codex/config.toml", str)))
        if omits and _is_trusted(disk, home, folder):
            return omits[1] == "false"
    omits = re.search(_OMITS, str(disk.read(f"{home}/config.toml", str)))
    return bool(omits and omits[1] == "false")


def _is_trusted(disk: Disk, home: str, folder: str) -> bool:
    projects = dig(read_config(disk, home), dict, "projects")
    levels = {os.path.normcase(path): dig(projects, str, path, "trust_level") for path in projects}
    own, tops = (levels.get(os.path.normcase(each)) for each in (folder, disk.project[-1]))
    return (own or tops) == "trusted"


def is_disabled(disk: Disk, home: str, skill: Skill) -> bool:
    """Of the rules about a Skill, the last one holds."""
    states = list(_rules_about(disk, home, skill).values())
    return bool(states) and states[-1] is False


def disable(disk: Disk, home: str, skill: Skill) -> Iterator["SettingChange"]:
    """By path, which spares a namesake. A plugin's path changes with its version, so by name."""
    from agentkit.sdk.settings import END, SettingChange

    if not is_disabled(disk, home, skill):
        rule = {"name": skill.command} if skill.scope == "plugin" else {"path": skill.path}
        yield SettingChange(f"{home}/config.toml", [*_RULES, END], rule | {"enabled": False})


def enable(disk: Disk, home: str, skill: Skill) -> Iterator["SettingChange"]:
    from agentkit.sdk.settings import SettingChange

    if is_disabled(disk, home, skill):
        for position, enabled in _rules_about(disk, home, skill).items():
            if enabled is False:
                yield SettingChange(f"{home}/config.toml", [*_RULES, position])


def _rules_about(disk: Disk, home: str, skill: Skill) -> dict[int, object]:
    """What each rule says under `enabled`, by its position. Codex reads no project's rules."""
    return {
        position: rule.get("enabled")
        for position, rule in enumerate(dig(read_config(disk, home), list, *_RULES))
        if dig(rule, str, "name") == skill.command
        or disk.resolve(dig(rule, str, "path") or os.sep) == skill.path
    }
