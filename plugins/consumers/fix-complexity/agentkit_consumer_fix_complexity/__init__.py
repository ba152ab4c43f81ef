"""Asks how complex a bug fix is."""

from typing import Annotated

from pydantic import Field

from agentkit.sdk.decision import Bytes, Choice, Consumer, State


class Fix(State):
    """A bug, and what is known of its fix."""

    summary: Annotated[str, Bytes(1, 2000)]
    changed_files: int = Field(ge=0, le=100_000, description="A count, never the paths.")
    root_cause_confirmed: bool
    architecture_decision: bool = False
    security_sensitive: bool = False


LEVELS = {
    "simple": "Simple: the cause is confirmed and the fix stays within one file.",
    "moderate": "Moderate: two to five files change, or the cause is not yet confirmed.",
    "complex": "Complex: over five files, or it affects architecture, security or performance.",
}


def ak_consumers() -> list[Consumer[Fix]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="fix-complexity",
            description="How complex is a bug fix?",
            state=Fix,
            questions=lambda _: {"complexity": Choice("How complex is this bug fix?", LEVELS)},
            example_state={"summary": "Typo", "changed_files": 1, "root_cause_confirmed": True},
            example_legacy={"complexity": "simple"},
        )
    ]
