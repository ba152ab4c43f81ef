"""What items of evidence say when set side by side: the distinct tasks, and the conflicts."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, product

from agentkit.features.sessions.evidence import Conflict, Flag, Item, without_markers
from agentkit.features.sessions.quoting import Quoted
from agentkit.features.sessions.target import FEWEST_TERMS, Target, overlap, terms, words
from agentkit.sdk.evidence import Kind

MOST_CONFLICTS = 20
_HELD_OUT_OF = 3
# A conflict holds up `apply`, so both need most of their terms in common, not just some.
_OPPOSED = 0.6
_SAME_TASK = 0.75


def with_tasks(found: Sequence[Quoted], target: Target) -> tuple[Item, ...]:
    """The items, with the distinct tasks flagged and a third of those held out.

    The hash of a task's text decides, so the choice does not depend on order or on sessions.
    """
    requests = {
        item.id: f"{' '.join(words(item.summary))} "
        for item, _, _ in found
        if item.kind is Kind.INTENDED_OUTCOME and _is_task(item.excerpt or "", target)
    }
    candidates = [item.id for item, moment, _ in found if moment.task and item.id in requests]
    candidates.sort(key=lambda id: (hashlib.sha256(requests[id].encode()).digest(), id))
    tasks: list[str] = []

    def repeats(id: str, others: list[str]) -> bool:
        # A request that was interrupted is often sent again with a sentence added.
        text, texts = requests[id], (requests[other] for other in others)
        return any(text.startswith(other) or other.startswith(text) for other in texts)

    for candidate in candidates:
        if not repeats(candidate, tasks):
            tasks.append(candidate)
    held_out = tasks[: len(tasks) // _HELD_OUT_OF]

    def marked(item: Item) -> Item:
        flags = [Flag.TASK] if item.id in tasks else []
        if item.id in requests and repeats(item.id, held_out):
            flags.append(Flag.HELD_OUT)
        return item.model_copy(update={"flags": (*flags, *item.flags)})

    return tuple(marked(item) for item, _, _ in found)


def _is_task(excerpt: str, target: Target) -> bool:
    enough = len(terms(without_markers(excerpt))) >= FEWEST_TERMS
    return enough and not target.mention_in(excerpt)


def conflicts_in(found: Sequence[Quoted]) -> tuple[Conflict, ...]:
    """The first few pairs of items, from different sessions, that disagree."""
    scored = [each for each in found if each.item.scored]
    conflicts = chain(_opposite_corrections(scored), _mixed_outcomes(scored))
    return tuple(islice(conflicts, MOST_CONFLICTS))


def _opposite_corrections(found: Sequence[Quoted]) -> Iterator[Conflict]:
    stances = [(each.item, *_stance(each)) for each in found if each.item.kind is Kind.CORRECTION]
    for (one, favours, opposes), (other, wants, refuses) in combinations(stances, 2):
        clash = max(overlap(favours, refuses), overlap(opposes, wants))
        if clash >= _OPPOSED and one.citation.session != other.citation.session:
            yield Conflict(
                kind="opposite_corrections",
                evidence=(one.id, other.id),
                summary="One correction asks for what the other rules out.",
            )


def _stance(found: Quoted) -> tuple[frozenset[str], frozenset[str]]:
    """The terms of what a correction asks for, and of what it rules out."""
    favours, opposes = (
        terms(" ".join(found.text[start:end] for start, end in spans))
        for spans in (found.moment.favours, found.moment.opposes)
    )
    # In "the test database, not the live database" the database is common ground.
    return favours - opposes, opposes - favours


def _mixed_outcomes(found: Sequence[Quoted]) -> Iterator[Conflict]:
    attempts = list(_attempts(found))
    good = [(task, end) for task, end in attempts if end.kind is Kind.VERIFIED_SUCCESS]
    bad = [(task, end) for task, end in attempts if end.kind is not Kind.VERIFIED_SUCCESS]
    for (task, success), (other, trouble) in product(good, bad):
        alike = len(task & other) >= _SAME_TASK * len(task | other)
        if alike and success.citation.session != trouble.citation.session:
            yield Conflict(
                kind="mixed_outcomes",
                evidence=(success.id, trouble.id),
                summary="The same task ended well in one session and badly in the other.",
            )


def _attempts(found: Sequence[Quoted]) -> Iterator[tuple[frozenset[str], Item]]:
    """Each use of the Skill with a stated task, and the last thing known of how it went.

    A success that took corrections agrees with another session's corrections, so it is left out.
    """
    uses: dict[str, list[Quoted]] = defaultdict(list)
    for each in found:
        if each.moment.use:
            uses[each.moment.use].append(each)
    for use in uses.values():
        task = next((terms(each.text) for each in use if each.moment.task), None)
        results = [each.item for each in use if each.item.kind is not Kind.INTENDED_OUTCOME]
        if task and results:
            last = max(results, key=lambda item: item.citation.last)
            corrected = any(item.kind is Kind.CORRECTION for item in results)
            if not (corrected and last.kind is Kind.VERIFIED_SUCCESS):
                yield task, last
