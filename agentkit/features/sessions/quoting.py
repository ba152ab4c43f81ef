"""A moment as an item of evidence. Only the user's own words are quoted, and those redacted."""

from collections import Counter
from typing import NamedTuple

from agentkit.core.redaction import RedactionError, Redactor
from agentkit.features.doctor import instruction_rules
from agentkit.features.sessions.episode import Moment
from agentkit.features.sessions.evidence import Citation, Flag, Item
from agentkit.features.sessions.transcripts import LONGEST_WORDS
from agentkit.sdk.evidence import Cue, ErrorClass
from agentkit.sdk.text import plural, printable

LONGEST_EXCERPT = 500
# People paste a log and then ask their question, so the end of a long message is kept too.
_TAIL = 150
_GAP = " [...] "
_WITHHELD = "Withheld: it reads like an instruction to an agent."


class Quoted(NamedTuple):
    """An item with what it was made of."""

    item: Item
    moment: Moment
    text: str
    """Not redacted."""


def item_of(
    moment: Moment, text: str, parent: str | None, redactor: Redactor, removed: Counter[str]
) -> Item:
    """A moment and its words as they may be shown. What is redacted is counted in `removed`."""
    error = ErrorClass(moment.detail) if moment.kind == "failure" else None
    flags: list[Flag] = []
    excerpt, summary = None, _describe(moment)
    if text.strip():
        try:
            excerpt, flags = _quote(text, redactor, removed)
        except RedactionError as failure:
            message = f"{failure.message} It is line {moment.first} of session {moment.session}."
            remedy = f"Leave it out with --exclude {moment.evidence_id}."
            raise RedactionError("evolve.redaction_failed", message, remedy) from None
        summary = _WITHHELD if excerpt is None else excerpt
    assert moment.evidence_kind and moment.basis
    return Item(
        id=moment.evidence_id,
        kind=moment.evidence_kind,
        basis=moment.basis,
        cue=moment.cue,
        summary=summary,
        citation=Citation(
            session=moment.session, first=moment.first, last=moment.last, parent=parent
        ),
        flags=tuple(flags),
        excerpt=excerpt,
        error=error,
        repeats=moment.repeats if error else None,
        file=moment.file,
        scanner=moment.scanner or None,
        related_line=moment.related,
    )


def _quote(source: str, redactor: Redactor, removed: Counter[str]) -> tuple[str | None, list[Flag]]:
    if instruction_rules(source):
        return None, [Flag.INJECTION_SUSPECTED]
    # Rules for code and keys need whole lines, and a secret that is cut no longer matches.
    whole = redactor.redact(printable(source))
    line = " ".join(whole.text.split())
    cut = len(source) == LONGEST_WORDS
    short = _shorten(line.rpartition(" ")[0] if cut else line, with_tail=not cut)
    if short == source:
        return source, []
    # Joining and cutting can make new matches, so the text as shown is checked again.
    shown = redactor.redact(short)
    if instruction_rules(shown.text):
        return None, [Flag.INJECTION_SUSPECTED]
    removed.update(found.category for found in (*whole.removed, *shown.removed))
    flags = [Flag.REDACTED] if whole.removed or shown.removed else []
    return shown.text, [*flags, Flag.TRUNCATED] if short != line else flags


def _shorten(line: str, *, with_tail: bool) -> str:
    if len(line) <= LONGEST_EXCERPT:
        return line
    tail = line[-_TAIL:].partition(" ")[2] if with_tail else ""
    head = line[: LONGEST_EXCERPT - len(tail) - len(_GAP)]
    return f"{head.rpartition(' ')[0] or head}{_GAP}{tail}".rstrip()


def _describe(moment: Moment) -> str:
    """The fixed sentence for a moment that has no words of the user's."""
    times = f", {plural(moment.repeats, 'time')}" if moment.repeats > 1 else ""
    if moment.kind == "failure":
        where = f" in {moment.file}" if moment.file else ""
        return f"{moment.detail.replace('_', ' ').capitalize()}{where}{times}."
    if moment.kind == "success":
        tested = moment.cue is Cue.TEST_OUTPUT
        return f"The tests printed a pass{times}." if tested else f"A tool confirmed it{times}."
    if moment.subject == "run":
        return f'The scanner "{moment.scanner}" found fault with a tool call{times}.'
    return "The user stopped the agent without saying why."
