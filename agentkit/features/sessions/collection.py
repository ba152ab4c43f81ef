"""From chosen sessions to evidence about one Skill.

The findings about the Skill become items that are safe to show. Then the routing tasks among them
are marked, and the sessions are compared for conflicts.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from agentkit.core.config.projects import Project
from agentkit.core.records import JsonModel
from agentkit.core.redaction import RedactionError, Redactor, load_redactor
from agentkit.features.doctor import instruction_rules
from agentkit.features.sessions import transcripts
from agentkit.features.sessions.attribution import MOST_ROUTED, Attribution, Confidence, Finding
from agentkit.features.sessions.evidence import (
    Citation,
    Conflict,
    Evidence,
    Flag,
    Item,
    without_markers,
)
from agentkit.features.sessions.scanning import Scanners
from agentkit.features.sessions.target import FEWEST_TERMS, Target, overlap, terms, words
from agentkit.features.sessions.transcripts import ALL, LONGEST_WORDS, Sessions, Transcript
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import Cue, ErrorClass, Kind
from agentkit.sdk.output import Progress
from agentkit.sdk.text import one_line, plural, printable

_MOST_ITEMS = 50
_MOST_CONFLICTS = 20
_LONGEST_EXCERPT = 500
BOUNDS = {
    "maxSessions": transcripts.MOST_SESSIONS,
    "maxLineBytes": transcripts.LONGEST_LINE,
    "maxMessageChars": LONGEST_WORDS,
    "maxExcerptChars": _LONGEST_EXCERPT,
    "maxItemsPerKindAndSession": _MOST_ITEMS,
    "maxWeakItemsPerKindAndSession": 0,
    "maxUnrelatedTurnsAtEachEnd": 0,
    "maxRoutedRequestsPerSession": MOST_ROUTED,
    "maxConflicts": _MOST_CONFLICTS,
}
# People paste a log and then ask their question, so the end of a long message is kept too.
_TAIL = 150
_GAP = " [...] "
_WITHHELD = "Withheld: it reads like an instruction to an agent."
_HELD_OUT_OF = 3
# A conflict holds up `apply`, so both need most of their terms in common, not just some.
_OPPOSED = 0.6
_SAME_TASK = 0.75

_Pairs = Sequence[tuple[Item, Finding]]
"""Each item with the finding that it was made of, whose text is not redacted."""


class SessionReport(JsonModel):
    """What was read of one session."""

    id: str
    host: str
    last_line: int
    turns: int
    skill_uses: int
    broken_lines: int
    unknown_lines: int
    dropped_turns: int
    """Turns recorded outside the project, after a `cd`."""
    omitted_items: int
    """Items beyond the bounds."""

    @property
    def pin(self) -> str:
        """The selector that reads these same lines, however the session grows."""
        return f"{self.id}@{self.last_line}"


class Collected(NamedTuple):
    """The evidence, and how it came about."""

    evidence: Evidence
    sessions: tuple[SessionReport, ...]
    redactions: dict[str, int]
    warnings: tuple[Notice, ...]


class _Reading(NamedTuple):
    transcript: Transcript
    uses: set[str]
    findings: dict[str, Finding]
    """Both by their `Transcript.key`."""
    foreign_messages: int


def collect(
    target: Target,
    project: Project | None,
    selectors: Sequence[str],
    *,
    confidence: Confidence,
    exclude: Collection[str] = (),
    progress: Progress | None = None,
) -> Collected:
    """Read the sessions of one project or of all, and keep what is about the Skill and safe."""
    sessions, named = Sessions(project, progress), set(selectors) != {ALL}
    chosen = sessions.choose(selectors) if named else sessions.newest_first
    scanners, redactor = Scanners(sessions.warnings), load_redactor()

    def read(transcript: Transcript) -> _Reading:
        attribution = Attribution(target)
        for turn in scanners.scan_all(transcript.turns()):
            attribution.offer(turn)
        findings = {transcript.key(f.first, *f.identity): f for f in attribution.finish(confidence)}
        uses = {transcript.key(use.line, use.name) for use in attribution.uses}
        return _Reading(transcript, uses, findings, attribution.foreign_messages)

    readings = list(sessions.read(chosen, read, strict=named))
    _drop_copies(readings)
    reports, warnings = [], sessions.warnings
    found: dict[str, tuple[str, Finding]] = {}
    for transcript, uses, findings, foreign in readings:
        bears = named or uses or findings
        warnings += (
            w for w in transcript.warnings(foreign) if bears or w.code == "session.no_turns"
        )
        if not bears:
            continue
        by_kind = ([f for f in findings.values() if f.signal.kind is kind] for kind in Kind)
        kept = [finding for each in by_kind for finding in each[-_MOST_ITEMS:]]
        found |= {_item_id(transcript.id, each): (transcript.id, each) for each in kept}
        report = SessionReport(
            id=transcript.id,
            host=transcript.host,
            last_line=transcript.last_line,
            turns=transcript.turn_count,
            skill_uses=len(uses),
            broken_lines=transcript.broken_lines,
            unknown_lines=transcript.unknown_lines,
            dropped_turns=transcript.dropped_turns,
            omitted_items=len(findings) - len(kept),
        )
        reports.append(report)
    # A mistyped id must not let through what the user meant to keep back.
    if unknown := sorted(set(exclude) - found.keys()):
        message = f"--exclude: these sessions hold no evidence item {one_line(unknown[0], 40)}."
        raise AkError("validation_failed", message, Exit.USAGE, "Take the ids from a --dry-run.")
    wanted = [each for id, each in found.items() if id not in exclude]
    wanted.sort(key=lambda each: (each[0], each[1].first, each[1].signal.kind))
    removed: Counter[str] = Counter()
    pairs = [(_item(session, finding, redactor, removed), finding) for session, finding in wanted]
    scored = [(item, finding) for item, finding in pairs if item.scored]
    conflicts = (*_opposite_corrections(scored), *_mixed_outcomes(scored))[:_MOST_CONFLICTS]
    evidence = Evidence(skill=target.name, items=_with_tasks(pairs, target), conflicts=conflicts)
    warnings += _shortcomings(evidence, reports)
    return Collected(evidence, tuple(reports), dict(sorted(removed.items())), tuple(warnings))


def _drop_copies(readings: Sequence[_Reading]) -> None:
    """What several sessions share stays in the longest, whatever order they were named in."""
    seen: set[str] = set()
    for reading in sorted(readings, key=lambda r: (-r.transcript.last_line, r.transcript.id)):
        reading.uses.difference_update(seen)
        for key in seen.intersection(reading.findings):
            del reading.findings[key]
        seen.update(reading.uses, reading.findings)


def _shortcomings(evidence: Evidence, reports: Sequence[SessionReport]) -> Iterator[Notice]:
    if omitted := sum(report.omitted_items for report in reports):
        message = f"Left out {plural(omitted, 'older item')}, over the bounds."
        yield Notice("evidence.truncated", message)
    if not evidence.items and not any(report.skill_uses for report in reports):
        yield Notice(
            "evidence.skill_not_used",
            f"These sessions did not use {evidence.skill}. "
            f"`ak sessions list --skill {evidence.skill}` lists those that did.",
        )


def _item_id(session: str, finding: Finding) -> str:
    """An id that stays the same as the session grows, and when other items come or go."""
    key = f"{session} {finding.signal.kind} {finding.first} {finding.signal.error} {finding.file}"
    return f"e-{hashlib.sha256(key.encode()).hexdigest()[:8]}"


def _item(session: str, finding: Finding, redactor: Redactor, removed: Counter[str]) -> Item:
    """A finding as it may be shown. What is redacted is counted in `removed`."""
    signal, identifier = finding.signal, _item_id(session, finding)
    error = (signal.error or ErrorClass.TOOL_FAILED) if signal.kind is Kind.FAILURE else None
    flags: list[Flag] = []
    excerpt, summary = None, _describe(finding, error)
    if finding.text.strip():
        try:
            excerpt, flags = _quote(finding.text, redactor, removed)
        except RedactionError as failure:
            message = f"{failure.message} It is line {finding.first} of session {session}."
            remedy = f"Leave it out with --exclude {identifier}."
            raise RedactionError("evolve.redaction_failed", message, remedy) from None
        summary = _WITHHELD if excerpt is None else excerpt
    return Item(
        id=identifier,
        kind=signal.kind,
        basis=finding.basis,
        cue=signal.cue,
        summary=summary,
        citation=Citation(session=session, first=finding.first, last=finding.last),
        flags=tuple(flags),
        excerpt=excerpt,
        error=error,
        repeats=finding.repeats if error else None,
        file=finding.file,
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
    if len(line) <= _LONGEST_EXCERPT:
        return line
    tail = line[-_TAIL:].partition(" ")[2] if with_tail else ""
    head = line[: _LONGEST_EXCERPT - len(tail) - len(_GAP)]
    return f"{head.rpartition(' ')[0] or head}{_GAP}{tail}".rstrip()


def _describe(finding: Finding, error: ErrorClass | None) -> str:
    """The fixed sentence for a finding that has no words of the user's."""
    times = f", {plural(finding.repeats, 'time')}" if finding.repeats > 1 else ""
    if error:
        where = f" in {finding.file}" if finding.file else ""
        return f"{error.replace('_', ' ').capitalize()}{where}{times}."
    if finding.signal.kind is Kind.CORRECTION:
        return "The user stopped the agent without saying why."
    tested = finding.signal.cue is Cue.TEST_OUTPUT
    return f"The tests printed a pass{times}." if tested else f"A tool confirmed it{times}."


def _with_tasks(found: _Pairs, target: Target) -> tuple[Item, ...]:
    """The items, with the distinct tasks flagged and a third of those held out.

    The hash of a task's text decides, so the choice does not depend on order or on sessions.
    """
    requests = {
        item.id: f"{' '.join(words(item.summary))} "
        for item, _ in found
        if item.kind is Kind.INTENDED_OUTCOME and _is_task(item.excerpt or "", target)
    }
    candidates = [item.id for item, finding in found if finding.task and item.id in requests]
    candidates.sort(key=lambda id: (hashlib.sha256(requests[id].encode()).digest(), id))
    tasks: list[str] = []

    def repeats(id: str, others: list[str]) -> bool:
        # A request that was interrupted is often sent again with a sentence added.
        text, texts = requests[id], (requests[other] for other in others)
        return any(text.startswith(other) or other.startswith(text) for other in texts)

    for candidate in candidates:
        if not repeats(candidate, tasks):
            tasks.append(candidate)
    held_out = tasks[: len(tasks) // _HELD_OUT_OF]

    def marked(item: Item) -> Item:
        flags = [Flag.TASK] if item.id in tasks else []
        if item.id in requests and repeats(item.id, held_out):
            flags.append(Flag.HELD_OUT)
        return item.model_copy(update={"flags": (*flags, *item.flags)})

    return tuple(marked(item) for item, _ in found)


def _is_task(excerpt: str, target: Target) -> bool:
    enough = len(terms(without_markers(excerpt))) >= FEWEST_TERMS
    return enough and not target.mention_in(excerpt)


def _opposite_corrections(found: _Pairs) -> Iterator[Conflict]:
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


def _mixed_outcomes(found: _Pairs) -> Iterator[Conflict]:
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


def _attempts(found: _Pairs) -> Iterator[tuple[frozenset[str], Item]]:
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
