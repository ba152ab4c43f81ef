"""Advice that the user has put away: `$AGENTKIT_HOME/usage/dismissed.json`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from agentkit import agentkit_home
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import locked, read_regular, write_atomic
from agentkit.sdk.text import without_bom
from agentkit_command_usage.suggestion import DraftAdvice, short_digest

_VERSION = 1
_LARGEST = 16 << 20
_PATIENCE_SECONDS = 20


class Dismissals(BaseModel):
    version: Literal[1] = 1
    causes: dict[str, list[str]] = {}
    """By each line's id, digests of what it rested on when it was dismissed."""

    def covers(self, suggestion: DraftAdvice) -> bool:
        """Whether it was dismissed, and has no new cause."""
        known = self.causes.get(suggestion.id)
        return known is not None and _digests(suggestion) <= set(known)


def read_dismissals() -> Dismissals:
    """Raises AkError if the file cannot be read. Such a file is never replaced."""
    path = _path()
    try:
        values = json.loads(without_bom(read_regular(path, _LARGEST, follow=True)))
        if values["version"] > _VERSION:
            message = f"{path} was written by a newer release."
            raise AkError("usage.dismissals_newer", message, remedy="Upgrade ak.")
        return Dismissals.model_validate(values)
    except (FileNotFoundError, NotADirectoryError):
        return Dismissals()
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
        raise AkError("usage.dismissals_invalid", message) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        remedy = "Restore it, or remove it to see all advice again."
        raise AkError("usage.dismissals_invalid", f"{path} is damaged.", remedy=remedy) from None


def store_dismissals(suggestions: Iterable[DraftAdvice]) -> None:
    """Add these. What another command stored meanwhile is kept."""
    path = _path()
    busy = AkError(
        "usage.busy", "Another ak command is dismissing advice.", Exit.BUSY, "Try again."
    )
    try:
        with locked(path.with_name(".lock"), _PATIENCE_SECONDS, busy):
            stored = read_dismissals()
            for each in suggestions:
                stored.causes[each.id] = sorted({*stored.causes.get(each.id, ()), *_digests(each)})
            write_atomic(path, stored.model_dump_json(indent=1).encode())
    except OSError as error:
        raise AkError("usage.write_failed", f"Cannot write {path}: {error.strerror}.") from None


def _digests(suggestion: DraftAdvice) -> set[str]:
    return {short_digest(cause) for cause in suggestion.causes}


def _path() -> Path:
    return Path(agentkit_home(), "usage", "dismissed.json")
