"""A settings file: edited in memory, and then saved whole, with a backup."""

import os
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from agentkit.core.files import agentkit_home, require_writable, shorten
from agentkit.core.settings import jsontext, tomltext
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within, locked, read_regular, write_atomic, write_whole
from agentkit.sdk.inputs import decode
from agentkit.sdk.settings import KeyPath
from agentkit.sdk.text import without_bom

_LARGEST = 8 * 1024 * 1024


class SettingsFile:
    """Its errors' codes begin with `topic`. `project` is the top of a project that owns it."""

    def __init__(self, path: str, topic: str, project: str = "") -> None:
        self.path, self.name, self._topic, self._project = path, shorten(path), topic, project
        self._real = os.path.realpath(path)
        # A clone must not get us to rewrite a file of its choosing.
        if project and not is_within(self._real, project):
            message = f"{self.name} leads out of the project."
            raise AkError(f"{topic}.settings_outside", message, Exit.REFUSED, "Remove the link.")
        self._existed = os.path.exists(path)
        data = read_regular(self._real, _LARGEST) if self._existed else b""
        decode(data, self.name, f"{topic}.settings_invalid")  # refuses what is not UTF-8
        self.text = self._saved = data.decode()
        self.backup: str | None = None
        """Where the earlier content is kept, once a change is saved."""

    @property
    def changed(self) -> bool:
        return self.text != self._saved

    def invalid(self, cause: str) -> AkError:
        code, remedy = f"{self._topic}.settings_invalid", "Fix it. Nothing was changed."
        return AkError(code, f"{self.name} {cause}.", remedy=remedy)

    def change(self, keys: KeyPath, value: object) -> None:
        """Set a value, or remove it if that is None. The text must be valid, or blank."""
        editor, text = (tomltext if self.path.endswith(".toml") else jsontext), self.text
        if editor is jsontext and not without_bom(text).strip():
            text += "{}\n"
        try:
            self.text = (
                editor.remove(text, keys) if value is None else editor.put(text, keys, value)
            )
        except ValueError as error:
            raise self.invalid(f"cannot be changed: {error}") from error

    def save(self) -> None:
        if not self.changed:
            return
        require_writable(self.path, f"{self._topic}.settings_read_only")
        if self._existed:
            # Settings can hold credentials, so the copy is private and outside any repository.
            scope, suffix = "project" if self._project else "user", os.path.splitext(self.path)[1]
            name = f"settings-{scope}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
            self.backup = os.path.join(agentkit_home(), "backups", name + suffix)
            write_atomic(self.backup, self._saved.encode())
        write_whole(self._real, self.text.encode(), 0o644 if self._project else 0o600)

    def restore(self) -> None:
        """Undo `save`."""
        if self._existed:
            write_whole(self._real, self._saved.encode())
        else:
            os.unlink(self._real)


def save_all(files: Iterable[SettingsFile]) -> None:
    """Write the files that changed. If one fails, those before it are put back."""
    with ExitStack() as undo:
        for file in files:
            if file.changed:
                file.save()
                undo.callback(file.restore)
        undo.pop_all()


def settings_lock() -> AbstractContextManager[None]:
    """Held from reading to saving, so that two commands cannot lose each other's change."""
    busy = AkError("skills.busy", "Another `ak` is changing a host's settings.", Exit.BUSY)
    return locked(os.path.join(agentkit_home(), "settings.lock"), 30, busy)
