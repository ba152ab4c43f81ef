"""The typer application, built lazily from the declared commands, and the options they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from agentkit.core import __version__, resolve
from agentkit.core.plugins import Loaded, guard
from agentkit.sdk.commands import Command
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.text import neutralise

KitsDir = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The kits folder. Default: $AGENTKIT_KITS_DIR, else ./kits."),
]
IncludeInternal = Annotated[
    bool,
    typer.Option("--include-internal", help="Also infer Skills that only the model may invoke."),
]
AsHost = Annotated[
    bool,
    typer.Option("--as-host", help="See Skills as the host does: links, commands, its refusals."),
]
Runtime = Annotated[
    str, typer.Option(metavar="HOST", help="Whose Skills to use: see `ak plugins list`.")
]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="A registered project, instead of this one.")
]
PlanOnly = Annotated[bool, typer.Option("--dry-run", help="Show the plan only.")]
PlanToken = Annotated[
    str | None, typer.Option(metavar="TOKEN", help="Approve the plan of a dry run.")
]


_ROOT = Command("", "Look after the Agent Skills that you use with your coding agent.")
_ENDINGS = (AkError, OSError, SystemExit, typer.Exit, typer.Abort, typer.TyperException)


def _shared_flag(name: str, *spellings: str, help: str) -> Any:
    def remember(value: bool) -> None:
        if value:
            setattr(out, name, True)

    return typer.Option(*spellings, help=help, callback=remember, expose_value=False)


def _shared_flags(
    json: Annotated[bool, _shared_flag("json", "--json", help="Print JSON.")] = False,
    yes: Annotated[
        bool, _shared_flag("yes", "--yes", "-y", help="Agree without being asked.")
    ] = False,
    quiet: Annotated[
        bool, _shared_flag("quiet", "--quiet", "-q", help="No warnings or progress.")
    ] = False,
    verbose: Annotated[
        bool, _shared_flag("verbose", "--verbose", "-V", help="More detail on stderr.")
    ] = False,
    no_interactive: Annotated[
        bool, _shared_flag("no_interactive", "--no-interactive", help="Never ask a question.")
    ] = False,
) -> None:
    """Accepted before and after any command's name."""


def _print_version(wanted: bool) -> None:
    if wanted:
        out.result("version", {"version": __version__}, [f"ak {__version__}"])
        raise typer.Exit


def _root_flags(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Accepted before the first command's name."""


class _Leaf(TyperCommand):
    declared = _ROOT

    def invoke(self, ctx: Any) -> None:
        # A plugin is blamed for its own faults, and `ak` for those of a built-in command.
        built_in = self.declared.function.startswith("agentkit.")
        passing = (Exception, SystemExit) if built_in else _ENDINGS
        try:
            with out.reserving_stdout(), guard("command", self.declared.name, passing=passing):
                super().invoke(ctx)
        except SystemExit as ending:
            if isinstance(ending.code, str):  # as in `sys.exit("No such file.")`
                raise AkError("plugin.failed", ending.code) from None
            raise
        except KeyboardInterrupt:
            # typer would exit without a word, and with a status that we do not document.
            raise typer.Abort from None

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.declared.epilog:
            formatter.write(f"\n{neutralise(resolve(self.declared.epilog)())}\n")


def _leaf(
    function: Callable[..., None], declared: Command = _ROOT, completion: bool = False
) -> _Leaf:
    app = typer.Typer(add_completion=completion, rich_markup_mode=None)
    name = declared.name.rpartition(" ")[2] or "ak"
    app.command(name, cls=_Leaf, help=function.__doc__ or declared.help)(function)
    leaf = typer.main.get_command(app)
    assert isinstance(leaf, _Leaf)
    leaf.declared = declared
    for parameter in leaf.params:
        if isinstance(parameter, TyperArgument):
            # Help shows SKILL, as it shows an option's value, and not `skill <str>`.
            parameter.metavar = parameter.metavar or parameter.name.upper()
            parameter.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
    return leaf


def _declared(commands: Loaded[Command], path: str) -> Command:
    """The declaration at a path. A group that only its commands' names imply has no help."""
    return commands.by_name.get(path, Command(path, "")) if path else _ROOT


def _is_on(command: Command) -> bool:
    if not command.switch:
        return True
    from agentkit.core.config.switches import switch  # `ak --help` lists no such command

    return switch(command.switch).enabled


def _guide(table: str) -> dict[str, Any]:
    """A table of guide.toml, which says what we know of our own commands."""
    import tomllib  # only help and an unknown command need it

    with open(Path(__file__).parents[2] / "guide.toml", "rb") as file:
        return dict(tomllib.load(file)[table])


class _Group(TyperGroup):
    """Lists its commands from their declarations, and imports one only when it is chosen."""

    def __init__(self, commands: Loaded[Command], path: str) -> None:
        self.installed = commands
        self.prefix = path and f"{path} "
        below = (name for name in commands.by_name if name.startswith(self.prefix))
        words = (name.removeprefix(self.prefix).partition(" ")[0] for name in below)
        self.children = {word: _declared(commands, self.prefix + word) for word in words}
        super().__init__(
            name=path.rpartition(" ")[2] or "ak",
            help=_declared(commands, path).help,
            commands=[TyperCommand(word, short_help=c.help) for word, c in self.children.items()],
            params=[] if path else _leaf(_root_flags, completion=True).params,
            invoke_without_command=True,
            callback=lambda **_flags: None,
            context_settings={"help_option_names": ["-h", "--help"]},
            rich_markup_mode=None,
        )

    def list_commands(self, ctx: Any) -> list[str]:
        return [word for word, each in self.children.items() if _is_on(each)]

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        try:
            name, _, rest = super().resolve_command(ctx, args)
        except typer.TyperException as error:
            raise self._unknown(self.prefix + args[0], args[1:], error.message) from None
        return name, build(self.installed, self.prefix + name) if name else None, rest

    def _unknown(self, name: str, rest: list[str], complaint: str) -> AkError:
        """The error for a command that is not here, with the best advice that we have."""
        broken = [warning.message for warning in self.installed.warnings]
        plugin = _guide("plugins").get(name)
        if plugin and all(each.distribution != plugin for each in self.installed.failures):
            message = f"`ak {name}` needs the plugin {plugin}, which is not installed."
            remedy = "Install it from the same place as ak: see docs/installing.md there."
            return AkError("validation_failed", message, Exit.FAILURE, remedy)
        typed = " ".join([name, *rest])
        heirs = [each for each in self.installed.declarations if typed.startswith(each.replaces)]
        advice = [f"Use `ak {each.name}` instead; see its --help." for each in heirs]
        remedy = " ".join(advice or [*broken, f"See `ak {self.prefix}--help`."])
        return AkError("validation_failed", complaint, Exit.FAILURE, remedy)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """The everyday commands by job, then the other commands, and the options last."""
        installed = self.installed.by_name
        jobs = {
            job: {
                name.removeprefix(self.prefix): installed[name].help
                for name in names
                if name.startswith(self.prefix) and name in installed
            }
            for job, names in _guide("everyday").items()
        }
        everyday = {words for commands in jobs.values() for words in commands}
        others = [word for word in self.list_commands(ctx) if word not in everyday]
        heading = "More commands" if everyday else "Commands"
        jobs[heading] = {word: self.children[word].help for word in others}
        column = max((len(words) for commands in jobs.values() for words in commands), default=0)
        for job, commands in jobs.items():
            if commands:
                with formatter.section(job):
                    formatter.write_dl([(w.ljust(column), line) for w, line in commands.items()])
        TyperCommand.format_options(self, ctx, formatter)  # type: ignore[arg-type]

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        out.warn(*self.installed.warnings)

    def invoke(self, ctx: Any) -> None:
        super().invoke(ctx)
        if ctx.invoked_subcommand is None:
            print(ctx.get_help())


def build(commands: Loaded[Command], path: str) -> TyperCommand | TyperGroup:
    """The command or group at a path such as `skills route`, with the shared flags."""
    declared = _declared(commands, path)
    command: TyperCommand | TyperGroup
    if declared.function:
        with guard("command", path, quote=True):
            command = _leaf(resolve(declared.function), declared)
    else:
        command = _Group(commands, path)
    command.params.extend(_leaf(_shared_flags).params)
    return command


def run(commands: Loaded[Command], arguments: list[str]) -> int:
    """Parse and run one command line, and return its exit status."""
    try:
        return int(build(commands, "").main(arguments, "ak", standalone_mode=False) or 0)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        remedy = f"See `{context.command_path if context else 'ak'} --help`."
        message = error.format_message().replace(": Value error, ", ": ", 1)  # pydantic's words
        raise AkError("validation_failed", message, Exit.USAGE, remedy) from None
    except typer.Abort:
        raise KeyboardInterrupt from None
