"""A repository's worktrees and remotes, read from git's own files without running git."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agentkit.core.files import project_folders
from agentkit.sdk.files import read_regular


def checkouts_of(folder: str) -> list[str]:
    """This folder in the main checkout, then in each worktree.

    A worktree counts only if it and its repository name each other. A bare repository stands in
    for the main checkout that it lacks.
    """
    top, shared = _git_folder(folder)
    tops = [re.sub(r"[/\\]\.(git|bare)$", "", shared)]
    for record in sorted(Path(shared, "worktrees").glob("*/gitdir")):
        link = _pointed(str(record))  # the worktree's own `.git` file
        if _pointed(link) == os.path.realpath(record.parent):
            tops.append(os.path.dirname(link))
    return [each + folder[len(top) :] for each in tops] if top in tops else [folder]


def remotes_of(folder: str) -> list[str]:
    """The `owner/name` of each remote."""
    _, shared = _git_folder(folder)
    with suppress(OSError):
        config = read_regular(os.path.join(shared, "config"), 1 << 20).decode(errors="replace")
        urls = re.findall(r"(?m)^\turl = (\S+)", config)
        return ["/".join(re.findall("[^/:@]+", url)[-2:]).removesuffix(".git") for url in urls]
    return []


def _git_folder(folder: str) -> tuple[str, str]:
    """The top of the checkout, and the folder of git's records that all its worktrees share."""
    top = (project_folders(folder) or [folder])[-1]
    git = _pointed(f"{top}/.git") or os.path.join(top, ".git")
    return top, _pointed(f"{git}/commondir") or git


def _pointed(file: str) -> str:
    """The real path that one of git's one-line files holds, or nothing."""
    with suppress(OSError, ValueError):
        path = os.fsdecode(read_regular(file, 4096)).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(os.path.dirname(file), path))
    return ""
