"""Which Skills Gemini CLI loads: its settings, trusted folders and extensions."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence

from agentkit.sdk.files import is_within, with_slashes
from agentkit.sdk.hosts import Disk, Header, Root, dig
from agentkit.sdk.settings import END, SettingChange, without_comments
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import without_bom

_DISABLED = ("skills", "disabled")


def all_skills(disk: Disk, home: str, found: Sequence[Skill]) -> Iterator[Skill]:
    """The roots' Skills, and then the extensions'."""
    trusted = _is_trusted(disk, home)
    for skill in (*found, *_extension_skills(disk, home)):
        if not trusted and _is_projects(disk, skill):
            yield skill._replace(withheld="a project's Skill waits until you trust the folder")
        elif skill.alias != "node_modules":
            yield skill


def loaded(disk: Disk, home: str, skill: Skill, header: Header) -> Skill:
    """A Skill goes by its `name`, which is also what the settings turn off."""
    name = re.sub(r'[:\\/<>*?"|]', "-", skill.name)
    if without_bom(header.lead) or not name or "description" not in header.fields:
        why = "Gemini CLI needs frontmatter on the first line, with a `name` and a `description`"
        return skill._replace(withheld=why)
    skill = skill._replace(command=name)
    if not skill.withheld and any(enable(disk, home, skill)):
        return skill._replace(withheld="`skills.disabled` turns it off")
    return skill


def disable(disk: Disk, home: str, skill: Skill) -> Iterator[SettingChange]:
    """The setting goes by name, so a project's Skill is switched off in that project alone."""
    files = _settings_files(disk, home)
    path = files[-1] if _is_projects(disk, skill) else files[0]
    if not any(change.path == path for change in enable(disk, home, skill)):
        yield SettingChange(path, [*_DISABLED, END], skill.command)


def enable(disk: Disk, home: str, skill: Skill) -> Iterator[SettingChange]:
    """Each entry that switches the Skill off. The user's list and the project's both count."""
    for path in _settings_files(disk, home):
        for position, name in enumerate(dig(disk.read(path, _parse), list, *_DISABLED)):
            if str(name).lower() == skill.command.lower():
                yield SettingChange(path, [*_DISABLED, position])


def _settings_files(disk: Disk, home: str) -> list[str]:
    projects = [f"{disk.start}/.gemini/settings.json"] if disk.start else []
    return [f"{home}/settings.json", *projects]


def _is_projects(disk: Disk, skill: Skill) -> bool:
    folders = (os.path.join(disk.start, name, "") for name in (".agents", ".gemini"))
    return bool(disk.start) and os.path.normpath(skill.link or skill.path).startswith(
        tuple(folders)
    )


def _parse(text: str) -> object:
    return json.loads(without_comments(text))


def _is_trusted(disk: Disk, home: str) -> bool:
    """The rule with the longest path that holds the working directory decides."""
    if forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE"):
        return forced == "true"
    settings = dig(disk.read(f"{home}/settings.json", _parse), dict, "security", "folderTrust")
    if not disk.start or settings.get("enabled") is False:
        return True
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{home}/trustedFolders.json"
    rules = dig(disk.read(os.path.abspath(file), _parse), dict)
    for path in sorted(rules, key=len, reverse=True):
        folder = disk.resolve(os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path)
        if is_within(disk.start, folder):
            return bool(rules[path] != "DO_NOT_TRUST")
    return False


def _extension_skills(disk: Disk, home: str) -> Iterator[Skill]:
    root = disk.enter(f"{home}/extensions")
    here = with_slashes(disk.project[0] if disk.project else os.path.dirname(home))
    here = f"/{here.strip('/')}/"  # as its rules are written, even before a drive letter
    for name in disk.folders(root) if root else ():
        folder = f"{root}/{name}"
        install = disk.read(f"{folder}/.gemini-extension-install.json", within=folder)
        if disk.as_host and dig(install, str, "type") == "link":
            folder = disk.resolve(dig(install, str, "source"))
        name = dig(disk.read(f"{folder}/gemini-extension.json", within=folder), str, "name")
        rules = dig(disk.read(f"{root}/extension-enablement.json"), list, name, "overrides")
        # `/a/*` enables it in and below a folder, and `!/a/*` disables it. The last one wins.
        fitting = [rule for rule in map(str, rules) if _covers(rule.removeprefix("!"), here)]
        enabled = name and not "".join(fitting[-1:]).startswith("!")
        if path := enabled and disk.inside(folder, "skills"):
            skills = disk.skills(Root(path, "plugin", folder))
            yield from (skill._replace(kit=name) for skill in skills)


def _covers(rule: str, folder: str) -> bool:
    return folder.startswith(rule[:-1]) if rule.endswith("*") else folder == rule
