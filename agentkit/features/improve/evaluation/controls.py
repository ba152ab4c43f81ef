"""Negative controls: tasks that the changed Skill must leave to others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from agentkit.features.doctor import own_tasks
from agentkit.features.improve.evaluation.additions import added_words
from agentkit.features.improve.evaluation.inputs import Task
from agentkit.features.improve.evaluation.result import Controls, Taken
from agentkit.features.improve.evaluation.variants import Variants
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import terms_of, words_of
from agentkit.sdk.text import one_line

# Only a Skill that shares the candidate's words can lose a task to it. These bounds keep the
# cost the same in any catalog.
_NEIGHBOURS, _TASKS_EACH = 10, 12
_PASSAGES, _PASSAGE_WORDS, _LONGEST_WORD = 40, 16, 40
# An owner has every term of its claim. To take one, a candidate needs about half of them, so
# routing the claims of which it has less than this would be most of the cost, for nothing.
_REACH = 0.25


class Control(NamedTuple):
    owner: str
    text: str


def neighbours_tasks(variants: Variants) -> list[Control]:
    """The tasks that the nearest other Skills claim in their descriptions."""
    nearness = Counter[Skill]()
    for passage in _passages(variants):
        for match in variants.none.router.route(passage).ranking:
            nearness[match.skill] = max(nearness[match.skill], round(match.score * 10_000))
    return [
        Control(skill.alias, text)
        for skill, _ in nearness.most_common(_NEIGHBOURS)
        for text in own_tasks(skill)[:_TASKS_EACH]
    ]


def run_controls(variants: Variants, claimed: Sequence[Control], cases: Sequence[Task]) -> Controls:
    """A claimed task is taken only from a Skill that clearly had it; a case, from anywhere."""
    taken = [
        Taken(owner=owner, text=one_line(text, 120))
        for owner, text in _within_reach(variants, claimed)
        if variants.candidate.wins(text) and variants.baseline.is_sure_of(text, owner)
    ]
    taken += [
        Taken(
            owner=one_line(case.expect[0]) if case.expect else None, text=one_line(case.text, 120)
        )
        for case in cases
        if variants.candidate.wins(case.text) and not variants.baseline.wins(case.text)
    ]
    return Controls(tasks=len(claimed) + len(cases), taken=tuple(taken))


def _within_reach(variants: Variants, claimed: Sequence[Control]) -> Iterator[Control]:
    words = variants.words
    added = (word.text for word in added_words(variants.base_words, words)[-1])
    held = terms_of(" ".join([words.name, words.description, *words.triggers, *added]))
    for control in claimed:
        terms = terms_of(control.text)
        # The router can match other languages in ways that these terms do not show.
        foreign = not all(map(str.isascii, terms))
        if foreign or len(terms & held) >= _REACH * len(terms):
            yield control


def _passages(variants: Variants) -> list[str]:
    """The added words in pieces, then the description: each may resemble another Skill."""

    def pieces() -> Iterator[str]:
        added = added_words(variants.base_words, variants.words)
        whole = words_of(variants.words.description)
        for words in (*([word.text for word in field] for field in added), whole):
            for start in range(0, len(words), _PASSAGE_WORDS):
                yield " ".join(w[:_LONGEST_WORD] for w in words[start : start + _PASSAGE_WORDS])

    return list(islice(pieces(), _PASSAGES))
