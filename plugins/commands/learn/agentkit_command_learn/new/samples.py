"""The text of the few turns that stand for a group, read again from their transcripts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agentkit import Episodes, Redactor, Step, load_redactor
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.text import printable
from agentkit_command_learn.excerpts import Excerpt, excerpt_of, shortened
from agentkit_command_learn.new.actions import actions_of
from agentkit_command_learn.new.groups import Group
from agentkit_command_learn.new.turns import WorkedTurn, steps_from
from agentkit_command_learn.new.wording import Phrase, sentences_of, terms_in

MOST_WORDINGS = 6
_STEPS_SHOWN = 10
_EXAMPLE_ROOM = 2400
# With more calls than this, a turn mostly shows other work than the job.
_MOST_CALLS = 30


class Samples(NamedTuple):
    """All of it is redacted."""

    prompts: dict[str, str]
    """By the turn's id."""
    examples: dict[str, Excerpt]
    """By the group's id: a turn that went well."""


class Sampler:
    """Reads samples of one history."""

    def __init__(self, history: Episodes) -> None:
        self._history = history
        self._redactors: dict[str, Redactor] = {}

    def redactor_for(self, turn: WorkedTurn) -> Redactor:
        """One that knows the secrets of the turn's whole session."""
        self._learn_secrets([turn])
        return self._redactors[turn.session]

    def _learn_secrets(self, turns: Iterable[WorkedTurn]) -> None:
        """This is slow, and quicker for many sessions at once."""
        if new := [turn.episode for turn in turns if turn.session not in self._redactors]:
            self._redactors |= self._history.redactors_for(new, load_redactor(*PRIVATE))

    def read(self, turns: Iterable[WorkedTurn], groups: Sequence[Group] = ()) -> Samples:
        """The prompts of these turns, and an example for each of these groups that has one."""
        shown_for = [(turn, group) for group in groups if (turn := _best_turn(group))]
        samples = Samples({}, {})
        turns = [*turns, *(turn for turn, _ in shown_for)]
        self._learn_secrets(turns)
        for turn, steps in self._steps(turns):
            redactor = self.redactor_for(turn)
            samples.prompts[turn.id] = redactor.redact(printable(steps[0].text)).text
            for group in (group for best, group in shown_for if best is turn):
                example = excerpt_of(turn.episode, _telling(steps, group), redactor, _EXAMPLE_ROOM)
                samples.examples[group.id] = example
        return samples

    def _steps(self, turns: Sequence[WorkedTurn]) -> Iterator[tuple[WorkedTurn, list[Step]]]:
        """Each turn once, with its steps, unless its transcript has changed meanwhile."""
        wanted: dict[str, dict[int, WorkedTurn]] = {}
        for turn in turns:
            wanted.setdefault(turn.episode.id, {})[turn.line] = turn
        episodes = {turn.episode.id: turn.episode for turn in turns}
        for episode, steps in self._history.steps(episodes.values()):
            for turn in wanted[episode.id].values():
                if own := steps_from(turn.line, episode, steps):
                    yield turn, own


def typical_turns(group: Group) -> list[WorkedTurn]:
    """From different sessions, and spread from the most typical to the least."""
    by_session: dict[str, WorkedTurn] = {}
    for turn in group.turns:
        by_session.setdefault(turn.session, turn)
    firsts = list(by_session.values())
    count = min(MOST_WORDINGS, len(firsts))
    return [firsts[number * len(firsts) // count] for number in range(count)]


def wording(prompt: str, terms: Phrase, longest: int) -> str:
    """A redacted prompt on one line. Of a long one: its start, and the sentence with the terms."""
    line = " ".join(prompt.split())
    if len(line) <= longest:
        return line
    shared = set(terms).intersection
    sentence = max(sentences_of(prompt), key=lambda each: len(shared(terms_in(each))), default="")
    sentence = " ".join(sentence.split())
    if sentence in line[:longest] or not shared(terms_in(sentence)):
        return f"{line[:longest]} [...]"
    return f"{line[: longest // 3]} [...] {shortened(sentence, longest * 2 // 3)}"


def _best_turn(group: Group) -> WorkedTurn | None:
    """A typical one that went well, with many of the usual steps and few others."""
    usual = dict(group.usual_actions())
    fine = [turn for turn in group.turns if turn.went_well and turn.calls]

    def merit(turn: WorkedTurn) -> tuple[bool, float, float]:
        taken = sum(action in usual for action in turn.actions)
        others = len(turn.actions) - taken
        return turn.calls <= _MOST_CALLS, taken - others / 4, turn.time.timestamp()

    return max(fine[: len(fine) // 2 + 1], key=merit, default=None)


def _telling(steps: Sequence[Step], group: Group) -> list[Step]:
    """The prompt, the calls that show most of the job, and the agent's last word."""
    usual = {group.action, *dict(group.usual_actions())}
    calls = sorted(_first_of_each(steps), key=lambda step: usual.isdisjoint(actions_of(step)))
    last_word = [step for step in steps if step.kind == "agent" and step.text.strip()][-1:]
    return sorted([steps[0], *calls[:_STEPS_SHOWN], *last_word], key=lambda step: step.line)


def _first_of_each(steps: Iterable[Step]) -> Iterator[Step]:
    """The calls that do something which no earlier one did."""
    seen: set[str] = set()
    for step in steps:
        if actions := set(actions_of(step)) - seen:
            seen |= actions
            yield step
