"""Preferences, projects and switches, and showing what redaction removes."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    at, redact = f"{__name__}.commands", f"{__name__}.redact_command:redact"
    projects, keys = f"{__name__}.project_commands", f"{at}:describe_keys"
    switches = f"{__name__}.switch_command:list_features"
    return [
        Command("projects", "The projects whose sessions may be read."),
        Command("projects add", "Register a project.", f"{projects}:add_project"),
        Command("projects list", "List the registered projects.", f"{projects}:list_projects"),
        Command("projects remove", "Forget a project.", f"{projects}:remove_project"),
        Command("redact", "Show what redaction removes from a text.", redact),
        Command("config", "Preferences and consent."),
        Command("config status", "Show what is allowed here, and why.", f"{at}:show_status"),
        Command("config prefs", "Read and write preferences."),
        Command("config prefs set", "Set one preference.", f"{at}:set_key", epilog=keys),
        Command("config prefs unset", "Remove one preference.", f"{at}:unset_key", epilog=keys),
        Command("config prefs resolve", "Print the preferences in force.", f"{at}:resolve"),
        Command("config prefs validate", "Check the config files.", f"{at}:validate"),
        Command("features", "Feature switches."),
        Command("features list", "List the features and their state.", switches),
    ]
