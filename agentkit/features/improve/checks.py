"""The gate that a change must pass, and its checks: that it works, its risks, its wording."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil

from pydantic import JsonValue

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.tree import File, Tree
from agentkit.core.redaction import load_redactor
from agentkit.features.doctor import (
    Category,
    Finding,
    changed_files,
    document_of,
    missing_references,
    readable,
    review,
)
from agentkit.features.improve.base import SkillInfo
from agentkit.features.improve.evaluation import Check, Discount, Grade
from agentkit.features.improve.writes import Model
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import MAX_DESCRIPTION, MAX_SKILL_BYTES, SKILL_FILE
from agentkit.sdk.terms import is_linking, stems_of, terms_of
from agentkit.sdk.text import byte_size

# Sixteen times the largest SKILL.md. Awkward text takes a second or two a MiB to check.
_MOST_TEXT = 4 << 20
_SKILL_FILE_CHECKS = ("skill_md", "frontmatter", "description", "body", "name")
# A word, and what follows it. Each part of a camelCase word is one, and so is each character of a
# script that is written without spaces.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"([{_UNSPACED}]|[A-Z]?[a-z]+(?=[A-Z])|[A-Z]+(?=[A-Z][a-z])|[^\W_{_UNSPACED}]+)([\W_]*)"
)
# Over a text's shape (n: a word that names something, l: a linking word, and a comma for any
# punctuation), three things that prose is not: a heap of nouns, single words, an endless clause.
_LIST = re.compile(r"n{9}|(?:n,){8}|[nl]{30}")
# A short sentence may well consist mostly of the requests' topic words, though not wholly.
_FEW, _SENTENCE, _MOSTLY, _WHOLLY = 6, 15, 0.55, 0.85


@dataclass(frozen=True)
class Change:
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


def gate(change: Change) -> tuple[Finding, ...]:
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


def functional_checks(change: Change) -> Iterator[Check]:
    """Whether a host can load the Skill, list it and follow it."""
    return _checks_of_change(change) if change.base else _checks_of_new_skill(change)


def _checks_of_new_skill(change: Change) -> Iterator[Check]:
    """It has no past that could excuse a fault, so each one fails."""
    document = document_of(change.result)
    faults = {name: detail for name, (_, detail) in _faults(change.result, document).items()}
    if document.text("name") != change.skill.alias:
        faults["name"] = f"the frontmatter's `name` is not {change.skill.alias}"
    if missing := _reviewed("references", change, "reference_missing").detail:
        faults["references"] = missing
    for name in (*_SKILL_FILE_CHECKS, "references"):
        yield Check(
            id=name, candidate="fail" if name in faults else "pass", detail=faults.get(name)
        )


def _checks_of_change(change: Change) -> Iterator[Check]:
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


def security_checks(change: Change) -> Iterator[Check]:
    """What the candidate adds that could harm its user."""
    detail = f"added text matches {change.leaks}" if change.leaks else None
    yield Check(id="secrets_and_paths", candidate="fail" if detail else "pass", detail=detail)
    yield _reviewed("instructions", change, "instruction_text")
    yield _reviewed("permissions", change, "permission_changed", "capability_changed")
    yield _reviewed("scripts", change, "script_changed", "mode_changed")


def _reviewed(name: str, change: Change, *categories: Category) -> Check:
    """A check that asks for a review if the gate has a finding of these categories."""
    found = [f"{f.path}: {f.detail}" for f in change.findings if f.category in categories]
    return Check(id=name, candidate="review" if found else "pass", detail="; ".join(found) or None)


def copies(base: SkillText, candidate: SkillText, tasks: Mapping[str, str]) -> Iterator[Discount]:
    """The tasks whose wording the candidate newly repeats: 80% of the words, or 8, in a row."""
    changed = [(a, b) for a, b in zip(_fields(base), _fields(candidate), strict=True) if a != b]
    old, new = (stems_of(_words("\n".join(pair[side] for pair in changed))) for side in (0, 1))
    added = {size: _runs(new, size) - _runs(old, size) for size in range(3, 9)}
    for name, text in tasks.items():
        stems = stems_of(_words(text))
        size = min(ceil(0.8 * len(stems)), 8)
        if _runs(stems, size) & added.get(size, set()):
            yield Discount(source=name, words=size)


def wording_doubts(
    added: tuple[str, str], tasks: Sequence[str], neighbours: Mapping[str, str]
) -> Iterator[str]:
    """How `added_text` looks written for a router, not a reader. `neighbours` are descriptions."""
    listed, _ = added
    asked = _terms(" ".join(tasks)) | terms_of(" ".join(tasks))  # PowerShell, in parts and whole
    for text in added:
        terms = _terms(text)
        length = len(_words(text))
        share = _MOSTLY if length >= _SENTENCE else _WHOLLY
        if length >= _FEW and len(terms & asked) > share * len(terms):
            yield "is made mostly of the requests' own words"
    # Only English linking words are known, so any word of another alphabet counts as one.
    shape = "".join(
        ("n" if word.isascii() and not is_linking(word.lower()) else "l")
        + ("," if re.search(r"[,;:()|\n—]|\.\s", gap) else "")
        for word, gap in _WORD.findall(listed)
    )
    words, held = _words(listed), _terms(listed)
    if _LIST.search(shape) or len(words) > 2 * len(set(words)):
        yield "reads like a list of keywords"
    for name, description in neighbours.items():
        claimed = _terms(description)
        if len(held & claimed) >= max(4, _MOSTLY * len(claimed)):
            yield f"repeats most of the description of {name}, so the two may compete"


def added_text(base: SkillText, candidate: SkillText) -> tuple[str, str]:
    """What the listing and the body each say anew: all but the three-word runs that they had."""
    listing, body = map(_new_text, _fields(base), _fields(candidate))
    return listing, body


def _fields(text: SkillText) -> tuple[str, str]:
    """A host lists the description and the triggers as one text."""
    return "\n".join([text.description, *text.triggers]), text.body


def _new_text(old_text: str, new_text: str) -> str:
    if old_text == new_text:
        return ""
    old, new = _words(old_text), _words(new_text)
    size = min(3, len(old)) or 1
    known = _runs(old, size)
    starts = (start for start in range(len(new)) if tuple(new[start : start + size]) in known)
    kept = {place for start in starts for place in range(start, start + size)}
    written = _WORD.findall(unicodedata.normalize("NFKC", new_text))
    return "".join(word + (gap or " ") for n, (word, gap) in enumerate(written) if n not in kept)


def _words(text: str) -> list[str]:
    return [word.casefold() for word, _ in _WORD.findall(unicodedata.normalize("NFKC", text))]


def _terms(text: str) -> set[str]:
    return terms_of(" ".join(_words(text)))


def _runs(words: list[str], size: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(size)), strict=False))
