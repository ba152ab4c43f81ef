"""An episode as the model reads it: a line for each step, redacted and then cut short."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import IntEnum

from agentkit import Episode, Episodes, Redactor, Step
from agentkit.sdk.evidence import Action
from agentkit.sdk.text import printable
from agentkit_command_learn.lessons import Frozen

# A correction often comes some turns after the Skill's own work has ended.
MORE_TURNS = 4
# Steps are left out beyond this, so that one long episode does not crowd out several others.
_LONGEST_EXCERPT = 10_000
_STEPS_AFTER_A_FAILURE = 3
_LONGEST_ERROR = 300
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
    TROUBLE = 2
    DIALOGUE = 3


_LONGEST_STEP = {
    Weight.BACKGROUND: 120,
    Weight.ACTION: 140,
    Weight.TROUBLE: 240,
    Weight.DIALOGUE: 600,
}


class ShownStep(Frozen):
    first: int
    last: int
    """The lines of the transcript that it stands for: a tool's call and its result are apart."""
    text: str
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

    @property
    def first(self) -> int:
        return self.steps[0].first

    @property
    def last(self) -> int:
        return max(step.last for step in self.steps)

    def step_at(self, line: int) -> ShownStep | None:
        starting = (step for step in self.steps if step.first == line)
        ending = (step for step in self.steps if step.last == line)
        return next(starting, None) or next(ending, None)

    @property
    def text(self) -> str:
        lines = [self.heading]
        for step in self.steps:
            if step.skipped:
                lines.append(f"({step.skipped} left out)")
            lines.append(f"{step.first} {step.text}")
        return "\n".join(lines)


def read_excerpts(
    history: Episodes, episodes: Sequence[Episode], redactor: Redactor
) -> list[Excerpt]:
    """In the order given. Each ends where the next one of its session begins."""
    excerpts = {}
    for episode, steps in history.steps(episodes, more_turns=MORE_TURNS):
        starts = (each.first for each in episodes if each.session == episode.session)
        later = [start for start in starts if start > episode.last]
        own = [step for step in steps if not later or step.line < min(later)]
        if own:
            excerpts[episode.id] = excerpt_of(episode, own, redactor)
    return [excerpts[episode.id] for episode in episodes if episode.id in excerpts]


def excerpt_of(episode: Episode, steps: Sequence[Step], redactor: Redactor) -> Excerpt:
    """The weightiest steps that fit, and of equal ones the earliest."""
    steps = list(_with_hidden_failures(episode, steps))
    weights = _weights(steps)
    texts: dict[int, str] = {}
    room = _LONGEST_EXCERPT
    for index in sorted(range(len(steps)), key=lambda index: -weights[index]):
        if room <= 0:
            break
        texts[index] = _describe(steps[index], _LONGEST_STEP[weights[index]], redactor)
        room -= len(texts[index])
    shown = []
    previous = -1
    for index in sorted(texts):
        step = steps[index]
        last, skipped = max(step.line, step.output_line), index - previous - 1
        shown.append(ShownStep(first=step.line, last=last, text=texts[index], skipped=skipped))
        previous = index
    return Excerpt(
        id=episode.id,
        session=episode.session,
        host=episode.host,
        project=episode.project,
        started=episode.started,
        episode_end=episode.last,
        heading=_heading(episode),
        steps=tuple(shown),
    )


def _heading(episode: Episode) -> str:
    facts = [episode.started.date().isoformat()]
    if episode.invoker:
        facts.append(f"invoked by the {episode.invoker}")
    if episode.parent:
        facts.append("in a subagent, whose USER is another agent")
    if not episode.current:
        facts.append("with an earlier version of the Skill")
    return f"### Episode {episode.id} ({', '.join(facts)})"


def _with_hidden_failures(episode: Episode, steps: Iterable[Step]) -> Iterator[Step]:
    """A pipe hides a failure from the host, but a scanner may have seen it in the output."""
    failures = {(each.first, each.last) for each in episode.moments if each.kind == "failure"}
    for step in steps:
        yield step._replace(failed=True) if (step.line, step.output_line) in failures else step


def _weights(steps: Sequence[Step]) -> list[Weight]:
    weights = []
    for index, step in enumerate(steps):
        following = steps[index + 1].kind if index + 1 < len(steps) else "prompt"
        recent = steps[max(0, index - _STEPS_AFTER_A_FAILURE) : index + 1]
        if step.kind not in ("agent", "tool"):
            weights.append(Weight.DIALOGUE)
        elif following in _FROM_THE_USER and step.kind == "agent":
            weights.append(Weight.DIALOGUE)  # it is what the user replied to
        elif following == "interruption" or any(each.failed for each in recent):
            weights.append(Weight.TROUBLE)
        elif step.action in (Action.COMMAND, Action.OTHER):
            weights.append(Weight.ACTION)
        else:
            weights.append(Weight.BACKGROUND)
    return weights


def _describe(step: Step, longest: int, redactor: Redactor) -> str:
    """A step on one line, so that no text in it can pass for another step."""
    label = _LABELS.get(step.kind) or shortened(redactor.redact(step.tool).text, 60) or "Tool"
    text = printable(step.text)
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
