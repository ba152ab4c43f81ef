"""Asks which of a few capabilities a task belongs to."""

from typing import Annotated

from pydantic import Field, field_validator

from agentkit.sdk.decision import Bytes, Choice, Consumer, Question, State, distinct


class Capability(State):
    """An area of work that a task can be routed to."""

    id: str = Field(pattern=r"^[a-z][a-z0-9-]{0,63}$", description='Not "none".')
    description: Annotated[str, Bytes(0, 500)]

    @field_validator("id")
    @classmethod
    def _is_not_none(cls, value: str) -> str:
        if value == "none":
            raise ValueError("is reserved for the answer that no capability fits")
        return value


class Task(State):
    """A task, and the capabilities that could take it."""

    summary: Annotated[str, Bytes(1, 2000)]
    catalog: Annotated[tuple[Capability, ...], Field(min_length=1, max_length=15), distinct("id")]


def questions(task: Task) -> dict[str, Question]:
    """One choice among the capabilities, or none of them."""
    # The id comes last: what follows an id such as `password` could read as a secret.
    options = {each.id: f"{each.description} ({each.id})" for each in task.catalog}
    return {
        "domain": Choice(
            "Which capability should take the task in the summary? Judge by the work that the "
            "task needs, not by the words that it shares with a description.",
            options | {"none": "None of these capabilities fits the task."},
        )
    }


def ak_consumers() -> list[Consumer[Task]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="domain-routing",
            description="Which of up to 15 capabilities should take a task?",
            state=Task,
            questions=questions,
            legacy_help='domain: a catalog id, or "none"',
            example_state={
                "summary": "The orders page takes nine seconds to load since the last migration",
                "catalog": [
                    {"id": "frontend", "description": "Layout, styling and browser code"},
                    {"id": "database", "description": "Schemas, indexes and slow queries"},
                ],
            },
            example_legacy={"domain": "frontend"},
        )
    ]
