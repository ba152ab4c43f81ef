"""Which unused Skills to switch off, so that the host shows the descriptions of those in use."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from agentkit.sdk.skills import Skill
from agentkit.sdk.text import plural
from agentkit_command_usage.dossiers import Dossier, Dossiers
from agentkit_command_usage.places import HostFolder, home_folder
from agentkit_command_usage.suggestion import DraftAdvice, skills_command
from agentkit_command_usage.wording import some

# With less than this, the job that a Skill is for may simply not have come up yet.
_SESSIONS, _PERIOD = 20, timedelta(days=14)


def make_room(
    dossiers: Dossiers, places: Sequence[HostFolder], recent: datetime
) -> Iterator[DraftAdvice]:
    """A suggestion for each place that the user has worked in since `recent`, if any helps."""
    for place in places:
        if any(session.ended >= recent for session in dossiers.sessions[place]) and place.dropped:
            yield from _in_place(dossiers, place)


def _in_place(dossiers: Dossiers, place: HostFolder) -> Iterator[DraftAdvice]:
    of = {skill.command: dossiers.by_key[skill.path] for skill in place.skills}
    wanted = {name for name in place.dropped if of[name].last_use}
    if not wanted:
        return
    spoken_of = _names_with_a_trace(dossiers)
    # A Skill whose description the model does not see takes little room, and has had no chance.
    idle = [
        skill
        for skill in place.skills
        if skill.command in place.listing.described
        and skill.bare_name.lower() not in spoken_of
        and not place.host.cannot_disable(skill)
        and _had_its_chance(dossiers, of[skill.command])
    ]
    idle.sort(key=lambda skill: -place.sent[skill.command])

    def regained(count: int) -> set[str]:
        gone = {skill.command for skill in idle[:count]}
        kept = (skill for skill in place.skills if skill.command not in gone)
        return wanted & place.listing_of(kept).described

    most = len(regained(len(idle)))
    fewest = bisect_left(range(len(idle)), most, key=lambda count: len(regained(count)))
    if gain := regained(fewest):
        by_use = sorted(gain, key=lambda name: (-len(of[name].activity.uses), name))
        yield _suggestion(dossiers, place, idle[:fewest], by_use)


def _names_with_a_trace(dossiers: Dossiers) -> set[str]:
    """The names of all Skills that are in use, or that anyone spoke of or edited.

    A host's setting goes by name, so it would switch off a namesake too.
    """
    names = {each.name for each in dossiers if each.is_in_use}
    for episode in dossiers.history:
        names.update(moment.skill for moment in episode.moments if moment.kind != "note")
    return {name.lower().rpartition(":")[2] for name in names}


def _had_its_chance(dossiers: Dossiers, dossier: Dossier) -> bool:
    times = [session.started for session in dossiers.sessions_with(dossier)]
    enough = len(times) >= _SESSIONS and max(times) - min(times) >= _PERIOD
    return enough and dossiers.status(dossier) == "unused"


def _suggestion(
    dossiers: Dossiers, place: HostFolder, idle: Sequence[Skill], gain: Sequence[str]
) -> DraftAdvice:
    names = [skill.command for skill in idle]
    had = [len(list(dossiers.sessions_with(dossiers.by_key[skill.path]))) for skill in idle]
    sessions = plural(min(had), "session") + (" or more" if min(had) < max(had) else "")
    where = "" if place.folder == home_folder() else f" in {os.path.basename(place.folder)}"
    summary = (
        f"Switch off {some(names)}: never used in {sessions}. {place.host.title} then has room"
        f"{where} to tell its model what {some(gain)} {'are' if gain[1:] else 'is'} for."
    )
    command = skills_command("disable", names, place)
    uses = sum(len(dossiers.by_key[place.by_name[n.lower()].path].activity.uses) for n in gain)
    return DraftAdvice("prune", place.host.name, names, summary, command, [*names, *gain], uses)
