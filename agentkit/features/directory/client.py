"""Asking a directory, anonymously and through the gate, and distrusting its answer."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

from agentkit.core.outbound import Gate
from agentkit.core.plugins import DIRECTORIES, guard, load
from agentkit.core.redaction import Redactor
from agentkit.sdk.directory import ID_PATTERN, Entry, Listing, SkillDirectory
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.http import Reply, Request
from agentkit.sdk.text import one_line

_SUGGESTIONS = 5
# A route is waiting for a search, whereas an entry is all that its command is for.
SEARCH_SECONDS = 3
_ENTRY_SECONDS = 15
# A search may return the whole SKILL.md of every listing.
_LARGEST_REPLY = 2 << 20
_ANONYMOUS_HEADERS = {"accept", "content-type"}
_WIDTHS = {"name": 64, "description": 300, "author": 64, "risk": 16, "source_url": 200}


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def is_anonymous(request: Request) -> bool:
    """Whether a request has no place to carry a credential but those that the gate scans."""
    headers = set(map(str.lower, request.headers))
    return headers <= _ANONYMOUS_HEADERS and "@" not in urlsplit(request.url).netloc


def find_directory(name: str | None = None) -> SkillDirectory:
    """The named directory; else the only one installed; else SkillX."""
    installed = load(DIRECTORIES)
    if name is None and len(installed.declarations) == 1 and not installed.failures:
        return installed.declarations[0]
    return installed.named(name or "skillx")


@dataclass(frozen=True)
class DirectoryClient:
    """One directory, with the user's consent to ask it."""

    directory: SkillDirectory
    allowed: bool
    redactor: Redactor

    def search(self, keywords: str) -> tuple[Listing, ...]:
        """The best few listings that have a usable id."""
        directory = self.directory
        reply = self._ask(lambda: directory.encode_search(keywords, _SUGGESTIONS), SEARCH_SECONDS)
        with guard("directory", directory.name, warnings=[]):
            usable = {each.id: each for each in directory.decode_search(reply) if is_id(each.id)}
            return tuple(map(_tidy, list(usable.values())[:_SUGGESTIONS]))
        raise AkError("cloud.invalid_reply", f"The reply of {directory.name} cannot be read.")

    def entry(self, skill_id: str) -> Entry:
        """One entry, under the id that was asked for, whatever the reply calls it."""
        reply = self._ask(lambda: self.directory.encode_entry(skill_id), _ENTRY_SECONDS)
        with guard("directory", self.directory.name, warnings=[]):
            listing, skill_md, others = self.directory.decode_entry(reply)
            names = tuple(one_line(name, 80) for name in others[:50])
            return Entry(_tidy(listing._replace(id=skill_id)), skill_md, names)
        raise AkError("cloud.invalid_reply", f"The reply of {self.directory.name} cannot be read.")

    def _ask(self, encode: Callable[[], Request], wait: float) -> Reply:
        name, anonymous = self.directory.name, False
        with guard("directory", name, warnings=[]):
            anonymous = is_anonymous(request := encode())
        if not anonymous:
            message = f'The directory "{name}" made no anonymous request. Nothing was sent.'
            raise AkError("cloud.request_refused", message, Exit.REFUSED, "Update its plugin.")
        with closing(Gate(name, self.redactor, max_reply_bytes=_LARGEST_REPLY)) as gate:
            reply = gate.send(request, lambda: self.allowed, wait)
        if reply.status == 200:
            return reply
        if reply.status == 404:
            raise AkError("cloud.not_found", f"{name} has no such entry.", Exit.NOT_FOUND)
        code = "cloud.rate_limited" if reply.status == 429 else "cloud.unavailable"
        raise AkError(code, f"{name} answered with HTTP {reply.status}.", remedy="Try again later.")


def _tidy(listing: Listing) -> Listing:
    """Each field as one short line that is safe in a terminal."""
    lines = {
        field: one_line(getattr(listing, field)[: 2 * width], width)
        for field, width in _WIDTHS.items()
    }
    return Listing(listing.id, paid=bool(listing.paid), **lines)
