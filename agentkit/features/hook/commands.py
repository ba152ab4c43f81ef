"""`ak hook`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.locations import shorten
from agentkit.features.hook.prompt import main
from agentkit.features.hook.settings import (
    HookStatus,
    Scope,
    hook_status,
    install_hook,
    uninstall_hook,
)
from agentkit.sdk.output import out

_ScopeOption = Annotated[
    Scope, typer.Option(help="Your own settings, or the repository's shared ones.")
]


def install(scope: _ScopeOption = Scope.USER) -> None:
    """Add the prompt hook to Claude Code's settings.

    The rest of the file stays as it is, and a backup is kept. Running it again changes nothing.
    """
    from agentkit.core.routing.router import Router

    state = install_hook(scope)
    # Indexed now, the very first prompt can get a suggestion.
    with out.progress("Indexing Skills") as progress:
        Router.load(progress=progress)
    _report("hook.install", state, "Installed the hook in", "The hook is already in")


def uninstall(scope: _ScopeOption = Scope.USER) -> None:
    """Remove the prompt hook from Claude Code's settings, and nothing else."""
    _report("hook.uninstall", uninstall_hook(scope), "Removed the hook from", "The hook is not in")


def status(
    scope: Annotated[Scope | None, typer.Option(help="Look only there.")] = None,
) -> None:
    """Show where the prompt hook is installed, and whether it can run."""
    states = hook_status(scope)
    out.result("hook.status", {"scopes": list(map(_json, states))}, _status_lines(states))
    out.warn(*(warning for state in states for warning in state.warnings))


def prompt() -> None:
    """Read Claude Code's UserPromptSubmit event on stdin, and suggest a Skill or stay silent.

    It always exits 0 and never uses the network.
    """
    main()


def _report(kind: str, state: HookStatus, changed: str, unchanged: str) -> None:
    lines = [f"{changed if state.changed else unchanged} {shorten(state.path)}."]
    if state.backup:
        lines.append(f"Backup: {shorten(state.backup)}")
    out.result(kind, _json(state) | {"changed": state.changed, "backup": state.backup}, lines)
    out.warn(*state.warnings)


def _status_lines(states: tuple[HookStatus, ...]) -> Iterator[str]:
    for state in states:
        word = "installed" if state.command else "not installed"
        yield f"{state.scope:<9}{word:<15}{shorten(state.path)}"
    if not any(state.command for state in states):
        yield "Add it with `ak hook install`."


def _json(state: HookStatus) -> dict[str, object]:
    return {
        "scope": state.scope,
        "path": state.path,
        "installed": state.command is not None,
        "command": state.command,
        "warnings": [warning.to_json() for warning in state.warnings],
    }
