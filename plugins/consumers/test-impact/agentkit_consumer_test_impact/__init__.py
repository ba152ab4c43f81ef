"""Asks which test suites a change could break."""

from typing import Annotated, Literal

from pydantic import Field

from agentkit.sdk.decision import Bytes, Consumer, Question, State, YesNo, distinct


class Edit(State):
    """What changed in one part of the project."""

    component: Annotated[str, Bytes(1, 128)] = Field(description="Its name, not its path.")
    kind: Literal["logic", "interface", "schema", "dependency", "config", "build", "test", "docs"]
    used_by: tuple[Annotated[str, Bytes(1, 128)], ...] = Field(default=(), max_length=16)


class Suite(State):
    """Tests that are run or skipped together."""

    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$")
    covers: Annotated[str, Bytes(1, 500)]


class Change(State):
    """A change, and the suites that could be run for it."""

    summary: Annotated[str, Bytes(1, 2000)]
    edits: tuple[Edit, ...] = Field(min_length=1, max_length=64)
    suites: Annotated[
        tuple[Suite, ...], Field(min_length=1, max_length=64, exclude=True), distinct("id")
    ]


def questions(change: Change) -> dict[str, Question]:
    """One question a suite, which carries all that is known of that suite."""
    return {
        suite.id: YesNo(
            f"Could this change break a test of the following suite? It covers: {suite.covers}",
            yes="The suite exercises something that changed, or something that relies on it.",
            no="Nothing that the suite exercises can behave differently.",
            topic="affected",
        )
        for suite in change.suites
    }


def ak_consumers() -> list[Consumer[Change]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="test-impact",
            description="Which test suites could a change break?",
            state=Change,
            questions=questions,
            version="test-impact-v1",
            legacy_help="<suite id>: true if your rules run the suite",
            example_state={
                "summary": "Round prices to whole cents before tax instead of after",
                "edits": [{"component": "pricing", "kind": "logic", "used_by": ["invoices"]}],
                "suites": [
                    {"id": "pricing", "covers": "Discounts, tax and rounding"},
                    {"id": "invoices", "covers": "The totals and layout of monthly invoices"},
                    {"id": "login", "covers": "Signing in and out"},
                ],
            },
            example_legacy={"pricing": True, "invoices": False, "login": False},
        )
    ]
