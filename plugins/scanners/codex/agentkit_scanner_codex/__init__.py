"""Reads the rollouts of the Codex CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentkit.sdk.evidence import Event, SessionFile, TranscriptReader, json_events
from agentkit_scanner_codex.lines import HOST, Rollout

_ROLLOUT = re.compile(r"rollout-.*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl")


class Codex:
    """The sessions under `$CODEX_HOME`, by default `~/.codex`."""

    name = "codex"

    def locate(self, project: Path) -> Iterator[SessionFile]:
        """List every rollout: Codex files them by date, not by project."""
        home = Path(HOST.home())
        for top in ("sessions", "archived_sessions"):
            for folder, _, names in os.walk(home / top):
                for found in filter(None, map(_ROLLOUT.fullmatch, names)):
                    yield SessionFile(found[1], Path(folder, found[0]))

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a rollout."""
        return json_events(lines, Rollout().read)


def ak_transcript_readers() -> list[TranscriptReader]:
    """Declare the reader."""
    return [Codex()]
