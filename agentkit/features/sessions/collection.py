"""From chosen sessions to evidence about one Skill, with warnings of what was passed over."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from agentkit.core.config.projects import Project
from agentkit.core.records import JsonModel
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import MOST_ROUTED, Attribution, Confidence, Finding
from agentkit.features.sessions.evidence import Evidence
from agentkit.features.sessions.excerpts import (
    LONGEST_EXCERPT,
    MOST_CONFLICTS,
    Excerpter,
    find_conflicts,
    item_id,
    mark_tasks,
)
from agentkit.features.sessions.scanning import Scanners, unreadable_language
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.transcripts import (
    ALL,
    LONGEST_LINE,
    LONGEST_WORDS,
    MOST_SESSIONS,
    Sessions,
    Transcript,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import Kind
from agentkit.sdk.output import Progress
from agentkit.sdk.text import one_line, plural

_MOST_ITEMS = 50
BOUNDS = {
    "maxSessions": MOST_SESSIONS,
    "maxLineBytes": LONGEST_LINE,
    "maxMessageChars": LONGEST_WORDS,
    "maxExcerptChars": LONGEST_EXCERPT,
    "maxItemsPerKindAndSession": _MOST_ITEMS,
    "maxWeakItemsPerKindAndSession": 0,
    "maxUnrelatedTurnsAtEachEnd": 0,
    "maxRoutedRequestsPerSession": MOST_ROUTED,
    "maxConflicts": MOST_CONFLICTS,
}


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
    uses: dict[str, object]
    findings: dict[str, Finding]
    """Both by their `Transcript.key`."""
    unreadable: int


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
    scanners, excerpter = Scanners(sessions.warnings), Excerpter(load_redactor())

    def read(transcript: Transcript) -> _Reading:
        attribution = Attribution(target)
        for turn in scanners.lazily(transcript.turns()):
            attribution.offer(turn)
        findings = {transcript.key(f.first, *f.identity): f for f in attribution.finish(confidence)}
        uses = {transcript.key(use.line, use.name): use for use in attribution.uses}
        return _Reading(transcript, {**uses}, findings, attribution.unreadable)

    readings = [reading for _, reading in sessions.read(chosen, read, strict=named)]
    _drop_copies(readings)
    reports, warnings = [], sessions.warnings
    found: dict[str, tuple[str, Finding]] = {}
    for transcript, uses, findings, unreadable in readings:
        bears = named or uses or findings
        warnings += (w for w in transcript.warnings() if bears or w.code == "session.no_turns")
        if not bears:
            continue
        by_kind = ([f for f in findings.values() if f.signal.kind is kind] for kind in Kind)
        kept = [finding for each in by_kind for finding in each[-_MOST_ITEMS:]]
        found |= {item_id(transcript.id, each): (transcript.id, each) for each in kept}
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
        warnings += unreadable_language(transcript.id, unreadable)
    evidence = _evidence(target, found, exclude, excerpter)
    warnings += _shortcomings(evidence, reports)
    removed = dict(sorted(excerpter.removed.items()))
    return Collected(evidence, tuple(reports), removed, tuple(warnings))


def _drop_copies(readings: Sequence[_Reading]) -> None:
    """What several sessions share stays in the longest, whatever order they were named in."""
    seen: set[str] = set()
    for reading in sorted(readings, key=lambda r: (-r.transcript.last_line, r.transcript.id)):
        for keyed in (reading.uses, reading.findings):
            for key in seen.intersection(keyed):
                del keyed[key]
            seen.update(keyed)


def _evidence(
    target: Target,
    found: dict[str, tuple[str, Finding]],
    exclude: Collection[str],
    excerpter: Excerpter,
) -> Evidence:
    # A mistyped id must not let through what the user meant to keep back.
    if unknown := sorted(set(exclude) - found.keys()):
        message = f"--exclude: these sessions hold no evidence item {one_line(unknown[0], 40)}."
        raise AkError("validation_failed", message, Exit.USAGE, "Take the ids from a --dry-run.")
    kept = [each for id, each in found.items() if id not in exclude]
    kept.sort(key=lambda each: (each[0], each[1].first, each[1].signal.kind))
    pairs = [(excerpter.item(session, finding), finding) for session, finding in kept]
    requests = {item.id for item, finding in pairs if finding.task}
    return Evidence(
        skill=target.name,
        items=tuple(mark_tasks([item for item, _ in pairs], requests, target)),
        conflicts=find_conflicts([pair for pair in pairs if pair[0].scored]),
    )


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
