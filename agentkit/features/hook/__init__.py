"""The prompt hook, and its place in a host's settings."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing`, as the sdk does, would slow every prompt
if TYPE_CHECKING:
    from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    from agentkit.sdk.commands import Command

    at = f"{__name__}.commands"
    return [
        Command("hook", "Remind your agent of Skills on every prompt."),
        Command("hook install", "Add the hook to the host's settings.", f"{at}:install"),
        Command("hook uninstall", "Remove the hook from the settings.", f"{at}:uninstall"),
        Command("hook status", "Show where the hook is installed.", f"{at}:status"),
        Command("hook mute", "Keep the hook from mentioning a Skill.", f"{at}:mute"),
        Command("hook unmute", "Let it mention the Skill again.", f"{at}:unmute"),
        Command("hook prompt", "Answer one prompt, for the host.", f"{at}:prompt"),
    ]
