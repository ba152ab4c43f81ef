"""Listing, writing and checking plugins."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    at = f"{__name__}.commands"
    return [
        Command("plugins", "List, write and check plugins."),
        Command("plugins list", "List the installed plugins.", f"{at}:list_installed"),
        Command("plugins new", "Write a small working plugin.", f"{at}:new"),
        Command("plugins check", "Run the conformance checks on plugins.", f"{at}:check"),
    ]
