"""The text of episodes. It is read from their transcripts on request, and never stored."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from agentkit.features.sessions.episode import Episode
from agentkit.features.sessions.transcripts import OPENINGS, OpenTranscript
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Event,
    HostNote,
    Interruption,
    SkillUse,
    ToolRun,
    Topic,
    UserWords,
)

StepKind = Literal[
    "prompt", "user", "agent", "question", "answer", "skill", "tool", "interruption", "compaction"
]
_NOTES: dict[Topic, StepKind] = {
    Topic.QUESTION: "question",
    Topic.ANSWER: "answer",
    Topic.COMPACTION: "compaction",
}


class Step(NamedTuple):
    """Something that was said or done. Nothing in it is redacted."""

    line: int
    kind: StepKind
    """`prompt` opens a turn, and `user` is any other words of the user's. `question` is what the
    agent asked through a tool, and `answer` the options that the user picked."""
    text: str
    """The words, a Skill's name, or a tool's command or file."""
    tool: str = ""
    """The host's name for it."""
    action: Action | None = None
    output: str = ""
    failed: bool = False
    output_line: int = 0


def as_steps(events: Iterable[Event]) -> Iterator[Step]:
    """The events that somebody said or did."""
    for event in events:
        match event:
            case ToolRun(action=Action.SKILL, failed=False):
                continue  # its `SkillUse` says as much
            case ToolRun(line, call_line, action, target, output, failed, tool):
                yield Step(call_line, "tool", target, tool, action, output, failed, line)
            case UserWords(line, text, place):
                yield Step(line, "prompt" if place in OPENINGS else "user", text)
            case AgentText(line, text):
                yield Step(line, "agent", text)
            case SkillUse(line, name):
                yield Step(line, "skill", name)
            case Interruption(line, _, target):
                yield Step(line, "interruption", target)
            case HostNote(line, topic, text) if topic in _NOTES:
                yield Step(line, _NOTES[topic], text)


def all_steps(transcript: OpenTranscript) -> Iterator[Step]:
    return (step for turn in transcript.turns(whole=True) for step in as_steps(turn))


def steps_of(
    transcript: OpenTranscript, episodes: Sequence[Episode], more_turns: int
) -> Iterator[tuple[Episode, list[Step]]]:
    """Each episode with its steps and its request, as soon as the transcript is past it."""
    waiting: dict[str, tuple[Episode, list[Step]]] = {each.id: (each, []) for each in episodes}
    turns_past = dict.fromkeys(waiting, 0)
    for turn in transcript.turns(whole=True):
        steps = sorted(as_steps(turn), key=lambda step: step.line)
        for episode, own in list(waiting.values()) if steps else ():
            if steps[0].kind == "prompt" and steps[0].line > episode.last:
                turns_past[episode.id] += 1
            if turns_past[episode.id] > more_turns:
                yield waiting.pop(episode.id)
            elif steps[-1].line >= (episode.request or episode.first):
                own += (
                    step
                    for step in steps
                    if (step.line, step.kind) == (episode.request, "prompt")
                    or (episode.first <= step.line and (more_turns or step.line <= episode.last))
                )
        if not waiting:
            return
    yield from waiting.values()
