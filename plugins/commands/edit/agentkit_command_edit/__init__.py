"""`ak skills edit`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Change a Skill in your editor, with the evidence in view."
    return [Command("skills edit", summary, f"{__name__}.command:edit")]
