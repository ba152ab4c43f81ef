"""Loading the plugins of one kind. The rest of `ak` imports all that it needs of them from here."""

from agentkit.core.plugins.faults import PluginError, describe_fault, frames_of, guard
from agentkit.core.plugins.kinds import (
    COMMANDS,
    CONSUMERS,
    DIRECTORIES,
    HOSTS,
    KINDS,
    PROVIDERS,
    READERS,
    REDACTORS,
    ROUTERS,
    SCANNERS,
    Loaded,
    Plugin,
    PluginKind,
    T,
)
from agentkit.core.plugins.memory import environment_stamps, recall, remember

__all__ = [
    "COMMANDS",
    "CONSUMERS",
    "DIRECTORIES",
    "HOSTS",
    "KINDS",
    "PROVIDERS",
    "READERS",
    "REDACTORS",
    "ROUTERS",
    "SCANNERS",
    "Loaded",
    "Plugin",
    "PluginError",
    "PluginKind",
    "describe_fault",
    "environment_stamps",
    "frames_of",
    "guard",
    "list_plugins",
    "load",
    "load_quickly",
    "recall",
    "remember",
]


def load(kind: PluginKind[T]) -> Loaded[T]:
    """Import every installed plugin of one kind and collect its declarations."""
    from agentkit.core.plugins.discovery import discover  # stevedore and pluggy are slow to import

    return discover(kind)


def list_plugins() -> list[Plugin]:
    """Every installed plugin, the broken ones included."""
    return [plugin for kind in KINDS for plugin in load(kind).plugins]


def load_quickly(kind: PluginKind[T], *, write_cache: bool = False, only: str = "") -> Loaded[T]:
    """As `load`, but from memory where it holds and no plugin was broken.

    Without `write_cache`, nothing is written. With `only`, plugins that do not declare that name
    may be left out, and not imported.
    """
    recalled = recall(kind, only)
    if recalled and not recalled.failures:
        return recalled
    loaded = load(kind)
    if write_cache and not (recalled and recalled.plugins == loaded.plugins):
        remember(loaded)
    return loaded
