"""Where things are. Paths are plain strings: pathlib is too slow to import on every prompt."""

from __future__ import annotations

import os

from agentkit.sdk.errors import AkError

StrPath = str | os.PathLike[str]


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


def is_within(path: str, folder: str) -> bool:
    """Whether a normalised path is the folder or lies below it. Resolves nothing."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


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
        folder = os.path.dirname(folder)
    return folders[:1]


def shorten(path: StrPath) -> str:
    """The path as `./...` or `~/...` where it lies below those."""
    path = os.fspath(path)
    cwd, home = os.getcwd(), user_home()
    if is_within(path, cwd) and not is_within(home, cwd):
        return "." + path[len(cwd) :]
    return "~" + path[len(home) :] if is_within(path, home) and home != os.sep else path
