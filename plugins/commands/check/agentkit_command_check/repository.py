"""A repository's files as they are on disk, and as they were in a commit."""

from __future__ import annotations

import errno
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentkit import scan_folder
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import with_slashes
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import one_line

from .git import UNAVAILABLE, Git

_LINK, _EXECUTABLE = "120000", "100755"
_FETCH = "Fetch it first. In CI, check out with `fetch-depth: 0`."


def repository_of(path: str) -> str:
    """The top of the git repository around a real path; empty if there is none."""
    places = (Path(path), *Path(path).parents)
    return next((with_slashes(each) for each in places if (each / ".git").exists()), "")


def working_folder(path: str, *, tracked_only: bool = False) -> Folder:
    """The repository around a path, less what git ignores and other repositories inside it.

    Where there is none, or git leaves the path out, the folder at the path is taken by itself.
    """
    alone = path if os.path.isdir(path) else os.path.dirname(path)
    if not (top := repository_of(path)):
        return scan_folder(alone)
    # The user's own ignore files are left out, so that every machine sees the same.
    only_ignored = [] if tracked_only else ["--ignored", "--exclude-per-directory=.gitignore"]
    left_out = set[str]()
    with suppress(AkError):  # without a working git, nothing counts as ignored
        left_out = Git(top).paths("ls-files", "-z", "--others", "--directory", *only_ignored)
    places = map(with_slashes, (Path(path), *Path(path).parents))
    if tracked_only or left_out.isdisjoint(places):
        return scan_folder(top, left_out)
    return scan_folder(alone)


class Commit(Folder):
    """The files of a commit, at the paths that they would have on disk."""

    def __init__(self, git: Git, name: str, disk: Folder, objects: subprocess.Popen[bytes]) -> None:
        self.top, self.name, self._disk, self._objects = disk.top, name, disk, objects
        self._entries: dict[str, tuple[str, str]] = {}
        for entry in git.run("ls-tree", "-rz", name).split("\0")[:-1] if name else ():
            facts, _, path = entry.partition("\t")
            mode, kind, identity = facts.split()
            if kind == "blob":
                self._entries[f"{self.top}/{path}"] = mode, identity
        self.changed = self._entries.keys() ^ set(disk.paths)
        """The paths that are added, deleted, or perhaps edited on disk."""
        differing = git.differing(name) if name else set()
        self.submodules = differing - self._entries.keys() - set(disk.paths)
        """Those that are added, removed or at another commit."""
        self.changed |= differing - self.submodules
        linked = (path for path, (mode, _) in self._entries.items() if mode == _LINK)
        links = {path: os.fsdecode(self._stored(path)) for path in linked}
        super().__init__(self.top, self._entries.keys() - links, links, self._content)

    def is_executable(self, path: str) -> bool:
        return path in self._entries and self._entries[path][0] == _EXECUTABLE

    def _content(self, path: str) -> bytes:
        """The disk is quicker, and has what a partial clone or Git LFS does not store."""
        return self._stored(path) if path in self.changed else self._disk.read(path)

    def _stored(self, path: str) -> bytes:
        questions, answers = self._objects.stdin, self._objects.stdout
        assert questions and answers
        mode, identity = self._entries[path]
        header = []
        with suppress(BrokenPipeError):  # some versions of git end at an object that they lack
            os.write(questions.fileno(), f"{identity}\n".encode())
            header = answers.readline().split()
        if len(header) != 3:
            # Of any other file, all that it now holds can count as new.
            if mode != _LINK and not path.endswith(SKILL_FILE):
                raise OSError(errno.ENOENT, "It is not in this clone")
            message = f"The base's {one_line(path[len(self.top) + 1 :], 200)} is not in this clone."
            raise AkError(UNAVAILABLE, message, Exit.USAGE, _FETCH)
        if (left := int(header[2]) + 1) <= LARGEST_FILE + 1:
            return answers.read(left)[:-1]
        while left and (part := answers.read(min(left, 1 << 20))):
            left -= len(part)
        raise OSError(errno.EFBIG, "Too large")


@contextmanager
def base_commit(disk: Folder, reference: str) -> Iterator[Commit]:
    """Where the checked-out branch left `reference`. Before a first commit, HEAD is empty."""
    git = Git(disk.top)
    name = _fork_point(git, reference)
    with git.start("cat-file", "--batch") as objects:
        yield Commit(git, name, disk, objects)


def _fork_point(git: Git, reference: str) -> str:
    is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == "true"
    # A clone in CI has `origin/main`, but no `main` of its own.
    for spelling in (reference, f"origin/{reference}"):
        if name := git.answer(
            "rev-parse", "--verify", "--end-of-options", f"{spelling}^{{commit}}"
        ):
            break
        if reference == "HEAD":
            return ""
    shown = one_line(reference, 80)
    if not name:
        raise AkError(UNAVAILABLE, f'git knows no commit "{shown}".', Exit.USAGE, _FETCH)
    fork = git.answer("merge-base", name, "HEAD")
    if not fork and is_shallow:  # the branch would be blamed for all that the base did since
        message = f'This shallow clone does not reach back to where the branch left "{shown}".'
        remedy = "Fetch more: `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."
        raise AkError(UNAVAILABLE, message, Exit.USAGE, remedy)
    return fork or name
