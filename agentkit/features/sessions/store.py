"""The cache of recordings: a line for each transcript, after one that says who may use them."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from glob import iglob
from io import BytesIO

from pydantic import TypeAdapter

from agentkit.core.cache import Stamp, cache_path, trim, versioned
from agentkit.core.plugins import environment_stamps
from agentkit.features.sessions.recorded import Recording
from agentkit.sdk.files import write_atomic
from agentkit.sdk.system import open_unfollowed


class Store:
    """The recordings of one project's transcripts or of all, by the transcripts' stamps."""

    def __init__(self, folders: list[str]) -> None:
        self._path = cache_path("history", *folders)
        key = versioned(os.path.getmtime(__file__), installed_stamps(), folders)
        self._header = f"{key}\n".encode()
        self._line = TypeAdapter(tuple[str, Recording])

    def load(self) -> dict[str, Recording]:
        damaged = suppress(OSError, ValueError, EOFError, zlib.error)
        with damaged, open(self._path, "rb", opener=open_unfollowed) as file:
            lines = gzip.GzipFile(fileobj=file)
            if lines.readline(len(self._header)) == self._header:
                return dict(sharing_lists(map(self._line.validate_json, lines)))
        return {}

    def save(self, recordings: Mapping[str, Recording]) -> None:
        with suppress(OSError, ValueError):
            content = BytesIO()
            with gzip.GzipFile(fileobj=content, mode="wb", compresslevel=1) as lines:
                lines.write(self._header)
                lines.writelines(self._line.dump_json(each) + b"\n" for each in recordings.items())
            write_atomic(self._path, content.getvalue(), durable=False)
            trim(self._path)


def installed_stamps() -> list[tuple[str, Stamp]]:
    """Changes with any plugin, but not with the folder of the script that calls us."""
    return [each for each in environment_stamps() if any(iglob("*.*-info", root_dir=each[0]))]


def sharing_lists(entries: Iterable[tuple[str, Recording]]) -> Iterator[tuple[str, Recording]]:
    """Most sessions were offered the same Skills, so one copy of each list is kept."""
    lists: dict[tuple[str, ...] | None, tuple[str, ...] | None] = {}
    for stamp, recording in entries:
        listed = lists.setdefault(recording.session.listed, recording.session.listed)
        yield stamp, recording._replace(session=recording.session._replace(listed=listed))
