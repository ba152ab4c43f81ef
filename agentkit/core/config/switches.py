"""Feature switches. Every route asks for one, so this module stays cheap to import."""

import os
from typing import Literal, NamedTuple

from agentkit.core.config.sources import user_source
from agentkit.sdk.errors import AkError, Notice

DEFAULTS = {"skill_overlays": True, "skill_store": False, "skillx": False}


class Switch(NamedTuple):
    """The state of one feature."""

    name: str
    enabled: bool
    source: Literal["environment", "user", "default"]
    problem: Notice | None = None
    """Why the user's config could not be consulted, so that the default stands."""


def variable(name: str) -> str:
    return f"AGENTKIT_{name.upper()}"


def switch(name: str) -> Switch:
    """One of `DEFAULTS`: its variable decides, then the user's config, then the default.

    A broken config is reported in it, not raised.
    """
    if value := os.environ.get(variable(name)):
        return Switch(name, value == "1", "environment")
    try:
        preferred = _preference(name)
    except AkError as error:
        return Switch(name, DEFAULTS[name], "default", Notice(error.code, error.message))
    if preferred is None:
        return Switch(name, DEFAULTS[name], "default")
    return Switch(name, preferred, "user")


def list_switches() -> list[Switch]:
    return [switch(name) for name in DEFAULTS]


def _preference(name: str) -> bool | None:
    """Every route asks for a switch, so the config is parsed only if it mentions that one."""
    source = user_source()
    text = source.text()
    if text is None or name not in text:
        return None
    from agentkit.core.config.document import ConfigDocument
    from agentkit.core.config.schema import Features

    preferred: bool | None = getattr(ConfigDocument(source, text).section(Features), name)
    return preferred
