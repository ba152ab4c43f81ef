"""`ak skills check`. In Python, call `agentkit_command_check.check.check_skills`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Check a repository's Skills, or a change to them."
    return [Command("skills check", summary, f"{__name__}.command:check")]
