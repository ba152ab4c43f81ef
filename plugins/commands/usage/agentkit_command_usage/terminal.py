"""The report as lines of text: all Skills, or one in detail."""

from collections.abc import Iterator, Sequence

from agentkit.sdk.output import Heading, table, wrap
from agentkit.sdk.text import one_line, plural
from agentkit_command_usage import wording
from agentkit_command_usage.model import SkillUsage, Usage, Week
from agentkit_command_usage.wording import COLUMNS, COUNTS, STATUSES, VERDICTS, cell

_MOST_NAMES, _MOST_LISTINGS, _MOST_WEEKS = 12, 3, 12
_APART = ("host", "absent")
_BAR = 30


def overview(usage: Usage) -> Iterator[str]:
    if missing := wording.nothing_found(usage):
        yield from wrap(one_line(missing))
    else:
        yield from _actions(usage)
    yield ""
    named = wording.labelled(usage)
    if usage.repeat:
        yield Heading("A new Skill?")
        yield from wrap(wording.repeated(usage.repeat))
        yield f"    $ {usage.repeat.command}"
        yield ""
    if outcomes := wording.outcomes(usage):
        yield Heading("Did it help?")
        for label, outcome in outcomes:
            yield from wrap(f"{one_line(label)}: {outcome}", "  ", "    ")
        yield ""
    yield from _tables([(label, row) for label, row in named if _has_counts(row)])
    yield from _by_status([(label, row) for label, row in named if not _has_counts(row)])
    yield from _listings(usage)
    for sentence in filter(None, [wording.costliest(usage), wording.notes(usage)]):
        yield from wrap(one_line(sentence))
    yield from wrap(one_line(wording.extent(usage)))


def detail(usage: Usage) -> Iterator[str]:
    if usage.actions:
        yield from _actions(usage)
        yield ""
    projects = wording.project_names(usage)
    for label, row in wording.labelled(usage):
        yield Heading(one_line(label))
        if row.description:
            yield from wrap(one_line(row.description, 240))
        yield ""
        yield from table(_titles(list(COLUMNS)), [[cell(row, column) for column in COLUMNS]])
        yield ""
        for title, text in wording.facts(row, usage):
            yield from wrap(one_line(text), f"{title:<13}")
        yield ""
        yield from _weeks(row, usage.weeks)
        if row.projects:
            rows = ([one_line(projects[p.project], 40), *_counts(p)] for p in row.projects)
            yield from table(["PROJECT", *_titles(COUNTS)], rows)
            yield ""
        yield from _versions(row)
        if row.lessons:
            yield Heading("Lessons")
            yield from (f"  {each.id}  {wording.lesson_in_words(each)}" for each in row.lessons)
            yield ""
    yield from wrap(one_line(wording.extent(usage)))


def _actions(usage: Usage) -> Iterator[str]:
    if not usage.actions:
        yield Heading(wording.nothing_to_do(usage))
        return
    yield Heading("Worth doing")
    for number, action in enumerate(usage.actions, 1):
        yield from wrap(f"{one_line(action.summary)} [{action.id}]", f"{number:>2}. ")
        yield f"    $ {action.command}"
    yield from wrap(wording.about_actions(usage), "    ")


def _has_counts(row: SkillUsage) -> bool:
    return bool(row.uses or row.troubles or row.misses)


def _titles(columns: Sequence[str]) -> list[str]:
    return [COLUMNS[column].title.upper() for column in columns]


def _counts(row: object) -> list[str]:
    return [cell(row, column) for column in COUNTS]


def _tables(active: Sequence[tuple[str, SkillUsage]]) -> Iterator[str]:
    """One table of the installed Skills, one of the host's own, and one of those that are gone."""
    groups: dict[str, list[list[str]]] = {}
    for label, row in active:
        title = STATUSES[row.status].title if row.status in _APART else "Skill"
        cells = [one_line(label, 40), *(cell(row, column) for column in COLUMNS)]
        groups.setdefault(title.upper(), []).append(cells)
    for title, rows in groups.items():
        yield from table([title, *_titles(list(COLUMNS))], rows)
        yield ""


def _by_status(quiet: Sequence[tuple[str, SkillUsage]]) -> Iterator[str]:
    """The Skills with nothing to count. One that is in use is here only because of a filter."""
    for status, term in STATUSES.items():
        names = [label for label, row in quiet if row.status == status]
        if not names:
            continue
        if names[_MOST_NAMES + 1 :]:
            shown = f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES:,} more"
        else:
            shown = ", ".join(names)
        title = "Used outside this filter" if status == "used" else term.title
        yield from wrap(f"{title} ({len(names):,}): {one_line(shown)}", "", "  ")
    if quiet:
        yield ""


def _listings(usage: Usage) -> Iterator[str]:
    if usage.listings:
        yield Heading(wording.LISTINGS)
        projects = wording.project_names(usage)
        for each in usage.listings[:_MOST_LISTINGS]:
            text = f"{wording.listing_place(each, usage, projects)}: {wording.listing_fill(each)}"
            yield from wrap(one_line(text), "  ", "    ")
        yield ""


def _weeks(row: SkillUsage, weeks: Sequence[Week]) -> Iterator[str]:
    """Its last weeks with any use, and the quiet ones between them."""
    if not row.weeks:
        return
    own = {week.start: week for week in row.weeks}
    span = [week.start for week in weeks if min(own) <= week.start <= max(own)]
    shown = [own.get(monday) or Week(start=monday) for monday in span[-_MOST_WEEKS:]]
    tallest = max(week.uses for week in shown) or 1
    scale = min(1, _BAR / tallest)
    rows = ([str(w.start), *_counts(w), "#" * round(w.uses * scale)] for w in shown)
    yield from table(["WEEK OF", *_titles(COUNTS), ""], rows)
    if earlier := row.uses - sum(week.uses for week in shown):
        yield f"Before these weeks: {plural(earlier, 'use')}."
    yield ""


def _versions(row: SkillUsage) -> Iterator[str]:
    if not row.versions:
        return
    columns = [*COUNTS, "tokens_per_use"]
    rows = (
        [
            wording.version_name(version),
            *(cell(version, column) for column in columns),
            VERDICTS[version.verdict] if version.verdict else "",
        ]
        for version in row.versions
    )
    yield from table(["VERSION SEEN FROM", *_titles(columns), "DID IT HELP?"], rows)
    yield ""
