"""Cutting a transcript's turns into episodes, and charging each its tokens.

A prompt opens an episode, unless it is an approval or follows up a Skill's work. A Skill that is
then used takes that episode over, and a further Skill opens one of its own.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentkit.core.records import digest
from agentkit.features.sessions.attribution import FEW_RUNS, LATE_STEP, is_a_step
from agentkit.features.sessions.episode import Episode, Invoker, Moment, Opening
from agentkit.features.sessions.following import Attributed, Following
from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.recorded import Launch
from agentkit.features.sessions.scanning import LazyTurn
from agentkit.features.sessions.target import without_plugin
from agentkit.features.sessions.transcripts import OpenTranscript
from agentkit.features.sessions.versions import version_of
from agentkit.sdk.evidence import (
    Event,
    HostNote,
    Interruption,
    SkillUse,
    Spent,
    Subagent,
    Tokens,
    ToolRun,
    Topic,
    Via,
)
from agentkit.sdk.terms import is_linking, words_of


@dataclass
class _Bill:
    """What some work cost."""

    episode: str = ""
    """The id of the one that pays. Empty for work that is no episode's own."""
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By message."""


@dataclass
class _Draft:
    """An episode that is still being read."""

    bill: _Bill
    first: int
    last: int
    request: int | None
    use: SkillUse | None = None
    invoker: Invoker | None = None
    text: str = ""
    """The Skill's, as the host loaded it."""
    prompts: list[Opening] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    runs: int = 0
    failed_runs: int = 0
    interruptions: int = 0


class Cutter:
    """Give it each turn after `following` has had it, then the signals, then ask for the rest."""

    def __init__(self, transcript: OpenTranscript, setting: Setting, following: Following) -> None:
        self._transcript, self._setting, self._following = transcript, setting, following
        self._drafts = [_Draft(_Bill(transcript.key(0)), 1, 0, None)]
        self._uses: dict[SkillUse, _Draft] = {}
        self._steps: list[_Draft] = []
        """The uses that lie within another's episode."""
        self._asked: _Draft | None = None
        """The one that holds the last prompt."""
        self._bill = self._drafts[0].bill
        """That of the work which the agent is doing now."""
        self._bills: dict[str, _Bill] = {}
        """By message. Its first line says whose it is, and its last how many tokens."""
        self._subagents: list[tuple[Subagent, _Bill]] = []
        self._placed: set[str] = set()

    def cut(self, turn: LazyTurn) -> None:
        caller: Invoker = "model"
        prompt = turn.prompt
        for event in turn.events:
            if event is prompt:
                self._open(turn, event.line)
            elif type(event) is SkillUse:
                caller = "agent" if event.via is Via.PRELOAD else caller
                # Some programs pass a typed command on as text, for the model to call.
                typed = prompt and prompt.text.split()[:1] == [f"/{event.name}"]
                self._use(event, "user" if event.by_user or typed else caller)
                caller = "skill"
            draft = self._drafts[-1]
            draft.last = max(draft.last, event.line)
            if type(event) is Spent:
                self._bills.setdefault(event.id, self._bill).tokens[event.id] = event.tokens
                continue
            self._count(event, draft)
            for kind, name in self._following.recorded_by(event):
                if turn.scanners.is_name(name):
                    draft.moments.append(self._following.moment(kind, name, event.line))

    def _open(self, turn: LazyTurn, line: int) -> None:
        draft, key = self._drafts[-1], self._transcript.key(line)
        follows_up = (
            draft.use is not None
            and self._following.follow(draft.use.name).last >= line
            and not any(type(event) is SkillUse for event in turn.events)
        )
        if not (draft.prompts or draft.use or draft.runs):  # only the host's notes came before
            draft.bill.episode, draft.first, draft.request = key, line, line
        elif not (turn.kind == "approval" or follows_up):
            draft = _Draft(_Bill(key), line, line, line)
            self._drafts.append(draft)
        kind = "machine" if self._transcript.parent else turn.kind
        likeness = _likeness(turn.prompt.text) if turn.prompt and kind == "request" else 0
        time = self._transcript.time(line)
        draft.prompts.append(Opening(line, time, kind, key, likeness=likeness))
        self._asked, self._bill = draft, _Bill() if draft.use else draft.bill

    def _use(self, use: SkillUse, invoker: Invoker) -> None:
        draft = self._drafts[-1]
        if draft.use and is_a_step(use, draft.use, in_its_turn=self._bill is draft.bill):
            self._uses[use] = _Draft(_Bill(), use.line, use.line, draft.request)
            self._begin(self._uses[use], use, invoker)
            self._steps.append(self._uses[use])
            return
        # A request that has had much work, or a turn of work, was served without the Skill.
        if draft.use or draft.runs > (FEW_RUNS if draft.prompts[1:] else LATE_STEP):
            request = self._asked.prompts[-1].line if self._asked else None
            draft = _Draft(_Bill(), use.line, use.line, request)
            self._drafts.append(draft)
        draft.bill.episode = ""  # what was spent before the Skill was loaded is not its cost
        self._begin(draft, use, invoker)
        self._uses[use], self._bill = draft, draft.bill
        # If the host has just refused a short name, the model has now found the right one.
        mended = "refused", without_plugin(use.name.lower())
        for each in self._drafts[-2:]:
            each.moments = [m for m in each.moments if (m.kind, without_plugin(m.skill)) != mended]

    def _begin(self, draft: _Draft, use: SkillUse, invoker: Invoker) -> None:
        moment = self._following.moment("use", use.name, use.line)
        draft.use, draft.invoker, draft.bill = use, invoker, _Bill(moment.key)
        draft.moments.append(moment._replace(detail=invoker))

    def _count(self, event: Event, draft: _Draft) -> None:
        if type(event) is ToolRun:
            draft.runs += 1
            draft.failed_runs += event.failed
        elif type(event) is Interruption:
            draft.interruptions += 1
        elif type(event) is Subagent:
            self._subagents.append((event, self._bill))
        elif type(event) is HostNote and event.topic is Topic.SKILL_TEXT:
            loaded = next(reversed(self._uses.values()), draft)
            loaded.text = loaded.text or event.text
        elif type(event) is HostNote and event.topic is Topic.COMPACTION and self._asked:
            self._asked.prompts[-1] = self._asked.prompts[-1]._replace(compacted=True)
        elif type(event) is HostNote and event.topic is Topic.ACTIVE_SKILL:
            name = without_plugin(event.text)
            named = (
                d for use, d in reversed(self._uses.items()) if without_plugin(use.name) == name
            )
            otherwise = _Bill() if draft.use else draft.bill
            self._bill = next((each.bill for each in named), otherwise)

    def place(self, found: Attributed) -> None:
        """Put a signal in the use that it is about, or else where it happened."""
        moment = found.moment
        if found.use and (draft := self._uses.get(found.use)):
            moment = moment._replace(use=draft.bill.episode)
            if moment.basis and moment.basis.is_own_work:  # Skills loaded together work together
                draft.last = max(draft.last, moment.last)
        else:
            after = bisect_right(self._drafts, moment.first, key=lambda draft: draft.first)
            draft = self._drafts[max(after - 1, 0)]
        if moment.kind == "miss" and any(each.kind == "machine" for each in draft.prompts):
            # A script that sends one prompt again and again has been let down once.
            moment = moment._replace(key=digest([moment.skill, found.text])[-16:])
        if moment.key not in self._placed:
            self._placed.add(moment.key)
            draft.moments.append(moment)

    def episodes(self) -> tuple[Episode, ...]:
        eventful = (
            each
            for each in sorted(self._drafts + self._steps, key=lambda draft: draft.first)
            if each.prompts or each.moments or each.runs or each.bill.tokens
        )
        return tuple(map(self._episode, eventful))

    def launches(self) -> Iterator[Launch]:
        for subagent, bill in self._subagents:
            preloads, line = [], subagent.line
            for name in self._setting.preloads.get(without_plugin(subagent.name), ()):
                draft = _Draft(_Bill(), line, line, None)
                self._begin(draft, SkillUse(line, name, via=Via.PRELOAD), "agent")
                preloads.append(self._episode(draft)._replace(tokens=None))
            yield Launch(subagent, bill.episode, preloads)

    def _episode(self, draft: _Draft) -> Episode:
        transcript = self._transcript
        episode = Episode(
            draft.bill.episode,
            transcript.id,
            transcript.host,
            self._setting.project,
            draft.first,
            draft.last,
            transcript.time(draft.first),
            transcript.time(draft.last),
            draft.request,
            tuple(draft.prompts),
            tuple(sorted(draft.moments, key=lambda moment: moment.first)),
            Tokens.total([Tokens(), *draft.bill.tokens.values()]) if self._bills else None,
            draft.runs,
            draft.failed_runs,
            draft.interruptions,
            parent=transcript.parent,
        )
        if draft.use is None:
            return episode
        (skill,) = (moment.skill for moment in draft.moments if moment.kind == "use")
        target = self._setting.target(skill)
        version = version_of(draft.text, target.instructions, partial=draft.use.via is Via.READ)
        return episode._replace(
            skill=skill, invoker=draft.invoker, via=draft.use.via, path=target.path, version=version
        )


def _likeness(prompt: str) -> int:
    """24 bits for the words that open a prompt. Their order, numbers and paths do not count."""
    sentence = re.split(r"[.!?:]\s|[\n\u3002]", prompt[:300].strip(), maxsplit=1)[0]
    plain = re.sub(r"[!-~]*[/\d][!-~]*", " ", sentence)
    words = " ".join(sorted({word for word in words_of(plain) if not is_linking(word)}))
    # One word is mostly a go-ahead, except in a script that is written without spaces.
    says_enough = " " in words or (len(words) > 3 and words[0] >= "\u0e00")
    return zlib.crc32(words.encode(errors="replace")) >> 8 if says_enough else 0
