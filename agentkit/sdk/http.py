"""HTTP as plain values: a plugin describes a request and reads a reply; the core sends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


class JsonText(str):
    """JSON that travels as a string, as in a chat message. The core scans the texts inside it."""


@dataclass(frozen=True, repr=False)
class Request:
    """What to send. It has no `repr`, since its URL and headers may hold credentials."""

    method: Literal["GET", "POST"]
    url: str
    """HTTPS, or plain HTTP to this machine. Redirects are never followed."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The only place for a key or token."""
    json: object = None
    """The body, as dicts, lists, strings, numbers and booleans. `None` sends no body."""


@dataclass(frozen=True, repr=False)
class Reply:
    """What came back. It is untrusted, and error bodies may repeat the request."""

    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    """By lower-case name."""
