"""Asks which of a few capabilities a task belongs to."""

from typing import Annotated

from pydantic import Field

from agentkit.sdk.decision import (
    Bytes,
    Choice,
    Consumer,
    Question,
    State,
    distinct,
    repeated,
    reserved,
)

Id = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,63}$")]


class Capability(State):
    """An area of work that a task can be routed to."""

    id: Annotated[Id, reserved("none")] = Field(description='Not "none".')
    description: Annotated[str, Bytes(0, 500)]


class Task(State):
    """A task, and the capabilities that could take it."""

    summary: Annotated[str, Bytes(1, 2000)]
    catalog: Annotated[tuple[Capability, ...], Field(min_length=1, max_length=15), distinct("id")]


def questions(task: Task) -> dict[str, Question]:
    """One choice among the capabilities, or none of them."""
    # An option is one field, never two joined: "Reset a password (oauth2)" reads as a secret.
    unclear = repeated(each.description for each in task.catalog) | {""}
    options = {c.id: c.id if c.description in unclear else c.description for c in task.catalog}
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
