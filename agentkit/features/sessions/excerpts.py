"""Turning findings into items that are safe to show, and comparing them across sessions."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from agentkit.core.redaction import RedactionError, Redactor
from agentkit.features.doctor import instruction_rules
from agentkit.features.sessions.attribution import Finding
from agentkit.features.sessions.evidence import (
    Citation,
    Conflict,
    Flag,
    Item,
    without_markers,
)
from agentkit.features.sessions.target import FEWEST_TERMS, Target, overlap, terms, words
from agentkit.features.sessions.transcripts import LONGEST_WORDS
from agentkit.sdk.evidence import Cue, ErrorClass, Kind
from agentkit.sdk.text import plural, printable

LONGEST_EXCERPT = 500
# People paste a log and then ask their question, so the end of a long message is kept too.
_TAIL = 150
_GAP = " [...] "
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
        flags: list[Flag] = []
        excerpt, summary = None, _describe(finding)
        if finding.text.strip():
            try:
                excerpt, flags = self._quote(finding.text)
            except RedactionError as error:
                message = f"{error.message} It is line {finding.first} of session {session}."
                remedy = f"Leave it out with --exclude {identifier}."
                raise RedactionError("evolve.redaction_failed", message, remedy) from None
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
        whole = self._redactor.redact(printable(source))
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


_HELD_OUT_OF = 3
_HIDDEN = "[held out for the evaluation]"


def mark_tasks(items: Sequence[Item], requests: set[str], target: Target) -> list[Item]:
    """Flag the distinct tasks among the items whose ids are in `requests`, and hold out a third.

    The hash of a task's text decides, so the choice does not depend on order or on sessions.
    """
    texts = {item.id: _normal(item.excerpt) for item in items if item.excerpt}
    candidates = [i.id for i in items if i.id in requests and _is_task(i.excerpt or "", target)]
    tasks: list[str] = []
    hashes = {id: hashlib.sha256(texts[id].encode()).digest() for id in candidates}
    for candidate in sorted(candidates, key=lambda id: (hashes[id], id)):
        if not any(_same(texts[candidate], texts[task]) for task in tasks):
            tasks.append(candidate)
    hidden = [texts[task] for task in tasks[: len(tasks) // _HELD_OUT_OF]]

    def marked(item: Item) -> Item:
        flags = [Flag.TASK] if item.id in tasks else []
        request = item.kind is Kind.INTENDED_OUTCOME and _is_task(item.excerpt or "", target)
        if request and any(_same(texts[item.id], text) for text in hidden):
            flags.append(Flag.HELD_OUT)
        return item.model_copy(update={"flags": (*flags, *item.flags)}) if flags else item

    return [marked(item) for item in items]


def hide_held_out(items: Sequence[Item]) -> tuple[Item, ...]:
    """The items without the held-out tasks' text, also where another item repeats it."""
    held = [words(item.summary) for item in items if Flag.HELD_OUT in item.flags]
    phrases = (r"[\W_]+".join(map(re.escape, task)) for task in held)
    repeat = re.compile("|".join(phrases) or "(?!)", re.IGNORECASE)

    def hidden(item: Item) -> Item:
        if Flag.HELD_OUT in item.flags:
            return item.model_copy(update={"summary": _HIDDEN, "excerpt": None})
        if item.excerpt and (text := repeat.sub(_HIDDEN, item.excerpt)) != item.excerpt:
            return item.model_copy(update={"summary": text, "excerpt": text})
        return item

    return tuple(map(hidden, items))


def _is_task(excerpt: str, target: Target) -> bool:
    enough = len(terms(without_markers(excerpt))) >= FEWEST_TERMS
    return enough and not target.mention_in(excerpt)


def _normal(excerpt: str) -> str:
    return f"{' '.join(words(excerpt))} "


def _same(first: str, second: str) -> bool:
    # A request that was interrupted is often sent again with a sentence added.
    return first.startswith(second) or second.startswith(first)


MOST_CONFLICTS = 20
# A conflict holds up `apply`, so both need most of their terms in common, not just some.
_OPPOSED = 0.6
_SAME_TASK = 0.75


def find_conflicts(found: Sequence[tuple[Item, Finding]]) -> tuple[Conflict, ...]:
    """Opposite corrections, and one task that ended well here and badly there."""
    return (*_opposite_corrections(found), *_mixed_outcomes(found))[:MOST_CONFLICTS]


def _opposite_corrections(found: Sequence[tuple[Item, Finding]]) -> Iterator[Conflict]:
    stances = [(item, *_stance(each)) for item, each in found if item.kind is Kind.CORRECTION]
    for (one, favours, opposes), (other, wants, refuses) in combinations(stances, 2):
        clash = max(overlap(favours, refuses), overlap(opposes, wants))
        if clash >= _OPPOSED and one.citation.session != other.citation.session:
            yield Conflict(
                kind="opposite_corrections",
                evidence=(one.id, other.id),
                summary="One correction asks for what the other rules out.",
            )


def _stance(finding: Finding) -> tuple[frozenset[str], frozenset[str]]:
    """The terms of what a correction asks for, and of what it rules out."""
    favours, opposes = (
        terms(" ".join(finding.text[start:end] for start, end in spans))
        for spans in (finding.signal.favours, finding.signal.opposes)
    )
    # In "the test database, not the live database" the database is common ground.
    return favours - opposes, opposes - favours


def _mixed_outcomes(found: Sequence[tuple[Item, Finding]]) -> Iterator[Conflict]:
    attempts = list(_attempts(found))
    good = [(task, end) for task, end in attempts if end.kind is Kind.VERIFIED_SUCCESS]
    bad = [(task, end) for task, end in attempts if end.kind is not Kind.VERIFIED_SUCCESS]
    for (task, success), (other, trouble) in product(good, bad):
        alike = len(task & other) >= _SAME_TASK * len(task | other)
        if alike and success.citation.session != trouble.citation.session:
            yield Conflict(
                kind="mixed_outcomes",
                evidence=(success.id, trouble.id),
                summary="The same task ended well in one session and badly in the other.",
            )


def _attempts(found: Sequence[tuple[Item, Finding]]) -> Iterator[tuple[frozenset[str], Item]]:
    """Each use of the Skill with a stated task, and the last thing known of how it went.

    A success that took corrections agrees with another session's corrections, so it is left out.
    """
    uses: dict[tuple[str, int], list[tuple[Item, Finding]]] = defaultdict(list)
    for item, finding in found:
        if finding.use:
            uses[item.citation.session, finding.use].append((item, finding))
    for use in uses.values():
        task = next((terms(finding.text) for _, finding in use if finding.task), None)
        results = [item for item, _ in use if item.kind is not Kind.INTENDED_OUTCOME]
        if task and results:
            last = max(results, key=lambda item: item.citation.last)
            corrected = any(item.kind is Kind.CORRECTION for item in results)
            if not (corrected and last.kind is Kind.VERIFIED_SUCCESS):
                yield task, last
