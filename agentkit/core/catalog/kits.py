"""The Skills of the kits in a kits folder, inherited ones included."""

import os
from collections import defaultdict
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict, ValidationError

from agentkit.core.catalog.identity import canonical_alias, identity_of, is_alias
from agentkit.core.catalog.walk import Walk
from agentkit.core.records import describe
from agentkit.sdk.hosts import Root
from agentkit.sdk.skills import Skill

_BASE_KIT = "core"
"""Never installed itself: its Skills reach users through the kits that extend it."""
_MOST_GENERATIONS = 16

_Locations = dict[str, str]
"""Each Skill's folder, by alias."""


class _Record(BaseModel):
    """Other programs write `kit.yaml` too, so keys that we do not use are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class KitExport(_Record):
    name: str
    path: str | None = None


class KitSkills(_Record):
    skills: list[KitExport | str] | None = None


class Kit(_Record):
    version: str | None = None
    extends: list[str] | str | None = None
    overrides: KitSkills | None = None
    exports: KitSkills | None = None

    @property
    def parents(self) -> list[str]:
        return [self.extends] if isinstance(self.extends, str) else self.extends or []


def kit_skills(walk: Walk, root: str) -> list[Skill]:
    kits = {}
    for name in walk.folders(root):
        path = os.path.join(root, name, "kit.yaml")
        try:
            if (manifest := walk.read_yaml(path, root)) is not None:
                kits[name] = Kit.model_validate(manifest)
        except ValidationError as error:
            walk.unreadable(path, f"{describe(error)}.")
    shelf = _Shelf(walk, root, kits)
    shipped = {name: shelf.locations(name) for name in kits}
    shippers: defaultdict[str, list[str]] = defaultdict(list)
    for name, locations in shipped.items():
        for alias, location in locations.items():
            shippers[_identity(alias, location, root)].append(name)
    if any(_BASE_KIT in kit.parents for kit in kits.values()):
        shipped.pop(_BASE_KIT, None)
    return [
        skill._replace(
            identity=(identity := _identity(alias, location, root)),
            alias=alias,
            command="",
            kit=name,
            version=kits[name].version or "",
            kits=tuple(shippers[identity]),
        )
        for name, locations in shipped.items()
        for alias, location in locations.items()
        if (skill := walk.skill(Root(root, "kit", within=root), location))
    ]


def _identity(alias: str, location: str, root: str) -> str:
    """That of the kit whose folder holds it, so that a Skill is not its own heirs' rival."""
    return identity_of(alias, location[len(root) + 1 :].partition(os.sep)[0])


class _Shelf:
    """Resolves each kit once, however many others extend it."""

    def __init__(self, walk: Walk, root: str, kits: Mapping[str, Kit]) -> None:
        self._walk, self._root, self._kits = walk, root, kits
        self._resolved: dict[str, _Locations] = {}

    def locations(self, name: str, heirs: tuple[str, ...] = ()) -> _Locations:
        if name not in self._resolved:
            kit = self._kits[name]
            inherited = self._inherited(name, (*heirs, name))
            if kit.overrides and kit.overrides.skills is not None:
                inherited = self._listed(name, kit.overrides.skills, inherited)
            if kit.exports and kit.exports.skills is not None:
                own = self._listed(name, kit.exports.skills, {})
            else:
                own = self._scanned(name)
            self._resolved[name] = inherited | own
        return self._resolved[name]

    def _inherited(self, name: str, heirs: tuple[str, ...]) -> _Locations:
        inherited: _Locations = {}
        manifest = os.path.join(self._root, name, "kit.yaml")
        for parent in self._kits[name].parents:
            if parent not in self._kits:
                self._walk.unreadable(manifest, f'it extends "{parent}", which is not beside it.')
            elif parent in heirs or len(heirs) > _MOST_GENERATIONS:
                self._walk.unreadable(manifest, "its `extends` never comes to an end.")
            else:
                inherited |= self.locations(parent, heirs)
        return inherited

    def _listed(
        self, name: str, exports: list[KitExport | str], inherited: _Locations
    ) -> _Locations:
        """A listed Skill is the kit's own copy where it has one, else the inherited one."""
        locations: _Locations = {}
        for entry in exports:
            export = KitExport(name=entry) if isinstance(entry, str) else entry
            alias = canonical_alias(export.name) if ":" in export.name else export.name
            relative = os.path.join(name, export.path or f"skills/{alias}")
            location = self._walk.inside(self._root, relative)
            if location is None:
                continue
            if not is_alias(alias):
                self._walk.skipped(location, "kit.yaml gives it a name that is not an alias.")
            elif os.path.isdir(location):
                locations[alias] = location
            elif alias in inherited:
                locations[alias] = inherited[alias]
            else:
                self._walk.skipped(location, "kit.yaml lists it, but there is no such folder.")
        return locations

    def _scanned(self, name: str) -> _Locations:
        folder = self._walk.inside(self._root, f"{name}/skills")
        if folder is None:
            return {}
        return {alias: os.path.join(folder, alias) for alias in self._walk.folders(folder)}
