"""What a run did not see or keep, said out loud."""

from __future__ import annotations

from collections.abc import Iterator

from agentkit.features.sessions.attribution import MOST_ROUTED
from agentkit.features.sessions.collection import Collected, SessionReport
from agentkit.features.sessions.conflicts import MOST_CONFLICTS
from agentkit.features.sessions.excerpts import LONGEST_EXCERPT
from agentkit.features.sessions.findings import MOST_STRONG, MOST_WEAK
from agentkit.features.sessions.focus import EDGE_TURNS
from agentkit.features.sessions.sessions import MOST_SESSIONS
from agentkit.features.sessions.tasks import FEWEST_TO_HOLD_OUT
from agentkit.features.sessions.transcript import LONGEST_LINE, LONGEST_WORDS
from agentkit.sdk.errors import Notice
from agentkit.sdk.text import plural

BOUNDS = {
    "maxSessions": MOST_SESSIONS,
    "maxLineBytes": LONGEST_LINE,
    "maxMessageChars": LONGEST_WORDS,
    "maxExcerptChars": LONGEST_EXCERPT,
    "maxItemsPerKindAndSession": MOST_STRONG,
    "maxWeakItemsPerKindAndSession": MOST_WEAK,
    "maxRoutedRequestsPerSession": MOST_ROUTED,
    "maxUnrelatedTurnsAtEachEnd": EDGE_TURNS,
    "maxConflicts": MOST_CONFLICTS,
}


def shortcomings(found: Collected, *, needs_tasks: bool) -> Iterator[Notice]:
    """Warnings about lines that were passed over, and about evidence that is too thin."""
    for session in found.sessions:
        yield from _passed_over(session)
    evidence = found.evidence
    if not evidence.items and not any(session.skill_uses for session in found.sessions):
        yield Notice(
            "evidence.skill_not_used",
            f"These sessions did not use {evidence.skill}. "
            f"`ak sessions list --skill {evidence.skill}` lists those that did.",
        )
    elif needs_tasks and len(evidence.tasks) < FEWEST_TO_HOLD_OUT:
        yield Notice(
            "evidence.too_few_tasks",
            f"The verdict `improved` needs {FEWEST_TO_HOLD_OUT} routing tasks, so that one can be "
            f"held out, and this evidence has {len(evidence.tasks)}. Add sessions or --cases, or "
            "expect `inconclusive` and judge the diff yourself.",
        )


def _passed_over(session: SessionReport) -> Iterator[Notice]:
    name = f"Session {session.id[:8]}"
    if skipped := session.broken_lines + session.unknown_lines:
        message = f"{name}: skipped {plural(skipped, 'broken or unknown line')}."
        yield Notice("session.lines_skipped", message)
    if session.dropped_turns:
        turns = plural(session.dropped_turns, "turn")
        yield Notice("session.turns_dropped", f"{name}: dropped {turns} from outside the project.")
    if session.omitted_items:
        items = plural(session.omitted_items, "older item")
        yield Notice("evidence.truncated", f"{name}: left out {items}, over the bounds.")
