"""Where a request may go: to an HTTPS host, or to this machine."""

from __future__ import annotations

import os
from urllib.parse import SplitResult, urlsplit

from agentkit.core.config.schema import is_loopback, is_private_channel
from agentkit.sdk.errors import AkError


def override(service: str) -> str | None:
    """The test server's `host:port`, if one is named."""
    variable = f"AGENTKIT_{service.upper().replace('-', '_')}_HOST"
    host = os.environ.get(variable, "").strip()
    if not host:
        return None
    try:
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and "@" not in host and parts.port and is_loopback(parts.hostname):
            return host
    except ValueError:
        pass
    raise AkError(
        "outbound.address_refused",
        f"{variable} must be a loopback address with a port. Nothing was sent.",
        remedy="Set it to something like 127.0.0.1:8080, or unset it.",
    )


def destination(url: str, test_server: str | None) -> SplitResult:
    """Where a request for `url` goes."""
    parts = urlsplit(url)
    if test_server:
        return parts._replace(scheme="http", netloc=test_server)
    if is_private_channel(parts):
        return parts
    raise AkError(
        "outbound.address_refused",
        "A plugin asked for an address that is neither HTTPS nor loopback. Nothing was sent.",
    )
