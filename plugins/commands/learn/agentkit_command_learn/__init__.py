"""`ak skills learn`. The plugin's README says what each module does."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Have your own model read how a Skill fared, and propose fixes."
    return [Command("skills learn", summary, f"{__name__}.command:learn")]
