"""Turning findings into items that are safe to show. All quoted text passes through here."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter

from agentkit.core.redaction import RedactionError, Redactor
from agentkit.features.doctor import instruction_rules
from agentkit.features.sessions.findings import Finding
from agentkit.features.sessions.model import Basis, Citation, Flag, Item
from agentkit.features.sessions.transcript import LONGEST_WORDS
from agentkit.sdk.evidence import Cue, ErrorClass, Kind
from agentkit.sdk.text import plural

LONGEST_EXCERPT = 500
# People paste a log and then ask their question, so the end of a long message is kept too.
_TAIL = 150
_GAP = " [...] "
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_WITHHELD = "Withheld: it reads like an instruction to an agent."


def item_id(session: str, finding: Finding) -> str:
    """An id that stays the same as the session grows, and when other items come or go."""
    key = f"{session} {finding.signal.kind} {finding.first} {finding.signal.error} {finding.file}"
    return f"e-{hashlib.sha256(key.encode()).hexdigest()[:8]}"


class Excerpter:
    """Makes items, and counts what it removed from them."""

    def __init__(self, redactor: Redactor) -> None:
        self.removed: Counter[str] = Counter()
        self._redactor = redactor

    def item(self, session: str, finding: Finding) -> Item:
        """Raises `RedactionError` if the excerpt cannot be shown to be clean."""
        signal, identifier = finding.signal, item_id(session, finding)
        flags = [Flag.WEAK] if finding.basis is Basis.LATER_TURN else []
        excerpt, summary = None, _describe(finding)
        if finding.text.strip():
            try:
                excerpt, changes = self._quote(finding.text)
            except RedactionError as error:
                message = f"{error.message} It is line {finding.first} of session {session}."
                remedy = f"Leave it out with --exclude {identifier}."
                raise RedactionError("evolve.redaction_failed", message, remedy) from None
            flags += changes
            summary = _WITHHELD if excerpt is None else excerpt
        failure = signal.kind is Kind.FAILURE
        return Item(
            id=identifier,
            kind=signal.kind,
            basis=finding.basis,
            cue=signal.cue,
            summary=summary,
            citation=Citation(session=session, first=finding.first, last=finding.last),
            flags=tuple(flags),
            excerpt=excerpt,
            error=(signal.error or ErrorClass.TOOL_FAILED) if failure else None,
            repeats=finding.repeats if failure else None,
            file=finding.file,
        )

    def _quote(self, source: str) -> tuple[str | None, list[Flag]]:
        if instruction_rules(source):
            return None, [Flag.INJECTION_SUSPECTED]
        # Rules for code and keys need whole lines, and a secret that is cut no longer matches.
        whole = self._redactor.redact(_printable(source))
        line = " ".join(whole.text.split())
        cut = len(source) == LONGEST_WORDS
        short = _shorten(line.rpartition(" ")[0] if cut else line, with_tail=not cut)
        if short == source:
            return source, []
        # Joining and cutting can make new matches, so the text as shown is checked again.
        shown = self._redactor.redact(short)
        if instruction_rules(shown.text):
            return None, [Flag.INJECTION_SUSPECTED]
        self.removed.update(found.category for found in (*whole.removed, *shown.removed))
        flags = [Flag.REDACTED] if whole.removed or shown.removed else []
        return shown.text, [*flags, Flag.TRUNCATED] if short != line else flags


def _printable(text: str) -> str:
    # Removed, not escaped: an invisible character must not split a secret in two.
    text = unicodedata.normalize("NFC", _COLOUR.sub("", text))
    hidden = [ord(c) for c in set(text) if not (c.isprintable() or c.isspace())]
    return text.translate(dict.fromkeys(hidden)) if hidden else text


def _shorten(line: str, *, with_tail: bool) -> str:
    if len(line) <= LONGEST_EXCERPT:
        return line
    tail = line[-_TAIL:].partition(" ")[2] if with_tail else ""
    head = line[: LONGEST_EXCERPT - len(tail) - len(_GAP)]
    return f"{head.rpartition(' ')[0] or head}{_GAP}{tail}".rstrip()


def _describe(finding: Finding) -> str:
    signal = finding.signal
    times = f", {plural(finding.repeats, 'time')}" if finding.repeats > 1 else ""
    if signal.kind is Kind.FAILURE:
        error = (signal.error or ErrorClass.TOOL_FAILED).replace("_", " ").capitalize()
        return f"{error}{f' in {finding.file}' if finding.file else ''}{times}."
    if signal.kind is Kind.CORRECTION:
        return "The user stopped the agent without saying why."
    proof = "The tests printed a pass" if signal.cue is Cue.TEST_OUTPUT else "A tool confirmed it"
    return f"{proof}{times}."
