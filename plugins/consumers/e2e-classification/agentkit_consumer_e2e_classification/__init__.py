"""Asks whether an end-to-end test needs to be one."""

from typing import Annotated, Literal

from pydantic import Field

from agentkit.sdk.decision import Bytes, Choice, Consumer, State, YesNo

Resource = Literal["built-program", "browser", "network", "database", "filesystem", "clock"]


class EndToEndTest(State):
    """Facts about the structure of one test, in any language. Never its source."""

    verifies: Annotated[str, Bytes(1, 1000)] = Field(description="The behaviour, in a sentence.")
    uses: tuple[Resource, ...] = Field(max_length=6, description="The real things that it needs.")
    assertions: tuple[Annotated[str, Bytes(1, 300)], ...] = Field(min_length=1, max_length=16)
    components_crossed: int = Field(ge=1, le=100)
    fixed_sleeps: int = Field(default=0, ge=0)


QUESTIONS: dict[str, Choice | YesNo] = {
    "layer": Choice(
        "This test runs end to end today. What is the cheapest kind of test that would catch the "
        "same faults? Judge by what it asserts, not by what it happens to set up.",
        {
            "unit": "A unit test: it asserts the logic of one component, with no real resource.",
            "integration": "An integration test: it asserts how a few components, or one and a "
            "real resource, work together, and needs no running product.",
            "e2e": "An end-to-end test: what it asserts shows only in the whole running product.",
        },
    ),
    "flaky": YesNo(
        "Is this test built so that it may fail while the product is right?",
        yes="Its outcome depends on timing, the real clock or a service outside its control.",
        no="It controls everything that its outcome depends on.",
    ),
}


def ak_consumers() -> list[Consumer[EndToEndTest]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="e2e-classification",
            description="Could an end-to-end test be a cheaper one, and is it prone to flake?",
            state=EndToEndTest,
            questions=lambda _: QUESTIONS,
            version="e2e-classification-v1",
            example_state={
                "verifies": "A date in the wrong format is refused",
                "uses": ["built-program", "filesystem"],
                "assertions": ["The message names the expected format"],
                "components_crossed": 2,
            },
            example_legacy={"layer": "e2e", "flaky": False},
        )
    ]
