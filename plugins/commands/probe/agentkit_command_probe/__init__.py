"""`ak eval host`. From Python, call `agentkit_command_probe.command.measure_host`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Ask a host's own model which Skills it loads."
    return [Command("eval host", summary, f"{__name__}.command:ask")]
