"""The one gate for everything that leaves the machine, and the only code that opens a connection.

A request passes only with consent, to an allowed address, and once a last scan of its text
finds nothing to redact. It then has a total deadline and a cap on its reply. A failure is an
`AkError` whose message holds nothing of the request or the reply:

    outbound.not_allowed, outbound.address_refused, outbound.redaction_failed   nothing was sent
    outbound.timeout, outbound.unreachable, outbound.invalid_reply              it may have been

It uses httpx's transports and not its client, which would keep cookies, read `.netrc` and
log each URL, an account id included. httpx is slow to import, so only making a gate does.
"""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache, partial
from types import ModuleType
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, parse_qsl, urlsplit

import orjson

from agentkit.core import forks
from agentkit.core.config.schema import is_loopback, is_private_channel
from agentkit.core.redaction import RedactionError, Redactor
from agentkit.core.runners import Runners
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.http import JsonText, Reply, Request

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx import HTTPTransport

# A compressed reply could grow past the cap, so none is asked for and none is unpacked.
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "ak"}


class Gate:
    """The way to one service. Threads may share it; its connections are reused."""

    def __init__(self, service: str, redactor: Redactor, *, max_reply_bytes: int = 1 << 20) -> None:
        self._test_server = test_server(service)
        self._redactor = redactor
        self._max_reply_bytes = max_reply_bytes
        # One httpx pool for each exchange under way: a shared pool searches all its
        # connections, under one lock, several times a request.
        self._idle: dict[tuple[str, str], list[HTTPTransport]] = defaultdict(list)
        self._lock = threading.Lock()
        self._runners = Runners()
        self._tls: SSLContext | None = None
        httpx = import_httpx()  # now, so that no deadline pays for it
        self._parse_url = lru_cache(httpx.URL)  # a twentieth of a batch's time otherwise

    def close(self) -> None:
        """Close the idle connections, and end their threads."""
        self._runners.close()
        with self._lock:
            for idle in self._idle.values():
                while idle:
                    idle.pop().close()

    def prepare(self, request: Request, model: str | None = None) -> Request:
        """The request exactly as it would be sent, once its address and its text have passed.

        All text is scanned but the name of the `model`, which may look like a URL.
        """
        url = urlsplit(request.url)
        if self._test_server:
            url = url._replace(scheme="http", netloc=self._test_server)
        if not is_private_channel(url):
            message = "A plugin asked for an address that is neither HTTPS nor loopback."
            raise AkError("outbound.address_refused", f"{message} Nothing was sent.")
        # As plain JSON values, so that what is scanned is exactly what is sent.
        body = orjson.loads(orjson.dumps(request.json))
        nested = {text for text in _strings(request.json) if isinstance(text, JsonText)}
        texts = set(_strings(parse_qsl(url.query), body)) - nested
        texts.update(_strings(*(orjson.loads(str(each)) for each in nested)))
        try:
            for text in sorted(texts - {model}):
                self._redactor.verify(text)
        except RedactionError as error:
            message = f"{error.message} Nothing was sent."
            raise RedactionError("outbound.redaction_failed", message, error.remedy) from None
        content_type = {} if body is None else {"Content-Type": "application/json"}
        headers = {**_HEADERS, **content_type, **request.headers}
        return Request(request.method, url.geturl(), headers, body)

    def send(
        self,
        request: Request,
        is_allowed: Callable[[], bool],
        seconds: float,
        model: str | None = None,
    ) -> Reply:
        """Send a request once, and wait for its whole reply for so many `seconds` in all.

        `is_allowed` is asked for the user's consent at the last moment. Any HTTP status is a reply,
        and a redirect is not followed.
        """
        deadline = time.monotonic() + seconds
        request = self.prepare(request, model)
        if not is_allowed():
            raise AkError("outbound.not_allowed", "There is no consent to send this.", Exit.REFUSED)
        # Socket timeouts bound neither a name look-up nor headers that trickle in.
        exchange = partial(self._exchange, request, deadline)
        reply = self._runners.run(exchange, deadline - time.monotonic())
        if isinstance(reply, Exception):
            raise _failure(reply) from None
        return reply

    def _exchange(self, request: Request, deadline: float) -> Reply:
        import httpx

        url, received = urlsplit(request.url), bytearray()
        with forks.held_off(), self._lock:  # the first pool for HTTPS imports the certificates
            idle = self._idle[url.scheme, url.netloc]
            pool = idle.pop() if idle else self._new_pool(url)
        try:
            outgoing = httpx.Request(
                request.method,
                self._parse_url(request.url),
                headers=request.headers,
                content=None if request.json is None else orjson.dumps(request.json),
                extensions={"timeout": httpx.Timeout(_seconds_until(deadline)).as_dict()},
            )
            with closing(pool.handle_request(outgoing)) as response:
                for chunk in response.iter_raw():
                    received += chunk
                    if len(received) > self._max_reply_bytes:
                        raise AkError("outbound.invalid_reply", "The reply was too large.")
                    _seconds_until(deadline)  # ends a thread that was left behind
            return Reply(response.status_code, bytes(received), dict(response.headers))
        finally:
            idle.append(pool)

    def _new_pool(self, url: SplitResult) -> HTTPTransport:
        import httpx

        # Loading the certificates takes longer than all the rest, and plain HTTP needs none.
        if url.scheme == "http":
            return httpx.HTTPTransport(verify=False)
        try:
            self._tls = self._tls or httpx.create_ssl_context()
        except OSError:
            message = "The certificates that SSL_CERT_FILE names cannot be read."
            raise AkError("outbound.unreachable", message) from None
        try:
            return httpx.HTTPTransport(verify=self._tls, proxy=_proxy(url))
        except (ImportError, ValueError, httpx.InvalidURL):
            message = "The proxy in HTTPS_PROXY or ALL_PROXY cannot be used."
            remedy = "Name an http:// proxy, or install httpx[socks] for a SOCKS one."
            raise AkError("outbound.unreachable", message, remedy=remedy) from None


def import_httpx() -> ModuleType:
    """Import all of it: httpx leaves a part of itself until its first pool is made."""
    import httpx

    httpx.HTTPTransport(verify=False).close()
    return httpx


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
    parts, texts = list(values), []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict):
            parts += (*part, *part.values())
        elif isinstance(part, (list, tuple)):
            parts += part
    return texts


def _seconds_until(deadline: float) -> float:
    """Raises TimeoutError once that moment of the monotonic clock has passed."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _proxy(url: SplitResult) -> str | None:
    """The user's proxy for an HTTPS host. Loopback traffic is never proxied."""
    from urllib.request import getproxies, proxy_bypass  # slow to import, and httpx needs it too

    proxies = getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or is_loopback(url.hostname) or proxy_bypass(url.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _failure(error: Exception) -> AkError:
    """Only an error's type is told: its own words may quote a URL or a header."""
    if isinstance(error, AkError):
        return error
    kind = type(error).__name__
    if "Timeout" in kind:
        return AkError("outbound.timeout", "No whole reply came in time.")
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        remedy = "For a private certificate authority, name its file in SSL_CERT_FILE."
        return AkError(
            "outbound.unreachable", "The server's certificate is not trusted.", remedy=remedy
        )
    remedy = "Check that it is running, and your network."
    return AkError("outbound.unreachable", f"The server cannot be reached ({kind}).", remedy=remedy)
