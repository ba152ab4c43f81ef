"""Choosing among a project's sessions."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from agentkit.core.config.projects import Project
from agentkit.core.plugins import PLUGIN_FAULTS, READERS, load
from agentkit.features.sessions.transcript import Transcript, open_transcript, unreadable
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.evidence import SessionFile, TranscriptReader

MOST_SESSIONS = 5
LATEST = "latest"
_SHORTEST_PREFIX = 8
_SELECTOR = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,127})(?:@([1-9][0-9]{0,11}))?")
_SEE_LIST = "See `ak sessions list`."


class Selector(NamedTuple):
    """`latest`, an id or its first characters, and the last line to read."""

    name: str
    pinned: int | None


class Session(NamedTuple):
    """A transcript file that has not been opened yet."""

    reader: TranscriptReader
    file: SessionFile
    modified: float
    size: int


def parse_selectors(texts: Sequence[str]) -> list[Selector]:
    """Check the values of `--session`."""
    if not 1 <= len(texts) <= MOST_SESSIONS:
        message = f"Choose 1 to {MOST_SESSIONS} sessions, with --session <id> or --session latest."
        raise AkError("validation_failed", message, Exit.USAGE, _SEE_LIST)
    selectors = []
    for text in texts:
        found = _SELECTOR.fullmatch(text)
        if found is None or (found[1] == LATEST and found[2]):
            message = "--session takes `latest`, a session's id, or <id>@<last line>."
            raise AkError("session.invalid_selector", message, Exit.USAGE, _SEE_LIST)
        selectors.append(Selector(found[1], int(found[2]) if found[2] else None))
    return selectors


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each id's first characters, or the whole id where those are not its own."""
    starts = Counter(id[:_SHORTEST_PREFIX] for id in ids)
    return {id: id[:_SHORTEST_PREFIX] if starts[id[:_SHORTEST_PREFIX]] == 1 else id for id in ids}


class Sessions:
    """The files that the installed readers offer for a project, newest first."""

    def __init__(self, project: Project) -> None:
        readers = load(READERS)
        if not readers.declarations:
            readers.named("claude-code")
        self.project = project
        self.warnings = list(readers.warnings)
        found = (session for reader in readers.declarations for session in self._locate(reader))
        self.newest_first = sorted(found, key=lambda s: (s.modified, s.file.id), reverse=True)

    def choose(self, selectors: Sequence[Selector]) -> list[tuple[Session, int | None]]:
        """The sessions with their pins, each once, in the order given."""
        chosen: dict[str, tuple[Session, int | None]] = {}
        for name, pinned in selectors:
            session = self._latest() if name == LATEST else self._named(name)
            chosen.setdefault(session.file.id, (session, pinned))
        return list(chosen.values())

    @contextmanager
    def open(self, session: Session) -> Iterator[Transcript]:
        """Open a session, unless it is unsafe or did not start in the project."""
        with open_transcript(session.reader, session.file, self.project.dir) as transcript:
            started_here = transcript.started_in_project()
            if started_here is None:
                raise unreadable(transcript.id, "it holds no conversation")
            if not started_here and session.file.filed_here:
                message = f"Session {transcript.id} was recorded outside {self._where}."
                raise AkError("session.out_of_scope", message, Exit.REFUSED, _SEE_LIST)
            if not started_here:
                raise self._not_found(transcript.id)
            yield transcript

    def belongs(self, session: Session) -> bool:
        """Whether a session started in the project, going by the head of its file.

        One that cannot be opened raises if it is filed under the project, and is a
        stranger's otherwise.
        """
        try:
            with open_transcript(session.reader, session.file, self.project.dir) as transcript:
                return bool(transcript.started_in_project())
        except AkError:
            if session.file.filed_here:
                raise
            return False

    def _latest(self) -> Session:
        for session in filter(self.belongs, self.newest_first):
            return session
        raise AkError(
            "session.not_found",
            f"No session was recorded in {self._where}.",
            Exit.NOT_FOUND,
            "Run this where your agent ran, or name a registered project with --project.",
        )

    def _named(self, name: str) -> Session:
        wanted = name.lower()
        matches = [s for s in self.newest_first if s.file.id.lower() == wanted]
        if not matches and len(name) >= _SHORTEST_PREFIX:
            matches = [s for s in self.newest_first if s.file.id.lower().startswith(wanted)]
        if len(matches) > 1:
            matches = list(filter(self.belongs, matches))
        if not matches:
            raise self._not_found(name)
        if len({session.file.id for session in matches}) > 1:
            message = f"Several sessions begin with {name}."
            raise AkError("session.invalid_selector", message, Exit.USAGE, "Give the whole id.")
        return matches[0]

    def _locate(self, reader: TranscriptReader) -> Iterator[Session]:
        try:
            for file in reader.locate(self.project.dir):
                with suppress(FileNotFoundError):
                    status = os.lstat(file.path)
                    yield Session(reader, file, status.st_mtime, status.st_size)
        except OSError as error:
            message = f"Cannot list the sessions of {reader.name}: {error.strerror}."
            raise AkError("session.unreadable", message) from None
        except PLUGIN_FAULTS as fault:
            message = f'The reader "{reader.name}" failed ({type(fault).__name__}).'
            self.warnings.append(Notice("plugin.failed", message))

    def _not_found(self, name: str) -> AkError:
        message = f"No session {name} was recorded in {self._where}."
        remedy = f"Give an id from `ak sessions list`, or its first {_SHORTEST_PREFIX} characters."
        return AkError("session.not_found", message, Exit.NOT_FOUND, remedy)

    @property
    def _where(self) -> str:
        return f'the project "{self.project.name}"'
