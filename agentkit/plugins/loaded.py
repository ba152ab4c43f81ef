"""What loading one kind of plugin gave."""

from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from agentkit.errors import AkError, Notice
from agentkit.plugins.kinds import Kind
from agentkit.text import one_line

T = TypeVar("T")

PLUGIN_FAULTS = (Exception, SystemExit)
"""What to catch around a plugin's code, so that its failure stays its own."""


def describe_fault(fault: BaseException) -> str:
    return one_line(f"{type(fault).__name__}: {fault}", 300).removesuffix(":")


class Plugin(NamedTuple):
    """One entry point of one installed distribution."""

    name: str
    kind: str
    distribution: str
    version: str
    module: str
    declares: tuple[str, ...] = ()
    """The names of its declarations."""
    error: str | None = None
    """Why it is not in use."""

    @property
    def warning(self) -> Notice:
        return Notice(
            "plugin.load_failed",
            f'The {self.kind} plugin "{self.name}" is not in use: {self.error}. '
            f"Upgrade or uninstall {self.distribution}.",
        )


class Loaded(Generic[T]):
    """The declarations of the plugins that work, sorted by name, and the plugins that do not."""

    def __init__(self, kind: Kind[T], plugins: Sequence[Plugin], by_name: Mapping[str, T]) -> None:
        self.kind = kind
        self.plugins = tuple(plugins)
        self.by_name: Mapping[str, T] = {name: by_name[name] for name in sorted(by_name)}
        self.declarations = tuple(self.by_name.values())
        self.failures = tuple(plugin for plugin in plugins if plugin.error)
        self.warnings = tuple(plugin.warning for plugin in self.failures)

    def named(self, name: str) -> T:
        """The declaration of that name, or an error that says how to get it."""
        if name in self.by_name:
            return self.by_name[name]
        for plugin in self.failures:
            if name == plugin.name or name in plugin.declares:
                raise AkError(*plugin.warning)
        shown = one_line(name, 64)
        raise AkError(
            "plugin.not_installed",
            f'No {self.kind.name} named "{shown}" is installed. '
            f"Installed: {', '.join(self.by_name) or 'none'}.",
            remedy=f"Add the agentkit-{self.kind.family}-{shown} plugin.",
        )
