"""Routing a stream of JSON lines."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import BinaryIO

from agentkit.core.routing.outcome import Route
from agentkit.core.routing.router import Router
from agentkit.sdk.errors import AkError, Exit, Notice

INVALID = "route.invalid_request"
_MAX_LINE_BYTES = 1024 * 1024


def route_lines(router: Router, lines: BinaryIO, limit: int | None = None) -> Iterator[Route]:
    """One route for each line that is not blank, as soon as it is read.

    A line that cannot be routed gives an `error` outcome, so that answers stay in step.
    """
    for number, line in enumerate(iter(lambda: lines.readline(_MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > _MAX_LINE_BYTES:
            raise AkError(INVALID, f"Line {number} is larger than 1 MiB.", Exit.USAGE)
        if line.strip():
            try:
                yield router.route(_intent(line), limit=limit)
            except AkError as error:
                yield Route("error", errors=(Notice(INVALID, f"Line {number}: {error.message}"),))


def _intent(line: bytes) -> str:
    try:
        request = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise AkError(INVALID, "It is not UTF-8 text.") from None
    except (ValueError, RecursionError):
        raise AkError(INVALID, "It is not JSON.") from None
    intent = request.get("intent") if isinstance(request, dict) else None
    if not isinstance(intent, str):
        raise AkError(INVALID, 'It is not an object with the string "intent".')
    return intent
