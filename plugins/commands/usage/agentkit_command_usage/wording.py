"""The headings, explanations and sentences that the terminal and the page both show."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import PurePath
from typing import NamedTuple

from agentkit import Counts
from agentkit.sdk.text import plural
from agentkit_command_usage.model import (
    BeforeAndAfter,
    ChangeVerdict,
    Fared,
    LessonSummary,
    ListingUsage,
    RepeatedRequest,
    SkillUsage,
    SkillVersion,
    Status,
    Usage,
)

_MOST_NAMES = 3


class ExplainedTerm(NamedTuple):
    title: str
    meaning: str


LISTINGS = "What the model is told of your Skills"
COUNTS = ("uses", "corrections", "failures", "misses")
COLUMNS = {
    "uses": ExplainedTerm(
        "Uses", "How often it was started: by you, the model, another Skill or an agent."
    ),
    "corrections": ExplainedTerm(
        "Corrected", "You put the agent right while it followed the Skill."
    ),
    "failures": ExplainedTerm("Failed", "One of the Skill's own steps ended in an error."),
    "misses": ExplainedTerm(
        "Missed", "The model passed it over for a request that it should have served."
    ),
    "tokens_per_use": ExplainedTerm(
        "Tokens/use", "The mean of what a use read and wrote, cache reads and subagents included."
    ),
    "last_use": ExplainedTerm("Last use", "In all your history, or in the host's own record."),
}
STATUSES: dict[Status, ExplainedTerm] = {
    "used": ExplainedTerm("In use", "It is installed, and your sessions used it."),
    "called": ExplainedTerm(
        "Called by others",
        "No use was seen, but a Skill in use, an agent or an instruction names it.",
    ),
    "earlier": ExplainedTerm(
        "Used earlier", "The host remembers a use from before these sessions."
    ),
    "unused": ExplainedTerm("Not used", "Sessions had it, and none used it."),
    "new": ExplainedTerm("Too new to tell", "No session is known to have had it."),
    "off": ExplainedTerm("Not offered", "It is switched off, or the host holds it back."),
    "host": ExplainedTerm("The host's own", "It comes with the host."),
    "absent": ExplainedTerm(
        "Not installed", "It shows in your sessions, but is not installed there now."
    ),
}
VERDICTS: dict[ChangeVerdict, str] = {
    "too_few": "Too few to tell",
    "better": "Better",
    "worse": "Worse",
    "no_clear_change": "No clear change",
}
_LESSON_KINDS = {
    "corrected": "You corrected it",
    "step_failed": "A step failed",
    "step_skipped": "A step was skipped",
    "discovered": "The agent had to find something out",
    "repeated": "You had to repeat yourself",
}


def day(time: datetime | date | None) -> str:
    """In the user's time zone."""
    if isinstance(time, datetime):
        time = time.astimezone().date()
    return time.isoformat() if time else "-"


def amount(number: int) -> str:
    """A large number in a few characters: 950, 48k, 1.7M."""
    for unit, letter in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= unit * 0.9995:
            return f"{number / unit:.{1 if number < unit * 9.95 else 0}f}{letter}"
    return str(number)


def cell(row: object, column: str) -> str:
    """The text of one of the `COLUMNS` of a Skill, or of one of its projects or versions."""
    value = getattr(row, column)
    if not value:
        return "-"
    if isinstance(value, datetime):
        return day(value)
    return amount(value) if column == "tokens_per_use" else f"{value:,}"


def joined(parts: Sequence[str]) -> str:
    """`a, b and c`."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else "".join(parts)


def some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return joined([*names[:_MOST_NAMES], f"{more} more"] if more > 1 else names)


def troubles_in_words(counts: Fared | Counts) -> list[str]:
    nouns = [
        (counts.corrections, "correction", "corrections"),
        (counts.failures, "failure", "failures"),
        (counts.misses, "miss", "misses"),
    ]
    return [plural(count, noun, many) for count, noun, many in nouns if count]


def fared_in_words(counts: Fared) -> str:
    if not counts.uses:
        return "no use"
    return f"{joined(troubles_in_words(counts)) or 'no trouble'} in {plural(counts.uses, 'use')}"


def project_names(usage: Usage) -> dict[str, str]:
    """Each project's folder by its name, with as many folders above as tell it from the others."""
    folders = {each.project for row in usage.skills for each in row.projects}
    folders.update(filter(None, (each.project for each in usage.skills)))
    folders.update(filter(None, (usage.project, *(each.project for each in usage.listings))))
    parts = {folder: PurePath(folder).parts for folder in folders}
    endings = Counter(each[start:] for each in parts.values() for start in range(len(each)))
    names = {}
    for folder, each in parts.items():
        shortest_first = (each[start:] for start in reversed(range(len(each))))
        ending = next((ending for ending in shortest_first if endings[ending] == 1), each)
        names[folder] = PurePath(*ending).as_posix()
    return names


def labelled(usage: Usage) -> list[tuple[str, SkillUsage]]:
    """Each Skill by its name, with its project or host where another has the same name.

    The user's installed Skills come first, since only they can be changed.
    """
    counts, projects = Counter(row.name for row in usage.skills), project_names(usage)
    labels = []
    for row in sorted(usage.skills, key=lambda row: (row.status == "absent", row.status == "host")):
        whose = projects[row.project] if row.project else ", ".join(row.hosts)
        is_ambiguous = counts[row.name] > 1 and row.installed
        labels.append((f"{row.name} ({whose})" if is_ambiguous else row.name, row))
    return labels


def extent(usage: Usage) -> str:
    """How much history there is, and what narrowed it."""
    filters = [f"in {project_names(usage)[usage.project]}"] if usage.project else []
    filters += [f"since {day(usage.since)}"] if usage.since else []
    found = "No session was found."
    if usage.sessions:
        found = (
            f"{plural(usage.sessions, 'session')} in {plural(usage.projects, 'project')}, "
            f"from {day(usage.first_activity)} to {day(usage.last_activity)}."
        )
    if not filters:
        return found
    return f"Counting only {' '.join(filters)}. {found} Advice and status rest on all your history."


def nothing_found(usage: Usage) -> str:
    """What was looked for, where, and what to do. Empty if there is something to report."""
    if usage.actions:
        return ""
    folders = joined([f"{host.title} ({_from_home(host.folder)})" for host in usage.hosts])
    if not usage.skills:
        return (
            f"No Skill is installed or was used. Looked in your projects, and in {folders}. "
            "A Skill is a folder with a SKILL.md; `ak skills doctor` says why one does not load."
        )
    if not usage.sessions and not (usage.project or usage.since):
        return (
            f"Looked for the sessions of {folders}. "
            "Work with your Skills for a few days, and run this again."
        )
    return ""


def about_actions(usage: Usage) -> str:
    text = "`ak skills usage --dismiss ID` puts a line away until it has a new cause."
    if any(" skills learn " in action.command for action in usage.actions):
        return f"`learn` asks first, then has your own model read the uses and draft a fix. {text}"
    return text


def nothing_to_do(usage: Usage) -> str:
    dismissed = f" You dismissed {plural(usage.dismissed, 'line')}." if usage.dismissed else ""
    return f"Nothing to do.{dismissed}"


def outcome(change: BeforeAndAfter) -> str:
    """Whether a change helped, with the counts that say so."""
    return (
        f"{VERDICTS[change.verdict]}. Before {day(change.applied_at)}: "
        f"{fared_in_words(change.before)}. Since: {fared_in_words(change.after)}."
    )


def version_name(version: SkillVersion) -> str:
    since = day(version.since) if version.since else "not used yet"
    return f"{since} (now)" if version.current else since


def outcomes(usage: Usage) -> list[tuple[str, str]]:
    """What came of each Skill that `ak` made or changed, by the Skill's label."""
    return [
        (label, outcome(row.change) if row.change else _creation(row))
        for label, row in labelled(usage)
        if row.change or row.created_at
    ]


def _creation(row: SkillUsage) -> str:
    if not row.created_at:
        return ""
    return f"Made from your repeated requests on {day(row.created_at)}: {fared_in_words(row)}."


def repeated(repeat: RepeatedRequest) -> str:
    return (
        f"You made one request in at least {repeat.sessions:,} sessions, with no Skill. "
        "Your own model can judge whether it deserves one:"
    )


def costliest(usage: Usage) -> str:
    """The Skills that take the largest shares of all tokens; empty if none are recorded."""
    spent = sorted(labelled(usage), key=lambda each: -each[1].tokens.total)[:_MOST_NAMES]
    shares = [f"{label} ({share(row, usage)})" for label, row in spent if row.tokens.total]
    if not shares:
        return ""
    total = amount(usage.tokens.total)
    return f"Skills took {total} tokens. The most went to {joined(shares)}."


def share(row: SkillUsage, usage: Usage) -> str:
    part = row.tokens.total / usage.tokens.total
    return f"{part:.0%}" if part >= 0.01 else "under 1%"


def notes(usage: Usage) -> str:
    """How often the hook's notes led anywhere; empty if it made none."""
    made = sum(row.notes for row in usage.skills)
    followed = sum(row.notes_followed for row in usage.skills)
    if not made:
        return ""
    return f"The hook named a Skill {plural(made, 'time')}, and a use followed {followed:,}."


def host_title(name: str, usage: Usage) -> str:
    return next((host.title for host in usage.hosts if host.name == name), name)


def listing_place(listing: ListingUsage, usage: Usage, projects: dict[str, str]) -> str:
    where = f" in {projects[listing.project]}" if listing.project else ", user-wide"
    return host_title(listing.host, usage) + where


def listing_fill(listing: ListingUsage) -> str:
    """What a host really sends, its limit, and what it leaves out."""
    limit = f"{'probably ' if not listing.certain else ''}{listing.budget:,}"
    text = (
        f"{plural(listing.skills, 'Skill')}, {listing.described:,} with a description. "
        f"{listing.sent_characters:,} characters are sent, with any Skills of the host's own; "
        f"{f'the limit is {limit}' if listing.budget else 'there is no limit'}."
    )
    if listing.dropped:
        dropped = plural(listing.dropped, "description")
        text += f" It drops {dropped}, as all would need {listing.needed_characters:,}."
    return text


def facts(row: SkillUsage, usage: Usage) -> Iterable[tuple[str, str]]:
    """What there is to say of one Skill beyond its columns, each under a short title."""
    starters = {
        "you": row.by_user,
        "the model": row.by_model,
        "another Skill": row.by_skill,
        "an agent": row.by_agent,
    }
    classes = row.failure_classes.items()
    found = {
        "Status": f"{STATUSES[row.status].title}. {STATUSES[row.status].meaning}",
        "Why": row.withheld,
        "Hosts": joined([host_title(name, usage) for name in row.hosts]),
        "Started by": joined([f"{who} ({count:,})" for who, count in starters.items() if count]),
        "Named by": joined(row.called_by),
        "Failures": joined([f"{name.replace('_', ' ')} ({count:,})" for name, count in classes]),
        "Refused": f"{plural(row.refusals, 'call')}, as the host lacked it" if row.refusals else "",
        "Tokens": _tokens(row, usage),
        "Listed": _listed(row),
        "Origin": _creation(row),
        "Last change": outcome(row.change) if row.change else "",
    }
    return [(title, text) for title, text in found.items() if text]


def lesson_in_words(lesson: LessonSummary) -> str:
    state = lesson.state.replace("_", " ").capitalize()
    text = f"{state}. {_LESSON_KINDS.get(lesson.kind, lesson.kind)} in {plural(lesson.uses, 'use')}"
    if lesson.state == "applied":
        text += f"; in {lesson.recurred or 'none'} since it was applied"
    return f"{text}."


def _tokens(row: SkillUsage, usage: Usage) -> str:
    tokens = row.tokens
    if not tokens.total:
        return ""
    return (
        f"{amount(tokens.total)}, a share of {share(row, usage)}: "
        f"{amount(tokens.input or 0)} read, {amount(tokens.cached or 0)} reread from the cache, "
        f"{amount(tokens.output or 0)} written"
    )


def _listed(row: SkillUsage) -> str:
    if not row.sent_characters:
        return ""
    how = "with its description" if row.described else "by name alone"
    return f"{how}, in {row.sent_characters:,} characters sent with every request"


def _from_home(path: str) -> str:
    home = os.path.expanduser("~")
    return f"~{path.removeprefix(home)}" if path.startswith(home + os.sep) else path
