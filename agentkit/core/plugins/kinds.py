"""The kinds of plugin, and what loading one kind gives."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.sdk.commands import Command
    from agentkit.sdk.decision import AnyConsumer, Provider
    from agentkit.sdk.directory import SkillDirectory
    from agentkit.sdk.evidence import Scanner, TranscriptReader
    from agentkit.sdk.hosts import Host
    from agentkit.sdk.redaction import RedactionRule
    from agentkit.sdk.routing import Expander, Scorer

T = TypeVar("T")


class PluginKind(Generic[T]):
    """An entry-point group, and the hook through which its plugins declare a `T`."""

    def __init__(
        self, name: str, group: str, hook: str, family: str = "", fields: str = ""
    ) -> None:
        self.name = name
        self.group = group
        self.hook = hook
        self.family = family or name
        """The middle of its distributions' names: `agentkit-<family>-<name>`."""
        self.fields = fields.split()
        """What the core reads from every declaration, so that one without them cannot load."""


PROVIDERS: "PluginKind[Provider]" = PluginKind(
    "provider", "agentkit.providers", "ak_providers", fields="credentials models"
)
CONSUMERS: "PluginKind[AnyConsumer]" = PluginKind(
    "consumer", "agentkit.consumers", "ak_consumers", fields="description max_request_bytes problem"
)
REDACTORS: "PluginKind[RedactionRule]" = PluginKind(
    "redactor", "agentkit.redactors", "ak_redaction_rules", fields="category certain"
)
SCANNERS: "PluginKind[Scanner]" = PluginKind("scanner", "agentkit.scanners", "ak_evidence_scanners")
ROUTERS: "PluginKind[Scorer | Expander]" = PluginKind(
    "router", "agentkit.routers", "ak_routing_scorers"
)
READERS: "PluginKind[TranscriptReader]" = PluginKind(
    "reader", "agentkit.readers", "ak_transcript_readers", family="scanner"
)
DIRECTORIES: "PluginKind[SkillDirectory]" = PluginKind(
    "directory", "agentkit.directories", "ak_skill_directories", family="provider"
)
COMMANDS: "PluginKind[Command]" = PluginKind(
    "command",
    "agentkit.commands",
    "ak_commands",
    fields="help function switch epilog shortcut replaces",
)
HOSTS: "PluginKind[Host]" = PluginKind(
    "host", "agentkit.hosts", "ak_hosts", fields="title default_home home"
)

KINDS: tuple[PluginKind[Any], ...] = (
    PROVIDERS,
    CONSUMERS,
    REDACTORS,
    SCANNERS,
    ROUTERS,
    READERS,
    DIRECTORIES,
    COMMANDS,
    HOSTS,
)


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

    def __init__(
        self, kind: PluginKind[T], plugins: Sequence[Plugin], by_name: Mapping[str, T]
    ) -> None:
        self.kind = kind
        self.plugins = tuple(plugins)
        self.by_name: Mapping[str, T] = {name: by_name[name] for name in sorted(by_name)}
        self.declarations = tuple(self.by_name.values())
        self.failures = tuple(plugin for plugin in plugins if plugin.error)
        self.warnings = tuple(plugin.warning for plugin in self.failures)
        self.faults: dict[Plugin, BaseException] = {}
        """What each plugin raised as it loaded, for its author to see."""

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
