"""Reads the rollouts of the Codex CLI."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, cast

from agentkit import find_host
from agentkit.sdk.evidence import Event, SessionFile, TranscriptReader, json_events

_ROLLOUT = re.compile(r"rollout-.*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.zst)?")
_ZSTANDARD = bytes.fromhex("28b52ffd")


class CodexReader:
    """The sessions under `$CODEX_HOME`, by default `~/.codex`."""

    name = "codex"

    def locate(self, project: Path) -> Iterator[SessionFile]:
        """List every rollout: Codex files them by date, not by project."""
        home = Path(find_host(self.name).home())
        for top in ("sessions", "archived_sessions"):
            for folder, _, names in os.walk(home / top):
                for found in filter(None, map(_ROLLOUT.fullmatch, names)):
                    yield SessionFile(found[1], Path(folder, found[0]))

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a rollout."""
        from agentkit_scanner_codex.lines import Rollout  # a cached run does without it

        rollout = Rollout()
        yield from json_events(lines, rollout.read)
        yield from rollout.finish()

    def unpack(self, file: BinaryIO) -> BinaryIO:
        """Codex compresses its older rollouts."""
        packed = file.read(len(_ZSTANDARD)) == _ZSTANDARD
        file.seek(0)
        if not packed:
            return file
        zstd = import_module(
            "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        )
        return cast(BinaryIO, zstd.ZstdFile(file))


def ak_transcript_readers() -> list[TranscriptReader]:
    """Declare the reader."""
    return [CodexReader()]
