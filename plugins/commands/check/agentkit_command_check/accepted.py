"""The findings that a team has accepted, each with a reason, in a committed file."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from glob import escape
from typing import Annotated, Literal, Self

from pydantic import BaseModel, StringConstraints, ValidationError, model_validator

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import read_regular, write_whole
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.text import one_line

from .findings import ACCEPTED_FILE, CHANGE_CODES, CheckFinding, CheckReport, line_of

_REASON = "It was there when the check was adopted"


class _Entry(BaseModel, extra="forbid", frozen=True):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    id: str = ""
    code: str = ""
    path: str = "*"

    @model_validator(mode="after")
    def _names_a_finding(self) -> Self:
        if not (self.id or self.code):
            raise ValueError("give an id or a code")
        return self

    def covers(self, finding: CheckFinding) -> bool:
        named = self.id in ("", finding.id) and self.code in ("", finding.code)
        return named and fnmatchcase(finding.path, self.path)


class _File(BaseModel, extra="forbid"):
    version: Literal[1] = 1
    accept: list[_Entry] = []


def with_acceptance(
    folder: Folder, findings: Sequence[CheckFinding], *, is_everything: bool
) -> list[CheckFinding]:
    """The findings, with the team's reason on each one that their file accepts.

    If they are all that the repository has, one is added for each entry that accepts none.
    """
    text, entries = _read(folder)
    by_id: dict[str, list[_Entry]] = {}
    for entry in entries:
        by_id.setdefault(entry.id, []).append(entry)
    judged, used = [], set()
    for finding in findings:
        candidates = (*by_id.get(finding.id, ()), *by_id.get("", ()))
        covering = [entry for entry in candidates if entry.covers(finding)]
        used.update(covering)
        reason = one_line(covering[0].reason, 300) if covering else ""
        judged.append(finding._replace(accepted=reason))
    for entry in entries if is_everything else ():
        # An entry for a whole kind that only a change can have is there for changes to come.
        if entry not in used and (entry.id or entry.code not in CHANGE_CODES):
            line = line_of(text, entry.id or entry.code)
            message = f"{entry.id or f'{entry.code} in {entry.path}'} matches no finding"
            unused = CheckFinding.of("accepted_unused", "review", ACCEPTED_FILE, line, message)
            judged.append(unused._replace(mistake=unused.code))
    return judged


def accept_all(report: CheckReport) -> int:
    """Add a report's errors and warnings to the file of accepted findings. Returns how many."""
    import tomlkit  # it keeps the file's comments and layout

    open_ones = (
        f for f in report.findings if f.severity in ("error", "warning") and not f.accepted
    )
    findings = {finding.id: finding for finding in open_ones}.values()
    if not findings:
        return 0
    path = f"{report.top}/{ACCEPTED_FILE}"
    try:
        # A link of that name is refused, since it could lead to any of the user's files.
        content = read_regular(path, LARGEST_FILE) if os.path.lexists(path) else b"version = 1\n"
        document = tomlkit.parse(content.decode("utf-8-sig"))
        entries = document.setdefault("accept", tomlkit.aot())
        for finding in findings:
            place = escape(one_line(finding.path))
            entry = {"id": finding.id, "code": finding.code, "path": place, "reason": _REASON}
            if not fnmatchcase(finding.path, place):
                del entry["path"]
            entries.append(entry)
        write_whole(path, tomlkit.dumps(document).encode())
    except OSError as error:
        message = f"Cannot write {ACCEPTED_FILE}: {error.strerror}."
        raise AkError("check.accepted_invalid", message, Exit.USAGE) from None
    return len(findings)


def _read(folder: Folder) -> tuple[str, list[_Entry]]:
    try:
        text = folder.read(f"{folder.top}/{ACCEPTED_FILE}").decode("utf-8-sig")
        return text, _File.model_validate(tomllib.loads(text)).accept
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
