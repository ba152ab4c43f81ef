"""The options' probabilities, where a completion's log-probabilities are enough to give them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from typing import TypedDict

_MOST_UNKNOWN = 0.02
"""The share of the options' probability that a token's list of alternatives may leave open."""


class Token(TypedDict):
    """A token that the model wrote, or might have written in its place."""

    token: str
    logprob: float | None
    top_logprobs: list[Token] | None


def probabilities(
    tokens: Sequence[Token], key: str, picked: str, letters: Collection[str]
) -> dict[str, float] | None:
    """By letter, from the alternatives to the token that holds the answer to question `key`.

    Servers list what the model would write without the schema, so other text is left out and the
    letters are scaled to sum to 1. A letter that is not listed gets 0, if it must be that small.
    """
    opening, alternatives = _answer_token(tokens, key, picked)
    listed = [
        (t["token"], math.exp(t["logprob"])) for t in alternatives if t["logprob"] is not None
    ]
    if not listed or any(len(letter) > 1 for letter in letters):
        return None
    shares, unknown = dict.fromkeys(letters, 0.0), 0.0
    for text, share in listed:
        letter = text.removeprefix(opening).partition('"')[0]
        if text.startswith(opening) and letter in shares:
            shares[letter] += share
        elif text and opening.startswith(text):
            unknown += share  # it stops short of the letter, which could then be any
    rest = max(0.0, 1 - sum(share for _, share in listed))
    least = min(share for _, share in listed)
    unknown += min(rest, least * sum(not share for share in shares.values()))
    total = sum(shares.values())
    if not total or unknown > _MOST_UNKNOWN * total or shares[picked] < max(shares.values()):
        return None
    return {letter: share / total for letter, share in shares.items()}


def _answer_token(tokens: Sequence[Token], key: str, picked: str) -> tuple[str, list[Token]]:
    """What that token holds before the answer, such as a quotation mark, and its alternatives."""
    text = "".join(each["token"] for each in tokens)
    # The last one, since a model that thinks aloud may draft its reply.
    places = list(re.finditer(rf'"{key}"\s*:\s*"(?={re.escape(picked)}")', text))
    offset = places[-1].end() if places else len(text)
    for each in tokens:
        if offset < len(each["token"]):
            return each["token"][:offset], each.get("top_logprobs") or []
        offset -= len(each["token"])
    return "", []
