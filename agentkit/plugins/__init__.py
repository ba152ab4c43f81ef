"""Finding and loading plugins, one kind at a time."""

from __future__ import annotations

from typing import TypeVar

from agentkit.plugins.kinds import (
    CONSUMERS,
    DIRECTORIES,
    KINDS,
    PROVIDERS,
    READERS,
    REDACTORS,
    ROUTERS,
    SCANNERS,
    Kind,
)
from agentkit.plugins.loaded import PLUGIN_FAULTS, Loaded, Plugin, describe_fault

__all__ = [
    "CONSUMERS",
    "DIRECTORIES",
    "KINDS",
    "PLUGIN_FAULTS",
    "PROVIDERS",
    "READERS",
    "REDACTORS",
    "ROUTERS",
    "SCANNERS",
    "Kind",
    "Loaded",
    "Plugin",
    "describe_fault",
    "list_plugins",
    "load",
]

T = TypeVar("T")


def load(kind: Kind[T]) -> Loaded[T]:
    """Import every installed plugin of one kind and collect its declarations."""
    from agentkit.plugins.discovery import discover  # stevedore and pluggy are slow to import

    return discover(kind)


def list_plugins() -> list[Plugin]:
    """Every installed plugin, the broken ones included."""
    return [plugin for kind in KINDS for plugin in load(kind).plugins]
