"""The names of Skills: identities, aliases, and the references that users type."""

import re
import zlib
from typing import NamedTuple

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

KIT_PREFIX = "ak-"
_MAX_HALF = 64
_HALF = r"[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9_-])?"
_FOLDER = r"[A-Za-z0-9._-]{1,128}"


class Reference(NamedTuple):
    """A Skill as someone named it, in lower case: by identity, or by alias and perhaps kit."""

    identity: str = ""
    alias: str = ""
    kit: str = ""


def is_alias(folder_name: str) -> bool:
    """Whether a folder's name can name a Skill."""
    return bool(re.fullmatch(_FOLDER, folder_name)) and not folder_name.startswith(".")


def identity_of(alias: str, publisher: str = "local") -> str:
    """`ak-plan` is `@agentkit/plan` wherever it lies; any other Skill is its publisher's."""
    if alias.lower().startswith(KIT_PREFIX) and len(alias) > len(KIT_PREFIX):
        return f"@agentkit/{_half(alias[len(KIT_PREFIX) :])}"
    return f"@{_half(publisher)}/{_half(alias)}"


def identified(skill: Skill) -> Skill:
    """A host's Skill with its identity. A plugin cannot pass for a kit or for the user."""
    if not (skill.kit and skill.alias.startswith(f"{skill.kit}:")):
        return skill._replace(identity=identity_of(skill.alias, skill.kit or "local"))
    publisher = _half(skill.kit)
    if publisher in ("agentkit", "local"):
        publisher += ".plugin"
    return skill._replace(identity=f"@{publisher}/{_half(skill.alias[len(skill.kit) + 1 :])}")


def _half(name: str) -> str:
    """The name as half an identity. One that had to be cut stays distinct by a checksum."""
    name = name.lower()
    if re.fullmatch(_HALF, name):
        return name
    stem = re.sub(r"[^a-z0-9]+", "-", name).strip("-")[: _MAX_HALF - 9]
    return f"{stem}-{zlib.crc32(name.encode(errors='replace')):08x}".lstrip("-")


def canonical_alias(name: str) -> str:
    """The form in which aliases are compared. The old `ak:plan` is `ak-plan`."""
    return re.sub("^ak:", KIT_PREFIX, name.lower())


def parse_reference(text: str) -> Reference:
    if re.fullmatch(f"@{_HALF}/{_HALF}", text):
        return Reference(identity=text)
    word = r"[A-Za-z0-9_][A-Za-z0-9._:-]{0,127}"
    named = re.fullmatch(f"(?:[/$]|({word})/)?({word})", text)
    if not named:
        raise AkError(
            "identity.invalid",
            f'"{one_line(text, 64)}" is not the name of a Skill.',
            Exit.USAGE,
            "Use an alias (ak-plan), an identity (@agentkit/plan) or kit/alias.",
        )
    return Reference(alias=canonical_alias(named[2]), kit=(named[1] or "").lower())
