"""The one gate for everything that leaves the machine.

A request passes only with consent, to an allowed address, and once a last scan of its text
finds nothing to redact. It then has a total deadline and a cap on its reply. A failure is an
`AkError` whose message holds nothing of the request or the reply:

    outbound.not_allowed, outbound.address_refused, outbound.redaction_failed   nothing was sent
    outbound.timeout, outbound.unreachable, outbound.invalid_reply              it may have been
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self
from urllib.parse import SplitResult, parse_qsl, urlsplit

import orjson

from agentkit.core.config.schema import is_loopback, is_private_channel
from agentkit.core.redaction import RedactionError
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.http import JsonText, Reply, Request

if TYPE_CHECKING:
    from agentkit.core.redaction import Redactor

# A compressed reply could grow past the cap, so none is asked for and none is unpacked.
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "ak"}


class Consent(Protocol):
    """What the user's and the project's settings say of one use."""

    @property
    def allowed(self) -> bool:
        """Whether it may send."""


class Deadline(NamedTuple):
    """A moment on the monotonic clock."""

    moment: float

    @classmethod
    def after(cls, seconds: float) -> Deadline:
        """That long from now."""
        return cls(time.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        """Seconds left; 0 once it has passed."""
        return max(0.0, self.moment - time.monotonic())


class Outgoing(NamedTuple):
    """A request that has passed the checks, exactly as it is sent."""

    method: str
    url: SplitResult
    headers: Mapping[str, str]
    body: bytes | None


class Gate:
    """The way to one service. Threads may share it; its connections are reused."""

    def __init__(self, service: str, redactor: Redactor, *, max_reply_bytes: int = 1 << 20) -> None:
        from agentkit.core.outbound.transport import Transport  # httpx is slow to import

        self._test_server = test_server(service)
        self._verify = redactor.verify
        self._transport = Transport(max_reply_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections."""
        self._transport.close()

    def send(
        self, request: Request, consent: Consent, deadline: Deadline, model: str | None = None
    ) -> Reply:
        """Send a request once. Any HTTP status is a reply, and a redirect is not followed."""
        outgoing = self.prepare(request, model)
        if not consent.allowed:
            raise AkError("outbound.not_allowed", "There is no consent to send this.", Exit.REFUSED)
        return self._transport.exchange(outgoing, deadline)

    def prepare(self, request: Request, model: str | None = None) -> Outgoing:
        """Check the address, and scan all text but a `model`'s name, which may look like a URL."""
        url = urlsplit(request.url)
        if self._test_server:
            url = url._replace(scheme="http", netloc=self._test_server)
        if not is_private_channel(url):
            message = "A plugin asked for an address that is neither HTTPS nor loopback."
            raise AkError("outbound.address_refused", f"{message} Nothing was sent.")
        body = None if request.json is None else orjson.dumps(request.json)
        nested = {text for text in _strings(request.json) if isinstance(text, JsonText)}
        # The body is read back, so that what is scanned is exactly what is sent.
        texts = set(_strings(parse_qsl(url.query), body and orjson.loads(body)))
        texts = (texts - nested).union(_strings(*(orjson.loads(str(each)) for each in nested)))
        try:
            for text in sorted(texts - {model}):
                self._verify(text)
        except RedactionError as error:
            message = f"{error.message} Nothing was sent."
            raise RedactionError("outbound.redaction_failed", message, error.remedy) from None
        content_type = {} if body is None else {"Content-Type": "application/json"}
        return Outgoing(request.method, url, {**_HEADERS, **content_type, **request.headers}, body)


def test_server(service: str) -> str | None:
    """The `host:port` that `AGENTKIT_<SERVICE>_HOST` puts in the service's place, if it is set."""
    variable = f"AGENTKIT_{service.upper().replace('-', '_')}_HOST"
    host = os.environ.get(variable, "").strip()
    if not host:
        return None
    with suppress(ValueError):
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and "@" not in host and parts.port and is_loopback(parts.hostname):
            return host
    raise AkError(
        "outbound.address_refused",
        f"{variable} must be a loopback address with a port. Nothing was sent.",
        remedy="Set it to something like 127.0.0.1:8080, or unset it.",
    )


def _strings(*values: object) -> list[str]:
    """Every text in those JSON values, keys included."""
    parts = list(values)
    for part in parts:
        if isinstance(part, dict):
            parts += (*part, *part.values())
        elif isinstance(part, (list, tuple)):
            parts += part
    return [part for part in parts if isinstance(part, str)]
