"""Asks what to do with each finding of a code review."""

from typing import Annotated, Literal

from pydantic import Field

from agentkit.sdk.decision import Bytes, Choice, Consumer, Question, State, YesNo, distinct

Signal = Literal["real", "in_scope", "duplicate", "security", "auto_fix", "deep_review"]


class Finding(State):
    """Something that a reviewer or a tool raised."""

    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")
    severity: Literal["critical", "high", "medium", "low", "unknown"]
    summary: Annotated[str, Bytes(1, 1000)]
    evidence: Literal["reproduced", "reasoned", "unverified"] = "unverified"


class Review(State):
    """A change, and what its review found."""

    change: Annotated[str, Bytes(1, 2000)]
    # Nine findings with every signal make 63 questions; a request holds 64.
    findings: Annotated[tuple[Finding, ...], Field(min_length=1, max_length=9), distinct("id")]
    signals: tuple[Signal, ...] = Field(
        default=(), exclude=True, description="Further questions, that your rules also answer."
    )


DECISIONS = {
    "fix": "Fix it before the change is merged.",
    "defer": "It is worth fixing, but the change can be merged first.",
    "dismiss": "Do nothing: it is mistaken, a repeat, or a matter of taste.",
}
SIGNALS: dict[Signal, tuple[str, str, str]] = {
    "real": ("Is it a real defect?", "The problem can occur.", "It is a false alarm or taste."),
    "in_scope": ("Did this change cause it?", "The change caused it.", "It was there before."),
    "duplicate": (
        "Does it repeat a finding that is listed before it?",
        "The fix for an earlier finding would resolve it too.",
        "It needs a fix of its own.",
    ),
    "security": (
        "Does it bear on security?",
        "It could expose data or let someone exceed their rights.",
        "It has no effect on who can read or do what.",
    ),
    "auto_fix": (
        "Could it be fixed without a person's judgment?",
        "There is one obvious, local fix that keeps the intended behaviour.",
        "The fix involves a design choice or could change behaviour.",
    ),
    "deep_review": (
        "Does it need a deep review?",
        "Someone must study the surrounding code to settle it.",
        "It can be settled at a glance.",
    ),
}


def questions(review: Review) -> dict[str, Question]:
    """For each finding, the decision and the signals that were asked for."""
    asked: dict[str, Question] = {}
    for finding in review.findings:
        about = f'Consider the finding with the id "{finding.id}".'
        asked[f"{finding.id}.decision"] = Choice(
            f"{about} What should the author do about it?", DECISIONS, topic="decision"
        )
        for signal in review.signals:
            # A grave or ungraded finding always keeps its deep review: there is nothing to ask.
            if signal != "deep_review" or finding.severity in ("medium", "low"):
                question, yes, no = SIGNALS[signal]
                asked[f"{finding.id}.{signal}"] = YesNo(
                    f"{about} {question}", yes, no, topic=signal
                )
    return asked


def ak_consumers() -> list[Consumer[Review]]:
    """Declare the consumer."""
    return [
        Consumer(
            name="review-triage",
            description="Should each review finding be fixed, deferred or dismissed?",
            state=Review,
            questions=questions,
            version="review-triage-v1",
            legacy_help="<finding id>.decision: fix, defer or dismiss; <finding id>.<signal>: "
            "true or false (deep_review only for a medium or low finding)",
            example_state={
                "change": "Retry failed webhook deliveries with a growing delay",
                "findings": [
                    {"id": "F1", "severity": "high", "summary": "A retry can charge twice"},
                    {"id": "F2", "severity": "low", "summary": "The delay's unit is not named"},
                ],
                "signals": ["deep_review"],
            },
            example_legacy={"F1.decision": "fix", "F2.decision": "defer", "F2.deep_review": False},
        )
    ]
