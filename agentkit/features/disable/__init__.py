"""Switching a Skill off and on again, through its host's own setting."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    at = f"{__name__}.commands"
    return [
        Command("skills disable", "Switch Skills off in the host's settings.", f"{at}:disable"),
        Command("skills enable", "Switch them on again.", f"{at}:enable"),
    ]
