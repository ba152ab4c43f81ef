"""Remembering the plugins that discovery vetted, so that a warm start needs no discovery.

A memory holds until a distribution is installed or removed, or a plugin's module is edited.
"""

import marshal
import os
import sys
import zlib
from contextlib import redirect_stdout, suppress
from typing import Any

from agentkit.core import resolve
from agentkit.core.cache import Stamp, cache_path, is_settled, stamp, trim, versioned
from agentkit.core.plugins.faults import guard
from agentkit.core.plugins.kinds import COMMANDS, Loaded, Plugin, PluginKind, T
from agentkit.sdk.files import read_regular, write_atomic


def environment_stamps() -> tuple[tuple[str, Stamp], ...]:
    """The import folders' stamps: installing or removing anything changes one of them."""
    # The trailing dot sees through a folder that is a link.
    paths = [f"{folder or '.'}{os.sep}." for folder in sys.path]
    return tuple(zip(paths, map(stamp, paths), strict=True))


def recall(kind: PluginKind[T], only: str = "") -> Loaded[T] | None:
    """What was last loaded, if all is as it was. Commands are recalled without any import."""
    with guard(kind.name, "", warnings=[]):  # discovery will meet the same fault, and explain it
        # zlib is here for its checksum.
        data = zlib.decompress(read_regular(_path(kind), 1 << 20))
        key, sources, fields, commands = marshal.loads(data)
        if key != _key() or any(stamp(file) != taken for file, taken in sources):
            return None
        plugins = [Plugin(*each) for each in fields]
        needed = [each for each in plugins if only in each.declares] or plugins
        declared = _commands(commands) if commands else _declared(kind, needed)
        return Loaded(kind, plugins, {each.name: each for each in declared})
    return None


def _commands(stored: list[tuple[Any, ...]]) -> list[Any]:
    from agentkit.sdk.commands import Command  # the hook needs none

    return [Command(*fields) for fields in stored]


def _declared(kind: PluginKind[T], plugins: list[Plugin]) -> list[Any]:
    """Call the hooks that pluggy has already vetted."""
    declared = []
    with redirect_stdout(sys.stderr):
        for plugin in (each for each in plugins if not each.error):
            own = list(getattr(resolve(plugin.module), kind.hook)())
            if tuple(each.name for each in own) != plugin.declares:
                raise LookupError("the plugin has changed")
            declared += own
    return declared


def remember(loaded: Loaded[Any]) -> None:
    """Keep what was loaded for `recall`, if the cache can be written."""
    # An editable plugin changes with no install, and must then be vetted again.
    modules = (sys.modules.get(each.module.partition(":")[0]) for each in loaded.plugins)
    files = (getattr(module, "__file__", None) for module in modules)
    sources = [(file, stamp(file)) for file in files if file]
    if all(is_settled(taken) for _, taken in (*environment_stamps(), *sources)):
        commands = loaded.declarations if loaded.kind is COMMANDS else ()
        with suppress(OSError, TypeError, ValueError):
            record = _key(), sources, [*map(tuple, loaded.plugins)], [*map(tuple, commands)]
            write_atomic(_path(loaded.kind), zlib.compress(marshal.dumps(record)), durable=False)
            trim(_path(loaded.kind))


def _key() -> tuple[str, tuple[tuple[str, Stamp], ...]]:
    return versioned(sys.executable), environment_stamps()


def _path(kind: PluginKind[T]) -> str:
    return cache_path(f"{kind.name}s", versioned(sys.executable, sys.path))
