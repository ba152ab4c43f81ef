"""The cache of recordings: a line for each transcript, after one that says who may use them."""

import os
from collections.abc import Mapping
from contextlib import suppress

from pydantic import TypeAdapter

from agentkit.core.cache import cache_path, trim, versioned
from agentkit.core.plugins import environment_stamps
from agentkit.features.sessions.recorded import Recording
from agentkit.sdk.files import write_atomic
from agentkit.sdk.system import open_unfollowed


class Store:
    """The recordings of one project's transcripts or of all, by the transcripts' stamps."""

    def __init__(self, folders: list[str]) -> None:
        self._path = cache_path("history", *folders)
        key = versioned(os.path.getmtime(__file__), environment_stamps(), folders)
        self._header = f"{key}\n".encode()
        self._line = TypeAdapter(tuple[str, Recording])

    def load(self) -> dict[str, Recording]:
        with suppress(OSError, ValueError), open(self._path, "rb", opener=open_unfollowed) as file:
            if file.readline(len(self._header)) == self._header:
                return dict(map(self._line.validate_json, file))
        return {}

    def save(self, recordings: Mapping[str, Recording]) -> None:
        with suppress(OSError, ValueError):
            lines = map(self._line.dump_json, recordings.items())
            write_atomic(self._path, b"\n".join([self._header.strip(), *lines]), durable=False)
            trim(self._path)
