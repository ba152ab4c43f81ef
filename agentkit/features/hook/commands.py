"""`ak hook`."""

from typing import Annotated

import typer

from agentkit.core.cli.options import Runtime
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.locations import shorten
from agentkit.features.hook import settings
from agentkit.features.hook.prompt import main
from agentkit.features.hook.settings import HookStatus, Scope
from agentkit.sdk.output import out

_Scope = Annotated[Scope, typer.Option(help="Your own settings, or the repository's shared ones.")]


def install(scope: _Scope = Scope.USER, runtime: Runtime = DEFAULT_HOST) -> None:
    """Add the prompt hook to the host's settings.

    The rest of the file stays as it is, and a backup is kept. Running it again changes nothing.
    """
    from agentkit.core.routing.router import Router

    state = settings.install_hook(scope, runtime)
    # Indexed now, the very first prompt can get a note.
    with out.progress("Indexing Skills") as progress:
        Router.load(runtime=runtime, progress=progress)
    _report(
        "install", state, "Installed the hook in" if state.changed else "The hook is already in"
    )


def uninstall(scope: _Scope = Scope.USER, runtime: Runtime = DEFAULT_HOST) -> None:
    """Remove the prompt hook from the host's settings, and nothing else."""
    state = settings.uninstall_hook(scope, runtime)
    done = "Removed the hook from" if state.changed else "The hook is not in"
    _report("uninstall", state, "Left the hook in" if state.command else done)


def status(
    scope: Annotated[Scope | None, typer.Option(help="Look only there.")] = None,
    runtime: Runtime = DEFAULT_HOST,
) -> None:
    """Show where the prompt hook is installed, and whether it can run."""
    states = settings.hook_status(scope, runtime)
    lines = [
        f"{each.scope:<9}{'installed' if each.command else 'not installed':<15}{shorten(each.path)}"
        for each in states
    ]
    if not any(state.command for state in states):
        lines.append("Add it with `ak hook install`.")
    out.result("hook.status", {"scopes": list(map(_json, states))}, lines)
    out.warn(*(warning for state in states for warning in state.warnings))


def prompt(runtime: Runtime = DEFAULT_HOST) -> None:
    """Read the host's prompt event on stdin, and remind its model of Skills or stay silent.

    It always exits 0 and never uses the network.
    """
    main(["--runtime", runtime])


def _report(verb: str, state: HookStatus, outcome: str) -> None:
    lines = [f"{outcome} {shorten(state.path)}."]
    if state.backup:
        lines.append(f"Backup: {shorten(state.backup)}")
    out.result(f"hook.{verb}", _json(state), lines)
    out.warn(*state.warnings)


def _json(state: HookStatus) -> dict[str, object]:
    warnings = [warning.to_json() for warning in state.warnings]
    return vars(state) | {"installed": bool(state.command), "warnings": warnings}
