"""Asks what an agent's loop should do next: exploring scenarios, fixing or debugging."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agentkit.sdk.decision import Bytes, Choice, Consumer, Question, Score, State

Note = Annotated[str, Bytes(1, 500)]


class Scenario(State):
    """A step of a search for the situations that a feature must handle."""

    candidate: Note
    kept: tuple[Note, ...] = Field(max_length=16, description="The last ones that were kept.")
    kept_total: int = Field(ge=0)
    discarded_in_a_row: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _counts_what_it_lists(self) -> Self:
        if self.kept_total < len(self.kept):
            raise ValueError("kept_total must be at least the length of kept")
        return self


class Attempt(State):
    """One try at a fix."""

    change: Note
    outcome: Literal["passed", "fewer-failures", "same-failure", "new-failure", "not-run"]


class Fix(State):
    """A step of fixing a bug."""

    attempts: tuple[Attempt, ...] = Field(min_length=1, max_length=8, description="Oldest first.")
    root_cause_confirmed: bool


class Debug(State):
    """A step of finding a bug's cause."""

    hypothesis: Note
    observations: tuple[Note, ...] = Field(max_length=16, description="For it and against it.")
    reproduced: bool


class Step(State):
    """Where a loop stands. Give exactly one of scenario, fix and debug."""

    goal: Annotated[str, Bytes(1, 2000)]
    scenario: Scenario | None = None
    fix: Fix | None = None
    debug: Debug | None = None

    @model_validator(mode="after")
    def _is_in_one_workflow(self) -> Self:
        if sum(step is not None for step in (self.scenario, self.fix, self.debug)) != 1:
            raise ValueError("must have exactly one of scenario, fix and debug")
        return self


SCENARIO: dict[str, Question] = {
    "scenario.candidate": Choice(
        "Does the candidate situation add to those that were kept?",
        {
            "keep": "It bears on the goal and tests something that no kept situation does.",
            "discard": "It is beside the goal, or a kept situation in other words.",
        },
    ),
    "scenario.next": Choice(
        "Whatever becomes of this candidate, should the search for situations go on?",
        {
            "continue": "Important kinds of situation are still missing.",
            "stop": "The goal is well covered, and more rounds would mostly repeat.",
        },
    ),
}
FIX: dict[str, Question] = {
    "fix.next": Choice(
        "Given the attempts so far, what should the agent do next?",
        {
            "finish": "Finish: the last attempt passed, and it addresses the cause.",
            "retry": "Keep to this approach: it is making progress, or is still to be tested.",
            "rediagnose": "Go back to diagnosis: the outcomes suggest another cause.",
            "escalate": "Ask a person: several different approaches have failed.",
        },
    )
}
DEBUG: dict[str, Question] = {
    "debug.support": Score(
        "How well do the observations support the hypothesis?",
        {
            "refuted": "An observation contradicts it.",
            "open": "The observations say little either way.",
            "likely": "They fit it, but would fit another cause too.",
            "confirmed": "They show that it is the cause.",
        },
    ),
    "debug.next": Choice(
        "What should the agent do next?",
        {
            "fix": "Start on the fix: the cause is established.",
            "probe": "Test this hypothesis further.",
            "rethink": "Drop this hypothesis and form another.",
        },
    ),
}


def ak_consumers() -> list[Consumer[Step]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="workflow-controller",
            description="What should a scenario, fix or debug loop do next?",
            state=Step,
            questions=lambda step: SCENARIO if step.scenario else FIX if step.fix else DEBUG,
            version="workflow-controller-v1",
            legacy_help="; ".join(
                f"{name}: {', '.join(question.options)}"
                for name, question in (SCENARIO | FIX | DEBUG).items()
            )
            + " (only those of the workflow given)",
            example_state={
                "goal": "List the situations that a shopping cart's checkout must handle",
                "scenario": {
                    "candidate": "The last item sells out while the buyer is paying",
                    "kept": ["The cart is empty", "The card is declined"],
                    "kept_total": 2,
                },
            },
            example_legacy={"scenario.candidate": "keep", "scenario.next": "continue"},
        )
    ]
