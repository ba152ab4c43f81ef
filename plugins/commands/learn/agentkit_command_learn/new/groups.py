"""What recurs among the user's turns: like wordings, and like steps after any wording.

This only counts, and is generous. Whether a group is a job is for the model to say.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from agentkit_command_learn.lessons import short_digest
from agentkit_command_learn.new.repeats import FEWEST_SESSIONS
from agentkit_command_learn.new.turns import WorkedTurn
from agentkit_command_learn.new.wording import Phrase, is_everyday

MOST_BY_WORDS, MOST_BY_STEPS = 60, 20
# These bound the work, however long the history is.
_MOST_SEEDS = 1500
_MOST_ACTIONS = 300
# Two groups are one if they share this much of all their turns, as a template's sentences do.
_SAME = 0.6


class Group(NamedTuple):
    turns: tuple[WorkedTurn, ...]
    """The most typical first."""
    terms: Phrase = ()
    """What their wordings share. They are not redacted, so never show them."""
    action: str = ""
    """The step that they share, if it is not their wording."""

    @property
    def id(self) -> str:
        return f"g{short_digest(self.turns[0].id, self.action, len(self.turns), *self.terms)[:7]}"

    @property
    def sessions(self) -> int:
        return len({turn.session for turn in self.turns})

    def usual_actions(self) -> list[tuple[str, int]]:
        """The steps that followed in a fifth of its turns or more, each with in how many."""
        counts = Counter(action for turn in self.turns for action in turn.actions)
        least = max(2, len(self.turns) / 5)
        return [(action, count) for action, count in counts.most_common() if count >= least]


def find_groups(turns: Sequence[WorkedTurn]) -> list[Group]:
    """Those by wording and then those by steps, each with the strongest first."""
    groups: list[Group] = []
    members: list[set[int]] = []
    for found, most in (
        (_Phrases(turns).groups(), MOST_BY_WORDS),
        (_by_steps(turns), MOST_BY_STEPS),
    ):
        full = len(groups) + most
        for group in found:
            own = set(map(id, group.turns))
            if not any(len(own & other) >= _SAME * len(own | other) for other in members):
                groups.append(group)
                members.append(own)
            if len(groups) == full:
                break
    return groups


class _Phrases:
    """An index from each term to the phrases that hold it, from which groups are taken out.

    A group grows from a seed: two terms, or a whole phrase. A seed is strong if it makes up much
    of its phrases, in many sessions. That tells a job ("write the changelog") from a topic, whose
    words stand among ever different ones.
    """

    def __init__(self, turns: Iterable[WorkedTurn]) -> None:
        self._turns: dict[Phrase, list[WorkedTurn]] = defaultdict(list)
        for turn in turns:
            for phrase in turn.phrases:
                self._turns[phrase].append(turn)
        self._holding: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in self._turns:
            for term in phrase:
                self._holding[term].append(phrase)

    def groups(self) -> Iterator[Group]:
        """The strongest first. A phrase goes to one group, which may weaken the later seeds."""
        queue = heapq.nsmallest(_MOST_SEEDS, self._seeds())
        while queue:
            _, seed = heapq.heappop(queue)
            shares = self._shares(seed)
            best: dict[str, float] = {}
            for phrase, share in shares.items():
                for turn in self._turns[phrase]:
                    # Two words meet by chance in a long prompt. A whole phrase does not.
                    weight = share if turn.is_short or len(seed) > 2 else share / 3
                    best[turn.session] = max(weight, best.get(turn.session, 0))
            if len(best) < FEWEST_SESSIONS:
                continue
            rank = -sum(best.values()) * _worth(seed)
            if queue and rank > queue[0][0]:
                heapq.heappush(queue, (rank, seed))
                continue
            typical = sorted(shares, key=lambda each: (-shares[each], -len(self._turns[each])))
            turns = {id(turn): turn for each in typical for turn in self._turns.pop(each)}
            yield Group(tuple(turns.values()), terms=seed)

    def _seeds(self) -> Iterator[tuple[float, Phrase]]:
        """Each with an estimate of its strength, negated to put the strongest first."""
        for phrase, turns in self._turns.items():
            if len(turns) > 1 and len(phrase) != 2:
                yield -2 * len(turns) * _worth(phrase), phrase
        for term, phrases in self._holding.items():
            partners: dict[str, float] = defaultdict(float)
            for phrase in phrases:
                share = 2 * len(self._turns[phrase]) / len(phrase)
                for other in phrase[phrase.index(term) + 1 :]:
                    partners[other] += share
            for other, strength in partners.items():
                if strength >= 1:
                    yield -strength * _worth((term, other)), (term, other)

    def _shares(self, seed: Phrase) -> dict[Phrase, float]:
        """The free phrases with two thirds of a seed's terms, and how alike each is to it."""
        if len(seed) == 1:
            return {seed: 1} if seed in self._turns else {}
        needed = math.ceil(2 * len(seed) / 3)
        # A phrase that has enough of the terms has one of the rarest few.
        rarest = sorted((self._holding[term] for term in seed), key=len)[: len(seed) - needed + 1]
        terms = set(seed)
        shares = {}
        for phrase in chain.from_iterable(rarest):
            shared = len(terms.intersection(phrase))
            if shared >= needed and phrase in self._turns:
                shares[phrase] = shared / (len(seed) + len(phrase) - shared)
        return shares


def _worth(seed: Phrase) -> float:
    """A long wording is no accident, and costs the most to type. Everyday words say less."""
    return math.sqrt(sum(0.4 if is_everyday(term) else 1 for term in seed))


def _by_steps(turns: Sequence[WorkedTurn]) -> Iterator[Group]:
    """The turns that share a step. Those come first whose step was what the user asked for.

    The sign of that is a term that mostly comes with the step, and the step with it.
    """
    taking: dict[str, list[WorkedTurn]] = defaultdict(list)
    said: Counter[str] = Counter()
    for turn in turns:
        if turn.is_request and not turn.episode.skill:
            said.update(_opening_terms(turn))
            for action in turn.actions:
                taking[action].append(turn)
    ranked = []
    for action in heapq.nlargest(_MOST_ACTIONS, taking, key=lambda each: len(taking[each])):
        members = taking[action]
        sessions = len({turn.session for turn in members})
        if sessions < FEWEST_SESSIONS:
            continue
        together = Counter(term for turn in members for term in _opening_terms(turn))
        tie, term = max(
            ((count - 1) / (len(members) + said[term] - count), term)
            for term, count in together.items()
        )
        members.sort(key=lambda turn: (term not in _opening_terms(turn), len(turn.actions)))
        ranked.append((tie * math.log(sessions), Group(tuple(members), action=action)))
    return (group for _, group in sorted(ranked, key=lambda each: -each[0]))


def _opening_terms(turn: WorkedTurn) -> set[str]:
    return set(chain.from_iterable(turn.phrases[:2]))
