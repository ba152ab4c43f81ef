"""Finding the Skill that fits a request, and measuring how well that works."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    return [
        Command("skills", "Find, check, improve and install Skills."),
        Command(
            "skills route",
            "Find the Skill that fits a request.",
            f"{__name__}.commands:route",
            shortcut=f"{__name__}.output:plain_route",
        ),
        Command(
            "skills list",
            "List the Skills visible from here.",
            f"{__name__}.listing:list_skills",
        ),
        Command("skills show", "Show one Skill.", f"{__name__}.listing:show"),
        Command("eval", "Measure routing, and compare decisions in shadow."),
        Command(
            "eval routing",
            "Measure routing on your own cases.",
            f"{__name__}.measure_command:routing",
        ),
    ]
