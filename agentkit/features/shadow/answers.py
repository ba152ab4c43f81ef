"""Checking a provider's estimates against the questions, and putting them in the caller's ids."""

from __future__ import annotations

from collections.abc import Mapping

from agentkit.features.shadow.result import Answer
from agentkit.sdk.decision import Estimate, Question, Reason, Score, UnavailableError, YesNo

# Services round each probability, to two decimals at worst. A sum further from 1 than that
# can explain is not a distribution, and scaling it would hide a broken server.
_ROUNDING = 0.005
_LEAST_SLACK = 0.051


def read_answers(
    estimates: Mapping[str, Estimate],
    asked: Mapping[str, Question],
    questions: Mapping[str, Question],
) -> dict[str, Answer]:
    """`asked` is `questions` as the provider saw them: the same order, other ids."""
    _require(estimates.keys() == asked.keys())
    return {
        name: _answer(estimates[key], list(asked[key].options), question)
        for key, (name, question) in zip(asked, questions.items(), strict=True)
    }


def _answer(estimate: Estimate, menu: list[str], question: Question) -> Answer:
    _require(estimate.confidence is None or 0 <= estimate.confidence <= 1)
    shares = None if estimate.probabilities is None else _normalise(estimate.probabilities, menu)
    if estimate.choice is None and shares:
        picked = shares.index(max(shares))
    else:
        _require(estimate.choice in menu)
        picked = menu.index(str(estimate.choice))
        _require(not shares or shares[picked] == max(shares))

    choice = list(question.options)[picked]
    probabilities = dict(zip(question.options, shares, strict=True)) if shares else None
    if isinstance(question, YesNo):
        return Answer(kind="yes_no", choice=choice == "true", probabilities=probabilities)
    score = None
    if isinstance(question, Score) and shares:
        score = round(sum(level * share for level, share in enumerate(shares)), 6)
    return Answer(
        kind="score" if isinstance(question, Score) else "choice",
        choice=choice,
        score=score,
        confidence=estimate.confidence,
        probabilities=probabilities,
    )


def _normalise(probabilities: Mapping[str, float], menu: list[str]) -> list[float]:
    _require(probabilities.keys() == set(menu))
    shares = [probabilities[option] for option in menu]
    _require(all(0 <= share <= 1 for share in shares))
    total = sum(shares)
    _require(total > 0 and abs(total - 1) <= max(_LEAST_SLACK, _ROUNDING * len(menu)))
    return [round(share / total, 6) for share in shares]


def _require(holds: bool) -> None:
    if not holds:
        raise UnavailableError(Reason.INVALID_RESPONSE)
