"""Listing, writing and checking plugins."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    return [
        Command("plugins", "List, write and check plugins."),
        Command(
            "plugins list", "List the installed plugins.", f"{__name__}.commands:list_installed"
        ),
        Command("plugins new", "Write a small working plugin.", f"{__name__}.commands:new"),
        Command(
            "plugins check", "Run the conformance checks on plugins.", f"{__name__}.commands:check"
        ),
    ]
