"""What a directory plugin declares: how to search an online catalog of Skills and read one.

A directory does no I/O. The core checks consent, reduces the intent to keywords, sends the
request without any credential, and treats all that comes back as untrusted. It hands over
only replies with status 200, and any exception from a decoder means an invalid reply.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from agentkit.sdk.http import Reply, Request

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}"
"""Ids are shown in commands for the user to run, so a listing with any other is dropped."""


class Listing(NamedTuple):
    """What a directory says of one Skill."""

    id: str
    name: str
    description: str = ""
    author: str = ""
    risk: str = ""
    """The directory's own label, shown as its claim and never relied on."""
    paid: bool = False
    source_url: str = ""


class Entry(NamedTuple):
    """A listing with its content."""

    listing: Listing
    skill_md: str | None
    """The whole SKILL.md; `None` where the directory withholds it, or has only a placeholder."""
    other_files: tuple[str, ...] = ()
    """The names of its scripts and references. They are never fetched."""


class SkillDirectory(Protocol):
    """One directory's wire format."""

    @property
    def name(self) -> str:
        """What `--source` takes. `AGENTKIT_<NAME>_HOST` points it at a test server."""

    def encode_search(self, keywords: str, limit: int) -> Request:
        """An anonymous request for at most `limit` listings."""

    def decode_search(self, reply: Reply) -> Sequence[Listing]:
        """The listings, best first."""

    def encode_entry(self, skill_id: str) -> Request:
        """An anonymous request for one entry. The id matches `ID_PATTERN`."""

    def decode_entry(self, reply: Reply) -> Entry:
        """The entry."""
