"""Asks how risky a delegated task is, and how capable its agent must be."""

from typing import Literal

from agentkit.sdk.decision import Choice, Consumer, State


class Job(State):
    """A task that an orchestrator is about to hand to an agent."""

    task: Literal[
        "scout", "architecture", "implement", "review", "audit",
        "security", "test", "docs", "mechanical", "arbiter",
    ]  # fmt: skip
    effect: Literal["read-only", "scoped-write", "high-impact-write", "external", "destructive"]
    importance: Literal["normal", "high"] = "normal"
    parallel: bool = False


QUESTIONS = {
    "risk": Choice(
        "An agent is about to carry out this task. How much harm could it do if it went wrong?",
        {
            "R0": "None: the task only reads.",
            "R1": "Little: it makes reversible edits to files that it alone owns.",
            "R2": "Considerable: it writes in parallel with others, has a high impact, is hard "
            "to undo, or implements something of high importance.",
            "R3": "Severe: it acts on an outside system or destroys something.",
        },
    ),
    "capability": Choice(
        "What is the least capable agent that can be trusted with this task?",
        {
            "C1": "A fast, basic agent: scouting, documentation or mechanical edits.",
            "C2": "A solid general agent: implementing or testing, of normal importance.",
            "C3": "The strongest agent: architecture, review, audit, security, settling a "
            "dispute, or implementing something of high importance.",
        },
    ),
}


def ak_consumers() -> list[Consumer[Job]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="orchestration-risk",
            description="How risky is a delegated task, and how capable must its agent be?",
            state=Job,
            questions=lambda _: QUESTIONS,
            example_state={"task": "implement", "effect": "scoped-write", "parallel": True},
            example_legacy={"risk": "R2", "capability": "C2"},
        )
    ]
