"""Which addresses are fit to send data to."""

from __future__ import annotations

import ipaddress
from urllib.parse import SplitResult, urlsplit


def is_loopback(host: str | None) -> bool:
    """Whether a host is this machine, judged without a look-up."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_private_channel(url: SplitResult) -> bool:
    """Whether what is sent there is either encrypted or stays on this machine."""
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))


def check_endpoint(text: str) -> str:
    """Raises ValueError, without quoting the URL, unless it can be the user's own server."""
    try:
        url = urlsplit(text)
        usable = bool(url.hostname) and url.port != 0 and is_private_channel(url)
    except ValueError:
        usable = False
    if not usable or not text.isprintable() or {" ", "\\"} & set(text):
        raise ValueError("should be an https:// URL, or an http:// one on this machine")
    # These parts are where a credential would be put, and config never holds one.
    if "@" in url.netloc or {"?", "#"} & set(text):
        raise ValueError("may not have a user name, a password, a query or a fragment")
    return text
