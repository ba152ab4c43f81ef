"""From a Skill's dossier to its row of the report. Every count comes from `agentkit.Counts`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from agentkit import Counts, Episode, Episodes, Moment, agentkit_home
from agentkit.sdk.evidence import Tokens
from agentkit_command_usage.dossiers import Activity, Dossier, Dossiers
from agentkit_command_usage.model import (
    BeforeAndAfter,
    Fared,
    LessonSummary,
    ProjectUsage,
    SkillUsage,
    SkillVersion,
    TokenCounts,
    Week,
    compare,
)


def skill_row(
    dossier: Dossier,
    dossiers: Dossiers,
    shown: Activity,
    change: BeforeAndAfter | None,
    lessons: list[LessonSummary],
    created_at: datetime | None,
) -> SkillUsage:
    """`shown` is the part of its activity that passes the report's filters."""
    moments = [moment for _, moment in shown.moments]
    invokers = Counter(moment.detail for moment in moments if moment.kind == "use")
    kinds = Counter(moment.kind for moment in moments)
    place, skill = dossier.install or (None, None)
    listing = place.listing if place else None
    return SkillUsage(
        **Counts.of(moments)._asdict(),
        name=dossier.name,
        installed=skill is not None,
        status=dossiers.status(dossier),
        withheld=skill.withheld if skill and dossier.is_off else "",
        project=place.folder if place and skill and place.owns(skill) else None,
        path=skill.path if skill else None,
        description=skill.description if skill else "",
        hosts=sorted(dossier.hosts),
        by_user=invokers["user"],
        by_model=invokers["model"],
        by_skill=invokers["skill"],
        by_agent=invokers["agent"],
        called_by=dossier.called_by,
        last_use=dossier.last_use,
        tokens=tokens_of(shown.uses),
        tokens_per_use=tokens_per_use(shown.uses),
        failure_classes=Counter(moment.detail for moment in moments if moment.kind == "failure"),
        refusals=kinds["refused"],
        notes=kinds["note"],
        notes_followed=_notes_followed(shown),
        listing_characters=listing.sizes.get(skill.command, 0) if listing and skill else 0,
        sent_characters=place.sent.get(skill.command, 0) if place and skill else 0,
        described=bool(listing and skill and skill.command in listing.described),
        created_at=created_at,
        change=None if created_at and change and change.applied_at == created_at else change,
        weeks=weeks_of(moments),
        projects=_projects(shown),
        versions=_versions(dossier, dossiers.history),
        lessons=lessons,
    )


def fared(moments: Iterable[Moment]) -> Fared:
    return Fared(**Counts.of(moments)._asdict())


def tokens_of(episodes: Iterable[Episode]) -> TokenCounts:
    total = Tokens.total(episode.tokens for episode in episodes)
    return TokenCounts(**total._asdict()) if total else TokenCounts()


def tokens_per_use(uses: Iterable[Episode]) -> int | None:
    known = [sum(use.tokens) for use in uses if use.tokens]
    return round(sum(known) / len(known)) if known else None


def monday_of(time: datetime) -> date:
    """In the user's time zone."""
    day = time.astimezone().date()
    return day - timedelta(days=day.weekday())


def weeks_of(moments: Iterable[Moment]) -> list[Week]:
    """The weeks in which something was counted, oldest first."""
    by_week: dict[date, list[Moment]] = defaultdict(list)
    for moment in moments:
        by_week[monday_of(moment.time)].append(moment)
    counts = {monday: Counts.of(by_week[monday]) for monday in sorted(by_week)}
    return [Week(start=monday, **each._asdict()) for monday, each in counts.items() if any(each)]


def without_gaps(weeks: Sequence[Week], first: date, last: date) -> list[Week]:
    """Every week from the Monday `first` to the Monday `last`, and any of `weeks` beyond them."""
    known = {week.start: week for week in weeks}
    first, last = min([first, *known]), max([last, *known])
    mondays = (first + timedelta(weeks=n) for n in range((last - first).days // 7 + 1))
    return [known.get(monday) or Week(start=monday) for monday in mondays]


def changes_in_force(dossiers: Dossiers) -> dict[Dossier, BeforeAndAfter]:
    """The latest change that `ak` applied to each Skill, unless it was rolled back."""
    if not Path(agentkit_home()).is_dir():
        return {}
    from agentkit import list_candidates  # slow to import

    changes: dict[Dossier, BeforeAndAfter] = {}
    for event in list_candidates().in_force:
        project = str(event.project) if event.project else None
        named = [
            dossier
            for alias in event.names
            for dossier in dossiers
            if dossier.is_named(event.runtime, alias, project)
        ]
        if not named:
            continue
        # A plugin's Skill is changed in a fork, so the original's history is the fork's "before".
        original, changed = named[0], named[-1]
        changes[changed] = BeforeAndAfter(
            candidate=event.candidate_id,
            applied_at=event.at,
            before=fared(each for _, each in original.activity.moments if each.time < event.at),
            after=fared(each for _, each in changed.activity.moments if each.time >= event.at),
        )
    return changes


def _notes_followed(activity: Activity) -> int:
    last_line = {s.id: moment.first for s, moment in activity.moments if moment.kind == "use"}
    return sum(
        moment.kind == "note" and moment.first <= last_line.get(session.id, 0)
        for session, moment in activity.moments
    )


def _projects(activity: Activity) -> list[ProjectUsage]:
    by_project: dict[str, list[Moment]] = defaultdict(list)
    for session, moment in activity.moments:
        by_project[session.project].append(moment)
    counts = {project: Counts.of(moments) for project, moments in by_project.items()}
    rows = [
        ProjectUsage(project=name, **each._asdict()) for name, each in counts.items() if any(each)
    ]
    return sorted(rows, key=lambda row: (-row.uses, row.project))


def _versions(dossier: Dossier, history: Episodes) -> list[SkillVersion]:
    if all(use.current for use in dossier.activity.uses):
        return []
    sessions = {id(session): session for session, _ in dossier.activity.moments}
    uses = {use.id: use for use in dossier.activity.uses}
    versions: list[SkillVersion] = []
    for version in replace(history, sessions=tuple(sessions.values())).versions(dossier.key):
        counts = version.counts._asdict()
        versions.append(
            SkillVersion(
                **counts,
                since=version.since,
                current=version.current,
                tokens_per_use=tokens_per_use(uses[id] for id in version.episodes),
                verdict=compare(versions[-1], Fared(**counts)) if versions else None,
            )
        )
    return versions
