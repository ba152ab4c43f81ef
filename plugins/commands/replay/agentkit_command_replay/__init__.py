"""`ak hook replay`. From Python, call `agentkit_command_replay.replay.replay_hook`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    summary = "Try the hook on your own history."
    return [Command("hook replay", summary, f"{__name__}.replay:replay")]
