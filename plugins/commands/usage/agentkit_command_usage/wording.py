"""The sentences that the terminal and the page both show."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from agentkit.sdk.text import plural
from agentkit_command_usage.model import Change, Counts, SkillUsage, Usage

_VERDICTS = {
    "too_few": "Too few to tell",
    "better": "Better",
    "worse": "Worse",
    "no_clear_change": "No clear change",
}


def extent(usage: Usage) -> str:
    """How much history there is."""
    if not usage.first_activity or not usage.last_activity:
        return "No session was found, so no use could be counted."
    return (
        f"{plural(usage.sessions, 'session')} in {plural(usage.projects, 'project')}, "
        f"from {usage.first_activity:%Y-%m-%d} to {usage.last_activity:%Y-%m-%d}."
    )


def labels(skills: Sequence[SkillUsage]) -> list[str]:
    """Each Skill's name, with its project where another has the same name."""
    counts = Counter(row.name for row in skills)
    return [
        f"{row.name} ({os.path.basename(row.project)})"
        if row.project and counts[row.name] > 1
        else row.name
        for row in skills
    ]


def outcome(change: Change) -> str:
    """Whether a change helped, with the counts that say so."""
    return (
        f"{_VERDICTS[change.verdict]}. Before {change.applied_at:%Y-%m-%d}: "
        f"{_fared(change.before)}. Since: {_fared(change.after)}."
    )


def notes(usage: Usage) -> str:
    """How often the hook's notes led anywhere; empty if it made none."""
    made = sum(row.notes for row in usage.skills)
    followed = sum(row.notes_followed for row in usage.skills)
    return f"The hook named a Skill {plural(made, 'time')}, and a use followed {followed:,}." * (
        made > 0
    )


def _fared(counts: Counts) -> str:
    if not counts.uses:
        return "no use"
    return (
        f"{plural(counts.corrections, 'correction')} and {plural(counts.failures, 'failure')} "
        f"in {plural(counts.uses, 'use')} ({counts.troubles / counts.uses:.2f} a use)"
    )
