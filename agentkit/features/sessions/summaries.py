"""Reading one transcript for all the Skills in it at once, into a summary that holds no words."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import LEAD_TURNS, Attribution
from agentkit.features.sessions.evidence import Basis
from agentkit.features.sessions.history import Summary, hashed
from agentkit.features.sessions.scanning import LazyTurn, Scanners, unreadable_language
from agentkit.features.sessions.target import Target, spoken_of
from agentkit.features.sessions.transcripts import Transcript
from agentkit.sdk.errors import Notice
from agentkit.sdk.evidence import HostNote, Kind, SkillUse, Topic, UserWords
from agentkit.sdk.redaction import NUMBER, SECRET

_MOST_FOLLOWED = 200
_TROUBLES = {Kind.CORRECTION: "correction", Kind.FAILURE: "failure"}
# A name that the host loaded may hold spaces. One that it refused may be anything at all.
_LOADED_NAME = re.compile(r"[\w.][\w .:-]{0,127}")
# The note of `ak hook prompt`, and that of its first release.
_NOTE = re.compile(
    r'Skills that may bear on this request\..*((?:\n- ".*)+)|The installed Skill (".*?") may fit'
)
_NAME_IN_NOTE = re.compile(r'(?:^|\n- )"([^"]+)"')


class _Row(NamedTuple):
    """The fields of a `Moment` but for its time."""

    identity: object
    """What tells it from others of its kind at the same line."""
    kind: str
    skill: str
    first: int
    last: int
    detail: str = ""
    repeats: int = 1


class Summariser:
    """With `whole`, every turn is scanned, and each correction is also a moment of no Skill."""

    def __init__(self, warnings: list[Notice], *, whole: bool) -> None:
        self._scanners, self._whole = Scanners(warnings), whole
        secrets = load_redactor(SECRET, NUMBER)
        self._is_name = cache(lambda name: _LOADED_NAME.fullmatch(name) and not secrets.find(name))

    def summarise(self, transcript: Transcript) -> Summary:
        """Follows each Skill from the turn in which it is first used or spoken of."""
        followed: dict[str, Attribution] = {}
        recent: deque[LazyTurn] = deque(maxlen=LEAD_TURNS)
        rows: list[_Row] = []
        for turn in self._scanners.lazily(transcript.turns()):
            rows += (new := list(self._rows(turn)))
            names = {row.skill for row in new if row.kind == "use"}
            spoken = {n for e in turn.events if type(e) is UserWords for n in spoken_of(e.text)}
            names |= spoken - {name.rpartition(":")[2] for name in (*followed, *names)}
            for name in sorted(names - followed.keys())[: _MOST_FOLLOWED - len(followed)]:
                followed[name] = Attribution(Target(name), recent)
            for attribution in followed.values():
                attribution.offer(turn)
            recent.append(turn)
        used = {row.skill for row in rows if row.kind == "use"}
        for name, attribution in sorted(followed.items(), key=lambda each: each[0] in used):
            rows += _troubles(name if name in used else hashed(name), name, attribution)
        moments = {
            transcript.key(row.first, *row[:2]): (transcript.time(row.first), *row[1:])
            for row in rows
        }
        warnings = [w for w in transcript.warnings() if w.code == "session.no_turns"]
        unreadable = max((each.unreadable for each in followed.values()), default=0)
        warnings += unreadable_language(transcript.id, unreadable)
        lines = [info.line for info in transcript.infos] or [0]
        return Summary(
            transcript.directory,
            (transcript.time(lines[0]), transcript.time(lines[-1])),
            transcript.turn_count,
            [info.id for info in transcript.infos if info.id],
            moments,
            [(warning.code, warning.message) for warning in warnings],
        )

    def _rows(self, turn: LazyTurn) -> Iterator[_Row]:
        """What the turn itself records, with no judgment of whose it is."""
        caller = "model"
        for event in turn.events:
            line = event.line
            if type(event) is SkillUse and self._is_name(name := canonical_alias(event.name)):
                yield _Row(name, "use", name, line, line, "user" if event.by_user else caller)
                caller = "skill"
            elif type(event) is HostNote:
                for kind, name in self._named_by_host(event):
                    yield _Row(name, kind, name, line, line)
        for signal in turn.signals.values() if self._whole else ():
            if signal.kind is Kind.CORRECTION:
                yield _Row(signal.event[1:], "correction", "", signal.event.line, signal.event.line)

    def _named_by_host(self, note: HostNote) -> Iterator[tuple[str, str]]:
        if note.topic is Topic.UNKNOWN_SKILL and " " not in note.text and self._is_name(note.text):
            yield "refused", canonical_alias(note.text)
        elif note.topic is Topic.HOOK_CONTEXT and (ours := _NOTE.search(note.text)):
            names = filter(self._is_name, _NAME_IN_NOTE.findall(ours[1] or ours[2]))
            yield from (("note", canonical_alias(name)) for name in names)


def _troubles(skill: str, name: str, attribution: Attribution) -> Iterator[_Row]:
    for found in attribution.finish():
        kind = found.signal.kind
        if kind is Kind.INTENDED_OUTCOME if found.basis.is_miss else kind in _TROUBLES:
            # One Skill may be followed both as `plugin:x` and as `x`.
            identity, error = (name.rpartition(":")[2], found.identity), found.signal.error or ""
            moment = "complaint" if found.basis is Basis.COMPLAINT else _TROUBLES.get(kind, "miss")
            yield _Row(identity, moment, skill, found.first, found.last, str(error), found.repeats)
