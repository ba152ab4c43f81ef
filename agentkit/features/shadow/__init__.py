"""Shadow decisions: what a model would have decided, beside what the rules decided."""

from agentkit.sdk.commands import Command

# AgentKit's own `ak` runs five of the consumers by commands of their own, which its Skills call.
_UPSTREAM_COMMANDS = (
    "eval triage",
    "eval ui",
    "eval workflow",
    "test optimize",
    "test classify-e2e",
)


def ak_commands() -> list[Command]:
    return [
        Command(
            "eval decision",
            "Compare your rules with a model.",
            f"{__name__}.commands:decision",
            epilog=f"{__name__}.commands:describe_profiles",
            replaces=_UPSTREAM_COMMANDS,
        ),
        Command(
            "eval report", "Summarise a batch of comparisons.", f"{__name__}.report_command:report"
        ),
    ]
