"""One anonymous search for a few plain words, when no local Skill fits and the user allows it.

Routes import this module, so all that is slow to import waits until a search is in sight.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from agentkit.core.config.switches import switch
from agentkit.core.routing.scoring import Route, decide
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.output import Heading, width, wrap
from agentkit.sdk.redaction import CODE, NUMBER, PATH
from agentkit.sdk.terms import STOP_WORDS
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.core.config.consent import CloudPolicy
    from agentkit.core.redaction import Redactor
    from agentkit.sdk.directory import Listing

# These are raised before anything is sent.
_HELD_BACK = ("cloud.request_refused", "outbound.address_refused", "outbound.redaction_failed")

_MOST_BYTES = 128

# Redaction spares short commands so that excerpts stay readable; a search needs none of them.
_BACKTICKS = r"`[^`]*`"
_BREAKS = r"\[redacted-\w+\]|['’](?:s|re|ve|ll|d|m)\b|[\s,;。、]"
_PUNCTUATION = "\"'“”‘’«»()[]*.!?:…"
# Names of technologies that would otherwise pass for numbers or code: s3, k8s, next.js, c++.
_TECHNOLOGY = r"(?!v\d)[a-z]{1,2}\d\d?[a-z]?|[a-z]{3,5}\.js|c\+\+|[cf]#"
_IDENTIFIER = r"^[a-z]{2,}[A-Z][a-z]|[A-Za-z]{25}|^-"
# "help me" and "I would like" are courtesy here, and Go is a language.
_UNSENT = STOP_WORDS.union(["help", "like"]) - {"go"}


class CloudDiscovery(NamedTuple):
    """What cloud discovery did. It never changes the route that it follows."""

    status: Literal["searched", "skipped", "failed"]
    reason: str = ""
    """Why it was skipped or failed, as a fixed code."""
    message: str = ""
    """The same in words, where the user could do something about it."""
    directory: str = ""
    sent_query: str = ""
    redactions: tuple[str, ...] = ()
    suggestions: tuple[Listing, ...] = ()
    """Untrusted: whoever publishes a Skill writes these words."""
    warnings: tuple[Notice, ...] = ()

    @property
    def next_steps(self) -> list[str]:
        steps = ["ak skills inspect <id>", "ak skills install <id> --dry-run"]
        return steps if self.suggestions else []

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "reason": self.reason or None,
            "message": self.message or None,
            "provider": self.directory or None,
            "sentQuery": self.sent_query or None,
            "redactions": list(self.redactions),
            "suggestions": [listing_json(each) for each in self.suggestions],
            "nextSteps": self.next_steps,
        }


def listing_json(listing: Listing) -> dict[str, object]:
    return {
        "id": listing.id,
        "name": listing.name,
        "description": listing.description,
        "author": listing.author,
        "riskLabel": listing.risk,
        "paid": listing.paid,
        "sourceUrl": listing.source_url,
        "untrusted": True,
        "installable": False,
    }


def discover(intent: str, route: Route, cwd: str | None = None) -> CloudDiscovery | None:
    """Search an online directory for Skills, if the route found none here and the user consents.

    Gives `None` while the feature's switch, `skillx`, is off. A failure is a result, not an error.
    """
    if not switch("skillx").enabled:
        return None
    if not _found_nothing_installed(route):
        return CloudDiscovery("skipped", "not_needed")
    from agentkit.core.config.consent import cloud_policy

    try:
        policy = cloud_policy(cwd)
    except AkError as error:
        warning = Notice("cloud.policy_invalid", f"No cloud search was made. {error}")
        return CloudDiscovery("skipped", "policy_invalid", warnings=(warning,))
    if not policy.allowed:
        return CloudDiscovery("skipped", policy.reason, policy.why, warnings=policy.warnings)
    return _search(intent, policy)._replace(warnings=policy.warnings)


def _found_nothing_installed(route: Route) -> bool:
    if route.explicit or route.errors or route.outcome not in ("NONE", "clarify"):
        return False
    # A `--limit` may have left an installed one off the list.
    _, close = decide(route.ranking, None)
    return not any(candidate.skill.installed for candidate in (*close, *route.candidates))


def _search(intent: str, policy: CloudPolicy) -> CloudDiscovery:
    from agentkit.core.redaction import load_redactor
    from agentkit.features.directory.client import DirectoryClient, find_directory

    try:
        directory, redactor = find_directory(), load_redactor()
        query, removed = keywords(intent, redactor)
    except AkError as error:
        return CloudDiscovery("skipped", error.code, str(error))
    if not query:
        message = "No keyword was left to search for."
        return CloudDiscovery("skipped", "no_keywords", message, redactions=removed)
    sent = CloudDiscovery("searched", "", "", directory.name, query, removed)
    try:
        client = DirectoryClient(directory, policy.allowed, redactor)
        return sent._replace(suggestions=client.search(query))
    except AkError as error:
        if error.code in _HELD_BACK:
            return CloudDiscovery("skipped", error.code, str(error))
        return sent._replace(status="failed", reason=error.code, message=str(error))


def keywords(intent: str, redactor: Redactor) -> tuple[str, tuple[str, ...]]:
    """What may be sent of an intent, and the kinds of thing that were taken out.

    It is redacted, and then only plain words are kept: what no rule knows must not leave either.
    """
    visible = "".join(c for c in intent if unicodedata.category(c) != "Cf")
    redacted = redactor.redact(unicodedata.normalize("NFKC", visible))
    prose, commands = re.subn(_BACKTICKS, " ", redacted.text)
    removed = {*redacted.counts, *([CODE] if commands else [])}
    words: list[str] = []
    for piece in re.split(_BREAKS, prose):
        word = piece.strip(_PUNCTUATION)
        lowered = word.lower()
        if lowered in _UNSENT or lowered in words or re.search(r"^\W*$|n['’]t$", lowered):
            continue
        if kind := _unfit(word):
            removed.add(kind)
        elif len(" ".join([*words, lowered]).encode()) <= _MOST_BYTES:
            words.append(lowered)
    return " ".join(words), tuple(sorted(removed))


def _unfit(word: str) -> str | None:
    """What it is, unless it is a plain word."""
    if re.fullmatch(_TECHNOLOGY, word.lower()):
        return None
    if "/" in word or "\\" in word:
        return PATH
    if any(map(str.isdigit, word)):
        return NUMBER
    letters = all(c == "-" or unicodedata.category(c)[0] in "LM" for c in word)
    return None if letters and not re.search(_IDENTIFIER, word) else CODE


def describe_discovery(cloud: CloudDiscovery) -> Iterator[str]:
    if cloud.sent_query:
        yield ""
        yield from wrap(f'Asked {cloud.directory} for "{cloud.sent_query}".')
    if cloud.message:
        yield from wrap(cloud.message)
    elif cloud.suggestions:
        yield Heading("Its suggestions are untrusted and not installed:")
        for listing in cloud.suggestions:
            yield f"  {listing.id}{' (paid)' if listing.paid else ''}"
            yield f"    | {one_line(listing.description or listing.name, width() - 6)}"
        yield f"Next: {', then '.join(cloud.next_steps)}"
    elif cloud.status == "searched":
        yield "It suggested nothing."
