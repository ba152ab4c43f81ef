"""`ak sessions show`. From Python, call `agentkit_command_show.command.show_session`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Print the lines that evidence cites."
    return [Command("sessions show", summary, f"{__name__}.command:show")]
