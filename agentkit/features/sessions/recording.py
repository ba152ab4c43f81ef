"""The one pass over a transcript, which cuts it into episodes.

A prompt opens an episode, unless it is an approval or follows up a Skill's work. A Skill that is
then used takes that episode over, and a further Skill opens one of its own.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from agentkit.core.catalog.identity import canonical_alias
from agentkit.core.records import digest
from agentkit.core.redaction import load_redactor
from agentkit.features.sessions.attribution import (
    LATE_STEP,
    LEAD_TURNS,
    Attribution,
    Confidence,
    Finding,
)
from agentkit.features.sessions.episode import (
    Episode,
    Invoker,
    Moment,
    MomentKind,
    Opening,
    PastSession,
)
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.recorded import Launch, Recording, hashed
from agentkit.features.sessions.scanning import ScannedTurn, Scanners
from agentkit.features.sessions.target import Basis, Target, spoken_of, without_plugin
from agentkit.features.sessions.transcripts import Transcript
from agentkit.features.sessions.uses import files_written
from agentkit.features.sessions.versions import version_of
from agentkit.sdk.evidence import (
    ErrorClass,
    Event,
    HostNote,
    Interruption,
    Kind,
    SkillUse,
    Spent,
    Subagent,
    Tokens,
    ToolRun,
    Topic,
    UserWords,
    Via,
)
from agentkit.sdk.redaction import NUMBER, SECRET

_LOADED_NAME = re.compile(r"[^\x00-\x1f<>/]{1,128}")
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


@dataclass
class _Draft:
    """An episode that is still being read."""

    id: str
    first: int
    last: int
    request: int | None
    use: Moment | None = None
    invoker: Invoker | None = None
    via: Via | None = None
    attribution: Attribution | None = None
    text: str = ""
    """The Skill's, as the host loaded it."""
    prompts: list[Opening] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    spent: dict[str, Tokens] = field(default_factory=dict)
    runs: int = 0
    failed_runs: int = 0
    interruptions: int = 0


class Recorder:
    """Reads one transcript. `is_name` tells a Skill's name from a secret in its place."""

    def __init__(
        self,
        transcript: Transcript,
        setting: Setting,
        scanners: Scanners,
        is_name: Callable[[str], bool],
    ) -> None:
        self._followed: dict[str, Attribution] = {}
        """Each Skill, from the turn in which it first comes up."""
        self.words: dict[int, str] = {}
        """The user's words about the examined Skill, by their line. They are never cached."""
        self._transcript, self._setting = transcript, setting
        self._scanners, self._is_name = scanners, is_name
        self._recent: deque[ScannedTurn] = deque(maxlen=LEAD_TURNS)
        self._drafts: list[_Draft] = []
        self._payer: _Draft | None = None
        """Whose work the agent is doing. None in the turns that follow a Skill's own."""
        self._payers: dict[str, _Draft | None] = {}
        self._launches: list[tuple[Subagent, _Draft | None]] = []
        self._watched: Attribution | None = None
        self._uses: dict[int, _Draft] = {}
        """By the `id` of their events."""
        self._placed: set[str] = set()
        self._corrections: list[str] = []
        self._listed: set[str] | None = None

    def record(self, examined: tuple[Target, Confidence] | None = None) -> Recording:
        """An `examined` Skill is followed throughout, for the requests that route to it in vain."""
        self._watched = self._attribution(examined[0].name) if examined else None
        transcript = self._transcript
        for turn in self._scanners.scan_all(transcript.turns(), self._setting.skill_folders):
            self._follow(turn)
            self._cut(turn)
        # One Skill may be followed both as `plugin:x` and as `x`. The name that was used wins.
        used = [draft.attribution for draft in self._drafts]
        for attribution in sorted(self._followed.values(), key=lambda each: each not in used):
            for finding in attribution.finish(
                examined[1] if examined and attribution is self._watched else None
            ):
                self._place(finding, attribution)
        session = PastSession(
            transcript.id,
            transcript.host,
            transcript.directory,
            self._setting.project,
            started=transcript.time(transcript.infos[0].line if transcript.infos else 0),
            ended=transcript.time(transcript.last_line),
            turns=transcript.turn_count,
            episodes=tuple(map(self._episode, self._drafts)),
            listed=None if self._listed is None else tuple(sorted(self._listed)),
        )
        launches = [
            Launch(each, payer.id if payer else "", self._preloads(each))
            for each, payer in self._launches
        ]
        foreign = max(
            (
                each.foreign_messages
                for each in self._followed.values()
                if self._watched in (None, each)
            ),
            default=0,
        )
        warnings = list(transcript.warnings(foreign))
        return Recording(
            session,
            self._setting.stamp,
            transcript.parent,
            transcript.last_line,
            launches,
            self._corrections,
            warnings,
        )

    def _preloads(self, subagent: Subagent) -> list[Episode]:
        episodes, line = [], subagent.line
        for name in self._setting.preloads.get(without_plugin(subagent.name), ()):
            use = self._moment("use", name, line)._replace(detail="agent")
            draft = _Draft(use.key, line, line, None, use, "agent", Via.PRELOAD, moments=[use])
            draft.attribution = self._attribution(name)
            episodes.append(self._episode(draft)._replace(tokens=None))
        return episodes

    def _follow(self, turn: ScannedTurn) -> None:
        """Offer the turn to each Skill that has come up."""
        for event in turn.events:
            if type(event) is SkillUse and self._is_name(event.name):
                self._attribution(event.name)
            elif type(event) is ToolRun and "skills" in event.target:
                for target in self._setting.targets:
                    if target.touched_by(event.target):
                        self._attribution(target.name)
            elif type(event) is UserWords and len(self._followed) < _MOST_FOLLOWED:
                named = [each.name for each in self._setting.named_in(event.text)]
                known = set(map(without_plugin, self._followed))
                for name in (*named, *sorted(spoken_of(event.text) - known)):
                    self._attribution(name)
        for attribution in self._followed.values():
            attribution.offer(turn)
        self._recent.append(turn)

    def _target(self, name: str) -> Target:
        """A host lets `x` stand for `plugin:x`, which may have been uninstalled since."""
        target, known = self._setting.target(name), {*(self._listed or ()), *self._followed}
        if target.path or target.name in known:
            return target
        longer = [each for each in known if without_plugin(each) == target.name]
        return self._setting.target(longer[0]) if len(longer) == 1 else target

    def _attribution(self, name: str) -> Attribution:
        target = self._target(name)
        key = target.name.lower()
        if key not in self._followed:
            self._followed[key] = Attribution(target, self._recent)
        return self._followed[key]

    def _cut(self, turn: ScannedTurn) -> None:
        caller: Invoker = "model"
        for event in turn.events:
            if event is turn.prompt:
                self._open(turn, event.line)
            elif type(event) is SkillUse and self._is_name(event.name):
                caller = "agent" if event.via is Via.PRELOAD else caller
                self._use(event, "user" if event.by_user else caller)
                caller = "skill"
            elif not self._drafts:
                self._payer = self._start(event.line, None)
            self._count(event, self._drafts[-1])
        for signal in turn.signals.values():
            if signal.kind is Kind.CORRECTION:
                self._corrections.append(self._transcript.key(signal.event.line, signal.event[1:]))

    def _count(self, event: Event, draft: _Draft) -> None:
        draft.last = max(draft.last, event.line)
        if type(event) is Spent:
            # A message's last line has its tokens, and its first says whose they are.
            if payer := self._payers.setdefault(event.id, self._payer):
                payer.spent[event.id] = event.tokens
        elif type(event) is ToolRun:
            self._run(event, draft)
        elif type(event) is Subagent:
            self._launches.append((event, self._payer))
        elif type(event) is HostNote:
            self._note(event, draft)
        elif type(event) is Interruption:
            draft.interruptions += 1

    def _start(self, line: int, request: int | None) -> _Draft:
        self._drafts.append(_Draft(self._transcript.key(line), line, line, request))
        return self._drafts[-1]

    def _open(self, turn: ScannedTurn, line: int) -> None:
        draft = self._drafts[-1] if self._drafts else None
        uses = any(type(event) is SkillUse for event in turn.events)
        if draft and not (draft.prompts or draft.use or draft.runs):
            # Only the host's own notes came before.
            draft.id, draft.first, draft.request = self._transcript.key(line), line, line
        elif draft and turn.kind == "approval":
            self._payer = None if draft.use else draft
        elif draft and draft.attribution and draft.attribution.last >= line and not uses:
            self._payer = None
        else:
            draft = self._payer = self._start(line, line)
        time, key = self._transcript.time(line), self._transcript.key(line)
        draft.prompts.append(
            Opening(line, time, "machine" if self._transcript.parent else turn.kind, key)
        )

    def _use(self, use: SkillUse, invoker: Invoker) -> None:
        draft = self._drafts[-1] if self._drafts else None
        if draft is None or draft.use or draft.runs > LATE_STEP:
            draft = self._start(
                use.line, draft.prompts[-1].line if draft and draft.prompts else None
            )
            if draft.request is None and len(self._drafts) > 1:
                draft.request = self._drafts[-2].request
        # What was spent before the Skill was loaded is not its cost.
        draft.spent, self._payers = {}, dict.fromkeys(self._payers)
        self._launches = [(each, None if by is draft else by) for each, by in self._launches]
        draft.attribution, draft.invoker = self._attribution(use.name), invoker
        draft.use = self._moment("use", use.name, use.line)._replace(detail=invoker)
        draft.id, draft.via, self._payer = draft.use.key, use.via, draft
        draft.moments.append(draft.use)
        self._uses[id(use)] = draft
        # The host refused a short name, and the model at once found the right one.
        short = without_plugin(draft.use.skill)
        for each in self._drafts[-2:]:
            each.moments = [
                m for m in each.moments if m.kind != "refused" or without_plugin(m.skill) != short
            ]

    def _run(self, run: ToolRun, draft: _Draft) -> None:
        draft.runs += 1
        draft.failed_runs += run.failed
        for path in files_written(run) if "skills" in run.target else ():
            for target in self._setting.targets:
                if target.touched_by(path):
                    draft.moments.append(self._moment("edit", target.name, run.line))

    def _note(self, note: HostNote, draft: _Draft) -> None:
        line, text = note.line, note.text
        if note.topic is Topic.SKILL_TEXT:
            draft.text = draft.text or text
        elif note.topic is Topic.ACTIVE_SKILL:
            used = (d for d in reversed(self._drafts) if d.attribution)
            active = (d for d in used if d.attribution and d.attribution.target.is_named(text))
            self._payer = next(active, None if draft.use else draft)
        elif note.topic is Topic.UNKNOWN_SKILL and " " not in text and self._is_name(text):
            draft.moments.append(self._moment("refused", text, line))
        elif note.topic is Topic.HOOK_CONTEXT and (found := re.search(_NOTE, text)):
            names = re.findall(r'(?:^|\n- )"([^"]+)"', found[1] or found[2])
            draft.moments += [self._moment("note", n, line) for n in names if self._is_name(n)]
        elif note.topic is Topic.COMPACTION:
            for each in [each for each in self._drafts if each.prompts][-1:]:
                each.prompts[-1] = each.prompts[-1]._replace(compacted=True)
        elif note.topic is Topic.SKILL_LIST:
            self._listed = {*(self._listed or ()), *map(canonical_alias, text.splitlines())}

    def _moment(self, kind: MomentKind, name: str, line: int) -> Moment:
        transcript, target = self._transcript, self._target(name)
        key = transcript.key(line, kind, without_plugin(canonical_alias(name)))
        moment = Moment(kind, target.name.lower(), transcript.time(line), line, line)
        return moment._replace(session=transcript.id, path=target.path, key=key)

    def _place(self, found: Finding, attribution: Attribution) -> None:
        """Put a signal in the use that it is about, or else where it happened."""
        signal, target = found.signal, attribution.target
        kind = _KINDS[signal.kind]
        if kind == "request" and found.basis.is_miss:
            kind = "miss"
        elif found.basis is Basis.COMPLAINT:
            kind = "complaint"
        known = attribution.uses or target in self._setting.targets
        moment = Moment(
            kind,
            target.name.lower() if known else hashed(target.name),
            self._transcript.time(found.first),
            found.first,
            found.last,
            detail=(signal.error or ErrorClass.TOOL_FAILED) if kind == "failure" else "",
            repeats=found.repeats,
            session=self._transcript.id,
            path=target.path,
            key=self._transcript.key(found.first, without_plugin(target.name), found.identity),
            subject=_SUBJECTS[type(signal.event)],
            basis=found.basis,
            cue=signal.cue,
            scanner=signal.scanner,
            file=found.file,
            task=found.task,
            favours=signal.favours,
            opposes=signal.opposes,
            related=signal.related.line if signal.related else None,
        )
        if draft := self._uses.get(id(attribution.uses[found.use - 1]) if found.use else 0):
            moment = moment._replace(use=draft.id)
        else:
            draft = next((d for d in self._drafts[::-1] if d.first <= found.first), self._drafts[0])
        if kind == "miss" and any(each.kind == "machine" for each in draft.prompts):
            # A script that sends one prompt again and again has been let down once.
            moment = moment._replace(key=digest([without_plugin(target.name), found.text])[-16:])
        if moment.key not in self._placed:
            self._placed.add(moment.key)
            draft.moments.append(moment)
        if found.text and attribution is self._watched:
            self.words[found.first] = found.text

    def _episode(self, draft: _Draft) -> Episode:
        transcript = self._transcript
        # Skills that are loaded together are at work together.
        own = [m.last for m in draft.moments if m.basis in (Basis.INVOKING_TURN, Basis.FOLLOW_UP)]
        last = max([draft.last, *own])
        episode = Episode(
            draft.id,
            transcript.id,
            transcript.host,
            self._setting.project,
            draft.first,
            last,
            transcript.time(draft.first),
            transcript.time(last),
            draft.request,
            tuple(draft.prompts),
            tuple(sorted(draft.moments, key=lambda moment: moment.first)),
            tokens=Tokens.total([Tokens(), *draft.spent.values()]) if self._payers else None,
            runs=draft.runs,
            failed_runs=draft.failed_runs,
            interruptions=draft.interruptions,
            parent=transcript.parent,
        )
        if not (draft.use and draft.attribution):
            return episode
        target = draft.attribution.target
        return episode._replace(
            skill=draft.use.skill,
            invoker=draft.invoker,
            via=draft.via,
            path=target.path,
            version=version_of(draft.text, target.instructions, partial=draft.via is Via.READ),
        )


def name_check() -> Callable[[str], bool]:
    """A test of what stands where a Skill's name should: it may be anything, even a secret."""
    secrets = load_redactor(SECRET, NUMBER)
    return cache(lambda name: bool(_LOADED_NAME.fullmatch(name)) and not secrets.find(name))
