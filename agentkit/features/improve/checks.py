"""The checks of an evaluation: that the Skill still works, and what risks a change adds."""

from collections.abc import Iterator

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.tree import Tree
from agentkit.features.doctor import (
    Category,
    document_of,
    missing_references,
    vet_skill,
)
from agentkit.features.improve.evaluation import Check, Grade
from agentkit.features.improve.gate import SkillChange
from agentkit.sdk.skills import MAX_DESCRIPTION, MAX_SKILL_BYTES, SKILL_FILE
from agentkit.sdk.text import byte_size

_SKILL_FILE_CHECKS = ("skill_md", "frontmatter", "description", "body", "name")


def functional_checks(change: SkillChange) -> Iterator[Check]:
    """Whether a host can load the Skill, list it and follow it."""
    return _checks_of_change(change) if change.base else _checks_of_new_skill(change)


def _checks_of_new_skill(change: SkillChange) -> Iterator[Check]:
    """It has no past to excuse a fault, so each one fails, as do `skills check`'s."""
    document = document_of(change.result)
    faults = {name: detail for name, (_, detail) in _faults(change.result, document).items()}
    if document.text("name") != change.skill.alias:
        faults["name"] = f"the frontmatter's `name` is not {change.skill.alias}"
    missing = _reviewed("references", change, "reference_missing").detail
    if missing and missing_references(change.result, only_certain=True):
        faults["references"] = missing
    if not faults:
        problems = vet_skill(change.skill.alias, change.result[SKILL_FILE].text or "")
        if errors := [each.message.rstrip(".") for each in problems if each.severity == "error"]:
            faults["content"] = "; ".join(errors)
    for name in (*_SKILL_FILE_CHECKS, "references", "content"):
        yield Check(
            id=name, candidate="fail" if name in faults else "pass", detail=faults.get(name)
        )


def _checks_of_change(change: SkillChange) -> Iterator[Check]:
    original = document_of(change.base)
    before, after = _faults(change.base, original), _faults(change.result, original)
    if original.text("name") not in ("", document_of(change.result).text("name")):
        after["name"] = "review", "the name changes"
    for name in _SKILL_FILE_CHECKS:
        baseline, _ = before.get(name, ("pass", None))
        grade, detail = after.get(name, ("pass", None))
        yield Check(id=name, baseline=baseline, candidate=grade, detail=detail)
    # Deleting a file that is in use fails. A new mention may mean the project's own file.
    check = _reviewed("references", change, "reference_missing")
    broken = check.detail and any(path in change.base for path in missing_references(change.result))
    grade = "fail" if broken else check.candidate
    yield Check(id=check.id, baseline="pass", candidate=grade, detail=check.detail)


def _faults(tree: Tree, original: Document) -> dict[str, tuple[Grade, str]]:
    """The grade and the cause of each check that a tree's SKILL.md does not pass."""
    faults: dict[str, tuple[Grade, str]] = {}
    file, document = tree.get(SKILL_FILE), document_of(tree)
    if file is None:
        faults["skill_md"] = "fail", "there is no SKILL.md"
    elif file.text is None:
        faults["skill_md"] = "fail", "SKILL.md is not UTF-8 text"
    elif len(file.content) > MAX_SKILL_BYTES:
        faults["skill_md"] = "fail", f"SKILL.md is larger than {byte_size(MAX_SKILL_BYTES)}"

    problem, repaired = document.problem, document.repaired
    if problem:
        faults["frontmatter"] = "fail", f"SKILL.md cannot be read with certainty: {problem}"
    elif repaired:
        faults["frontmatter"] = "review", f"only Claude Code loads this frontmatter: {repaired}"

    if not any(map(str.isalnum, document.text("description"))):
        faults["description"] = "fail", "the description is empty"
    elif len(document.text("description")) > MAX_DESCRIPTION:
        faults["description"] = "review", f"the description is over {MAX_DESCRIPTION:,} characters"

    if not document.body.strip():
        faults["body"] = "fail", "SKILL.md holds no instructions"
    elif len(document.body.split()) < len(original.body.split()) * 2 / 3:
        faults["body"] = "review", "over a third of the instructions are gone"
    return faults


def security_checks(change: SkillChange) -> Iterator[Check]:
    """What the candidate adds that could harm its user."""
    detail = f"added text matches {change.leaks}" if change.leaks else None
    yield Check(id="secrets_and_paths", candidate="fail" if detail else "pass", detail=detail)
    yield _reviewed("instructions", change, "instruction_text")
    yield _reviewed("permissions", change, "permission_changed", "capability_changed")
    yield _reviewed("scripts", change, "script_changed", "mode_changed")


def _reviewed(name: str, change: SkillChange, *categories: Category) -> Check:
    """A check that asks for a review if the gate has a finding of these categories."""
    found = [f"{f.path}: {f.detail}" for f in change.findings if f.category in categories]
    return Check(id=name, candidate="review" if found else "pass", detail="; ".join(found) or None)
