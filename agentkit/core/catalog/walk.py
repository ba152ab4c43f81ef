"""Looking through roots without leaving them, and noting all that was looked at."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator

from agentkit.core.cache import Stamp, is_lasting, is_settled, stamp
from agentkit.core.catalog.identity import is_alias
from agentkit.core.files import read_regular
from agentkit.core.locations import is_within
from agentkit.sdk.errors import Notice

_MAX_MANIFEST_BYTES = 4 * 1024 * 1024
LINK_REMEDY = "Add the folder that holds the Skill to AGENTKIT_SKILL_PATH."


class Unusable(Notice):
    """A notice about one path. Read back from the index, it is a plain Notice."""

    path: str
    why: str


class Walk:
    """While `watched` and `resolved` hold true, another walk would find the same."""

    def __init__(self, project_top: str) -> None:
        self.warnings: list[Notice] = []
        self.watched: dict[str, Stamp] = {}
        self.resolved: dict[str, str] = {}
        self.settled = True
        """False if something was too new to trust, or failed for a reason that may pass."""
        self._project_top = project_top
        self._roots: set[str] = set()

    def watch(self, path: str) -> bool:
        """Note a path's stamp before it is read, and say whether it exists."""
        if path not in self.watched:
            self.watched[path] = taken = stamp(path)
            self.settled &= is_settled(taken)
        return self.watched[path] is not None

    def resolve(self, path: str) -> str:
        """Note where a path leads. No stamp shows that a folder above it became a link."""
        if path not in self.resolved:
            self.resolved[path] = os.path.realpath(path)
        return self.resolved[path]

    def leaves_project(self, path: str) -> bool:
        """Whether a path in the project leads out of it, as a clone could arrange."""
        top = self._project_top
        return bool(top) and is_within(path, top) and not is_within(self.resolve(path), top)

    def unreadable(self, path: str, why: str) -> None:
        self.warnings.append(_unusable("catalog.root_unreadable", "Cannot use", path, why))

    def skipped(self, path: str, why: str) -> None:
        self.warnings.append(skipped(path, why))

    def enter(self, root: str, *, users_own: bool = False) -> str | None:
        """A root's real path; None if it is absent, unusable or was entered before."""
        if not self.watch(root):
            return None
        real = self.resolve(root)
        self.watch(real)
        if not users_own and self.leaves_project(root):
            self.unreadable(root, f"it is a link that leads out of the project. {LINK_REMEDY}")
        elif not os.path.isdir(real):
            self.unreadable(root, "it is not a folder.")
        elif real not in self._roots:
            self._roots.add(real)
            return real
        return None

    def inside(self, folder: str, relative: str) -> str | None:
        """The path that a manifest names, unless it leaves the folder or passes a link."""
        path = os.path.normpath(os.path.join(folder, relative))
        if "\0" in path or not is_within(path, folder):
            self.skipped(path, f"it lies outside {folder}.")
            return None
        step = path
        while step != folder:
            if self.watch(step) and os.path.islink(step):
                self.skipped(step, f"links are not followed. {LINK_REMEDY}")
                return None
            step = os.path.dirname(step)
        return path

    def folders(self, parent: str, links: list[str] | None = None) -> Iterator[str]:
        """The names of a folder's subfolders. Links are added to `links`, or else reported."""
        if not self.watch(parent):
            return
        try:
            with os.scandir(parent) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.settled &= is_lasting(error)
            self.unreadable(parent, f"{error.strerror}.")
            return
        for entry in entries:
            if entry.name.startswith(".") or entry.is_file(follow_symlinks=False):
                continue
            if not is_alias(entry.name):
                self.skipped(entry.path, "name it with letters, digits, '.', '_' and '-' only.")
            elif not entry.is_symlink():
                yield entry.name
            elif links is None:
                self.skipped(entry.path, f"links are not followed. {LINK_REMEDY}")
            else:
                links.append(entry.path)

    def read(self, path: str, *, follow: bool = False) -> str:
        """A manifest's text; empty if it is absent. Raises OSError or UnicodeDecodeError."""
        exists = self.watch(path)
        if exists and follow:
            path = self.resolve(path)
            self.watch(path)
        elif exists and self._passes_link(path):
            raise OSError(errno.ELOOP, "links are not followed")
        try:
            return read_regular(path, _MAX_MANIFEST_BYTES).decode("utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except OSError as error:
            self.settled &= is_lasting(error)
            raise

    def _passes_link(self, path: str) -> bool:
        self.watch(os.path.dirname(path))
        return os.path.realpath(path) != path


def skipped(path: str, why: str) -> Notice:
    return _unusable("catalog.entry_skipped", "Skipped", path, why)


def _unusable(code: str, verb: str, path: str, why: str) -> Unusable:
    notice = Unusable(code, f"{verb} {path}: {why}")
    notice.path, notice.why = path, why
    return notice
