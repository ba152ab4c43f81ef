"""The one gate for everything that leaves the machine.

A request passes only with consent, to an allowed address, and once a last scan of its text
finds nothing to redact. It then has a total deadline and a cap on its reply. A failure is an
`AkError` whose message holds nothing of the request or the reply:

    outbound.not_allowed, outbound.address_refused, outbound.redaction_failed   nothing was sent
    outbound.timeout, outbound.unreachable, outbound.invalid_reply              it may have been
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol, Self
from urllib.parse import parse_qsl

import orjson

from agentkit.core.outbound import address
from agentkit.core.outbound.deadline import Deadline
from agentkit.core.redaction import RedactionError
from agentkit.sdk.errors import AkError, Exit

if TYPE_CHECKING:
    from agentkit.core.redaction import Redactor
    from agentkit.sdk.http import Reply, Request

__all__ = ["Consent", "Deadline", "Gate"]


class Consent(Protocol):
    """What the user's and the project's settings say of one use."""

    @property
    def allowed(self) -> bool:
        """Whether it may send."""


class Gate:
    """The way to one service. Threads may share it; its connections are reused."""

    def __init__(self, service: str, redactor: Redactor, *, max_reply_bytes: int = 1 << 20) -> None:
        from agentkit.core.outbound.transport import Transport  # httpx is slow to import

        self._test_server = address.override(service)
        # A batch repeats its questions' wording in every request.
        self._verify = lru_cache(maxsize=4096)(redactor.verify)
        self._transport = Transport(max_reply_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def send(self, request: Request, consent: Consent, deadline: Deadline) -> Reply:
        """Send a request once. Any HTTP status is a reply, and a redirect is not followed."""
        if not consent.allowed:
            raise AkError(
                "outbound.not_allowed", "There is no consent to send this.", exit_code=Exit.REFUSED
            )
        url = address.destination(request.url, self._test_server)
        body = None if request.json is None else orjson.dumps(request.json)
        try:
            # The body is read back, so that what is scanned is exactly what is sent.
            for text in _strings([parse_qsl(url.query), body and orjson.loads(body)]):
                self._verify(text)
        except RedactionError as error:
            raise AkError(
                "outbound.redaction_failed",
                f"{error.message} Nothing was sent.",
                exit_code=Exit.REFUSED,
                remedy=error.remedy,
            ) from None
        return self._transport.exchange(request.method, url, request.headers, body, deadline)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)
