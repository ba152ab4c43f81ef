"""Reads Claude Code's transcripts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from agentkit.sdk.evidence import Event, SessionFile, TranscriptReader, json_events
from agentkit_scanner_claude_code.folders import session_files, subagent_files


class ClaudeCodeReader:
    """The sessions under `<claude home>/projects`."""

    name = "claude-code"

    def locate(self, project: Path) -> Iterable[SessionFile]:
        """List the sessions filed under the project or one of its subdirectories."""
        return session_files(project)

    def subagents(self, session: SessionFile) -> Iterable[SessionFile]:
        """List the transcripts of a session's subagents."""
        return subagent_files(session)

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a session, or of a subagent."""
        # A run that finds every session in the cache does without these.
        from agentkit_scanner_claude_code.bulk import without_bulk
        from agentkit_scanner_claude_code.lines import Conversation

        conversation = Conversation()
        yield from json_events(map(without_bulk, lines), conversation.read)
        yield from conversation.finish()


def ak_transcript_readers() -> list[TranscriptReader]:
    """Declare the reader."""
    return [ClaudeCodeReader()]
