"""What was said and done at some lines of a session, for the user's own eyes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, NamedTuple

import typer

from agentkit import Moment, Redactor, find_project, load_redactor, read_episodes, read_session
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Event,
    HostNote,
    Interruption,
    SkillUse,
    ToolRun,
    Topic,
    UserWords,
)
from agentkit.sdk.output import Heading, out
from agentkit.sdk.redaction import NUMBER, SECRET
from agentkit.sdk.text import printable

_CITATION = re.compile(r"([^:@]+):([1-9][0-9]{0,11})(?:-([1-9][0-9]{0,11}))?")
_ID = re.compile(r"e-[0-9a-f]{8}|[0-9a-f]{16}")


class CitedLine(NamedTuple):
    """Something that was said or done at a line."""

    line: int
    role: str
    """`user`, `agent`, `skill`, `call`, `output`, `error` or `interruption`."""
    text: str
    citation: str
    """The one that it was asked for by."""


def show_session(
    citation: str, *more: str, project: str | None = None, all_projects: bool = False
) -> list[CitedLine]:
    """The lines of each `<id>:<from>-<to>`, evidence id or episode id, without secrets."""
    citations = (citation, *more)
    ids = {each for each in citations if _ID.fullmatch(each)}
    places = _places_of(ids, project, all_projects) if ids else {}
    wanted = [(each, *_parsed(places.get(each, each))) for each in citations]
    rules, shown = load_redactor(SECRET, NUMBER), []
    for asked, session, lines in wanted:
        events = read_session(session, lines, project=project, all_projects=all_projects)
        earlier = read_session(
            session, range(1, lines.stop), project=project, all_projects=all_projects
        )
        secrets = rules.knowing(map(_texts, earlier))
        shown += [
            CitedLine(line, role, secrets.redact(printable(text)).text, asked)
            for line, role, text in _said(_chosen(events, lines), lines, secrets)
        ]
    return shown


def _parsed(citation: str) -> tuple[str, range]:
    cited = _CITATION.fullmatch(citation)
    if not cited or not (lines := range(int(cited[2]), int(cited[3] or cited[2]) + 1)):
        message = "Give an evidence id, or a session and its lines, such as 7c1e40b2:5-8."
        raise AkError("session.invalid_selector", message, Exit.USAGE)
    return cited[1], lines


def _places_of(ids: set[str], project: str | None, all_projects: bool) -> dict[str, str]:
    """The citation that each id stands for."""
    places = {}
    place = None if all_projects else find_project(project)
    for episode in read_episodes(project=place, write_cache=False):
        places[episode.id] = f"{episode.session}:{episode.first}-{episode.last}"
        # Whether a request was missed depends on the Skill asked about, so any may have been.
        requests = [
            Moment("miss", "", each.time, each.line, each.line, session=episode.session)
            for each in episode.prompts
        ]
        for moment in (*requests, *episode.moments):
            places[moment.evidence_id] = f"{moment.session}:{moment.first}-{moment.last}"
    if unknown := sorted(ids - places.keys()):
        remedy = "Take the id from `ak skills improve`. For another project's, add --all-projects."
        raise AkError(
            "session.not_found", f"No evidence has the id {unknown[0]}.", Exit.NOT_FOUND, remedy
        )
    return places


def _texts(event: Event) -> tuple[str, str]:
    """What was said or called, and a call's output. Either may give away a later line's secret."""
    if isinstance(event, ToolRun):
        return printable(event.target), printable(event.output)
    return printable(event.text) if isinstance(event, UserWords | AgentText) else "", ""


def _chosen(events: Sequence[Event], lines: range) -> list[Event]:
    """Calls that are sent together have their lines mixed, so each is taken with its own result."""
    runs = [event for event in events if isinstance(event, ToolRun)]
    exact = [run for run in runs if (run.call_line, run.line) == (lines[0], lines[-1])]
    kept = exact or [run for run in runs if run.call_line in lines] or runs
    chosen = [*(event for event in events if not isinstance(event, ToolRun)), *kept]
    return sorted(chosen, key=lambda event: getattr(event, "call_line", event.line))


def _said(
    events: Iterable[Event], lines: range, secrets: Redactor
) -> Iterator[tuple[int, str, str]]:
    for event in events:
        match event:
            case ToolRun():
                if event.call_line in lines:
                    yield event.call_line, "call", _call(event)
                output = secrets.redact_output(event.target, printable(event.output))
                yield event.line, "error" if event.failed else "output", output.text
            case UserWords(line, text) | HostNote(line, Topic.ANSWER, text):
                yield line, "user", text
            case AgentText(line, text) | HostNote(line, Topic.QUESTION, text):
                yield line, "agent", text
            case SkillUse(line, name):
                yield line, "skill", name
            case Interruption():
                yield event.line, "interruption", event.target


def _call(run: ToolRun) -> str:
    """A command speaks for itself. Any other call needs its tool's name."""
    if run.action is Action.COMMAND and run.target:
        return run.target
    return f"{run.tool or run.action} {run.target}".strip()


def show(
    citations: Annotated[
        list[str],
        typer.Argument(metavar="CITATION...", help="Such as 7c1e40b2:5-8, or an evidence id."),
    ],
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="A registered project, instead of this one.")
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="The session may be of any of your projects.")
    ] = False,
) -> None:
    """Print the cited lines of a session, tool output included, with secrets removed.

    This is for your own eyes: paths, code and the agent's words stay. It writes nothing.
    """
    lines = show_session(*citations, project=project, all_projects=all_projects)
    data = {"lines": [line._asdict() for line in lines]}
    out.result("sessions.show", data, _describe(lines, several=len(citations) > 1))


def _describe(lines: Sequence[CitedLine], several: bool) -> Iterator[str]:
    for citation, group in groupby(lines, lambda cited: cited.citation):
        if several:
            yield Heading(citation)
        for cited in group:
            yield Heading(f"{cited.line} {cited.role}")
            yield from (f"    {line}".rstrip() for line in cited.text.splitlines())
    if not lines:
        yield "These lines hold nothing that was said or done in the project."
