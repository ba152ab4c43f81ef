"""`skills inspect`: fetch one entry of a directory and review it as a stranger's Skill."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from agentkit.core.catalog.skill import MAX_SKILL_BYTES, SKILL_FILE
from agentkit.core.catalog.tree import File, Tree
from agentkit.core.config.features import switch
from agentkit.core.redaction import load_redactor
from agentkit.features.directory.directory import Client, find_directory, is_id
from agentkit.features.doctor import Finding, review
from agentkit.sdk.directory import Entry
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.text import byte_size


@dataclass(frozen=True)
class Inspection:
    """An entry, all of it untrusted, and what a reader should look at first."""

    directory: str
    entry: Entry
    tree: Tree | None
    """Its SKILL.md alone; `None` where the directory withholds it."""
    findings: tuple[Finding, ...] = ()
    leaks: tuple[str, ...] = ()
    """The redaction rules that find a secret or somebody's local path in it."""


class _Switched(NamedTuple):
    """Naming an entry is the consent to ask for it, once the feature is on."""

    allowed: bool


def inspect_skill(skill_id: str, *, source: str | None = None) -> Inspection:
    """Fetch an entry by the id that a route suggested. Only that id is sent."""
    consent = _Switched(switch("skillx").enabled)
    if not consent.allowed:
        message = "Online Skill directories are switched off. Nothing was sent."
        raise AkError("cloud.disabled", message, Exit.USAGE, "Set AGENTKIT_SKILLX=1 to use them.")
    redactor = load_redactor(SECRET, PATH)
    # The id becomes part of a URL's path, which the gate does not scan.
    if not is_id(skill_id) or redactor.leaks(skill_id):
        raise AkError(
            "identity.invalid",
            "That is not the id of a catalog entry. Nothing was sent.",
            Exit.USAGE,
            "Use an id that `ak skills route` suggested; @publisher/slug releases are not read.",
        )
    directory = find_directory(source)
    entry = Client(directory, consent, redactor).entry(skill_id)
    if entry.skill_md is None:
        return Inspection(directory.name, entry, None)
    content = entry.skill_md.encode(errors="replace")
    if len(content) > MAX_SKILL_BYTES:
        message = f"Its SKILL.md is larger than {byte_size(MAX_SKILL_BYTES)}."
        raise AkError("cloud.invalid_reply", message)
    tree = Tree({SKILL_FILE: File(content)})
    leaks = tuple(sorted({leak.rule for leak in redactor.leaks(entry.skill_md)}))
    return Inspection(directory.name, entry, tree, review(None, tree), leaks)
