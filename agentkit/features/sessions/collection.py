"""From chosen sessions to evidence about one Skill, with warnings of what was passed over."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from agentkit.core.records import JsonModel
from agentkit.core.redaction import Redactor
from agentkit.features.sessions.attribution import (
    EDGE_TURNS,
    MOST_ROUTED,
    Attribution,
    Confidence,
    turns_to_scan,
)
from agentkit.features.sessions.evidence import Evidence
from agentkit.features.sessions.excerpts import (
    FEWEST_TO_HOLD_OUT,
    LONGEST_EXCERPT,
    MOST_CONFLICTS,
    Excerpter,
    find_conflicts,
    item_id,
    mark_tasks,
)
from agentkit.features.sessions.findings import MOST_STRONG, MOST_WEAK, Finding, Scanners
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.transcripts import (
    LONGEST_LINE,
    LONGEST_WORDS,
    MOST_SESSIONS,
    Meter,
    Session,
    Sessions,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.text import one_line, plural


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


def collect(
    target: Target,
    sessions: Sessions,
    chosen: Sequence[tuple[Session, int | None]],
    *,
    redactor: Redactor,
    confidence: Confidence,
    exclude: Collection[str] = (),
    progress: Progress | None = None,
) -> Collected:
    """Read the sessions, and keep what is about the Skill and safe to show."""
    scanners = Scanners()
    reports: list[SessionReport] = []
    findings: dict[str, tuple[str, Finding]] = {}
    meter = Meter(progress, sum(session.size for session, _ in chosen))
    for session, pinned in chosen:
        attribution = Attribution(target)
        with sessions.open(session) as transcript:
            for turn in turns_to_scan(transcript.turns(meter, pinned), attribution):
                attribution.read(turn, scanners.scan(turn))
        meter.finish(session.size)
        found = attribution.finish(confidence)
        findings |= {item_id(transcript.id, each): (transcript.id, each) for each in found}
        reports.append(
            SessionReport(
                id=transcript.id,
                host=transcript.host,
                last_line=transcript.last_line,
                turns=transcript.turn_count,
                skill_uses=attribution.uses,
                broken_lines=transcript.broken_lines,
                unknown_lines=transcript.unknown_lines,
                dropped_turns=transcript.dropped_turns,
                omitted_items=found.omitted,
            )
        )
    excerpter = Excerpter(redactor)
    evidence = _evidence(target, _without(findings, exclude), excerpter)
    warnings = (*sessions.warnings, *scanners.warnings)
    return Collected(evidence, tuple(reports), dict(sorted(excerpter.removed.items())), warnings)


def _without(
    findings: dict[str, tuple[str, Finding]], exclude: Collection[str]
) -> list[tuple[str, Finding]]:
    # A mistyped id must not let through what the user meant to keep back.
    if unknown := sorted(set(exclude) - findings.keys()):
        message = f"--exclude: these sessions hold no evidence item {one_line(unknown[0], 40)}."
        raise AkError("validation_failed", message, Exit.USAGE, "Take the ids from a --dry-run.")
    kept = [found for id, found in findings.items() if id not in exclude]
    return sorted(kept, key=lambda found: found[0])


def _evidence(target: Target, found: list[tuple[str, Finding]], excerpter: Excerpter) -> Evidence:
    pairs = [(excerpter.item(session, finding), finding) for session, finding in found]
    requests = {item.id for item, finding in pairs if finding.task}
    return Evidence(
        skill=target.name,
        items=tuple(mark_tasks([item for item, _ in pairs], requests, target)),
        conflicts=find_conflicts([pair for pair in pairs if pair[0].scored]),
    )


BOUNDS = {
    "maxSessions": MOST_SESSIONS,
    "maxLineBytes": LONGEST_LINE,
    "maxMessageChars": LONGEST_WORDS,
    "maxExcerptChars": LONGEST_EXCERPT,
    "maxItemsPerKindAndSession": MOST_STRONG,
    "maxWeakItemsPerKindAndSession": MOST_WEAK,
    "maxRoutedRequestsPerSession": MOST_ROUTED,
    "maxUnrelatedTurnsAtEachEnd": EDGE_TURNS,
    "maxConflicts": MOST_CONFLICTS,
}


def shortcomings(found: Collected, *, needs_tasks: bool) -> Iterator[Notice]:
    """Warnings about lines that were passed over, and about evidence that is too thin."""
    for session in found.sessions:
        yield from _passed_over(session)
    evidence = found.evidence
    if not evidence.items and not any(session.skill_uses for session in found.sessions):
        yield Notice(
            "evidence.skill_not_used",
            f"These sessions did not use {evidence.skill}. "
            f"`ak sessions list --skill {evidence.skill}` lists those that did.",
        )
    elif needs_tasks and len(evidence.tasks) < FEWEST_TO_HOLD_OUT:
        yield Notice(
            "evidence.too_few_tasks",
            f"The verdict `improved` needs {FEWEST_TO_HOLD_OUT} routing tasks, so that one can be "
            f"held out, and this evidence has {len(evidence.tasks)}. Add sessions or --cases, or "
            "expect `inconclusive` and judge the diff yourself.",
        )


def _passed_over(session: SessionReport) -> Iterator[Notice]:
    name = f"Session {session.id[:8]}"
    if skipped := session.broken_lines + session.unknown_lines:
        message = f"{name}: skipped {plural(skipped, 'broken or unknown line')}."
        yield Notice("session.lines_skipped", message)
    if session.dropped_turns:
        turns = plural(session.dropped_turns, "turn")
        yield Notice("session.turns_dropped", f"{name}: dropped {turns} from outside the project.")
    if session.omitted_items:
        items = plural(session.omitted_items, "older item")
        yield Notice("evidence.truncated", f"{name}: left out {items}, over the bounds.")
