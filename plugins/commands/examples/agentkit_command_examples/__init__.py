"""`ak skills examples`. From Python, call the functions of `agentkit_command_examples.editing`."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    module = f"{__name__}.commands"
    return [
        Command("skills examples", "Teach the router the requests that should reach a Skill."),
        Command("skills examples add", "Add examples from cases or sessions.", f"{module}:add"),
        Command("skills examples list", "List the examples.", f"{module}:list_examples"),
        Command("skills examples remove", "Remove examples.", f"{module}:remove"),
    ]
