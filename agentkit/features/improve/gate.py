"""The gate that a change must pass, and keeping a Skill's own secrets out of its records."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import JsonValue

from agentkit.core.catalog.tree import File, Tree
from agentkit.core.redaction import load_redactor
from agentkit.features.doctor import (
    Finding,
    changed_files,
    readable,
    review,
)
from agentkit.features.improve.base import SkillInfo
from agentkit.features.improve.store import Model
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import byte_size

# Sixteen times the largest SKILL.md. Awkward text takes a second or two a MiB to check.
_MOST_TEXT = 4 << 20


@dataclass(frozen=True)
class SkillChange:
    """A Skill before and after a draft. The gate and the checks share one search of its text."""

    skill: SkillInfo
    base: Tree
    result: Tree

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What a person should look at before applying it."""
        findings = review(self.base, self.result)
        if not self.skill.shared:
            return findings
        detail = "the Skill is shared, so the change becomes a fork and the original stays"
        return (*findings, Finding(category="shared_skill", path=SKILL_FILE, detail=detail))

    @cached_property
    def leaks(self) -> str:
        """The rules that match a secret or a local path which the base does not hold already."""
        redactor = load_redactor(SECRET, PATH)

        def matches(files: Iterable[tuple[str, File | None]]) -> dict[str, str]:
            # Whole files, since a key can span lines and a password is known by its label.
            texts = (f"{path}\n{readable(file)}" for path, file in files if file)
            return {text[f.start : f.end]: f.rule for text in texts for f in redactor.leaks(text)}

        changed = changed_files(self.base, self.result)
        new = matches((each.path, each.new) for each in changed)
        old = matches((each.path, each.old) for each in changed if new)
        return ", ".join(sorted({rule for text, rule in new.items() if text not in old}))


def gate(change: SkillChange) -> tuple[Finding, ...]:
    """The findings to review. Raises if the change adds a secret or an absolute local path."""
    changed = changed_files(change.base, change.result)
    if sum(len(readable(each.new)) for each in changed) > _MOST_TEXT:
        raise AkError(
            "evolve.candidate_refused",
            f"The draft's new and changed files hold over {byte_size(_MOST_TEXT)} of text, "
            "which is too much to check.",
            Exit.REFUSED,
            "Make the change in smaller steps, or keep large data outside the Skill.",
        )
    if change.leaks:
        raise AkError(
            "evolve.candidate_refused",
            f"The draft adds a secret or an absolute local path (rule: {change.leaks}).",
            Exit.REFUSED,
            "Use a placeholder or a relative path. `ak redact <file>` marks what matched.",
        )
    return change.findings


def masked(model: Model, base: Tree, candidate: Tree) -> Model:
    """A record of a change, such as a diff, without the secrets that the Skill already held.

    Nothing else is hidden, so a draft cannot keep its own text from the reviewer.
    """
    texts = [readable(change.old) for change in changed_files(base, candidate)]
    return without_secrets(model, texts)


def without_secrets(model: Model, texts: Iterable[str]) -> Model:
    """The record, with a marker wherever its prose quotes a secret that one of `texts` holds."""
    secrets = [secret for text in texts for secret in _secrets(text)]
    if not secrets:
        return model
    longest_first = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    # A long value may be quoted cut short, so its opening counts too.
    openings = "".join(rf"|{re.escape(s[:12])}[^\s]*?(?=…|\.\.\.)" for s in secrets if len(s) > 12)
    pattern = re.compile(rf"(?<![^\W_])(?:(?:{longest_first})(?![^\W_]){openings})")

    def hide(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: hide(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(hide, value))
        prose = isinstance(value, str) and " " in value
        return pattern.sub("[redacted-secret]", str(value)) if prose else value

    return type(model).model_validate(hide(model.model_dump(mode="json")))


@lru_cache(maxsize=16)
def _secrets(text: str) -> list[str]:
    """Each line of each secret, since a diff may show only some lines of a key."""
    spans = (text[found.start : found.end] for found in load_redactor(SECRET).find(text))
    return [line.strip() for span in spans for line in span.splitlines() if line.strip()]
