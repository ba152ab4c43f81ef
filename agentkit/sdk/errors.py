"""The one error type, its exit statuses, and warnings."""

# Like every module that a warm route imports and that holds a NamedTuple, this one does not
# postpone its annotations: NamedTuple would compile each of them again on every prompt.
from enum import IntEnum
from typing import NamedTuple


class Exit(IntEnum):
    """The process's exit status."""

    OK = 0
    FAILURE = 1
    USAGE = 2
    BUSY = 4
    NOT_FOUND = 5
    CONFLICT = 6
    REFUSED = 7


class AkError(Exception):
    """A failure that the user can act on: a dotted code, what happened and what to do."""

    def __init__(
        self, code: str, message: str, exit_code: Exit = Exit.FAILURE, remedy: str = ""
    ) -> None:
        super().__init__(code, message, exit_code, remedy)
        self.code = code
        self.message = message
        self.exit_code = exit_code
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".rstrip()


class Notice(NamedTuple):
    """A warning or error that is part of a result."""

    code: str
    message: str

    def to_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}
