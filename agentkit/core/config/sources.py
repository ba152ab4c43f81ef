"""The config files that apply in a folder: finding, reading and locking them.

Every route imports this, so it parses nothing: `document` does.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from agentkit.core.files import agentkit_home, require_writable, shorten, user_home
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within, locked, read_regular
from agentkit.sdk.system import StrPath

Scope = Literal["user", "project"]

INVALID = "config.invalid"
MAX_BYTES = 1 << 20
_PATIENCE_SECONDS = 20


class Source(NamedTuple):
    """A config file, which need not exist."""

    scope: Scope
    path: str

    @property
    def root(self) -> str:
        """The folder that a project's file governs."""
        return os.path.dirname(os.path.dirname(self.path))

    @property
    def is_the_users(self) -> bool:
        """True of the default location too, which `AGENTKIT_HOME` does not make a project."""
        own = (user_source().path, project_source(user_home()).path)
        return os.path.realpath(self.path) in map(os.path.realpath, own)

    def target(self) -> str:
        """The file behind any links. A clone may not point us at files outside itself."""
        real = os.path.realpath(self.path)
        if self.scope == "project" and not is_within(real, self.root):
            message = f"{shorten(self.path)} is reached by a link that leads out of its project."
            raise AkError(INVALID, message, remedy="Replace the link with a copy.")
        return real

    def text(self) -> str | None:
        """None if there is no such file."""
        text = read_text(self.path)
        if text is not None and self.scope == "project":
            self.target()
        return text


def user_source() -> Source:
    return Source("user", os.path.join(agentkit_home(), "config.yaml"))


def project_source(folder: StrPath | None = None) -> Source:
    root = os.path.realpath(folder or os.curdir)
    return Source("project", os.path.join(root, ".agentkit", "config.yaml"))


def project_sources(cwd: StrPath | None = None) -> list[Source]:
    """The config files of the folder and of all its ancestors, nearest first."""
    folders = [os.path.realpath(cwd or os.curdir)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    sources = map(project_source, folders)
    return [source for source in sources if _may_exist(source.path) and not source.is_the_users]


def read_text(path: str) -> str | None:
    """One of the user's small text files, or None if there is no such file."""
    try:
        data = read_regular(path, MAX_BYTES, follow=True)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise AkError(INVALID, f"Cannot read {shorten(path)}: {error.strerror}.") from error
    from agentkit.sdk.inputs import decode  # most routes find no config

    return decode(data, shorten(path), INVALID)


def _may_exist(path: str) -> bool:
    """Unlike `os.path.exists`, true where we may not look: a restriction could be there."""
    try:
        os.stat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Hold the lock while reading and rewriting `path`. A failed write becomes an AkError."""
    message = "Another ak command is changing your settings."
    busy = AkError("config.busy", message, Exit.BUSY, "Try again when it ends.")
    require_writable(path, "config.write_failed")
    try:
        with locked(os.path.join(agentkit_home(), "config.lock"), _PATIENCE_SECONDS, busy):
            yield
    except OSError as error:
        cause = f"{error.strerror} ({shorten(os.path.dirname(error.filename or path))})"
        raise AkError("config.write_failed", f"Cannot write {shorten(path)}: {cause}.") from error
