"""The requests of a batch, each with its line."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from agentkit.core.plugins import CONSUMERS, load
from agentkit.features.shadow.request import (
    INVALID,
    MAX_REQUEST_BYTES,
    AnyRequest,
    DecisionRequest,
    folders_of,
    parse_request,
)
from agentkit.sdk.errors import AkError
from agentkit.sdk.inputs import decode, read_lines
from agentkit.sdk.system import StrPath


class BatchEntry(NamedTuple):
    """One request of a batch."""

    line: int
    request: DecisionRequest
    digest: str


Requests = Iterable[BatchEntry | AnyRequest] | StrPath
"""What `read_batch` returned, the file for it to read, or requests as `compare` takes them."""


def read_batch(source: StrPath) -> list[BatchEntry]:
    """The requests in a file of JSON lines (`-` is standard input). One bad line refuses all."""
    lines = read_lines(os.fspath(source), MAX_REQUEST_BYTES, INVALID)
    texts = ((number, decode(data, f"Line {number}", INVALID)) for number, data in lines)
    return _parse(texts, folders_of(source))


def entries_of(requests: Requests) -> list[BatchEntry]:
    """Each request, checked and numbered."""
    if isinstance(requests, str | os.PathLike):
        return read_batch(requests)
    return _parse(
        each[:2] if isinstance(each, BatchEntry) else (n, each)
        for n, each in enumerate(requests, 1)
    )


def _parse(
    lines: Iterable[tuple[int, AnyRequest]], folders: tuple[str, ...] = ()
) -> list[BatchEntry]:
    consumers, entries = load(CONSUMERS), []
    ids: dict[tuple[str, str], int] = {}
    for number, text in lines:
        try:
            request = parse_request(text, consumers)
            if request.id:
                first = ids.setdefault((request.consumer.name, request.id), number)
                if first != number:
                    raise AkError(INVALID, f"Its id is also that of line {first}.")
        except AkError as error:
            message = f"Line {number}: {error.message} Nothing was sent."
            remedy = f"Each line must hold one whole request. {error.remedy}".rstrip()
            raise AkError(error.code, message, error.exit_code, remedy) from None
        request = replace(request, folders=request.folders or folders)
        entries.append(BatchEntry(number, request, request.digest))
    if not entries:
        raise AkError(INVALID, "The batch holds no request.", remedy="Put one on each line.")
    if len({entry.line for entry in entries}) < len(entries):  # several files' entries, joined
        return [entry._replace(line=number) for number, entry in enumerate(entries, 1)]
    return entries
