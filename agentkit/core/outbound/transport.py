"""The only code that opens a connection.

It uses httpx's transports and not its client, which would keep cookies, read `.netrc` and
log each URL, an account id included.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING
from urllib.request import getproxies, proxy_bypass

import httpx

from agentkit.core.config.schema import is_loopback
from agentkit.sdk.errors import AkError
from agentkit.sdk.http import Reply

if TYPE_CHECKING:
    from ssl import SSLContext
    from urllib.parse import SplitResult

    from agentkit.core.outbound import Deadline, Outgoing


class Transport:
    """Exchanges requests for replies, within a deadline and a cap on size."""

    def __init__(self, max_reply_bytes: int) -> None:
        self._max_reply_bytes = max_reply_bytes
        # One httpx pool for each exchange under way: a shared pool searches all its
        # connections, under one lock, several times a request.
        self._idle: dict[tuple[str, str], list[httpx.HTTPTransport]] = defaultdict(list)
        self._lock = threading.Lock()
        self._tls: SSLContext | None = None
        # httpx imports the rest of itself for its first pool, which no deadline should pay for.
        httpx.HTTPTransport(verify=False).close()

    def close(self) -> None:
        """Close the idle connections."""
        with self._lock:
            for idle in self._idle.values():
                while idle:
                    idle.pop().close()

    def exchange(self, outgoing: Outgoing, deadline: Deadline) -> Reply:
        """Wait for the whole reply until the deadline, and no longer.

        Socket timeouts bound neither a name look-up nor headers that trickle in, so the
        exchange runs in a thread that can be left behind.
        """
        outcome: SimpleQueue[Reply | AkError] = SimpleQueue()

        def run() -> None:
            try:
                outcome.put(self._exchange(outgoing, deadline))
            except Exception as error:
                outcome.put(_failure(error))

        threading.Thread(target=run, daemon=True).start()
        try:
            reply = outcome.get(timeout=deadline.remaining)
        except Empty:
            raise _failure(TimeoutError()) from None
        if isinstance(reply, AkError):
            raise reply
        return reply

    def _exchange(self, outgoing: Outgoing, deadline: Deadline) -> Reply:
        method, url, headers, body = outgoing
        with self._lock:
            idle = self._idle[url.scheme, url.netloc]
            pool = idle.pop() if idle else self._new_pool(url)
        try:
            if not deadline.remaining:
                raise TimeoutError
            limits = {"timeout": httpx.Timeout(deadline.remaining).as_dict()}
            request = httpx.Request(
                method, url.geturl(), headers=headers, content=body, extensions=limits
            )
            return self._read(pool.handle_request(request), deadline)
        finally:
            idle.append(pool)

    def _new_pool(self, url: SplitResult) -> httpx.HTTPTransport:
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

    def _read(self, response: httpx.Response, deadline: Deadline) -> Reply:
        body = bytearray()
        try:
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > self._max_reply_bytes:
                    raise AkError("outbound.invalid_reply", "The reply was too large.")
                if not deadline.remaining:
                    raise TimeoutError
        finally:
            response.close()
        return Reply(response.status_code, bytes(body), dict(response.headers))


def _proxy(url: SplitResult) -> str | None:
    """The user's proxy for an HTTPS host. Loopback traffic is never proxied."""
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
