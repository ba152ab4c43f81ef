"""Discovery by stevedore and hook calls by pluggy, with each plugin's failure kept its own."""

from __future__ import annotations

import functools
import importlib.metadata
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from importlib.metadata import EntryPoint, EntryPoints
from typing import Any, TypeVar

import pluggy
from stevedore.extension import ExtensionManager, error_on_conflict

from agentkit import hookspecs
from agentkit.errors import AkError
from agentkit.plugins.environment import environment_stamps
from agentkit.plugins.kinds import Kind
from agentkit.plugins.loaded import PLUGIN_FAULTS, Loaded, Plugin, describe_fault

T = TypeVar("T")


class _ContractError(Exception):
    """A plugin that imports, but does not keep to the hook specifications."""


class _SingleExtension(ExtensionManager[Any]):
    """Loads one entry point, past stevedore's disk cache, and raises what that raises."""

    def __init__(self, entry_point: EntryPoint) -> None:
        self._entry_point = entry_point
        super().__init__(
            entry_point.group,
            on_load_failure_callback=self._raise,
            conflict_resolver=error_on_conflict,
        )

    def list_entry_points(self) -> list[EntryPoint]:
        return [self._entry_point]

    @staticmethod
    def _raise(_manager: object, _entry_point: EntryPoint, fault: BaseException) -> None:
        raise fault


class _Hooks(pluggy.PluginManager):
    """Takes every function named `ak_*` for a hook, so that a misspelt one is noticed."""

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        marked = super().parse_hookimpl_opts(plugin, name)
        if marked is None and name.startswith("ak_") and inspect.isroutine(getattr(plugin, name)):
            return pluggy.HookimplOpts(
                wrapper=False,
                hookwrapper=False,
                optionalhook=False,
                tryfirst=False,
                trylast=False,
                specname=None,
            )
        return marked


def discover(kind: Kind[T]) -> Loaded[T]:
    entry_points = _selector(environment_stamps())(group=kind.group)
    # What a plugin prints while it loads must not end up in a command's JSON.
    with redirect_stdout(sys.stderr):
        found = [_load(kind, entry_point) for entry_point in entry_points]
    found.sort(key=lambda pair: pair[0][:4])
    plugins = _refuse_conflicts([plugin for plugin, _ in found])
    by_name = {
        name: declaration
        for plugin, (_, declarations) in zip(plugins, found, strict=True)
        if not plugin.error
        for name, declaration in zip(plugin.declares, declarations, strict=True)
    }
    return Loaded(kind, plugins, by_name)


@functools.lru_cache(maxsize=1)
def _selector(_environment: object) -> Callable[..., EntryPoints]:
    """Reading every distribution is slow, so it is done once for all kinds."""
    importlib.invalidate_caches()
    try:
        return importlib.metadata.entry_points().select
    except (TypeError, ValueError) as error:
        message = "No plugin can be found: an installed package has a damaged entry_points.txt."
        remedy = "Install agentkit-core and its plugins into a fresh environment."
        raise AkError("plugin.load_failed", message, remedy=remedy) from error


def _load(kind: Kind[T], entry_point: EntryPoint) -> tuple[Plugin, list[Any]]:
    name, version = entry_point.value, ""
    # An interrupted install can leave entry points without metadata.
    with suppress(FileNotFoundError, KeyError):
        if entry_point.dist:
            name, version = entry_point.dist.name or name, entry_point.dist.version or version
    plugin = Plugin(entry_point.name, kind.name, name, version, entry_point.value)
    try:
        declarations = _declarations(kind, _SingleExtension(entry_point)[plugin.name].plugin)
    except _ContractError as error:
        return plugin._replace(error=str(error)), []
    except PLUGIN_FAULTS as fault:
        return plugin._replace(error=describe_fault(fault)), []
    return plugin._replace(declares=tuple(each.name for each in declarations)), declarations


def _declarations(kind: Kind[T], module: object) -> list[Any]:
    """Call one plugin by itself, so that it can neither abort nor alter another's answer."""
    version = getattr(module, "AK_API_VERSION", hookspecs.API_VERSION)
    if version != hookspecs.API_VERSION:
        raise _ContractError(
            f"it was built for plugin API {version}, and this is API {hookspecs.API_VERSION}"
        )
    hooks = _Hooks("agentkit")
    hooks.add_hookspecs(hookspecs)
    hooks.register(module)
    hooks.check_pending()
    hook = getattr(hooks.hook, kind.hook)
    if not hook.get_hookimpls():
        raise _ContractError(f"it has no {kind.hook}() function")
    if any(each.wrapper or each.hookwrapper for each in hook.get_hookimpls()):
        raise _ContractError("hook wrappers are not allowed")
    declarations = [declaration for result in hook() for declaration in result]
    if not all(isinstance(getattr(each, "name", None), str) for each in declarations):
        raise _ContractError(f"{kind.hook}() must return a list of declarations with a name")
    for each in declarations:
        if missing := [field for field in kind.fields if not hasattr(each, field)]:
            raise _ContractError(f'"{each.name}" is no {kind.name}: it lacks `{missing[0]}`')
    return declarations


def _refuse_conflicts(plugins: list[Plugin]) -> list[Plugin]:
    """Fail every claimant of a name: with a silent winner, any install could replace a plugin."""
    claims: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for position, plugin in enumerate(plugins):
        claims["plugin", plugin.name].append(position)
        for name in plugin.declares:
            claims["declaration", name].append(position)
    checked = list(plugins)
    for (_, name), positions in claims.items():
        if len(positions) > 1:
            rivals = " and ".join(plugins[position].distribution for position in positions)
            for position in positions:
                error = f'the name "{name}" is claimed by {rivals}'
                checked[position] = plugins[position]._replace(error=error)
    return checked
