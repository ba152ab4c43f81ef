"""Asking a directory, anonymously and through the gate, and distrusting its answer."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from agentkit.core.outbound import Consent, Deadline, Gate
from agentkit.core.plugins import DIRECTORIES, guard, load
from agentkit.core.redaction import Redactor
from agentkit.sdk.directory import ID_PATTERN, Entry, Listing, SkillDirectory
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.http import Reply, Request
from agentkit.sdk.text import one_line

T = TypeVar("T")

MOST_SUGGESTIONS = 5
# A route is waiting for a search, whereas an entry is all that its command is for.
SEARCH_SECONDS = 3
_ENTRY_SECONDS = 15
# A search may return the whole SKILL.md of every listing.
_LARGEST_REPLY = 2 << 20
_ANONYMOUS_HEADERS = {"accept", "content-type"}
_DEFAULT = "skillx"


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def is_anonymous(request: Request) -> bool:
    """Whether a request has no place to carry a credential but those that the gate scans."""
    headers = set(map(str.lower, request.headers))
    return headers <= _ANONYMOUS_HEADERS and "@" not in urlsplit(request.url).netloc


def find_directory(name: str | None = None) -> SkillDirectory:
    """The named directory; else the only one installed; else the default."""
    installed = load(DIRECTORIES)
    if name is None and len(installed.declarations) == 1 and not installed.failures:
        return installed.declarations[0]
    return installed.named(name or _DEFAULT)


class Client:
    """One directory, with the user's consent to ask it."""

    def __init__(self, directory: SkillDirectory, consent: Consent, redactor: Redactor) -> None:
        self._directory = directory
        self._consent = consent
        self._redactor = redactor

    def search(self, keywords: str) -> tuple[Listing, ...]:
        """The best few listings that have a usable id."""

        def decode(reply: Reply) -> tuple[Listing, ...]:
            usable = {
                each.id: each for each in self._directory.decode_search(reply) if is_id(each.id)
            }
            return tuple(map(_tidy, list(usable.values())[:MOST_SUGGESTIONS]))

        return self._ask(
            lambda: self._directory.encode_search(keywords, MOST_SUGGESTIONS),
            decode,
            SEARCH_SECONDS,
        )

    def entry(self, skill_id: str) -> Entry:
        """One entry, under the id that was asked for, whatever the reply calls it."""

        def decode(reply: Reply) -> Entry:
            listing, skill_md, others = self._directory.decode_entry(reply)
            names = tuple(one_line(name, 80) for name in others[:50])
            return Entry(_tidy(listing._replace(id=skill_id)), skill_md, names)

        return self._ask(lambda: self._directory.encode_entry(skill_id), decode, _ENTRY_SECONDS)

    def _ask(self, encode: Callable[[], Request], decode: Callable[[Reply], T], wait: float) -> T:
        name = self._directory.name
        anonymous = False
        with guard("directory", name, warnings=[]):
            request = encode()
            anonymous = is_anonymous(request)
        if not anonymous:
            message = f'The directory "{name}" made no anonymous request. Nothing was sent.'
            raise AkError("cloud.request_refused", message, Exit.REFUSED, "Update its plugin.")
        with Gate(name, self._redactor, max_reply_bytes=_LARGEST_REPLY) as gate:
            reply = gate.send(request, self._consent, Deadline.after(wait))
        if reply.status != 200:
            raise _status_error(name, reply.status)
        with guard("directory", name, warnings=[]):
            return decode(reply)
        raise AkError("cloud.invalid_reply", f"The reply of {name} cannot be read.")


def _status_error(name: str, status: int) -> AkError:
    if status == 404:
        return AkError("cloud.not_found", f"{name} has no such entry.", Exit.NOT_FOUND)
    code = "cloud.rate_limited" if status == 429 else "cloud.unavailable"
    return AkError(code, f"{name} answered with HTTP {status}.", remedy="Try again later.")


def _tidy(listing: Listing) -> Listing:
    """Each field as one short line that is safe in a terminal."""

    def line(text: str, width: int) -> str:
        return one_line(text[: 2 * width], width)

    return Listing(
        id=listing.id,
        name=line(listing.name, 64),
        description=line(listing.description, 300),
        author=line(listing.author, 64),
        risk=line(listing.risk, 16),
        paid=bool(listing.paid),
        source_url=line(listing.source_url, 200),
    )
