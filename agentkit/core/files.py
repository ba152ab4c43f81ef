"""Where our files, the home folder and the project are.

Paths are plain strings, since pathlib is too slow to import on every prompt.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator

from agentkit.sdk.errors import AkError
from agentkit.sdk.files import is_within, with_slashes
from agentkit.sdk.system import StrPath, is_link


def user_home() -> str:
    return os.path.abspath(os.path.expanduser("~"))


def agentkit_home() -> str:
    """The folder of the user's config and state.

    A relative value is refused: it would let whatever folder we run in supply the consent.
    """
    home = os.path.expanduser(os.environ.get("AGENTKIT_HOME") or "~/.agentkit")
    if not os.path.isabs(home):
        raise AkError(
            "config.home_invalid",
            "AGENTKIT_HOME is a relative path.",
            remedy="Set it to an absolute path, or unset it.",
        )
    return os.path.normpath(home)


def examples_path() -> str:
    return os.path.join(agentkit_home(), "examples.json")


def cache_dir() -> str:
    """Our disposable cache. As XDG asks, a relative `XDG_CACHE_HOME` is ignored."""
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else absolute("~/.cache"), "agentkit")


def absolute(path: StrPath) -> str:
    return os.path.abspath(os.path.expanduser(path))


def project_folders(cwd: str) -> list[str]:
    """`cwd` and its parents up to the repository root; just `cwd` outside a repository.

    The home directory and its parents are never part of a project.
    """
    home = os.path.realpath(user_home())
    folders: list[str] = []
    folder = os.path.realpath(cwd)
    while not is_within(home, folder):
        folders.append(folder)
        if os.path.lexists(os.path.join(folder, ".git")):
            return folders
        if folder == os.path.dirname(folder):  # the top of a drive that the home is not on
            break
        folder = os.path.dirname(folder)
    return folders[:1]


def shorten(path: StrPath) -> str:
    """The path as `./...` or `~/...` where it lies below those. Windows' shells read that too."""
    path = os.fspath(path)
    cwd, home = os.getcwd(), user_home()
    if is_within(path, cwd) and not is_within(home, cwd):
        return "." + with_slashes(path[len(cwd) :])
    if is_within(path, home) and home != os.path.dirname(home):
        return "~" + with_slashes(path[len(home) :])
    return path


def entries_below(
    top: str, skip: Callable[[os.DirEntry[str]], bool] | None = None
) -> Iterator[os.DirEntry[str]]:
    """All that a folder holds at any depth, less `.git` and what `skip` names.

    No link is followed, and a subfolder that may not be read is not entered.
    """
    pending = [top]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in (e for e in entries if e.name != ".git" and not (skip and skip(e))):
                yield entry
                if not is_link(entry) and entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
                    pending.append(entry.path)


def require_writable(path: StrPath, code: str) -> None:
    """Refuse a file that its owner made read-only, which a rename would replace regardless."""
    if os.path.exists(path) and not os.stat(path).st_mode & stat.S_IWUSR:
        message = f"{shorten(path)} is read-only, so it was left as it is."
        raise AkError(code, message, remedy="Make it writable, or change it at its source.")
