"""A Skill, as the catalog knows it."""

import os
from typing import Literal, NamedTuple

SKILL_FILE = "SKILL.md"
MAX_SKILL_BYTES = 256 * 1024
MAX_DESCRIPTION = 1024

Exposure = Literal["AUTO", "EXPLICIT", "INTERNAL"]
"""Inferred from an intent; invoked only by the user; never invoked by the user."""

Scope = Literal["user", "project", "shared", "plugin", "synced", "kit"]
"""The kind of root. `shared` is `.agents/skills` and `AGENTKIT_SKILL_PATH`; `synced` is what the
host downloads from the user's account."""


class Skill(NamedTuple):
    """One copy of a Skill. It holds only plain values, so that the index can store it."""

    identity: str
    alias: str
    scope: Scope
    root: str
    location: str
    """The real path of its folder; for a command file, of that file."""
    command: str = ""
    """The name by which the host invokes it; empty if the host cannot load it."""
    kit: str = ""
    """The kit or host plugin that it comes with."""
    version: str = ""
    """That kit's or plugin's version."""
    kits: tuple[str, ...] = ()
    """Every kit that ships it. With more than one it is a shared Skill."""
    exposure: Exposure = "AUTO"
    name: str = ""
    """The frontmatter's `name`, which is only a label."""
    description: str = ""
    when_to_use: str = ""
    tools: tuple[str, ...] = ()
    """What `allowed-tools` grants."""
    runs_commands: bool = False
    """Whether loading it runs shell lines or registers hooks."""
    model_only: bool = False
    """Whether it is INTERNAL, yet the host's model may invoke it."""
    fork_of: str = ""
    """The alias of the Skill that it is a changed copy of, and is inferred in place of."""
    file: str = ""
    """The real path of its text, if that is not `location`'s own SKILL.md."""
    link: str = ""
    """The path by which the host reaches its text, if that passes a link."""
    withheld: str = ""
    """Why the host keeps it from the model, if its exposure does not say."""
    denied: bool = False
    """Whether the host, though it withholds the Skill, still lists it."""
    rank: int = 0
    """Its place among the Skills of its plugin."""
    name_only: bool = False
    """Whether the user has told the host to show the model its name alone."""

    @property
    def installed(self) -> bool:
        return bool(self.command)

    def is_inferable(self, include_internal: bool = False) -> bool:
        return self.exposure == "AUTO" or (include_internal and self.model_only)

    @property
    def provider(self) -> str:
        return "kit" if self.scope == "kit" or self.identity.startswith("@agentkit/") else "local"

    @property
    def path(self) -> str:
        return self.file or f"{self.location}{os.sep}{SKILL_FILE}"

    @property
    def is_command_file(self) -> bool:
        return self.file == self.location

    @property
    def listed(self) -> bool:
        """Whether the host tells its model of it."""
        shown = self.exposure == "AUTO" or self.model_only
        return shown and self.command != "" and (self.denied or not self.withheld)

    @property
    def offered(self) -> bool:
        """Whether the host tells its model of it, and lets the model use it."""
        return self.listed and not self.denied

    @property
    def bare_name(self) -> str:
        """`rollout` for a host plugin's `ops:rollout`; otherwise the alias."""
        return self.alias.rpartition(":")[2]

    @property
    def listing_bytes(self) -> int:
        """The size of its entry in the list of Skills that a host shows its model."""
        return len(f"{self.alias}: {self.description} {self.when_to_use}".encode(errors="replace"))
