"""Preferences, projects and switches, and showing what redaction removes."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    at, redact = f"{__name__}.commands", f"{__name__}.redact_command:redact"
    lists, keys = f"{__name__}.listing_commands", f"{at}:describe_keys"
    return [
        Command("projects", "The projects whose sessions may be read."),
        Command("projects add", "Register a project.", f"{lists}:add_project"),
        Command("projects list", "List the registered projects.", f"{lists}:list_projects"),
        Command("projects remove", "Forget a project.", f"{lists}:remove_project"),
        Command("redact", "Show what redaction removes from a text.", redact),
        Command("config", "Preferences and consent."),
        Command("config status", "Show what is allowed here, and why.", f"{at}:show_status"),
        Command("config prefs", "Read and write preferences."),
        Command("config prefs set", "Set one preference.", f"{at}:set_key", epilog=keys),
        Command("config prefs unset", "Remove one preference.", f"{at}:unset_key", epilog=keys),
        Command("config prefs resolve", "Print the preferences in force.", f"{at}:resolve"),
        Command("config prefs validate", "Check the config files.", f"{at}:validate"),
        Command("features", "Feature switches."),
        Command("features list", "List the features and their state.", f"{lists}:list_features"),
    ]
