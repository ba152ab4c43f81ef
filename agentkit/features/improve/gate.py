"""The gate that every candidate passes: some changes need a review, and leaks are refused."""

from __future__ import annotations

from agentkit.core.catalog.skill import SKILL_FILE
from agentkit.core.catalog.tree import Tree
from agentkit.core.redaction import load_redactor
from agentkit.features.doctor import Finding, changed_files, readable, review
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.text import byte_size

# Sixteen times the largest SKILL.md. Awkward text takes a second or two a MiB to check.
_MOST_TEXT = 4 << 20


def gate(base: Tree, candidate: Tree, *, shared: bool) -> tuple[Finding, ...]:
    """The findings to review. Raises if the candidate adds a secret or an absolute local path."""
    if sum(len(readable(change.new)) for change in changed_files(base, candidate)) > _MOST_TEXT:
        raise AkError(
            "evolve.candidate_refused",
            f"The draft's new and changed files hold over {byte_size(_MOST_TEXT)} of text, "
            "which is too much to check.",
            Exit.REFUSED,
            "Make the change in smaller steps, or keep large data outside the Skill.",
        )
    if rules := added_leaks(base, candidate):
        raise AkError(
            "evolve.candidate_refused",
            f"The draft adds a secret or an absolute local path (rule: {', '.join(rules)}).",
            Exit.REFUSED,
            "Use a placeholder or a relative path. `ak redact <file>` marks what matched.",
        )
    findings = review(base, candidate)
    if not shared:
        return findings
    detail = "the Skill is shared, so the change becomes a fork and the original stays"
    return (*findings, Finding(category="shared_skill", path=SKILL_FILE, detail=detail))


def added_leaks(base: Tree, candidate: Tree) -> list[str]:
    """The rules that match something in the candidate which the base does not hold already."""
    redactor = load_redactor(SECRET, PATH)

    def leaks(texts: list[str]) -> dict[str, str]:
        # Whole files, since a key can span lines and a password is known by its label.
        return {text[f.start : f.end]: f.rule for text in texts for f in redactor.leaks(text)}

    changes = changed_files(base, candidate)
    new = leaks([f"{change.path}\n{readable(change.new)}" for change in changes if change.new])
    old = leaks([f"{change.path}\n{readable(change.old)}" for change in changes if change.old])
    return sorted({rule for text, rule in new.items() if text not in old})
