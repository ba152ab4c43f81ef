"""Asks whether what changed in a user interface is a regression."""

from typing import Annotated, Literal

from pydantic import Field

from agentkit.sdk.decision import Bytes, Choice, Consumer, Question, Score, State, YesNo

Notes = Annotated[tuple[Annotated[str, Bytes(1, 300)], ...], Field(max_length=12)]


class Observations(State):
    """What was seen, in words. Null means not looked at; an empty list, nothing found."""

    dom: Notes | None = None
    accessibility: Notes | None = None
    layout: Notes | None = None
    console_network: Notes | None = None
    viewport: Notes | None = None
    journey: Notes | None = None


class Check(State):
    """One screen or journey, checked after a change."""

    intent: Annotated[str, Bytes(1, 2000)] = Field(description="What the change should do.")
    observed: Observations
    deterministic: Literal["passed", "failed", "not-run"] = Field(
        description="The outcome of the assertions and pixel comparisons."
    )
    vision_description: Annotated[str, Bytes(1, 2000)] | None = None
    previous: Observations | None = Field(default=None, description="Before the change.")


VERDICT = Choice(
    "Compare what was observed with the intent of the change. A field that is null or absent was "
    "not looked at; an empty list means that nothing was found. What does this check show?",
    {
        "expected": "The interface works, and any difference is intended or mere noise.",
        "regression": "Something that the change did not mean to alter is now worse.",
        "inconclusive": "Too little was observed to tell.",
    },
)
IMPACT = Score(
    "How badly does what was observed affect the people who use this interface?",
    {
        "none": "They are not affected.",
        "cosmetic": "It looks wrong, but everything can be read and used.",
        "degraded": "The task is harder, but they can finish it.",
        "blocking": "Some of them cannot finish the task.",
    },
)
ACCESSIBILITY = YesNo(
    "Do the observations show a barrier for people who use a keyboard or a screen reader?",
    yes="Something cannot be reached, named or perceived without a mouse and sight.",
    no="No such barrier was observed.",
)
ERROR_RECOVERY = YesNo(
    "Does the journey show an error that users cannot recover from?",
    yes="After an error they are stuck, are told nothing, or lose what they entered.",
    no="There was no error, or it was explained and they could go on.",
)


def questions(check: Check) -> dict[str, Question]:
    """The verdict and the impact, and a signal only if its evidence was looked at."""
    asked: dict[str, Question] = {"verdict": VERDICT, "impact": IMPACT}
    if check.observed.accessibility is not None:
        asked["accessibility"] = ACCESSIBILITY
    if check.observed.journey is not None:
        asked["error-recovery"] = ERROR_RECOVERY
    return asked


def ak_consumers() -> list[Consumer[Check]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="ui-regression",
            description="Is what changed in a user interface a regression, and how bad?",
            state=Check,
            questions=questions,
            version="ui-regression-v1",
            legacy_help=f"verdict: {', '.join(VERDICT.options)}; "
            f"impact: {', '.join(IMPACT.options)}; accessibility (if observed) and "
            "error-recovery (if journey was observed): true if there is such a problem",
            example_state={
                "intent": "Keep the order total in view while the cart scrolls",
                "observed": {
                    "viewport": ["On a phone the total covers the Pay button"],
                    "accessibility": [],
                },
                "deterministic": "passed",
            },
            example_legacy={"verdict": "expected", "impact": "none", "accessibility": False},
        )
    ]
