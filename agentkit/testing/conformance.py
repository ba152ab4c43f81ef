"""Running the conformance checks on the installed plugins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agentkit.core.plugins import (
    KINDS,
    Loaded,
    Plugin,
    PluginError,
    describe_fault,
    frames_of,
    guard,
    load,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import one_line
from agentkit.testing.checks.commands import check_command
from agentkit.testing.checks.decision import check_consumer, check_provider
from agentkit.testing.checks.directory import check_skill_directory
from agentkit.testing.checks.evidence import check_reader, check_scanner
from agentkit.testing.checks.hosts import check_host
from agentkit.testing.checks.redaction import check_redaction_rule
from agentkit.testing.checks.routing import check_expander, check_scorer


def _check_router(router: Any) -> None:
    (check_expander if hasattr(router, "expand") else check_scorer)(router)


_CHECKS: Mapping[str, Callable[[Any], None]] = {
    "provider": check_provider,
    "consumer": check_consumer,
    "redactor": check_redaction_rule,
    "scanner": check_scanner,
    "router": _check_router,
    "reader": check_reader,
    "directory": check_skill_directory,
    "command": check_command,
    "host": check_host,
}


@dataclass(frozen=True)
class Conformance:
    """How one plugin fared. It passed if there are no `problems`."""

    plugin: Plugin
    problems: tuple[str, ...]
    traceback: tuple[str, ...] = ()
    """The lines that say where its code raised, if it did."""


def check_plugins(name: str | None = None) -> list[Conformance]:
    """Check every installed plugin, or those with this name or of this distribution."""
    if not __debug__:
        raise AkError("plugin.check_unavailable", "The checks need asserts: unset PYTHONOPTIMIZE.")
    results = [
        _checked(plugin, loaded)
        for loaded in map(load, KINDS)
        for plugin in loaded.plugins
        if name in (None, plugin.name, plugin.distribution)
    ]
    if name is not None and not results:
        message = f'No plugin named "{one_line(name, 64)}" is installed.'
        raise AkError("not_found", message, Exit.NOT_FOUND, "See `ak plugins list`.")
    return results


def _checked(plugin: Plugin, loaded: Loaded[Any]) -> Conformance:
    if plugin.error:
        fault = loaded.faults.get(plugin)
        return Conformance(plugin, (plugin.error,), frames_of(fault) if fault else ())
    problems = []
    frames: tuple[str, ...] = ()
    for name in plugin.declares:
        try:
            with guard(plugin.kind, name, passing=(AssertionError, PluginError)):
                _CHECKS[plugin.kind](loaded.by_name[name])
        except AssertionError as failure:
            problems.append(one_line(str(failure)) or f"{name}: an assertion of its own failed")
            frames = frames_of(failure.__cause__) if failure.__cause__ else frames
        except PluginError as error:
            problems.append(f"{name}: {describe_fault(error.fault)}")
            frames = frames_of(error.fault)
    return Conformance(plugin, tuple(problems), frames)
