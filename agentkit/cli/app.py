"""The typer application, built lazily from the table of commands."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from agentkit import __version__
from agentkit.cli.commands import COMMANDS, EPILOGS, Function
from agentkit.cli.output import out
from agentkit.config.features import switch
from agentkit.errors import AkError, Exit
from agentkit.text import neutralise


def _shared_flag(name: str, *spellings: str, help: str) -> Any:
    def remember(value: bool) -> None:
        if value:
            setattr(out, name, True)

    return typer.Option(*spellings, help=help, callback=remember, expose_value=False)


def _shared_flags(
    json: Annotated[bool, _shared_flag("json", "--json", help="Print JSON.")] = False,
    yes: Annotated[bool, _shared_flag("yes", "--yes", "-y", help="Confirm a change.")] = False,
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
    late_epilog: Callable[[], str] | None = None

    def invoke(self, ctx: Any) -> None:
        try:
            with out.reserving_stdout():
                super().invoke(ctx)
        except KeyboardInterrupt:
            # typer would exit without a word, and with a status that we do not document.
            raise typer.Abort from None

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.late_epilog:
            formatter.write(f"\n{neutralise(self.late_epilog())}\n")


def _leaf(function: Function, name: str = "", help: str = "", completion: bool = False) -> _Leaf:
    app = typer.Typer(add_completion=completion, rich_markup_mode=None)
    app.command(name or "ak", cls=_Leaf, help=help)(function)
    leaf = typer.main.get_command(app)
    assert isinstance(leaf, _Leaf)
    leaf.late_epilog = EPILOGS.get(function)
    for parameter in leaf.params:
        if isinstance(parameter, TyperArgument):
            # Help shows SKILL, as it shows an option's value, and not `skill <str>`.
            parameter.metavar = parameter.metavar or parameter.name.upper()
            parameter.display_type_rich = lambda ctx: None  # type: ignore[method-assign]
    return leaf


class _Group(TyperGroup):
    """Lists its commands from the table, and imports one only when it is chosen."""

    def __init__(self, path: str) -> None:
        self.path = path
        children = {
            child.rpartition(" ")[2]: command.summary
            for child, command in COMMANDS.items()
            if child and child.rpartition(" ")[0] == path
        }
        super().__init__(
            name=path.rpartition(" ")[2] or "ak",
            help=COMMANDS[path].summary,
            commands=[TyperCommand(name, short_help=text) for name, text in children.items()],
            params=[] if path else _leaf(_root_flags, completion=True).params,
            invoke_without_command=True,
            callback=lambda **_flags: None,
            context_settings={"help_option_names": ["-h", "--help"]},
            rich_markup_mode=None,
        )

    def list_commands(self, ctx: Any) -> list[str]:
        def offered(name: str) -> bool:
            feature = COMMANDS[f"{self.path} {name}".strip()].feature
            return not feature or switch(feature).enabled

        return list(filter(offered, super().list_commands(ctx)))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        try:
            name, _, rest = super().resolve_command(ctx, args)
        except typer.TyperException as error:
            remedy = f"See `{ctx.command_path} --help`."
            raise AkError("validation_failed", error.message, Exit.FAILURE, remedy) from None
        return name, build(f"{self.path} {name}".strip()) if name else None, rest

    def invoke(self, ctx: Any) -> None:
        super().invoke(ctx)
        if ctx.invoked_subcommand is None:
            print(ctx.get_help())


def build(path: str) -> TyperCommand | TyperGroup:
    """The command or group at a path such as `skills route`, with the shared flags."""
    summary, target, _ = COMMANDS[path]
    command: TyperCommand | TyperGroup
    if target:
        module, _, name = target.partition(":")
        function = getattr(importlib.import_module(f"agentkit.cli.{module}"), name)
        command = _leaf(function, path.rpartition(" ")[2], function.__doc__ or summary)
    else:
        command = _Group(path)
    command.params.extend(_leaf(_shared_flags).params)
    return command


def run(arguments: list[str]) -> int:
    """Parse and run one command line, and return its exit status."""
    try:
        return int(build("").main(arguments, "ak", standalone_mode=False) or 0)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        remedy = f"See `{context.command_path if context else 'ak'} --help`."
        message = error.format_message().replace(": Value error, ", ": ", 1)  # pydantic's words
        raise AkError("validation_failed", message, Exit.USAGE, remedy) from None
    except typer.Abort:
        raise KeyboardInterrupt from None
