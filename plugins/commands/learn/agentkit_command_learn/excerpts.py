"""An episode as the model reads it: a line for each step, redacted and then cut short."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import IntEnum

from agentkit import Episode, Episodes, Redactor, Step
from agentkit.sdk.evidence import Action
from agentkit.sdk.text import printable
from agentkit_command_learn.lessons import CitedMoment, Frozen

# A correction often comes some turns after the Skill's own work has ended.
MORE_TURNS = 4
_STEPS_AFTER_A_FAILURE = 3
_LONGEST_SPEECH = 600
_LONGEST_ERROR = 300
_LONGEST_STEP = 180
_LONGEST_QUOTE = 240
_FROM_THE_USER = ("prompt", "user", "answer", "interruption")
_LABELS = {
    "prompt": "USER",
    "user": "USER",
    "answer": "USER ANSWERED",
    "interruption": "USER STOPPED THE AGENT",
    "agent": "AGENT",
    "question": "AGENT ASKED",
    "skill": "SKILL LOADED",
    "compaction": "CONTEXT COMPACTED",
}


class Weight(IntEnum):
    """How likely a step is to show a lesson. The lightest are left out first."""

    BACKGROUND = 0
    ACTION = 1
    CONTEXT = 2
    """What the user replied to or stopped, and what the agent did after a failure."""
    FAILURE = 3
    USER = 4


class ShownStep(Frozen):
    first: int
    last: int
    """The lines of the transcript that it stands for: a tool's call and its result are apart."""
    text: str
    users_words: bool = False
    failed: bool = False
    skipped: int = 0
    """How many steps just before it were left out."""


class Excerpt(Frozen):
    """What a model is shown of one episode, with what is needed to check a citation of it."""

    id: str
    session: str
    host: str
    project: str
    started: datetime
    episode_end: int
    """The episode's own last line when this was made. The steps run on past it."""
    heading: str
    steps: tuple[ShownStep, ...]

    @classmethod
    def of(cls, episode: Episode, steps: Iterable[ShownStep]) -> "Excerpt":
        return cls(
            id=episode.id,
            session=episode.session,
            host=episode.host,
            project=episode.project,
            started=episode.started,
            episode_end=episode.last,
            heading=_heading(episode),
            steps=tuple(steps),
        )

    @property
    def first(self) -> int:
        return self.steps[0].first

    @property
    def last(self) -> int:
        return max(step.last for step in self.steps)

    def step_at(self, line: int) -> ShownStep | None:
        """Of several steps on one line, the user's words count."""
        there = [step for step in self.steps if line in (step.first, step.last)]
        return min(there, key=lambda step: (not step.users_words, step.first != line), default=None)

    def moment(self, step: ShownStep) -> CitedMoment:
        return CitedMoment(
            episode=self.id,
            session=self.session,
            line=step.first,
            time=self.started,
            quote=shortened(step.text, _LONGEST_QUOTE),
            failed=step.failed,
        )

    @property
    def text(self) -> str:
        lines = [self.heading]
        for step in self.steps:
            if step.skipped:
                lines.append(f"({step.skipped} left out)")
            lines.append(f"{step.first} {step.text}")
        return "\n".join(lines)


def read_excerpts(
    history: Episodes, episodes: Sequence[Episode], redactor: Redactor, room: int
) -> list[Excerpt]:
    """In the order given, with about `room` characters each. One ends where the next begins."""
    excerpts = {}
    redactors = history.redactors_for(episodes, redactor)
    for episode, steps in history.steps(episodes, more_turns=MORE_TURNS):
        starts = (each.first for each in episodes if each.session == episode.session)
        later = [start for start in starts if start > episode.last]
        own = [step for step in steps if not later or step.line < min(later)]
        if own:
            excerpts[episode.id] = excerpt_of(episode, own, redactors[episode.session], room)
    return [excerpts[episode.id] for episode in episodes if episode.id in excerpts]


def excerpt_of(episode: Episode, steps: Sequence[Step], redactor: Redactor, room: int) -> Excerpt:
    """The steps that matter most, as far as they fit in about `room` characters."""
    steps = list(_telling(episode, steps))
    texts = _fitting(episode, steps, redactor, room)
    shown = []
    previous = -1
    for index in sorted(texts):
        step = steps[index]
        shown.append(
            ShownStep(
                first=step.line,
                last=max(step.line, step.output_line),
                text=texts[index],
                users_words=step.kind in ("prompt", "user") and bool(step.text),
                failed=step.failed,
                skipped=index - previous - 1,
            )
        )
        previous = index
    return Excerpt.of(episode, shown)


def _fitting(
    episode: Episode, steps: Sequence[Step], redactor: Redactor, room: int
) -> dict[int, str]:
    """The text of each step that there is room for, by its place."""
    texts = {}
    for index in _by_importance(episode, steps):
        if room <= 0:
            break
        spoken = steps[index].kind != "tool" and _weight(steps, index) >= Weight.CONTEXT
        longest = _LONGEST_SPEECH if spoken else _LONGEST_STEP
        texts[index] = _describe(steps[index], longest, redactor)
        room -= len(texts[index])
    return texts


def _heading(episode: Episode) -> str:
    facts = [episode.started.date().isoformat()]
    if episode.invoker:
        facts.append(f"invoked by the {episode.invoker}")
    if episode.parent:
        facts.append("in a subagent, whose USER is another agent")
    if not episode.current:
        facts.append("with an earlier version of the Skill")
    return f"### Episode {episode.id} ({', '.join(facts)})"


def _telling(episode: Episode, steps: Iterable[Step]) -> Iterator[Step]:
    """Without the steps that say nothing, and with each failure marked."""
    # A pipe hides a failure from the host, but a scanner may have seen it in the output.
    failures = {(each.first, each.last) for each in episode.moments if each.kind == "failure"}
    for step in steps:
        if step.failed or (step.line, step.output_line) in failures:
            yield step._replace(failed=True)
        elif step.action is not Action.SKILL and (step.kind != "agent" or step.text.strip()):
            yield step


def _by_importance(episode: Episode, steps: Sequence[Step]) -> list[int]:
    """The steps' places, weightiest first.

    Of equal ones, the episode's own come before those that follow it. Then come those nearest to
    the user's words, which keeps both ends of a long run of calls.
    """
    weights = [_weight(steps, index) for index in range(len(steps))]
    anchors = [0, *(i for i, weight in enumerate(weights) if weight is Weight.USER), len(steps)]

    def rank(index: int) -> tuple[int, bool, int]:
        after = bisect_right(anchors, index)
        distance = min(index - anchors[after - 1], anchors[after] - index)
        return -weights[index], steps[index].line > episode.last, distance

    return sorted(range(len(steps)), key=rank)


def _weight(steps: Sequence[Step], index: int) -> Weight:
    step = steps[index]
    following = steps[index + 1].kind if index + 1 < len(steps) else "prompt"
    if step.kind in (*_FROM_THE_USER, "skill"):
        return Weight.USER
    if step.failed:
        return Weight.FAILURE
    recent = steps[max(0, index - _STEPS_AFTER_A_FAILURE) : index]
    if following in _FROM_THE_USER or any(each.failed for each in recent):
        return Weight.CONTEXT
    return Weight.BACKGROUND if step.action in (Action.READ, Action.EDIT) else Weight.ACTION


def _describe(step: Step, longest: int, redactor: Redactor) -> str:
    """A step on one line, so that no text in it can pass for another step."""
    label = _LABELS.get(step.kind) or shortened(redactor.redact(step.tool).text, 60) or "Tool"
    text = printable(step.text) or ("(no words of their own)" if step.kind == "prompt" else "")
    described = f"{label}: {shortened(redactor.redact(text).text, longest)}".removesuffix(": ")
    if step.failed:
        error = redactor.redact_output(text, printable(step.output)).text
        described += f" FAILED: {shortened(error, _LONGEST_ERROR)}"
    return described


def shortened(text: str, longest: int) -> str:
    """On one line, and with its middle cut out if it is too long. Redact it first."""
    line = " ".join(text.split())
    if len(line) <= longest:
        return line
    tail = longest // 3
    return f"{line[: longest - tail]} [...] {line[-tail:]}"
