"""The kinds of plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from agentkit.sdk.decision import AnyConsumer, Provider
    from agentkit.sdk.directory import SkillDirectory
    from agentkit.sdk.evidence import Scanner, TranscriptReader
    from agentkit.sdk.redaction import RedactionRule
    from agentkit.sdk.routing import Expander, Scorer

T = TypeVar("T")


class Kind(Generic[T]):
    """An entry-point group, and the hook through which its plugins declare a `T`."""

    def __init__(
        self, name: str, group: str, hook: str, family: str = "", fields: str = ""
    ) -> None:
        self.name = name
        self.group = group
        self.hook = hook
        self.family = family or name
        """The middle of its distributions' names: `agentkit-<family>-<name>`."""
        self.fields = fields.split()
        """What the core reads from every declaration, so that one without them cannot load."""


PROVIDERS: Kind[Provider] = Kind(
    "provider", "agentkit.providers", "ak_providers", fields="credentials models"
)
CONSUMERS: Kind[AnyConsumer] = Kind(
    "consumer", "agentkit.consumers", "ak_consumers", fields="description max_request_bytes"
)
REDACTORS: Kind[RedactionRule] = Kind(
    "redactor", "agentkit.redactors", "ak_redaction_rules", fields="category certain"
)
SCANNERS: Kind[Scanner] = Kind("scanner", "agentkit.scanners", "ak_evidence_scanners")
ROUTERS: Kind[Scorer | Expander] = Kind("router", "agentkit.routers", "ak_routing_scorers")
READERS: Kind[TranscriptReader] = Kind(
    "reader", "agentkit.readers", "ak_transcript_readers", family="scanner"
)
DIRECTORIES: Kind[SkillDirectory] = Kind(
    "directory", "agentkit.directories", "ak_skill_directories", family="provider"
)

KINDS: tuple[Kind[Any], ...] = (
    PROVIDERS,
    CONSUMERS,
    REDACTORS,
    SCANNERS,
    ROUTERS,
    READERS,
    DIRECTORIES,
)
