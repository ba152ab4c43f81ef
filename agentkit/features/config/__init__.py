"""Preferences, projects and switches, and showing what redaction removes."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    return [
        Command("projects", "The projects whose sessions may be read."),
        Command("projects add", "Register a project.", f"{__name__}.commands:add_project"),
        Command(
            "projects list",
            "List the registered projects.",
            f"{__name__}.commands:list_projects",
        ),
        Command("projects remove", "Forget a project.", f"{__name__}.commands:remove_project"),
        Command(
            "redact",
            "Show what redaction removes from a text.",
            f"{__name__}.redact_command:redact",
        ),
        Command("config", "Preferences and consent."),
        Command(
            "config status", "Show what is allowed here, and why.", f"{__name__}.commands:status"
        ),
        Command("config prefs", "Read and write preferences."),
        Command(
            "config prefs set",
            "Set one preference.",
            f"{__name__}.commands:set_preference",
            epilog=f"{__name__}.commands:describe_keys",
        ),
        Command(
            "config prefs unset",
            "Remove one preference.",
            f"{__name__}.commands:unset_preference",
            epilog=f"{__name__}.commands:describe_keys",
        ),
        Command(
            "config prefs resolve",
            "Print the preferences in force.",
            f"{__name__}.commands:resolve",
        ),
        Command(
            "config prefs validate", "Check the config files.", f"{__name__}.commands:validate"
        ),
        Command("features", "Feature switches."),
        Command(
            "features list",
            "List the features and their state.",
            f"{__name__}.commands:list_features",
        ),
    ]
