"""A repository's files as they are on disk, and as they were in a commit.

git is asked only for names and stored objects. Those commands run no hook, filter or pager, and
what else a repository's configuration could start is turned off in `_command`.
"""

from __future__ import annotations

import errno
import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentkit import scan_folder
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.text import one_line

_LINK, _EXECUTABLE = "120000", "100755"
_FETCH = "Fetch it first. In CI, check out with `fetch-depth: 0`."


def working_folder(path: str) -> Folder:
    """The repository around a path, less what git ignores and other repositories inside it.

    Where there is none, or it ignores the path, the folder at the path is taken by itself.
    """
    top = next((str(p) for p in (Path(path), *Path(path).parents) if (p / ".git").exists()), "")
    alone = path if os.path.isdir(path) else os.path.dirname(path)
    if not top:
        return scan_folder(alone)
    ignored = set[str]()
    with suppress(AkError):  # without a working git, nothing counts as ignored
        # The user's own ignore files are left out, so that every machine sees the same.
        names = _git(top, "ls-files", "-zoi", "--directory", "--exclude-per-directory=.gitignore")
        ignored = {f"{top}/{name.rstrip('/')}" for name in names.split("\0") if name}
    if not ignored.isdisjoint(map(str, (Path(path), *Path(path).parents))):
        return scan_folder(alone)
    return scan_folder(top, ignored)


class Commit(Folder):
    """The files of a commit, at the paths that they would have on disk."""

    def __init__(self, top: str, name: str, objects: subprocess.Popen[bytes]) -> None:
        self.top, self.name, self._objects = top, name, objects
        self._entries: dict[str, tuple[str, str]] = {}
        for entry in _git(top, "ls-tree", "-rz", name).split("\0")[:-1] if name else ():
            facts, _, path = entry.partition("\t")
            mode, kind, identity = facts.split()
            if kind == "blob":
                self._entries[f"{top}/{path}"] = mode, identity
        linked = (path for path, (mode, _) in self._entries.items() if mode == _LINK)
        links = {path: os.fsdecode(self._blob(path)) for path in linked}
        super().__init__(top, self._entries.keys() - links, links, self._blob)

    def is_executable(self, path: str) -> bool:
        return self._entries[path][0] == _EXECUTABLE

    def holds(self, path: str, content: bytes) -> bool:
        """Whether a file had this very content. Its own is not read, and may not be fetched."""
        identity = self._entries[path][1]
        algorithm = hashlib.sha1 if len(identity) == 40 else hashlib.sha256
        return algorithm(b"blob %d\0%b" % (len(content), content)).hexdigest() == identity

    def _blob(self, path: str) -> bytes:
        questions, answers = self._objects.stdin, self._objects.stdout
        assert questions and answers
        questions.write(f"{self._entries[path][1]}\n".encode())
        questions.flush()
        header = answers.readline().split()
        if len(header) != 3:
            message = f"The base's {one_line(path[len(self.top) + 1 :], 200)} is not in this clone."
            raise AkError("check.base_unavailable", message, Exit.USAGE, _FETCH)
        if (left := int(header[2]) + 1) <= LARGEST_FILE + 1:
            return answers.read(left)[:-1]
        while left and (part := answers.read(min(left, 1 << 20))):
            left -= len(part)
        raise OSError(errno.EFBIG, "Too large")


@contextmanager
def base_commit(top: str, reference: str) -> Iterator[Commit]:
    """Where the checked-out branch left `reference`. Before a first commit, HEAD is empty."""
    _git(top, "rev-parse", "--git-dir")
    name = _answer(top, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")
    if not name and reference != "HEAD":
        message = f'git knows no commit "{one_line(reference, 80)}".'
        raise AkError("check.base_unavailable", message, Exit.USAGE, _FETCH)
    # A shallow clone may not reach back to where the two part.
    name = name and (_answer(top, "merge-base", name, "HEAD") or name)
    arguments, environment = _command(top, "cat-file", "--batch")
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        arguments, env=environment, cwd=top, stdin=pipe, stdout=pipe, stderr=nowhere
    ) as objects:
        yield Commit(top, name, objects)


def _command(top: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    # With no protocol allowed, a partial clone starts no remote helper to fetch an object.
    environment = {
        **os.environ,
        "GIT_ALLOW_PROTOCOL": "",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_CEILING_DIRECTORIES": os.path.dirname(top),
    }
    options = ["-c", "core.fsmonitor=", "--no-replace-objects", f"--work-tree={top}"]
    return ["git", *options, *arguments], environment


def _git(top: str, *arguments: str) -> str:
    command, environment = _command(top, *arguments)
    try:
        done = subprocess.run(
            command, env=environment, cwd=top, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise AkError("check.base_unavailable", f"Cannot run git: {error.strerror}.") from None
    if done.returncode:
        said = one_line(os.fsdecode(done.stderr).partition("\n")[0], 200)
        remedy = "--base needs a git repository."
        raise AkError("check.base_unavailable", f"git failed: {said}", Exit.USAGE, remedy)
    return os.fsdecode(done.stdout)


def _answer(top: str, *arguments: str) -> str:
    """What git answers, or nothing if it fails."""
    with suppress(AkError):
        return _git(top, *arguments).strip()
    return ""
