"""The installed routers: scorers and expanders."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from agentkit.core.plugins import PLUGIN_FAULTS, ROUTERS, describe_fault
from agentkit.core.plugins.memory import load_quickly
from agentkit.sdk.errors import Notice
from agentkit.sdk.routing import Expander, Scorer


class Routers(NamedTuple):
    scorers: tuple[Scorer, ...]
    expanders: tuple[Expander, ...] = ()
    warnings: tuple[Notice, ...] = ()


def installed_routers(*, remember: bool = True) -> Routers:
    """The scorers and expanders of the installed plugins, sorted by name."""
    loaded = load_quickly(ROUTERS, write_cache=remember)
    return _sorted_out(loaded.declarations, loaded.warnings)


def _sorted_out(declarations: Iterable[Scorer | Expander], warnings: Iterable[Notice]) -> Routers:
    scorers, expanders, notices = [], [], list(warnings)
    for each in declarations:
        try:
            if not isinstance(each.version, str):
                raise TypeError("its version must be a string")
            if hasattr(each, "expand"):
                expanders.append(cast(Expander, each))
            elif isinstance(each.weight, int | float) and 0 < each.weight < 1e9:
                scorers.append(each)
            else:
                raise ValueError("its weight must be a number above 0")
        except PLUGIN_FAULTS as fault:
            notices.append(router_failed(each.name, describe_fault(fault)))
    return Routers(tuple(scorers), tuple(expanders), tuple(notices))


def router_failed(name: str, why: str) -> Notice:
    return Notice(
        "plugin.failed", f'The router "{name}" failed: {why}. Upgrade or uninstall its plugin.'
    )
