"""The Skills of the kits in a kits folder, inherited ones included."""

import os
from collections import defaultdict

from pydantic import BaseModel, ValidationError

from agentkit.core.catalog.identity import canonical_alias, identity_of, is_alias
from agentkit.core.records import describe
from agentkit.sdk.hosts import Disk, Root
from agentkit.sdk.skills import Skill

_BASE_KIT = "core"
"""Never installed itself: its Skills reach users through the kits that extend it."""
_MOST_GENERATIONS = 16

_Locations = dict[str, str]
"""Each Skill's folder, by alias."""


class KitExport(BaseModel, coerce_numbers_to_str=True):
    name: str
    path: str | None = None


class KitSkills(BaseModel, coerce_numbers_to_str=True):
    skills: list[KitExport | str] | None = None


class KitManifest(BaseModel, coerce_numbers_to_str=True):
    """A `kit.yaml`. Other programs write these too, so keys that we do not use are ignored."""

    version: str | None = None
    extends: list[str] | str | None = None
    overrides: KitSkills | None = None
    exports: KitSkills | None = None

    @property
    def parents(self) -> list[str]:
        return [self.extends] if isinstance(self.extends, str) else self.extends or []


def kit_skills(disk: Disk, root: str) -> list[Skill]:
    """One copy of each Skill for each kit that ships it."""
    kits: dict[str, KitManifest] = {}
    for name in disk.folders(root):
        path = os.path.join(root, name, "kit.yaml")
        try:
            if (manifest := disk.read_yaml(path, root)) is not None:
                kits[name] = KitManifest.model_validate(manifest)
        except ValidationError as error:
            disk.unreadable(path, f"{describe(error)}.")
    shipped = _shipped(disk, root, kits)
    # The kit whose folder holds a Skill gives its identity, so that it is not its heirs' rival.
    copies = [
        (name, alias, location, identity_of(alias, location[len(root) + 1 :].partition(os.sep)[0]))
        for name, locations in shipped.items()
        for alias, location in locations.items()
    ]
    shippers = defaultdict[str, list[str]](list)
    for name, _, _, identity in copies:
        shippers[identity].append(name)
    hidden = _BASE_KIT if any(_BASE_KIT in kit.parents for kit in kits.values()) else None
    return [
        skill._replace(
            identity=identity,
            alias=alias,
            command="",
            kit=name,
            version=kits[name].version or "",
            kits=tuple(shippers[identity]),
        )
        for name, alias, location, identity in copies
        if name != hidden and (skill := disk.skill(Root(root, "kit", within=root), location))
    ]


def _shipped(disk: Disk, root: str, kits: dict[str, KitManifest]) -> dict[str, _Locations]:
    """What each kit inherits and exports. It is resolved once, however many others extend it."""
    resolved: dict[str, _Locations] = {}

    def resolve(name: str, heirs: tuple[str, ...]) -> _Locations:
        if name in resolved:
            return resolved[name]
        kit, manifest = kits[name], os.path.join(root, name, "kit.yaml")
        locations: _Locations = {}
        for parent in kit.parents:
            if parent not in kits:
                disk.unreadable(manifest, f'it extends "{parent}", which is not beside it.')
            elif parent in (*heirs, name) or len(heirs) >= _MOST_GENERATIONS:
                disk.unreadable(manifest, "its `extends` never comes to an end.")
            else:
                locations |= resolve(parent, (*heirs, name))
        if kit.overrides and kit.overrides.skills is not None:
            locations = _listed(disk, root, name, kit.overrides.skills, locations)
        if kit.exports and kit.exports.skills is not None:
            locations |= _listed(disk, root, name, kit.exports.skills, {})
        elif folder := disk.inside(root, f"{name}/skills"):
            locations |= {alias: os.path.join(folder, alias) for alias in disk.folders(folder)}
        resolved[name] = locations
        return locations

    return {name: resolve(name, ()) for name in kits}


def _listed(
    disk: Disk, root: str, kit: str, exports: list[KitExport | str], inherited: _Locations
) -> _Locations:
    """A listed Skill is the kit's own copy where it has one, else the inherited one."""
    locations: _Locations = {}
    for entry in exports:
        export = KitExport(name=entry) if isinstance(entry, str) else entry
        alias = canonical_alias(export.name) if ":" in export.name else export.name
        location = disk.inside(root, os.path.join(kit, export.path or f"skills/{alias}"))
        if location is None:
            continue
        if not is_alias(alias):
            disk.skipped(location, "kit.yaml gives it a name that is not an alias.")
        elif os.path.isdir(location):
            locations[alias] = location
        elif alias in inherited:
            locations[alias] = inherited[alias]
        else:
            disk.skipped(location, "kit.yaml lists it, but there is no such folder.")
    return locations
