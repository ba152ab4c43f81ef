"""The checks of a candidate: that it still works, what it risks, and how it is worded."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.tree import Tree
from agentkit.features.doctor import (
    MAX_DESCRIPTION,
    Category,
    Finding,
    document_of,
    missing_references,
)
from agentkit.features.improve.evaluation.result import Check, Discount, Grade
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE
from agentkit.sdk.terms import is_linking, stems_of, terms_of
from agentkit.sdk.text import byte_size

_Result = tuple[Grade, str | None]
_PASS: _Result = ("pass", None)
_REVIEWED: dict[str, tuple[Category, ...]] = {
    "instructions": ("instruction_text",),
    "permissions": ("permission_changed", "capability_changed"),
    "scripts": ("script_changed", "mode_changed"),
}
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


def functional_checks(base: Tree, candidate: Tree, findings: Sequence[Finding]) -> Iterator[Check]:
    """Whether a host can still load the Skill, list it and follow it."""
    yield _compared("skill_md", _skill_file(base), _skill_file(candidate))
    old, new = document_of(base), document_of(candidate)
    yield _compared("frontmatter", _frontmatter(old), _frontmatter(new))
    yield _compared("description", _description(old), _description(new))
    yield _compared("body", _body(old, old), _body(new, old))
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


def _body(document: Document, base: Document) -> _Result:
    if not document.body.strip():
        return "fail", "SKILL.md holds no instructions"
    if len(document.body.split()) < len(base.body.split()) * 2 / 3:
        return "review", "over a third of the instructions are gone"
    return _PASS


def _references(base: Tree, candidate: Tree, findings: Sequence[Finding]) -> Check:
    """Deleting a file that is in use fails. A new mention may mean the project's own file."""
    found = [finding for finding in findings if finding.category == "reference_missing"]
    broken = found and any(path in base for path in missing_references(candidate))
    grade: Grade = "fail" if broken else "review" if found else "pass"
    return Check(id="references", baseline="pass", candidate=grade, detail=_details(found))


def _details(findings: Sequence[Finding]) -> str | None:
    return "; ".join(f"{finding.path}: {finding.detail}" for finding in findings) or None
