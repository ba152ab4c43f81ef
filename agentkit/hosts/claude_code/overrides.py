"""Switching a Skill off and on with `skillOverrides`."""

from collections.abc import Iterator

from agentkit.hosts.claude_code.skills import LOCAL_SETTINGS, settings_files
from agentkit.sdk.files import is_within
from agentkit.sdk.hosts import Disk, dig
from agentkit.sdk.settings import SettingChange
from agentkit.sdk.skills import Skill

_KEY = "skillOverrides"


def disable(disk: Disk, home: str, skill: Skill) -> Iterator[SettingChange]:
    """A project's Skill goes off in its local settings, so that teammates keep it."""
    users, *projects = settings_files(disk, home)
    own = f"{disk.project[-1]}/{LOCAL_SETTINGS}" if _is_projects(disk, home, skill) else users
    paths = [own]
    if deciding := [path for path in projects if _override(disk, path, skill)]:
        winner = deciding[-1]
        if _override(disk, winner, skill) != "off" and winner != own:
            paths.append(projects[-1])  # the nearest local settings, which overrule all others
    for path in dict.fromkeys(paths):
        if (now := _override(disk, path, skill)) != "off":
            yield SettingChange(path, [_KEY, skill.command], "off", now)


def enable(disk: Disk, home: str, skill: Skill) -> Iterator[SettingChange]:
    """The team's shared settings are never edited, only overruled in the local ones."""
    users, *projects = settings_files(disk, home)
    shared = [path for path in projects if not path.endswith(LOCAL_SETTINGS)]
    overruling = ""
    if any(_override(disk, path, skill) == "off" for path in shared):
        overruling = f"{disk.start}/{LOCAL_SETTINGS}"
        if _override(disk, overruling, skill) in ("", "off"):
            yield SettingChange(overruling, [_KEY, skill.command], "on")
    for path in (users, *projects):
        if path not in (*shared, overruling) and _override(disk, path, skill) == "off":
            yield SettingChange(path, [_KEY, skill.command])


def _is_projects(disk: Disk, home: str, skill: Skill) -> bool:
    """By where the host finds it: `npx skills add` links to a shared folder from either place."""
    if skill.scope == "shared":
        return bool(disk.project) and not is_within(skill.link, disk.resolve(f"{home}/skills"))
    return bool(disk.project) and skill.scope == "project"


def _override(disk: Disk, path: str, skill: Skill) -> str:
    return dig(disk.read(path), str, _KEY, skill.command)
