"""Shadow decisions: what a model would have decided, beside what the rules decided."""

from agentkit.sdk.commands import Command


def ak_commands() -> list[Command]:
    return [
        Command(
            "eval decision",
            "Compare your rules with a model.",
            f"{__name__}.commands:decision",
            epilog=f"{__name__}.commands:describe_profiles",
        ),
        Command(
            "eval report", "Summarise a batch of comparisons.", f"{__name__}.report_command:report"
        ),
    ]
