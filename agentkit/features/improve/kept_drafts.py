"""The drafts that `ak` keeps for the user, in `$AGENTKIT_HOME/drafts/`.

None is ever deleted, since nothing can tell whether an editor still holds one. Instead a draft
that was applied counts as starting from there, and so serves for the next change too.
"""

import hashlib
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agentkit.core.catalog.tree import File
from agentkit.core.records import plain
from agentkit.features.improve.base import Base
from agentkit.features.improve.drafts import START_FILE, Start, compiling, read_start, write_draft
from agentkit.features.improve.kits import files_in
from agentkit.features.improve.store import encode, real_home
from agentkit.features.improve.tidying import is_dropping
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.writes import private, resolved
from agentkit.sdk.errors import AkError


@dataclass(frozen=True)
class KeptDraft:
    """A draft's folder. The copies to edit are in its `files`."""

    folder: Path
    outdated: tuple[Path, ...] = ()
    """Other drafts that hold work, on earlier versions of the same Skill."""

    def read(self) -> dict[str, File]:
        """What it holds now, by path, less an editor's spare files."""
        copied = self._start().sha256
        with compiling():
            entries = files_in(self.folder)
        return {
            entry: file
            for entry, file in entries.items()
            if entry != START_FILE
            and (entry.removeprefix("files/") in copied or not is_dropping(entry))
        }

    def has_work(self) -> bool:
        """Whether it differs from what it started with. One that cannot be read may well."""
        try:
            return not self._start().is_of(_copies(self.read()))
        except AkError:
            return True

    def mark_applied(self, applied: Mapping[str, File]) -> None:
        """Note that what `read` gave is applied, so that only a later edit is work."""
        start = self._start().with_copies(_copies(applied))
        with exclusive():
            commit([private(self.folder / START_FILE, encode(plain(start)))])

    def _start(self) -> Start:
        return read_start(self.folder)


def keep_draft(base: Base) -> KeptDraft:
    """The user's draft of a Skill as it stands: the one that was kept, or else a new one."""
    name = re.sub(r"\W+", "-", base.skill.alias)[:60]
    place = hashlib.sha256(f"{base.origin} {base.folder}".encode(errors="replace")).hexdigest()
    parent = resolved(real_home() / "drafts")
    prefix = f"{name}-{place[:6]}-"
    kept = [folder for folder in sorted(parent.glob(f"{prefix}*")) if folder.is_dir()]
    with_work = [folder for folder in kept if KeptDraft(folder).has_work()]
    current = [folder for folder in (*with_work, *kept) if _starts_from(folder, base)]
    if current:
        folder = current[0]
    else:
        numbered = (parent / f"{prefix}{number}" for number in itertools.count(1))
        folder = next(each for each in numbered if not each.exists())
        write_draft(base, folder)
    return KeptDraft(folder, outdated=tuple(each for each in with_work if each not in current))


def _starts_from(folder: Path, base: Base) -> bool:
    try:
        return read_start(folder).is_of(base.files)
    except AkError:
        return False


def _copies(entries: Mapping[str, File]) -> dict[str, File]:
    """The entries by their paths in the Skill."""
    return {entry.removeprefix("files/"): file for entry, file in entries.items()}
