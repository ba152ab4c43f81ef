"""Where a change lands, in a personal kit or in place, and how it is taken back."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.catalog.tree import Tree
from agentkit.core.records import JsonModel
from agentkit.features.improve.base import Base
from agentkit.features.improve.kit.fork import forked
from agentkit.features.improve.kit.personal import (
    DEFAULT_KIT,
    Entry,
    Original,
    Package,
    PersonalKit,
    files_in,
)
from agentkit.features.improve.lookup import look_up, users_own
from agentkit.features.improve.storage import places
from agentkit.features.improve.storage.disk import Write, conflict, tree_writes
from agentkit.features.improve.storage.undo import Undo
from agentkit.sdk.errors import AkError, Exit

_EDITED = "If a later candidate changed it, roll that back first. If you did, undo your edit."


class InKit(JsonModel):
    """What a change did to a kit's manifest, which other changes share and so is no `Undo`."""

    name: str
    alias: str
    before: Entry | None = None
    after: Entry

    @property
    def package(self) -> Package:
        return Package(PersonalKit(self.name), self.alias, self.after)


class Rollback(JsonModel):
    """`rollback.json`. The paths of `undo` are relative to the Skill's folder or to the kit."""

    format: Literal["agentkit.skill-rollback/v1"] = Field(
        "agentkit.skill-rollback/v1", alias="schema"
    )
    candidate_id: str
    place: InKit | Path
    undo: Undo

    def followed(self, alias: str) -> Rollback:
        """For a Skill that was changed in place and has moved since: the same, where it is now."""
        place = self.place
        if isinstance(place, InKit) or (place.is_dir() and place.resolve() == place):
            return self
        skill = look_up(alias, None, None).skill
        if skill and users_own(skill) and self.undo.is_intact(Path(skill.location)):
            return self.model_copy(update={"place": Path(skill.location)})
        remedy = "If it was moved, run this in its project, with the changed files as ak left them."
        raise conflict(place, "is no longer there", remedy)


def land(
    candidate_id: str, base: Base, result: Tree, into: str | None
) -> tuple[list[Write], Rollback]:
    """The writes that land a change, and the record that takes them back."""
    if base.landing == "in_place":
        if into:
            message = f"{base.skill.alias} is your own Skill and is changed in place."
            raise AkError("validation_failed", message, Exit.USAGE, "Omit --into.")
        writes = tree_writes(base.folder, base.tree, result)
        undo = Undo.of(writes, base.folder)
        return writes, Rollback(candidate_id=candidate_id, place=base.folder, undo=undo)

    prior, skill = base.prior, base.skill
    kit = prior.kit if prior else PersonalKit(into or DEFAULT_KIT)
    if into not in (None, kit.name):
        raise conflict(kit.folder, f"already changes {skill.alias}", "Omit --into.")
    foundation = prior.foundation if prior else base.tree
    composition = forked(result, skill.fork, skill.alias) if skill.fork else result
    entry = Entry(
        kind=base.landing,
        original=Original(**skill.model_dump(exclude={"ref", "fork"})),
        foundation_tree_digest=foundation.digest,
        composition_digest=composition.digest,
    )
    package = Package(kit, skill.fork or skill.alias, entry)
    if not prior and (package.alias in kit.packages or files_in(package.overlay_folder)):
        raise conflict(package.overlay_folder, "holds files that the candidate does not build on")
    writes = package.writes(foundation, composition)
    place = InKit(name=kit.name, alias=package.alias, before=prior and prior.entry, after=entry)
    rollback = Rollback(candidate_id=candidate_id, place=place, undo=Undo.of(writes, kit.folder))
    return [*writes, kit.set_entry(package.alias, entry)], rollback


def take_back(rollback: Rollback) -> tuple[list[Write], list[Path]]:
    """The writes that undo a change, and the folders to remove if that empties them."""
    place = rollback.place
    if isinstance(place, Path):
        return rollback.undo.writes(place, _EDITED), rollback.undo.folders(place)

    package = place.package
    kit = package.kit
    listed = kit.packages.get(place.alias)
    if (listed and listed.entry) not in (place.after, place.before):
        raise conflict(package.overlay_folder, "was changed after ak wrote it", _EDITED)
    writes = rollback.undo.writes(kit.folder, _EDITED)
    if place.before is None:  # the package goes, so a file that the user added would be orphaned
        added = {package.overlay_folder / path for path in files_in(package.overlay_folder)}
        for path in sorted(added - {write.path for write in writes}):
            raise conflict(path, "was added after ak wrote the overlay")
    manifest = kit.set_entry(place.alias, place.before)
    if manifest.before != manifest.after:
        writes.append(manifest)
    folders = {up for write in writes for up in write.path.parents}
    return writes, [up for up in folders if places.home() in up.parents]
