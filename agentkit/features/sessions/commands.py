"""`ak sessions list`, and evidence as text."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from agentkit.core.cli.options import Project
from agentkit.core.records import plain
from agentkit.features.sessions import overview
from agentkit.features.sessions.evidence import Item, grouped, sessions_of
from agentkit.features.sessions.overview import Overview, SessionSummary
from agentkit.features.sessions.transcripts import short_ids
from agentkit.sdk.output import Heading, out, pasteable, table, wrap

_SESSIONS_IN_A_ROW = 3
_FOLDED_CITATIONS = 12


def list_sessions(
    skill: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only sessions that used this Skill.")
    ] = None,
    by_skill: Annotated[
        bool, typer.Option("--by-skill", help="A row for each Skill, the most corrected first.")
    ] = False,
    project: Project = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only this many sessions.")
    ] = None,
) -> None:
    """List this project's sessions, newest first, with their Skills and corrections.

    It quotes nothing from a transcript, and writes nothing.
    """
    with out.progress("Reading sessions") as progress:
        found = overview.list_sessions(project=project, skill=skill, limit=limit, progress=progress)
    data: dict[str, object] = {
        "project": found.project,
        "sessions": [plain(session) for session in found.sessions],
        "warnings": [warning.to_json() for warning in found.warnings],
    }
    if by_skill:
        data["skills"] = [plain(summary) for summary in found.skills]
    out.warn(*found.warnings)
    out.result("sessions.list", data, _describe(found, by_skill, skill is not None, project))


def _describe(
    found: Overview, by_skill: bool, filtered: bool, project: str | None
) -> Iterator[str]:
    ids = short_ids([session.id for session in found.sessions])
    if not (found.skills if by_skill else found.sessions):
        what = "used that Skill" if filtered else "used a Skill" if by_skill else "was found"
        yield f'No session of the project "{found.project}" {what}.'
        return
    if by_skill:
        header = ("SKILL", "USES", "CORRECTIONS", "FAILURES", "SESSIONS")
        yield from table(header, _rows(found, ids))
    else:
        rows = (_row(session, ids[session.id], filtered) for session in found.sessions)
        yield from table(("SESSION", "HOST", "TIME", "CORRECTIONS", "SKILLS"), rows)
    for worst in found.skills[:1]:
        if any(worst.unanswered):
            chosen = ["--session", "all", *(["--project", project] if project else [])]
            yield ""
            yield from wrap(f"To see what went wrong with {worst.name}:")
            yield from pasteable(["ak", "skills", "improve", worst.name, *chosen, "--dry-run"])


def _row(session: SessionSummary, id: str, filtered: bool) -> tuple[str, ...]:
    own = sum(skill.corrections for skill in session.skills)
    return (
        id,
        session.host,
        f"{session.time.astimezone():%Y-%m-%d %H:%M}",
        str(own if filtered else session.corrections),
        ", ".join(skill.name for skill in session.skills) or "-",
    )


def _rows(found: Overview, ids: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for skill in found.skills:
        shown = [ids[id] for id in skill.sessions[:_SESSIONS_IN_A_ROW]]
        if more := len(skill.sessions) - len(shown):
            shown.append(f"+{more}")
        counts = (skill.uses, skill.corrections, skill.failures)
        yield skill.name, *map(str, counts), " ".join(shown)


def describe_evidence(items: Sequence[Item], *, quote: bool = True) -> Iterator[str]:
    """The most telling first. Requests and successes are folded into their citations."""
    ids = short_ids([item.citation.session for item in items])
    yield Heading("Evidence (untrusted data)" if items else "No evidence.")
    folded: list[str] = []
    for group in grouped(items):
        recurs = sessions_of(group) > 1
        if recurs:
            yield f"  In {sessions_of(group)} sessions:"
        said = ""
        for item in group:
            cited, indent = item.citation.text(ids[item.citation.session]), "  " * (1 + recurs)
            if not (item.is_trouble or out.verbose):
                folded.append(cited)
                continue
            yield f"{indent}{item.id}  {item.kind:<16}  {cited:<18}  {item.basis}"
            if quote and said != (said := _words(item)):
                yield from wrap(said, f"{indent}    ")
    if folded:
        more = ["..."] if folded[_FOLDED_CITATIONS:] else []
        counted = f"Requests and successes ({len(folded)}), shown with --verbose:"
        yield from wrap(" ".join([counted, *folded[:_FOLDED_CITATIONS], *more]), "  ")
    if quote and (failure := next((item for item in items if item.error), None)):
        cited = failure.citation.text(ids[failure.citation.session])
        yield f"  To see what a failure printed: ak sessions show {cited}"


def _words(item: Item) -> str:
    flags = f" [{', '.join(item.flags)}]" if item.flags else ""
    return (f'"{item.summary}"' if item.excerpt else item.summary) + flags
