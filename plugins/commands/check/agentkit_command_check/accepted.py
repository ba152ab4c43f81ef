"""The findings that a team has accepted, each with a reason, in a committed file."""

from __future__ import annotations

import tomllib
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import BaseModel, StringConstraints, ValidationError, model_validator

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.folder import Folder
from agentkit.sdk.text import one_line

from .findings import ACCEPTED_FILE, Finding


class _Entry(BaseModel, extra="forbid"):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    id: str = ""
    code: str = ""
    path: str = "*"

    @model_validator(mode="after")
    def _names_a_finding(self) -> Self:
        if not (self.id or self.code):
            raise ValueError("give an id or a code")
        return self

    def covers(self, finding: Finding) -> bool:
        named = self.id in ("", finding.id) and self.code in ("", finding.code)
        return named and fnmatchcase(finding.path, self.path)


class _File(BaseModel, extra="forbid"):
    version: Literal[1] = 1
    accept: list[_Entry] = []


def with_acceptance(folder: Folder, findings: list[Finding]) -> list[Finding]:
    """The findings, with the team's reason on each one that their file accepts."""
    entries = _read(folder).accept
    reasons = (next((e.reason for e in entries if e.covers(each)), "") for each in findings)
    return [f._replace(accepted=one_line(r, 300)) for f, r in zip(findings, reasons, strict=True)]


def _read(folder: Folder) -> _File:
    try:
        text = folder.read(f"{folder.top}/{ACCEPTED_FILE}").decode("utf-8-sig")
        return _File.model_validate(tomllib.loads(text))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(step + 1 if isinstance(step, int) else step) for step in first["loc"])
        why = f"{place}: {first['msg'].removeprefix('Value error, ')}"
    except OSError as error:
        why = str(error.strerror)
    except UnicodeDecodeError:
        why = "it is not UTF-8 text"
    except (ValueError, RecursionError) as error:
        why = str(error)
    raise AkError(
        "check.accepted_invalid",
        f"{ACCEPTED_FILE}: {one_line(why, 200)}.",
        Exit.USAGE,
        "Each [[accept]] has a `reason`, and an `id` or else a `code` and perhaps a `path`.",
    )
