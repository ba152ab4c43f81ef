"""Discovery: stevedore loads each entry point, and one pluggy manager calls each plugin alone."""

import functools
import importlib.metadata
import inspect
import sys
import threading
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from importlib.metadata import EntryPoint
from typing import Any, TypeVar, cast

import pluggy
from stevedore.extension import ExtensionManager, error_on_conflict

from agentkit import hookspecs
from agentkit.core.plugins.faults import PluginError, guard
from agentkit.core.plugins.kinds import Loaded, Plugin, PluginKind
from agentkit.core.plugins.memory import environment_stamps
from agentkit.sdk.errors import AkError

T = TypeVar("T")

_BUILT_IN = "agentkit-core"
_one_at_a_time = threading.RLock()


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
    """The hook specifications, and every plugin that has been loaded."""

    def __init__(self) -> None:
        super().__init__("agentkit")
        self.add_hookspecs(hookspecs)
        importlib.invalidate_caches()
        try:
            self.entry_points = importlib.metadata.entry_points()
        except (TypeError, ValueError) as error:
            message = "No plugin can be found: an installed package has a damaged entry_points.txt."
            remedy = "Install agentkit-core and its plugins into a fresh environment."
            raise AkError("plugin.load_failed", message, remedy=remedy) from error

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Take every function named `ak_*` for a hook, so that a misspelt one is noticed."""
        marked = super().parse_hookimpl_opts(plugin, name)
        if name.startswith("ak_") and inspect.isroutine(getattr(plugin, name)):
            return marked or cast("pluggy.HookimplOpts", {})  # pluggy fills in the defaults
        return marked

    def call_alone(self, plugin: object, hook: str) -> list[Any]:
        """One plugin's declarations. It can neither abort nor alter another's answer."""
        if not self.is_registered(plugin):
            try:
                self.register(plugin, str(id(plugin)))
                self.check_pending()
            except Exception:
                self.unregister(plugin)
                raise
        caller = self.subset_hook_caller(hook, self.get_plugins() - {plugin})
        if not caller.get_hookimpls():
            raise _ContractError(f"it has no {hook}() function")
        if any(each.wrapper or each.hookwrapper for each in caller.get_hookimpls()):
            raise _ContractError("hook wrappers are not allowed")
        return [declaration for result in caller() for declaration in result]


@functools.lru_cache(maxsize=1)
def _hooks(_environment: object) -> _Hooks:
    """The one manager. It is made anew only when a distribution comes or goes."""
    return _Hooks()


def discover(kind: PluginKind[T]) -> Loaded[T]:
    """Load every plugin of a kind. One that fails is kept in the result, with the reason."""
    found: list[tuple[Plugin, list[Any]]] = []
    faults = {}
    # What a plugin prints while it loads must not end up in a command's JSON.
    with _one_at_a_time, redirect_stdout(sys.stderr):
        hooks = _hooks(environment_stamps())
        for entry_point in hooks.entry_points.select(group=kind.group):
            plugin, declarations = _described(kind, entry_point), []
            try:
                with guard(kind.name, plugin.name, quote=True, passing=(_ContractError,)):
                    declarations = _declarations(kind, hooks, entry_point)
            except _ContractError as error:
                plugin = plugin._replace(error=str(error))
            except PluginError as error:
                plugin = plugin._replace(error=error.why)
                faults[plugin] = error.fault
            names = tuple(each.name for each in declarations)
            found.append((plugin._replace(declares=names), declarations))
    found.sort(key=lambda pair: pair[0][:4])
    plugins = _refuse_conflicts([plugin for plugin, _ in found])
    by_name = {
        declaration.name: declaration
        for plugin, (_, declarations) in zip(plugins, found, strict=True)
        if not plugin.error
        for declaration in declarations
    }
    loaded = Loaded(kind, plugins, by_name)
    loaded.faults = faults
    return loaded


def _described(kind: PluginKind[T], entry_point: EntryPoint) -> Plugin:
    name, version = entry_point.value, ""
    # An interrupted install can leave entry points without metadata.
    with suppress(FileNotFoundError, KeyError):
        if entry_point.dist:
            metadata = _metadata(entry_point.dist)
            name, version = metadata["Name"] or name, metadata["Version"] or version
    return Plugin(entry_point.name, kind.name, name, version, entry_point.value)


@functools.lru_cache(maxsize=256)
def _metadata(distribution: importlib.metadata.Distribution) -> Any:
    """Parsing it is slow, and one distribution may hold many plugins."""
    return distribution.metadata


def _declarations(kind: PluginKind[T], hooks: _Hooks, entry_point: EntryPoint) -> list[Any]:
    module = _SingleExtension(entry_point)[entry_point.name].plugin
    version = getattr(module, "AK_API_VERSION", hookspecs.API_VERSION)
    if version != hookspecs.API_VERSION:
        raise _ContractError(
            f"it was built for plugin API {version}, and this is API {hookspecs.API_VERSION}"
        )
    declarations = hooks.call_alone(module, kind.hook)
    if not all(isinstance(getattr(each, "name", None), str) for each in declarations):
        raise _ContractError(f"{kind.hook}() must return a list of declarations with a name")
    for each in declarations:
        if missing := [field for field in kind.fields if not hasattr(each, field)]:
            raise _ContractError(f'"{each.name}" is no {kind.name}: it lacks `{missing[0]}`')
    return declarations


def _refuse_conflicts(plugins: list[Plugin]) -> list[Plugin]:
    """Fail every claimant of a name: with a silent winner, any install could replace a plugin.

    Only a built-in plugin stays, so that no install can take `ak`'s own commands away.
    """
    claims: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for position, plugin in enumerate(plugins):
        claims["plugin", plugin.name].append(position)
        for name in plugin.declares:
            claims["declaration", name].append(position)
    checked = list(plugins)
    for (_, name), positions in claims.items():
        rivals = " and ".join(plugins[position].distribution for position in positions)
        for position in positions:
            if len(positions) > 1 and plugins[position].distribution != _BUILT_IN:
                error = f'the name "{name}" is claimed by {rivals}'
                checked[position] = plugins[position]._replace(error=error)
    return checked
