"""From chosen sessions to evidence about one Skill: the moments of its episodes, made safe."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from agentkit.core.config.projects import Project
from agentkit.core.records import JsonModel
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import MOST_ROUTED, Confidence
from agentkit.features.sessions.choosing import ALL, MOST_SESSIONS, choose
from agentkit.features.sessions.comparing import MOST_CONFLICTS, conflicts_in, with_tasks
from agentkit.features.sessions.episode import Counts, Moment
from agentkit.features.sessions.evidence import Evidence
from agentkit.features.sessions.failures import FailureGroup, group_failures
from agentkit.features.sessions.following import Examined
from agentkit.features.sessions.installed import Setting, Settings
from agentkit.features.sessions.merging import merge
from agentkit.features.sessions.quoting import LONGEST_EXCERPT, Quoted, item_of
from agentkit.features.sessions.recorded import Recording
from agentkit.features.sessions.recording import record
from agentkit.features.sessions.scanning import Scanners
from agentkit.features.sessions.target import Target
from agentkit.features.sessions.transcripts import (
    LONGEST_LINE,
    LONGEST_WORDS,
    OpenTranscript,
    Sessions,
)
from agentkit.features.sessions.workers import read_all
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
    failures: Callable[[], list[FailureGroup]]


class _Reading(NamedTuple):
    report: SessionReport
    recording: Recording
    words: dict[int, str]
    """The user's about the Skill, by their lines. They are not redacted."""


def collect(
    target: Target,
    project: Project | None,
    selectors: Sequence[str],
    *,
    folder: Path,
    confidence: Confidence | None,
    exclude: Collection[str] = (),
    progress: Progress | None = None,
) -> Collected:
    """Read the sessions of one project or of all, and keep what is about the Skill and safe.

    They are read against the Skills of `folder`, so that no path in a transcript is looked at.
    There is no `confidence` for a Skill of which only the name is known.
    """
    files, named = Sessions(project, progress), set(selectors) != {ALL}
    chosen = choose(files, selectors) if named else list(files.started_inside(files.newest_first))
    readings = _read(files, chosen, Examined(target, confidence), folder, named=named)
    sessions = merge([each.recording for each in readings], [target.name])
    merged = {each.id: [m for e in each.episodes for m in e.moments] for each in sessions}
    names = {moment.skill for moments in merged.values() for moment in moments}
    names = {target.name.lower()} if confidence else target.meant_among(names)
    reports, warnings = [], files.warnings
    found: dict[str, Moment] = {}
    for report, recording, _ in readings:
        moments = [moment for moment in merged.pop(report.id, ()) if moment.skill in names]
        by_kind = [[each for each in moments if each.evidence_kind is kind] for kind in Kind]
        uses = Counts.of(moments).uses
        bears = uses or any(by_kind) or (named and not recording.parent)
        warnings += (w for w in recording.warnings if bears or w.code == "session.no_turns")
        if bears:
            found |= {each.evidence_id: each for kind in by_kind for each in kind[-_MOST_ITEMS:]}
            omitted = sum(len(kind[:-_MOST_ITEMS]) for kind in by_kind)
            reports.append(report.model_copy(update={"skill_uses": uses, "omitted_items": omitted}))
    # A mistyped id must not let through what the user meant to keep back.
    if unknown := sorted(set(exclude) - found.keys()):
        message = f"--exclude: these sessions hold no evidence item {one_line(unknown[0], 40)}."
        raise AkError("validation_failed", message, Exit.USAGE, "Take the ids from a --dry-run.")
    wanted = [moment for id, moment in found.items() if id not in exclude]
    wanted.sort(key=lambda moment: (moment.session, moment.first, moment.evidence_kind))
    removed: Counter[str] = Counter()
    said = {(r.report.id, line): text for r in readings for line, text in r.words.items()}
    parents = {r.report.id: r.recording.parent for r in readings if r.recording.parent}
    redactor, quoted = load_redactor(), []
    for moment in wanted:
        text = said.get((moment.session, moment.first), "") if moment.subject == "words" else ""
        quoted.append(
            Quoted(
                item_of(moment, text, parents.get(moment.session), redactor, removed), moment, text
            )
        )
    items = with_tasks(quoted, target)
    evidence = Evidence(skill=target.name, items=items, conflicts=conflicts_in(quoted))
    warnings += _shortcomings(evidence, reports)
    redactions = dict(sorted(removed.items()))
    failures = partial(group_failures, wanted, files)
    return Collected(evidence, tuple(reports), redactions, tuple(warnings), failures)


def _read(
    files: Sessions,
    chosen: Sequence[OpenTranscript],
    examined: Examined,
    folder: Path,
    *,
    named: bool,
) -> list[_Reading]:
    """The chosen transcripts in their order. Sessions that were named bring their subagents."""
    scanners, settings = Scanners(files.warnings), Settings([])

    @cache
    def setting_of(host: str) -> Setting:
        setting = settings.at(host, str(folder))
        return setting.with_target(examined.target) if examined.confidence else setting

    def read(transcript: OpenTranscript) -> _Reading:
        transcript = transcript.again()  # what it gathers as it is read is then freed
        recording, words = record(transcript, setting_of(transcript.host), scanners, examined)
        report = SessionReport(
            id=transcript.id,
            host=transcript.host,
            last_line=transcript.last_line,
            turns=transcript.turn_count,
            skill_uses=0,
            broken_lines=transcript.broken_lines,
            unknown_lines=transcript.unknown_lines,
            dropped_turns=transcript.dropped_turns,
            omitted_items=0,
        )
        episodes = recording.session.episodes
        bearing = tuple(e for e in episodes if any(examined.may_be(m.skill) for m in e.moments))
        session = recording.session._replace(episodes=bearing, listed=None)
        return _Reading(report, recording._replace(session=session, corrections=[]), words)

    if not named:
        places = {transcript.id: place for place, transcript in enumerate(chosen)}
        return sorted(read_all(files, chosen, read), key=lambda each: places[each.report.id])
    readings = list(files.read(chosen, read, strict=True))
    pinned = {transcript.id for transcript in chosen if transcript.pinned}
    ends = {r.report.id: r.recording.session.ended for r in readings if r.report.id in pinned}
    for child in files.read(list(files.subagents_of(chosen)), read):
        started = child.recording.session.started
        if started <= ends.get(child.recording.parent, started):
            readings.append(child)
    return readings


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
