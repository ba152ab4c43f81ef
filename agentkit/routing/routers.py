"""The installed routers, remembered so that a warm route needs no discovery."""

import importlib
import marshal
import sys
import zlib
from collections.abc import Iterable
from contextlib import redirect_stdout, suppress
from typing import Any, NamedTuple, cast

from agentkit.errors import Notice
from agentkit.files import read_regular, write_atomic
from agentkit.plugins import PLUGIN_FAULTS, ROUTERS, describe_fault, load
from agentkit.plugins.environment import environment_stamps
from agentkit.routing.cache import cache_path, versioned
from agentkit.sdk.routing import Expander, Scorer
from agentkit.stamps import Stamp, is_settled, stamp


class Routers(NamedTuple):
    scorers: tuple[Scorer, ...]
    expanders: tuple[Expander, ...] = ()
    warnings: tuple[Notice, ...] = ()


def installed_routers(*, remember: bool = True) -> Routers:
    """The scorers and expanders of the installed plugins, sorted by name."""
    environment = environment_stamps()
    path = cache_path("routers", versioned(sys.executable, sys.path))
    key = versioned(sys.executable, environment)
    with suppress(*PLUGIN_FAULTS):  # discovery will meet the same fault, and explain it
        return _sorted_out(_recall(path, key), ())
    loaded = load(ROUTERS)
    if remember and not loaded.failures and all(is_settled(taken) for _, taken in environment):
        plugins = [
            (each.module, _source_stamp(each.module), each.declares) for each in loaded.plugins
        ]
        with suppress(OSError):
            write_atomic(path, zlib.compress(marshal.dumps((key, plugins))), durable=False)
    return _sorted_out(loaded.declarations, loaded.warnings)


def _recall(path: str, key: str) -> list[Any]:
    """Call the hooks that pluggy has already vetted. Raises unless all is as it was."""
    # zlib is here for its checksum.
    remembered_key, plugins = marshal.loads(zlib.decompress(read_regular(path, 1 << 20)))
    if remembered_key != key:
        raise LookupError("a distribution was installed or removed")
    declarations = []
    for target, source, names in plugins:
        module, _, attribute = target.partition(":")
        with redirect_stdout(sys.stderr):
            plugin = importlib.import_module(module)
            declared = list(getattr(getattr(plugin, attribute, plugin), ROUTERS.hook)())
        if (_source_stamp(target), tuple(each.name for each in declared)) != (source, names):
            raise LookupError("the plugin has changed")
        declarations += declared
    return sorted(declarations, key=lambda each: each.name)


def _source_stamp(target: str) -> Stamp:
    """An editable plugin changes with no install, and must then be vetted again."""
    return stamp(getattr(sys.modules.get(target.partition(":")[0]), "__file__", None) or "")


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
