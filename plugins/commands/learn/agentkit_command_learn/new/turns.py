"""The user's turns, each reduced to what grouping compares. Their text is not kept."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from agentkit import Episode, Episodes, Step
from agentkit_command_learn.lessons import short_digest
from agentkit_command_learn.new.actions import actions_of
from agentkit_command_learn.new.wording import Phrase, is_everyday, phrases_of, sentences_of


class WorkedTurn(NamedTuple):
    """A prompt, and what the agent did until the next."""

    episode: Episode
    line: int
    time: datetime
    phrases: tuple[Phrase, ...]
    """Those that no Skill served. The first is the prompt's opening."""
    actions: tuple[str, ...] = ()
    calls: int = 0
    went_well: bool = True
    """The user neither stopped the agent, nor corrected it in the next turn."""
    is_request: bool = True
    """False for a correction or an answer, and for a request that a Skill served."""
    is_correction: bool = False

    @property
    def id(self) -> str:
        return f"r{short_digest(self.episode.id, self.line)[:7]}"

    @property
    def is_short(self) -> bool:
        return len(self.phrases) <= 2

    @property
    def session(self) -> str:
        return self.episode.session


def read_turns(history: Episodes, episodes: Iterable[Episode]) -> Iterator[WorkedTurn]:
    """Without go-aheads, and without the prompts that a program or another agent wrote."""
    own = [episode for episode in episodes if episode.prompts and not episode.parent]
    corrected = set()
    for session in history.sessions:
        prompts = [
            prompt for each in session.episodes if not each.parent for prompt in each.prompts
        ]
        for prompt, following in pairwise(prompts):
            if following.kind == "correction":
                corrected.add((session.id, prompt.line))
    for episode, steps in history.steps(own):
        for prompt in episode.prompts:
            turn = steps_from(prompt.line, episode, steps)
            if not turn or prompt.kind == "machine":
                continue
            served = bool(episode.skill) and prompt.line == episode.request
            phrases = unserved_phrases(turn[0].text, served, prompt.kind == "approval")
            if not phrases:
                continue
            actions = (action for step in turn for action in actions_of(step))
            stopped = any(step.kind == "interruption" for step in turn)
            yield WorkedTurn(
                episode,
                prompt.line,
                prompt.time,
                phrases,
                actions=tuple(map(sys.intern, dict.fromkeys(actions))),
                calls=sum(step.kind == "tool" for step in turn),
                went_well=not stopped and (episode.session, prompt.line) not in corrected,
                is_request=prompt.kind == "request" and not served,
                is_correction=prompt.kind == "correction",
            )


def unserved_phrases(prompt: str, served: bool, is_approval: bool) -> tuple[Phrase, ...]:
    """A Skill serves a request's first sentence. What is added to that may still recur.

    Whatever follows the agent's question counts as an approval, so one that names two things of
    its own is kept.
    """
    sentences = sentences_of(prompt)[1:] if served else sentences_of(prompt)
    phrases = [phrase for sentence in sentences for phrase in phrases_of(sentence)]
    if is_approval:
        phrases = [each for each in phrases if sum(not is_everyday(term) for term in each) > 1]
    # A lone word is a request only at the start: "commit", but not "... Why? Anyway."
    return tuple(dict.fromkeys([*phrases[:1], *(each for each in phrases if len(each) > 1)]))


def steps_from(line: int, episode: Episode, steps: Sequence[Step]) -> list[Step]:
    """The prompt at this line, and what followed up to the episode's next request.

    The work often begins only after a go-ahead, so that does not end it.
    """
    later = (p.line for p in episode.prompts if p.line > line and p.kind != "approval")
    end = min(later, default=episode.last + 1)
    turn = [step for step in steps if line <= step.line < end]
    start = next((n for n, step in enumerate(turn) if step.kind == "prompt"), None)
    return turn[start:] if start is not None and turn[start].line == line else []
