"""`ak skills usage`. From Python, call `agentkit_command_usage.report.skill_usage`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "See which Skills earn their place, and which need fixing."
    return [Command("skills usage", summary, f"{__name__}.command:usage")]
