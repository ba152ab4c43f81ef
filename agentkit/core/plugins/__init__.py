"""The kinds of plugin, loading those of one kind, and keeping a plugin's fault its own.

`load` runs discovery. What it vetted can be remembered, so that a warm start needs none: such a
memory holds until a distribution is installed or removed, or a plugin's module is edited.
"""

import marshal
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from agentkit.core import resolve
from agentkit.core.cache import Stamp, cache_path, is_settled, stamp, trim, versioned
from agentkit.core.files import read_regular, write_atomic
from agentkit.sdk.commands import Command
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.sdk.decision import AnyConsumer, Provider
    from agentkit.sdk.directory import SkillDirectory
    from agentkit.sdk.evidence import Scanner, TranscriptReader
    from agentkit.sdk.hosts import Host
    from agentkit.sdk.redaction import RedactionRule
    from agentkit.sdk.routing import Expander, Scorer

T = TypeVar("T")


class Kind(Generic[T]):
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


PROVIDERS: "Kind[Provider]" = Kind(
    "provider", "agentkit.providers", "ak_providers", fields="credentials models"
)
CONSUMERS: "Kind[AnyConsumer]" = Kind(
    "consumer", "agentkit.consumers", "ak_consumers", fields="description max_request_bytes problem"
)
REDACTORS: "Kind[RedactionRule]" = Kind(
    "redactor", "agentkit.redactors", "ak_redaction_rules", fields="category certain"
)
SCANNERS: "Kind[Scanner]" = Kind("scanner", "agentkit.scanners", "ak_evidence_scanners")
ROUTERS: "Kind[Scorer | Expander]" = Kind("router", "agentkit.routers", "ak_routing_scorers")
READERS: "Kind[TranscriptReader]" = Kind(
    "reader", "agentkit.readers", "ak_transcript_readers", family="scanner"
)
DIRECTORIES: "Kind[SkillDirectory]" = Kind(
    "directory", "agentkit.directories", "ak_skill_directories", family="provider"
)
COMMANDS: Kind[Command] = Kind(
    "command", "agentkit.commands", "ak_commands", fields=" ".join(Command._fields)
)
HOSTS: "Kind[Host]" = Kind("host", "agentkit.hosts", "ak_hosts", fields="title default_home home")

KINDS: tuple[Kind[Any], ...] = (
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

    def __init__(self, kind: Kind[T], plugins: Sequence[Plugin], by_name: Mapping[str, T]) -> None:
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


def load(kind: Kind[T]) -> Loaded[T]:
    """Import every installed plugin of one kind and collect its declarations."""
    from agentkit.core.plugins.discovery import discover  # stevedore and pluggy are slow to import

    return discover(kind)


def list_plugins() -> list[Plugin]:
    """Every installed plugin, the broken ones included."""
    return [plugin for kind in KINDS for plugin in load(kind).plugins]


def environment_stamps() -> tuple[tuple[str, Stamp], ...]:
    """The import folders' stamps: installing or removing anything changes one of them."""
    # The trailing dot sees through a folder that is a link.
    return tuple((path := os.path.join(folder, "."), stamp(path)) for folder in sys.path)


def describe_fault(fault: BaseException) -> str:
    return one_line(f"{type(fault).__name__}: {fault}", 300).removesuffix(":")


def frames_of(fault: BaseException) -> tuple[str, ...]:
    """Where a fault was raised, as a traceback says it. It holds source lines, and no values."""
    import traceback  # only a plugin's author asks

    lines = "".join(traceback.format_tb(fault.__traceback__)).splitlines()
    return "Traceback, innermost last:", *lines


class PluginError(AkError):
    """A plugin's code raised `fault`. `why` is the part of it that may be shown."""

    def __init__(self, kind: str, name: str, fault: BaseException, quote: bool) -> None:
        self.fault = fault
        self.why = describe_fault(fault) if quote else type(fault).__name__
        super().__init__(
            "plugin.failed",
            f'The {kind} "{name}" failed ({self.why}).',
            remedy="Upgrade or uninstall its plugin; `ak plugins check` shows where.",
        )


@contextmanager
def guard(
    kind: str,
    name: str,
    *,
    quote: bool = False,
    passing: tuple[type[BaseException], ...] = (),
    warnings: list[Notice] | None = None,
) -> Iterator[None]:
    """Run a plugin's code, and turn whatever it raises, `passing` aside, into a PluginError.

    Given `warnings`, the failure is added there instead. Only the fault's type is told unless
    `quote` is set, since its own words may hold a secret or a transcript.
    """
    try:
        yield
    except passing:
        raise
    except (Exception, SystemExit) as fault:
        error = PluginError(kind, name, fault, quote)
        if warnings is None:
            raise error from None
        warnings.append(Notice(error.code, str(error)))


def load_quickly(kind: Kind[T], *, write_cache: bool = False, only: str = "") -> Loaded[T]:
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


def recall(kind: Kind[T], only: str = "") -> Loaded[T] | None:
    """What was last loaded, if all is as it was. Commands are recalled without any import."""
    with guard(kind.name, "", warnings=[]):  # discovery will meet the same fault, and explain it
        # zlib is here for its checksum.
        data = zlib.decompress(read_regular(_path(kind), 1 << 20))
        key, sources, fields, commands = marshal.loads(data)
        if key != _key() or any(stamp(file) != taken for file, taken in sources):
            return None
        plugins = [Plugin(*each) for each in fields]
        needed = [each for each in plugins if only in each.declares] or plugins
        declared: list[Any] = [Command(*each) for each in commands] or _declared(kind, needed)
        return Loaded(kind, plugins, {each.name: each for each in declared})
    return None


def _declared(kind: Kind[T], plugins: list[Plugin]) -> list[Any]:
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


def _key() -> str:
    return versioned(sys.executable, environment_stamps())


def _path(kind: Kind[T]) -> str:
    return cache_path(f"{kind.name}s", versioned(sys.executable, sys.path))
