"""`ak plugins`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agentkit.cli.output import out, table, wrap
from agentkit.plugins import Plugin, list_plugins


def list_installed() -> None:
    """List the installed plugins, and say why any of them is not in use."""
    plugins = list_plugins()
    data = {"plugins": [plugin._asdict() for plugin in plugins]}
    out.result("plugins.list", data, _listing(plugins))


def _listing(plugins: Sequence[Plugin]) -> Iterator[str]:
    if not plugins:
        yield "No plugins are installed."
        return
    yield from table(
        ["KIND", "NAME", "DISTRIBUTION", "VERSION"],
        ([each.kind, each.name, each.distribution, each.version] for each in plugins),
    )
    for plugin in plugins:
        if plugin.error:
            yield ""
            yield from wrap(plugin.warning.message)
