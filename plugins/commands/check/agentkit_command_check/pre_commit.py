"""What pre-commit means by a run of the hook: one commit, a range of them, or all files."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from agentkit.sdk.files import with_slashes

from .git import Git
from .repository import repository_of


class HookRun(NamedTuple):
    path: str
    base: str | None
    strict: bool
    """Whether warnings must fail, as they would have against the base that was asked for."""


def is_running() -> bool:
    return os.environ.get("PRE_COMMIT") == "1"


def hook_run(arguments: Sequence[str], base: str | None) -> HookRun:
    """`arguments` are the folder that the hook was given, if any, and then pre-commit's files."""
    path = next(filter(os.path.isdir, arguments[:1]), ".")
    if base != "HEAD":
        return HookRun(path, base, strict=False)
    if start := os.environ.get("PRE_COMMIT_FROM_REF"):
        return HookRun(path, start, strict=False)
    git = Git(repository_of(os.path.realpath(path)))
    if not git.top or not git.answer("rev-parse", "--verify", "HEAD"):
        return HookRun(path, base, strict=False)
    # git names its index to the hooks that it runs. `--all-files` shows only in the list of files.
    is_commit = "GIT_INDEX_FILE" in os.environ
    staged = git.differing("HEAD", "--cached")
    files = {with_slashes(os.path.abspath(each)) for each in arguments if each != path}
    if files <= staged and (staged or is_commit):
        return HookRun(path, base, strict=False)
    return HookRun(path, None, strict=True)
