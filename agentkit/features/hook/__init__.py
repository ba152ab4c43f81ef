"""The Claude Code prompt hook, and its place in the host's settings."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    return [
        Command("hook", "Suggest a Skill on every Claude Code prompt."),
        Command(
            "hook install",
            "Add the hook to Claude Code's settings.",
            f"{__name__}.commands:install",
        ),
        Command(
            "hook uninstall", "Remove the hook from the settings.", f"{__name__}.commands:uninstall"
        ),
        Command("hook status", "Show where the hook is installed.", f"{__name__}.commands:status"),
        Command(
            "hook prompt",
            "Answer one prompt. Claude Code runs this.",
            f"{__name__}.commands:prompt",
            shortcut=f"{__name__}.prompt:main",
        ),
    ]
