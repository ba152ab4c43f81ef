"""`ak hook`."""

from contextlib import suppress
from typing import Annotated

import typer

from agentkit.core.cli.app import Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.routing.router import Router
from agentkit.features.hook import settings
from agentkit.features.hook.muting import mute_skill, muted_skills
from agentkit.features.hook.prompt import reply
from agentkit.features.hook.reminders import Reminder
from agentkit.features.hook.settings import HookScope, HookStatus
from agentkit.sdk.output import out, wrap
from agentkit.sdk.system import command_line

_Scope = Annotated[
    HookScope, typer.Option(help="Your own settings, or the repository's shared ones.")
]
_Skill = Annotated[str, typer.Argument(help="The Skill's name.")]


def install(scope: _Scope = HookScope.USER, runtime: Runtime = DEFAULT_HOST) -> None:
    """Add the prompt hook to the host's settings.

    The rest of the file stays as it is, and a backup is kept. Running it again changes nothing.
    """
    state = settings.install_hook(scope, runtime)
    # Indexed now, the very first prompt can get a note.
    with out.progress("Indexing Skills") as progress:
        Router.load(runtime=runtime, as_host=True, progress=progress)
    reach = Reminder(runtime).reach()
    done = "Installed the hook in" if state.changed else "The hook is already in"
    lines = [*_lines(state, done), *wrap(str(reach))]
    out.result("hook.install", _json(state) | {"reach": reach._asdict()}, lines)
    out.warn(*state.warnings)


def uninstall(scope: _Scope = HookScope.USER, runtime: Runtime = DEFAULT_HOST) -> None:
    """Remove the prompt hook from the host's settings, and nothing else."""
    state = settings.uninstall_hook(scope, runtime)
    done = "Removed the hook from" if state.changed else "The hook is not in"
    lines = _lines(state, "Left the hook in" if state.command else done)
    out.result("hook.uninstall", _json(state), lines)
    out.warn(*state.warnings)


def status(
    scope: Annotated[HookScope | None, typer.Option(help="Look only there.")] = None,
    runtime: Runtime = DEFAULT_HOST,
) -> None:
    """Show where the prompt hook is installed, and whether it can run."""
    states = settings.hook_status(scope, runtime)
    muted, reach, lines = muted_skills(), Reminder(runtime).reach(), []
    for state in states:
        word = (
            "installed" if state.command else "by the plugin" if state.plugin else "not installed"
        )
        lines.append(f"{state.scope:<9}{word:<15}{shorten(state.path)}")
    lines += wrap(str(reach))
    if not any(state.command or state.plugin for state in states):
        flag = "" if runtime == DEFAULT_HOST else f" --runtime {runtime}"
        lines.append(f"Add it with `ak hook install{flag}`.")
    if muted:
        lines.append(f"Muted: {', '.join(muted)}")
    data = {"scopes": list(map(_json, states)), "muted": muted, "reach": reach._asdict()}
    out.result("hook.status", data, lines)
    out.warn(*(warning for state in states for warning in state.warnings))


def mute(skill: _Skill, runtime: Runtime = DEFAULT_HOST) -> None:
    """Keep the hook from ever mentioning a Skill. The host still lists and loads it."""
    name = mute_skill(skill, runtime)
    undo = command_line(["ak", "hook", "unmute", *(["--"] if name.startswith("-") else []), name])
    out.result("hook.mute", {"skill": name}, [f"Muted {name}. To undo: {undo}"])


def unmute(skill: _Skill, runtime: Runtime = DEFAULT_HOST) -> None:
    """Let the hook mention a muted Skill again."""
    name = mute_skill(skill, runtime, muted=False)
    out.result("hook.unmute", {"skill": name}, [f"The hook may mention {name}."])


def prompt(runtime: Runtime = DEFAULT_HOST) -> None:
    """Read the host's prompt event on stdin, and remind its model of Skills or stay silent.

    It always exits 0 and never uses the network.
    """
    # Only a flag before `hook` leads here: otherwise `agentkit.__main__` answers.
    with suppress(BaseException):
        out.stream.write(reply(["--runtime", runtime]))


def _lines(state: HookStatus, outcome: str) -> list[str]:
    lines = [f"{outcome} {shorten(state.path)}."]
    if state.backup:
        lines.append(f"Backup: {shorten(state.backup)}")
    if state.plugin and not state.command:
        lines.append("The host's ak plugin still brings it. Disable that in the host.")
    return lines


def _json(state: HookStatus) -> dict[str, object]:
    warnings = [warning.to_json() for warning in state.warnings]
    return vars(state) | {"installed": bool(state.command or state.plugin), "warnings": warnings}
