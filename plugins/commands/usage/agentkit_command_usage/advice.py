"""Choosing the few things that are worth doing, each with the command that starts it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agentkit import find_host
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import plural
from agentkit_command_usage.model import Action, SkillUsage

_MOST_FIXES = 3
_MOST_NAMES = 3


class Crowding(NamedTuple):
    """What the unused Skills cost in one host's listing for one project."""

    host: str
    project: str
    unused: list[SkillUsage]
    pushed_out: list[str]
    """The Skills whose descriptions would be shown if the unused ones were gone."""
    sessions: int
    """How many could have used them."""


def advise(
    skills: Sequence[SkillUsage], crowdings: Sequence[Crowding], waiting: Mapping[str, Skill]
) -> list[Action]:
    """`waiting` holds the Skills that a kit offers and that are not installed, by name."""
    return [*_undo(skills), *_fix(skills), *_prune(crowdings), *_install(skills, waiting)]


def _undo(skills: Sequence[SkillUsage]) -> Iterator[Action]:
    for row in skills:
        if row.change and row.change.verdict == "worse":
            summary = f"{row.name} has gone wrong more often since it was changed."
            words = ["evolution", "rollback", row.change.candidate.rpartition(":")[2][:12]]
            yield Action(kind="undo", skills=[row.name], summary=summary, command=_command(words))


def _need(row: SkillUsage) -> float:
    """A correction is the user's own verdict, so it counts for more than a command that failed."""
    return row.current.corrections + row.current.failures / 3 + row.current.misses


def _fix(skills: Sequence[SkillUsage]) -> Iterator[Action]:
    needy = [row for row in skills if row.installed and _need(row) >= 1]
    # Among those with much evidence, the ones that go wrong often come before the ones used often.
    needy.sort(key=lambda row: -(_need(row) ** 2) / (row.current.uses + _need(row)))
    for row in needy[:_MOST_FIXES]:
        now = row.current
        counts = [(now.corrections, "correction", ""), (now.failures, "failure", "")]
        troubles = [plural(*each) for each in [*counts, (now.misses, "miss", "misses")] if each[0]]
        when = " since it was changed" if row.change else ""
        summary = f"Fix {row.name}: {_joined(troubles)} in {plural(now.uses, 'use')}{when}."
        words = ["edit", row.name, *([] if row.project else ["--all-projects"])]
        command = _command(words, row.hosts[0], row.project)
        yield Action(kind="fix", skills=[row.name], summary=summary, command=command)


def _prune(crowdings: Sequence[Crowding]) -> Iterator[Action]:
    known = (each for each in crowdings if each.unused and each.sessions)
    worst = max(known, key=lambda each: (len(each.pushed_out), len(each.unused)), default=None)
    if worst is None:
        return
    unused = sorted(worst.unused, key=lambda row: (not row.described, -row.listing_characters))
    names, size = [row.name for row in unused], sum(row.listing_characters for row in unused)
    if worst.pushed_out:
        gain = f"That makes room for the description of {_some(worst.pushed_out)}."
        command = _command(["doctor"], worst.host, worst.project)
    else:
        gain = f"That saves up to {size:,} characters a request."
        command = _command(["show", names[0], "--as-host"], worst.host, unused[0].project)
    summary = f"Remove {_some(names)}: not used in {plural(worst.sessions, 'session')}. {gain}"
    yield Action(kind="prune", skills=names, summary=summary, command=command)


def _install(skills: Sequence[SkillUsage], waiting: Mapping[str, Skill]) -> Iterator[Action]:
    wanted = [row for row in skills if row.refusals and not row.installed]
    for row in sorted(wanted, key=lambda row: -row.refusals)[:_MOST_FIXES]:
        summary = f"{row.name} was asked for {plural(row.refusals, 'time')}, and is not installed."
        offer = waiting.get(row.name)
        words = ["route", row.name.replace("-", " ").strip(), "--as-host"]
        if offer and offer.kit:
            words = ["install", f"{offer.kit}/{offer.alias}"]
        yield Action(kind="install", skills=[row.name], summary=summary, command=_command(words))


def _command(words: list[str], host: str = "", project: str | None = None) -> str:
    """A line to paste, which works from the folder that the report was made in."""
    runtime = [] if host in ("", find_host().name) else ["--runtime", host]
    line = shlex.join(["ak", "skills", *words, *runtime])
    if project is None or (os.getcwd() + os.sep).startswith(project + os.sep):
        return line
    below_home = project.removeprefix(os.path.expanduser("~/"))
    return f"cd {'~/' * (below_home != project)}{shlex.quote(below_home)} && {line}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return _joined([*names[:_MOST_NAMES], f"{more} more"] if more > 1 else names)


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
