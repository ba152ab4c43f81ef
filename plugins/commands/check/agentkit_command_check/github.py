"""A report as GitHub takes it: annotations for Actions, and SARIF for code scanning.

Accepted findings are left out of both, since GitHub would show each as an open one.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from urllib.parse import quote

from agentkit import __version__
from agentkit.sdk.files import is_within, read_regular, with_slashes
from agentkit.sdk.folder import LARGEST_FILE
from agentkit.sdk.text import one_line

from .findings import CheckFinding, CheckReport
from .text_report import by_mistake, said_once

_LEVELS = {"error": "error", "warning": "warning", "review": "note", "note": "note"}
_MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""
_HASHED_UNITS = 100


def annotations(top: str, findings: Sequence[CheckFinding]) -> Iterator[str]:
    """Workflow commands of GitHub Actions, whose syntax no text of the repository can end."""

    def escaped(text: str, special: str = "%") -> str:
        return text.translate({ord(each): f"%{ord(each):02X}" for each in f"{special}\r\n"})

    for repeats in by_mistake(findings):
        first = repeats[0]
        level = "error" if first.fails else "warning" if first.severity == "warning" else "notice"
        place = f"file={escaped(_real_path(top, first.path), '%:,')},line={first.line}"
        title = escaped(f"{first.title} [{first.id}]", "%:,")
        said = f"{said_once(repeats)} {first.remedy}".strip()
        yield f"::{level} {place},title={title}::{escaped(said)}"


def sarif(report: CheckReport, findings: Sequence[CheckFinding]) -> dict[str, object]:
    """SARIF 2.1.0, with every property that GitHub's code scanning requires."""
    worst_of_a_kind = {finding.code: finding for finding in reversed(findings)}
    rules = [_rule(worst_of_a_kind[code]) for code in sorted(worst_of_a_kind)]
    read = cache(_text_of)
    results = []
    for finding in findings[:_MOST_RESULTS]:
        path = _real_path(report.top, finding.path)
        results.append(_result(finding, path, read(f"{report.top}/{path}")))
    run = {
        "tool": {"driver": {"name": "ak skills check", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"accepted": sum(bool(finding.accepted) for finding in report.findings)},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _real_path(top: str, path: str) -> str:
    """GitHub shows no line of a link, so a finding is put in the file that the link leads to."""
    real = with_slashes(os.path.realpath(f"{top}/{path}"))
    return real[len(top) + 1 :] if is_within(real, top) and os.path.isfile(real) else path


def _text_of(path: str) -> str:
    with suppress(OSError):
        return re.sub(r"\r\n?", "\n", read_regular(path, LARGEST_FILE).decode(errors="replace"))
    return ""


def _rule(finding: CheckFinding) -> dict[str, object]:
    advice = "Correct it, or accept it in .ak-check.toml with a reason."
    return {
        "id": finding.code,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": f"{finding.title}, found by `ak skills check`."},
        "help": {"text": _literal(f"{finding.remedy} {advice}".strip())},
        "defaultConfiguration": {"level": _LEVELS[finding.severity]},
    }


def _result(finding: CheckFinding, path: str, text: str) -> dict[str, object]:
    from_line = text.split("\n", finding.line - 1)[-1]
    region = {
        "startLine": finding.line,
        "startColumn": 1,
        "endLine": finding.line,
        "endColumn": len(from_line.partition("\n")[0]) + 1,
    }
    file = {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
    line_hash = _line_hash(from_line)
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": {
            "text": _literal(f"{one_line(finding.message, 1000)} {finding.remedy}".strip())
        },
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": line_hash, "akFinding/v1": finding.id},
    }


def _literal(text: str) -> str:
    """SARIF reads brackets as a link, and braces as a placeholder."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))


def _line_hash(from_line: str) -> str:
    """What GitHub's upload computes for a line, and warns of if ours differs.

    It is a polynomial of the next 100 UTF-16 units that are no blank or tab. U+FFFF ends the file.
    """
    visible = (from_line.replace(" ", "").replace("\t", "") + "\uffff")[:_HASHED_UNITS]
    units = memoryview(visible.ljust(_HASHED_UNITS, "\0").encode("utf-16-le")).cast("H")
    value = 0
    for unit in units[:_HASHED_UNITS]:
        value = (value * 37 + unit) % (1 << 64)
    return f"{value:x}:1"
