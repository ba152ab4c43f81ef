"""Asking git about a repository, without running anything that the repository holds or names.

git is asked only for names and stored objects. Those commands run no hook or pager, and what else
a repository's configuration could start is turned off here.
"""

import os
import subprocess
from contextlib import suppress

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within
from agentkit.sdk.system import find_program
from agentkit.sdk.text import one_line

UNAVAILABLE = "check.base_unavailable"


class Git:
    """The machine's own git, for the repository at `top`."""

    def __init__(self, top: str) -> None:
        self.top = top
        # A relative entry of PATH, such as `node_modules/.bin`, would lead into the repository.
        folders = [each for each in os.get_exec_path() if os.path.isabs(each)]
        folders = [each for each in folders if not self._holds(each)]
        programs = filter(None, (find_program(os.path.join(each, "git")) for each in folders))
        self._program = next((each for each in programs if not self._holds(each)), None)
        self._environment = {
            **os.environ,
            "PATH": os.pathsep.join(folders),
            # With no protocol allowed, a partial clone starts no remote helper to fetch an object.
            "GIT_ALLOW_PROTOCOL": "",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_CEILING_DIRECTORIES": os.path.dirname(top),
        }

    def _holds(self, path: str) -> bool:
        return is_within(os.path.realpath(path), self.top)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        """A running git, with a pipe for each stream."""
        if not self._program:
            message = "Cannot run git: PATH has none outside the repository."
            raise AkError(UNAVAILABLE, message, Exit.USAGE, "Install git.")
        options = ["-C", self.top, f"--work-tree={self.top}", "--no-replace-objects"]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                [self._program, *options, "-c", "core.fsmonitor=", *arguments],
                env=self._environment,
                cwd=os.path.dirname(self._program),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
            )
        except OSError as error:
            raise AkError(UNAVAILABLE, f"Cannot run git: {error.strerror}.") from None

    def run(self, *arguments: str) -> str:
        """What it prints. Raises AkError if it fails."""
        with self.start(*arguments) as process:
            printed, complaint = process.communicate()
        if process.returncode:
            said = one_line(os.fsdecode(complaint).partition("\n")[0], 200)
            remedy = "--base needs a git repository."
            raise AkError(UNAVAILABLE, f"git failed: {said}", Exit.USAGE, remedy)
        return os.fsdecode(printed)

    def answer(self, *arguments: str) -> str:
        """What it prints, or nothing if it fails."""
        with suppress(AkError):
            return self.run(*arguments).strip()
        return ""

    def paths(self, *arguments: str) -> set[str]:
        """The full paths that a command lists, given `-z`."""
        names = self.run(*arguments).split("\0")
        return {f"{self.top}/{name.rstrip('/')}" for name in names if name}

    def differing(self, commit: str, *options: str) -> set[str]:
        """The tracked paths that may differ from a commit's. All others surely do not."""
        # git puts a file that was saved a moment ago through its filter, which is a command.
        settings = self.answer("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        if "=" in settings:  # `-c` cannot name such a filter
            return self.paths("ls-files", "-z")
        turned_off = [word for key in settings.split("\0") if key for word in ("-c", f"{key}=")]
        # Of a submodule it so reads only which commit is checked out, and starts no git there.
        listing = ["-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", *options]
        return self.paths(*turned_off, "diff-index", *listing, commit, "--")
