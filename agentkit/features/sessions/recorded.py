"""What is kept of one transcript. A repeat needs only this, and not the code that reads one."""

import hashlib
from typing import NamedTuple

from agentkit.core.catalog.identity import canonical_alias
from agentkit.features.sessions.episode import Episode, PastSession
from agentkit.features.sessions.target import without_plugin
from agentkit.sdk.errors import Notice
from agentkit.sdk.evidence import Subagent


class Launch(NamedTuple):
    """A subagent that was started."""

    subagent: Subagent
    episode: str
    """The id of the episode that pays for it. Empty if none does."""
    preloads: list[Episode]
    """The uses that its definition implies, for when its transcript does not show them."""


class Recording(NamedTuple):
    """One transcript, before it is compared with the others."""

    session: PastSession
    setting: str
    """The stamp of the Skills that it was read against."""
    parent: str
    lines: int
    launches: list[Launch]
    corrections: list[str]
    """Their keys."""
    warnings: list[Notice]


def hashed(name: str) -> str:
    """Stands for a word that may be a Skill's name, since the cache holds no word of a prompt."""
    word = without_plugin(canonical_alias(name)).encode(errors="replace")
    return "\0" + hashlib.sha256(word).hexdigest()[:12]
