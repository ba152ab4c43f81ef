"""Three simpler views of the user's sessions: moments, prompts, and the events at some lines."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from agentkit.core.config.projects import find_project
from agentkit.features.sessions.choosing import choose
from agentkit.features.sessions.episode import PastSession
from agentkit.features.sessions.episodes import read_episodes
from agentkit.features.sessions.transcripts import Sessions
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import Event
from agentkit.sdk.output import Progress


class History(NamedTuple):
    """Sessions, newest first."""

    sessions: tuple[PastSession, ...]
    warnings: tuple[Notice, ...]


class Prompt(NamedTuple):
    """What the user typed to open a turn. It is not redacted."""

    session: str
    host: str
    directory: str
    line: int
    time: datetime
    text: str
    """After a slash command, its arguments."""
    command: str
    """The Skill that the user invoked with it, if any."""
    skills: tuple[str, ...]
    """All that were used in its turn."""
    compacted: bool
    """The host compacted the conversation in its turn."""
    folder: str = ""
    """Where its Skills are looked for today: for a worktree, the main checkout."""


def read_history(
    *,
    project: str | None = None,
    since: datetime | None = None,
    names: Iterable[str] = (),
    progress: Progress | None = None,
) -> History:
    """The sessions of `read_episodes`. Each one's `moments` say what happened to its Skills."""
    found = read_episodes(project=project, since=since, names=names, progress=progress)
    return History(found.sessions, found.warnings)


def read_prompts(
    *,
    project: str | None = None,
    since: datetime | None = None,
    write_cache: bool = True,
    progress: Progress | None = None,
) -> Iterator[Prompt]:
    """The user's prompts, session by session from the oldest. A copied one comes once."""
    history = read_episodes(
        project=project, since=since, write_cache=write_cache, progress=progress
    )
    for session in reversed(history.sessions):
        for opening, text in history.prompts(session):
            uses = [e for e in session.episodes if e.request == opening.line and not e.parent]
            yield Prompt(
                session.id,
                session.host,
                session.directory,
                opening.line,
                opening.time,
                text,
                command=next((use.skill or "" for use in uses if use.invoker == "user"), ""),
                skills=tuple(use.skill for use in uses if use.skill),
                compacted=opening.compacted,
                folder=history.setting(session).folder,
            )


def read_session(
    session: str, lines: range, *, project: str | None = None, all_projects: bool = False
) -> list[Event]:
    """The events at some lines of a session, neither shortened nor redacted."""
    (transcript,) = choose(Sessions(None if all_projects else find_project(project)), [session])
    events = chain.from_iterable(transcript.turns(whole=True))
    found = [e for e in events if e.line in lines or getattr(e, "call_line", 0) in lines]
    if transcript.last_line < lines.start:
        message = f"Session {transcript.id} ends at line {transcript.last_line}."
        raise AkError("session.invalid_selector", message, Exit.USAGE)
    return found
