"""The user's own settings that `disable` overwrote, such as `name-only`, kept for `enable`."""

import json
import os
from typing import Literal

from pydantic import BaseModel, ValidationError

from agentkit.core.files import agentkit_home, shorten
from agentkit.core.records import describe
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_atomic
from agentkit.sdk.inputs import read_input
from agentkit.sdk.settings import SettingChange

_INVALID = "skills.settings_invalid"
_LARGEST = 8 << 20


class _Stored(BaseModel, extra="forbid"):
    schema_version: Literal[1] = 1
    values: dict[str, str] = {}
    """By place: a JSON list of the settings file and the keys that lead to the value."""


class ReplacedSettings:
    """The file `replaced-settings.json`. Use it under the lock of the settings."""

    def __init__(self) -> None:
        self._path = os.path.join(agentkit_home(), "replaced-settings.json")
        text = read_input(self._path, _LARGEST, _INVALID) if os.path.exists(self._path) else "{}"
        try:
            self._saved = _Stored.model_validate_json(text).values
        except ValidationError as error:
            message = f"Cannot use {shorten(self._path)}: {describe(error)}."
            remedy = "Upgrade ak if a later release wrote it, and else fix or delete it."
            raise AkError(_INVALID, message, remedy=remedy) from None
        self._values = dict(self._saved)

    def remember(self, change: SettingChange) -> None:
        """Keep what a change of `disable` overwrites, in place of anything kept earlier."""
        self._values.pop(_place(change), None)
        if change.replaces:
            self._values[_place(change)] = change.replaces

    def restoring(self, change: SettingChange) -> SettingChange:
        """A change of `enable`, made to bring back what was kept, which is then forgotten."""
        return change._replace(value=self._values.pop(_place(change), change.value))

    def save(self) -> None:
        if self._values != self._saved:
            write_atomic(self._path, _Stored(values=self._values).model_dump_json().encode())


def _place(change: SettingChange) -> str:
    return json.dumps([os.path.realpath(change.path), *change.keys])
