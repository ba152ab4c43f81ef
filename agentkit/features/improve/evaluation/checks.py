"""Functional and security checks. A fault that the base had is never held against a candidate."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.tree import Tree
from agentkit.features.doctor import (
    MAX_DESCRIPTION,
    Category,
    Finding,
    document_of,
    missing_references,
)
from agentkit.features.improve.evaluation.result import Check, Grade
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE
from agentkit.sdk.text import byte_size

_Result = tuple[Grade, str | None]
_PASS: _Result = ("pass", None)
_REVIEWED: dict[str, tuple[Category, ...]] = {
    "instructions": ("instruction_text",),
    "permissions": ("permission_changed", "capability_changed"),
    "scripts": ("script_changed", "mode_changed"),
}


def functional_checks(base: Tree, candidate: Tree, findings: Sequence[Finding]) -> Iterator[Check]:
    """Whether a host can still load the Skill, list it and follow it."""
    yield _compared("skill_md", _skill_file(base), _skill_file(candidate))
    old, new = document_of(base), document_of(candidate)
    checks: dict[str, Callable[[Document], _Result]] = {
        "frontmatter": _frontmatter,
        "description": _description,
        "body": _body,
    }
    for name, check in checks.items():
        yield _compared(name, check(old), check(new))
    renamed = old.text("name") not in ("", new.text("name"))
    yield _compared("name", _PASS, ("review", "the name changes") if renamed else _PASS)
    yield _references(base, candidate, findings)


def security_checks(leaks: Sequence[str], findings: Sequence[Finding]) -> Iterator[Check]:
    """What the candidate adds that could harm its user."""
    detail = f"added text matches {', '.join(leaks)}" if leaks else None
    yield Check(id="secrets_and_paths", candidate="fail" if leaks else "pass", detail=detail)
    for name, categories in _REVIEWED.items():
        found = [finding for finding in findings if finding.category in categories]
        yield Check(id=name, candidate="review" if found else "pass", detail=_details(found))


def blocks(check: Check) -> bool:
    return check.candidate == "fail" and check.baseline != "fail"


def _compared(name: str, baseline: _Result, candidate: _Result) -> Check:
    return Check(id=name, baseline=baseline[0], candidate=candidate[0], detail=candidate[1])


def _skill_file(tree: Tree) -> _Result:
    if SKILL_FILE not in tree:
        return "fail", "there is no SKILL.md"
    if tree[SKILL_FILE].text is None:
        return "fail", "SKILL.md is not UTF-8 text"
    if len(tree[SKILL_FILE].content) > MAX_SKILL_BYTES:
        return "fail", f"SKILL.md is larger than {byte_size(MAX_SKILL_BYTES)}"
    return _PASS


def _frontmatter(document: Document) -> _Result:
    if document.problem:
        return "fail", f"SKILL.md cannot be read with certainty: {document.problem}"
    if document.repaired:
        return "review", f"only Claude Code loads this frontmatter: {document.repaired}"
    return _PASS


def _description(document: Document) -> _Result:
    description = document.text("description")
    if not any(map(str.isalnum, description)):
        return "fail", "the description is empty"
    if len(description) > MAX_DESCRIPTION:
        return "review", f"the description is over {MAX_DESCRIPTION:,} characters"
    return _PASS


def _body(document: Document) -> _Result:
    return _PASS if document.body.strip() else ("fail", "SKILL.md holds no instructions")


def _references(base: Tree, candidate: Tree, findings: Sequence[Finding]) -> Check:
    """Deleting a file that is in use fails. A new mention may mean the project's own file."""
    found = [finding for finding in findings if finding.category == "reference_missing"]
    broken = found and any(path in base for path in missing_references(candidate))
    grade: Grade = "fail" if broken else "review" if found else "pass"
    return Check(id="references", baseline="pass", candidate=grade, detail=_details(found))


def _details(findings: Sequence[Finding]) -> str | None:
    return "; ".join(f"{finding.path}: {finding.detail}" for finding in findings) or None
