"""Widens a Chinese, Japanese or Korean intent with the English for the words of a glossary."""

import os
from functools import cache

from agentkit.sdk.routing import Expander, Phrase
from agentkit.sdk.terms import normalized

_LONGEST_ENTRY = 10
# An entry's first translation is the usual one. The others, and a lone letter's, are guesses.
_GUESS = 0.5


class CjkExpander:
    """The glossary is read only for an intent in one of these scripts."""

    name = "cjk"
    version = "1"

    def expand(self, intent: str) -> list[Phrase]:
        """The English for the longest entries, left to right."""
        if intent.isascii():
            return []
        text = normalized("NFKC", intent)
        phrases: list[Phrase] = []
        done = 0
        for start in range(len(text)):
            if start >= done and text[start] >= "\u3040" and (entry := _entry_at(text, start)):
                done = start + len(entry)
                for rank, english in enumerate(_glossary()[entry].split(",")):
                    weight = _GUESS if rank or len(entry) == 1 else 1.0
                    phrases += [Phrase(english.strip(), weight, entry)] if english.strip() else []
        return list(dict.fromkeys(phrases))


def _entry_at(text: str, start: int) -> str:
    parts = (text[start : start + length] for length in range(_LONGEST_ENTRY, 0, -1))
    return next(filter(_glossary().__contains__, parts), "")


@cache
def _glossary() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "glossary.txt"), encoding="utf-8") as file:
        lines = [line.partition(" =") for line in file if not line.startswith("#")]
    return {entry: english for entries, _, english in lines for entry in entries.split(", ")}


def ak_routing_scorers() -> list[Expander]:
    return [CjkExpander()]
