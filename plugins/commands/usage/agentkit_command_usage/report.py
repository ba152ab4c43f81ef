"""The Python API: `skill_usage` gives the report, and `dismiss_advice` puts lines of it away."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches

from agentkit import Episodes, find_project, read_episodes
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import is_within
from agentkit.sdk.output import Progress
from agentkit.sdk.text import one_line
from agentkit_command_usage import figures
from agentkit_command_usage.advice import Adviser
from agentkit_command_usage.dismissals import Dismissals, read_dismissals, store_dismissals
from agentkit_command_usage.dossiers import Activity, Dossier, Dossiers, activity_in
from agentkit_command_usage.lessons import Lessons
from agentkit_command_usage.model import AdviceLine, ListingUsage, SearchedHost, Usage, Week
from agentkit_command_usage.places import HostFolder, home_folder
from agentkit_command_usage.repeats import Proposals
from agentkit_command_usage.suggestion import DraftAdvice

# A list that can be finished. The next lines move up as these are done.
_MOST_ACTIONS = 5


def skill_usage(
    project: str | None = None,
    since: datetime | None = None,
    progress: Progress | None = None,
    *,
    skill: str | None = None,
) -> Usage:
    """How each Skill has fared in all projects and hosts, and what is worth doing.

    `project` (a registered name or a folder) and `since` narrow the counts, but advice always rests
    on the whole history. `skill` keeps only the Skills of that name.
    """
    folder = _project_folder(project)
    dossiers = Dossiers(read_episodes(progress=progress), folder or _folder_here())
    history = dossiers.history
    if project or since:
        history = read_episodes(project=project, since=since, progress=progress)
    activity = activity_in(history.sessions)
    places = [each for each in dossiers.sessions if not folder or is_within(each.folder, folder)]
    chosen = [d for d in dossiers if d.key in activity or not d.installs.keys().isdisjoint(places)]
    if skill is not None:
        chosen, places = _named(skill, chosen), []

    lessons, proposals, changes = Lessons(), Proposals(), figures.changes_in_force(dossiers)
    rows = [
        figures.skill_row(
            each,
            dossiers,
            shown=activity.get(each.key, Activity()),
            change=changes.get(each),
            lessons=lessons.of(each),
            created_at=proposals.created_at(each),
        )
        for each in chosen
    ]
    rows.sort(key=lambda row: (-row.uses, -row.troubles - row.misses, row.unused, row.name))
    warnings = [*dossiers.warnings, *dossiers.history.warnings, *lessons.warnings]
    warnings += proposals.warnings
    dismissals = _dismissals(warnings)
    suggestions = Adviser(dossiers, lessons, proposals, changes).suggestions(chosen, places)
    return Usage(
        sessions=len(history.sessions),
        projects=len({session.project for session in history.sessions}),
        first_activity=min((session.started for session in history.sessions), default=None),
        last_activity=max((session.ended for session in history.sessions), default=None),
        project=folder,
        since=since and since.astimezone(UTC),
        tokens=figures.tokens_of(episode for episode in history if episode.skill),
        actions=_actions(each for each in suggestions if not dismissals.covers(each)),
        dismissed=len({each.id for each in suggestions if dismissals.covers(each)}),
        repeat=proposals.largest_repeat(history) if skill is None else None,
        skills=rows,
        weeks=_weeks(history, [activity[each.key] for each in chosen if each.key in activity]),
        listings=_listings(places),
        hosts=[
            SearchedHost(name=h.name, title=h.title, folder=h.home())
            for h in dossiers.hosts.values()
        ],
        warnings=[warning.to_json() for warning in dict.fromkeys(warnings)],
    )


def dismiss_advice(*ids: str, progress: Progress | None = None) -> list[AdviceLine]:
    """Put these lines away until they have a new cause. With an unknown id, none is."""
    dossiers = Dossiers(read_episodes(progress=progress), _folder_here())
    adviser = Adviser(dossiers, Lessons(), Proposals(), figures.changes_in_force(dossiers))
    suggestions = adviser.suggestions(list(dossiers), list(dossiers.sessions))
    wanted = [id.strip().lower() for id in ids]
    for id in wanted:
        if not any(each.id == id for each in suggestions):
            message = f'No advice has the id "{one_line(id, 40)}".'
            remedy = "`ak skills usage` shows each line's id."
            raise AkError("usage.advice_not_found", message, Exit.NOT_FOUND, remedy)
    chosen = [each for each in suggestions if each.id in wanted]
    store_dismissals(chosen)
    return list({each.id: each.as_action() for each in reversed(chosen)}.values())


def _project_folder(project: str | None) -> str | None:
    return str(find_project(project, or_folder=True).main) if project else None


def _folder_here() -> str:
    """The project around the working directory, or else the home folder."""
    try:
        return str(find_project(None, or_folder=True).main)
    except AkError:
        return home_folder()


def _named(name: str, dossiers: Sequence[Dossier]) -> list[Dossier]:
    """By the whole name if any has it, and else by the part after a plugin's name."""
    wanted = name.strip().lstrip("/$").lower()
    exact = [each for each in dossiers if each.name.lower() == wanted]
    if found := exact or [each for each in dossiers if each.name.lower().endswith(f":{wanted}")]:
        return found
    message = f'No Skill named "{one_line(name, 64)}" is installed, or shows in these sessions.'
    close = get_close_matches(wanted, {each.name for each in dossiers})
    remedy = f"Did you mean {' or '.join(close)}?" if close else "`ak skills usage` lists them."
    raise AkError("skill.not_found", message, Exit.NOT_FOUND, remedy)


def _dismissals(warnings: list[Notice]) -> Dismissals:
    """A damaged file costs a warning, and not the report."""
    try:
        return read_dismissals()
    except AkError as error:
        warnings.append(Notice(error.code, str(error)))
        return Dismissals()


def _actions(ranked: Iterable[DraftAdvice]) -> list[AdviceLine]:
    """The best line about each subject."""
    best: dict[str, DraftAdvice] = {}
    for suggestion in ranked:
        best.setdefault(suggestion.subject, suggestion)
    return [each.as_action() for each in best.values()][:_MOST_ACTIONS]


def _weeks(history: Episodes, activities: Iterable[Activity]) -> list[Week]:
    if not history.sessions:
        return []
    weeks = figures.weeks_of(moment for each in activities for _, moment in each.moments)
    first = figures.monday_of(min(session.started for session in history.sessions))
    return figures.without_gaps(weeks, first, figures.monday_of(datetime.now(UTC)))


def _listings(places: Iterable[HostFolder]) -> list[ListingUsage]:
    """The fullest first. A project that adds nothing to the user's own list is left out."""
    listed = [place for place in places if place.listing.sizes]
    usual = {p.host.name: p.listing for p in listed if p.folder == home_folder()}
    found = [
        place.listing_usage()
        for place in listed
        if place.folder == home_folder() or place.listing != usual.get(place.host.name)
    ]
    return sorted(found, key=lambda each: (-each.dropped, -each.sent_characters))
