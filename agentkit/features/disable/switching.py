"""Finding the Skills that were named, asking their host what to change, and changing it."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from agentkit.core.catalog.catalog import Catalog, load_catalog
from agentkit.core.catalog.walk import Walk
from agentkit.core.config.projects import find_project
from agentkit.core.files import absolute, project_folders, shorten, user_home
from agentkit.core.hosts import DEFAULT_HOST, find_host, find_places
from agentkit.core.plugins import guard
from agentkit.core.settings.file import SettingsFile, save_all, settings_lock
from agentkit.features.disable.replaced import ReplacedSettings
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import is_within
from agentkit.sdk.hosts import Host
from agentkit.sdk.settings import END, SettingChange
from agentkit.sdk.skills import Skill


class SwitchedSkill(BaseModel, frozen=True):
    name: str
    path: str
    """Where the host finds its text. `enable_skills` takes this from any folder."""
    settings: list[str]
    """The files that were changed for it; none if it already was as asked."""


class Switched(BaseModel, frozen=True):
    """What `disable_skills` or `enable_skills` did."""

    runtime: str
    enabled: bool
    skills: list[SwitchedSkill]
    backups: list[str]
    """Copies of the changed files, as they were."""
    warnings: list[Notice] = Field(exclude=True)


class _Target(NamedTuple):
    skill: Skill
    folder: str
    """Where the host must start to load it."""


def disable_skills(
    *skills: str, runtime: str = DEFAULT_HOST, project: str | None = None
) -> Switched:
    """Switch Skills off in the host's settings: all of them or, with an error, none.

    Each is a name, or the path of its folder or file. Names are looked up in `project`, a folder
    or a registered name, and by default in the working directory.
    """
    return _switch(skills, False, runtime, project)


def enable_skills(
    *skills: str, runtime: str = DEFAULT_HOST, project: str | None = None
) -> Switched:
    """Undo `disable_skills`, or the same setting made by hand."""
    return _switch(skills, True, runtime, project)


def _switch(names: Iterable[str], enabled: bool, runtime: str, project: str | None) -> Switched:
    host, here = find_host(runtime), _folder_of(project)
    with settings_lock():
        catalog_at = cache(lambda folder: load_catalog(folder, runtime=runtime, as_host=True))
        targets = {}
        for name in names:
            target = _find(name, here, host, catalog_at)
            targets[target.skill.path] = target
        files: dict[str, SettingsFile] = {}
        changes = {each: _changes(each, enabled, host, files) for each in targets.values()}
        others = [s for s in catalog_at(here).skills if s.listed and s.path not in targets]
        _apply([change for each in changes.values() for change in each], enabled, files)
    catalog_at.cache_clear()
    skills, warnings = [], []
    for (skill, folder), made in changes.items():
        settings = sorted({change.path for change in made})
        path = skill.link or skill.path
        skills.append(SwitchedSkill(name=skill.command, path=path, settings=settings))
        warnings += _shortfall(skill, enabled, host, catalog_at(folder))
    if not enabled:
        warnings += _namesakes_lost(others, catalog_at(here))
    backups = [file.backup for file in files.values() if file.backup]
    return Switched(
        runtime=runtime, enabled=enabled, skills=skills, backups=backups, warnings=warnings
    )


def _folder_of(project: str | None) -> str:
    if project is None:
        return os.getcwd()
    folder = absolute(project)
    return folder if os.path.isdir(folder) else str(find_project(project).dir)


def _find(name: str, here: str, host: Host, catalog_at: Callable[[str], Catalog]) -> _Target:
    if os.path.dirname(name) and os.path.exists(absolute(name)):
        target = _find_by_path(absolute(name), here, host, catalog_at)
    else:
        target = _Target(_find_by_name(name, host, catalog_at(here)), here)
    if not target.skill.installed:
        message = f"{host.title} does not load {shorten(target.skill.path)}."
        raise AkError("skills.not_loaded", message, Exit.NOT_FOUND, "Try another --runtime.")
    if why := host.cannot_disable(target.skill):
        message = f"{target.skill.command} cannot be switched off or on."
        raise AkError("skills.no_setting", message, Exit.REFUSED, why)
    return target


def _find_by_name(name: str, host: Host, catalog: Catalog) -> Skill:
    command = name.removeprefix(host.mark)
    namesakes = [skill for skill in catalog.skills if command and skill.command == command]
    if len(namesakes) > 1:
        paths = ", ".join(shorten(skill.location) for skill in namesakes)
        message = f'{host.title} loads several Skills named "{name}": {paths}.'
        raise AkError("skill.alias_collision", message, Exit.CONFLICT, "Name one by its path.")
    if not namesakes and command in host.bundled:
        message = f"{name} comes with {host.title}, and only installed Skills can be switched."
        raise AkError("skills.no_setting", message, Exit.REFUSED)
    return namesakes[0] if namesakes else catalog.find(name)


def _find_by_path(
    path: str, here: str, host: Host, catalog_at: Callable[[str], Catalog]
) -> _Target:
    """If it is not loaded here, its path has the project: `shop` in `shop/.claude/skills/ship`."""
    real, is_hidden = os.path.realpath(path), False
    projects = [str(up.parent) for up in Path(path).parents if up.name.startswith(".")]
    for folder in (here, *projects, user_home(), *project_folders(os.path.dirname(path))[-1:]):
        catalog = catalog_at(folder)
        for skill in catalog.skills:
            if real in (skill.location, skill.path):
                return _Target(skill, folder)
        is_hidden |= any(real in (skill.location, skill.path) for skill in catalog.hidden)
    if is_hidden:  # a setting that goes by name would switch off the other copy
        message = f"{host.title} loads another Skill of that name in place of {shorten(path)}."
        raise AkError("skills.not_loaded", message, Exit.CONFLICT, "Nothing was changed.")
    message = f"{host.title} loads no Skill from {shorten(path)}."
    raise AkError("route.not_found", message, Exit.NOT_FOUND, "See `ak skills list --as-host`.")


def _changes(
    target: _Target, enabled: bool, host: Host, files: dict[str, SettingsFile]
) -> list[SettingChange]:
    """What the host wants changed. Each file that this concerns is opened in `files`."""
    disk = Walk(find_places(target.folder, host.name, as_host=True))
    with guard("host", host.name, quote=True):
        changes = list((host.enable if enabled else host.disable)(disk, target.skill))
    if disk.left_out:
        path, why = disk.left_out[0]
        message = f"Cannot use {shorten(path)}: {why}"
        raise AkError("skills.settings_invalid", message, remedy="Fix it. Nothing was changed.")
    for path in {change.path for change in changes} - files.keys():
        top = disk.project[-1] if disk.project else ""
        is_projects = top and is_within(path, top) and not is_within(path, host.home())
        files[path] = SettingsFile(path, "skills", top if is_projects else "")
    return changes


def _apply(changes: list[SettingChange], enabled: bool, files: dict[str, SettingsFile]) -> None:
    """Edit and save the files. A choice of the user's is stored for as long as it is replaced."""
    replaced = ReplacedSettings()
    distinct = {repr(change): change for change in changes}.values()
    # Removing a list's last items first keeps the others in their positions.
    for change in sorted(distinct, key=_position, reverse=True):
        if enabled:
            change = replaced.restoring(change)
        else:
            replaced.remember(change)
        files[change.path].change(change.keys, change.value)
    if enabled:
        save_all(files.values())
        replaced.save()
    else:
        replaced.save()
        save_all(files.values())


def _position(change: SettingChange) -> int:
    return change.keys[-1] if isinstance(change.keys[-1], int) else END


def _shortfall(before: Skill, enabled: bool, host: Host, catalog: Catalog) -> list[Notice]:
    """A warning if the host, with its new settings, still does not do what was asked."""
    skill = next((each for each in catalog.skills if each.path == before.path), None)
    if not skill or skill.listed == enabled:
        return []
    if enabled:
        why = skill.withheld or "its frontmatter or another setting keeps it from the model"
        return [Notice("skills.still_off", f"{host.title} does not list {skill.command}: {why}.")]
    message = f"{host.title} still lists {skill.command}, as another of its settings wins."
    return [Notice("skills.still_on", message)]


def _namesakes_lost(listed_before: list[Skill], catalog: Catalog) -> list[Notice]:
    listed = {skill.path for skill in catalog.skills if skill.listed}
    message = "The setting goes by name, so it also switches off {}."
    return [
        Notice("skills.namesake_off", message.format(shorten(skill.location)))
        for skill in listed_before
        if skill.path not in listed
    ]
