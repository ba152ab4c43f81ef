"""Which Skills come up in a transcript, and the moments that its signals make for each."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentkit.core.catalog.identity import canonical_alias
from agentkit.features.sessions.attribution import (
    LEAD_TURNS,
    AttributedSignal,
    Attribution,
    Confidence,
)
from agentkit.features.sessions.episode import Moment, MomentKind
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.recorded import hashed
from agentkit.features.sessions.scanning import LazyTurn
from agentkit.features.sessions.shell import files_written
from agentkit.features.sessions.target import Basis, Target, spoken_of, without_plugin
from agentkit.features.sessions.transcripts import OpenTranscript
from agentkit.sdk.evidence import (
    ErrorClass,
    Event,
    HostNote,
    Interruption,
    Kind,
    SkillUse,
    ToolRun,
    Topic,
    UserWords,
)

_MOST_FOLLOWED = 200
# The note of `ak hook prompt`, and that of its first release.
_NOTE = (
    r'Skills that may bear on this request\..*((?:\n- ".*)+)|The installed Skill (".*?") may fit'
)
_KINDS: dict[Kind, MomentKind] = {
    Kind.INTENDED_OUTCOME: "request",
    Kind.VERIFIED_SUCCESS: "success",
    Kind.FAILURE: "failure",
    Kind.CORRECTION: "correction",
}
_SUBJECTS: dict[type, Literal["words", "run", "interruption"]] = {
    UserWords: "words",
    ToolRun: "run",
    Interruption: "interruption",
}


class Attributed(NamedTuple):
    """A signal that is about a Skill."""

    moment: Moment
    use: SkillUse | None
    """The one that it follows."""
    text: str
    """The user's words, if it is in those."""


class Examined(NamedTuple):
    """A Skill that evidence is wanted about."""

    target: Target
    confidence: Confidence | None
    """It finds the requests that route to the Skill in vain. None if only its name is known."""

    def may_be(self, name: str) -> bool:
        """Whether a name is the Skill's, whichever plugin either came with."""
        own = without_plugin(self.target.name.lower())
        return without_plugin(name) == own or (name[:1] == "\0" and name == hashed(own))


class Following:
    """Follows each Skill from the turn in which it is first used, touched or spoken of.

    Given an `examined` Skill, it follows only that one and its namesakes, which may be meant
    instead. So what is found is the same as without.
    """

    def __init__(
        self, transcript: OpenTranscript, setting: Setting, examined: Examined | None
    ) -> None:
        self.listed: set[str] | None = None
        """The Skills that the host offered its model."""
        self._transcript, self._setting, self._examined = transcript, setting, examined
        self._skills: dict[str, Attribution] = {}
        self._recent: deque[LazyTurn] = deque(maxlen=LEAD_TURNS)
        self._passed_over: deque[LazyTurn] = deque(maxlen=LEAD_TURNS)
        self._from_start = bool(examined and examined.confidence)
        for target in setting.targets if self._from_start else ():
            if self._is_wanted(target.name):
                self.follow(target.name)

    @property
    def foreign_messages(self) -> int:
        return max((each.foreign_messages for each in self._skills.values()), default=0)

    def offer(self, turn: LazyTurn) -> list[LazyTurn]:
        """Gives the turns that matter: each one, or only those around the examined Skill."""
        for event in turn.events:
            if type(event) is SkillUse:
                self.follow(event.name)
            elif type(event) is HostNote and event.topic is Topic.SKILL_LIST:
                self.listed = {*(self.listed or ()), *map(canonical_alias, event.text.splitlines())}
        for name in () if self._from_start else self._brought_up(turn):
            self.follow(name)
        bears = [each.offer(turn) for name, each in self._skills.items() if self._is_wanted(name)]
        self._recent.append(turn)
        if self._examined and not any(bears):
            self._passed_over.append(turn)
            return []
        turns = [*self._passed_over, turn]
        self._passed_over.clear()
        return turns

    def _is_wanted(self, name: str) -> bool:
        return self._examined is None or self._examined.may_be(name.lower())

    def _brought_up(self, turn: LazyTurn) -> Iterator[str]:
        for event in turn.events:
            if type(event) is ToolRun and "skills" in event.target:
                yield from self._setting.touched_by(event.target)
            elif type(event) is UserWords and len(self._skills) < _MOST_FOLLOWED:
                yield from self._setting.named_in(event.text)
                yield from sorted(spoken_of(event.text) - set(map(without_plugin, self._skills)))

    def follow(self, name: str) -> Attribution:
        target = self._target(name)
        if target.name.lower() not in self._skills:
            self._skills[target.name.lower()] = Attribution(target, self._recent)
        return self._skills[target.name.lower()]

    def _target(self, name: str) -> Target:
        """A host lets `x` stand for `plugin:x`, which may have been uninstalled since."""
        target = self._setting.target(name)
        if target.path or target.name in self._skills or target.name in (self.listed or ()):
            return target
        known = {*self._skills, *(self.listed or ())}
        longer = [each for each in known if without_plugin(each) == target.name]
        return self._setting.target(longer[0]) if len(longer) == 1 else target

    def moment(self, kind: MomentKind, name: str, line: int) -> Moment:
        """Something that the transcript itself records."""
        transcript, target = self._transcript, self._target(name)
        key = transcript.key(line, kind, without_plugin(canonical_alias(name)))
        moment = Moment(kind, target.name.lower(), transcript.time(line), line, line)
        return moment._replace(session=transcript.id, path=target.path, key=key)

    def recorded_by(self, event: Event) -> Iterator[tuple[MomentKind, str]]:
        """The edits, refusals and hook notes in an event, each with a Skill's name."""
        if type(event) is ToolRun and "skills" in event.target:
            paths = "\n".join(files_written(event))
            yield from (("edit", name) for name in self._setting.touched_by(paths))
        elif type(event) is HostNote and event.topic is Topic.UNKNOWN_SKILL:
            if " " not in event.text:  # the model may have passed anything at all
                yield "refused", event.text
        elif type(event) is HostNote and event.topic is Topic.HOOK_CONTEXT:
            note = re.search(_NOTE, event.text)
            names = re.findall(r'(?:^|\n- )"([^"]+)"', note[1] or note[2]) if note else []
            yield from (("note", name) for name in names)

    def finish(self) -> Iterator[Attributed]:
        target, confidence = self._examined or (None, None)
        for attribution in sorted(self._skills.values(), key=_claim):
            for found in attribution.finish(confidence if attribution.target is target else None):
                use = attribution.uses[found.use - 1] if found.use else None
                yield Attributed(self._moment_of(found, attribution), use, found.text)

    def _moment_of(self, found: AttributedSignal, attribution: Attribution) -> Moment:
        signal, target, transcript = found.signal, attribution.target, self._transcript
        kind = _KINDS[signal.kind]
        if kind == "request" and found.basis.is_miss:
            kind = "miss"
        elif found.basis is Basis.COMPLAINT:
            kind = "complaint"
        known = attribution.uses or target in self._setting.targets
        return Moment(
            kind,
            target.name.lower() if known else hashed(target.name),
            transcript.time(found.first),
            found.first,
            found.last,
            detail=(signal.error or ErrorClass.TOOL_FAILED) if kind == "failure" else "",
            repeats=len(found.calls) or 1,
            session=transcript.id,
            path=target.path,
            key=transcript.key(found.first, without_plugin(target.name), found.identity),
            subject=_SUBJECTS[type(signal.event)],
            basis=found.basis,
            cue=signal.cue,
            scanner=signal.scanner,
            file=found.file,
            task=found.task,
            favours=signal.favours,
            opposes=signal.opposes,
            related=signal.related.line if signal.related else None,
            repeated_at=found.calls[1:] if kind == "failure" else (),
        )


def _claim(attribution: Attribution) -> tuple[bool, bool]:
    """Words that fit both `x` and `plugin:x` are about the one that was used, or else about `x`."""
    return not attribution.called, ":" in attribution.target.name
