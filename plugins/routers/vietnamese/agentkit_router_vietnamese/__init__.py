"""Widens an intent with the English for the words that a glossary knows."""

from __future__ import annotations

import os

from agentkit.sdk.routing import Expander, Phrase
from agentkit.sdk.text import without_bom

_GLOSSARIES = os.path.join(os.path.dirname(__file__), "glossaries")


class GlossaryExpander:
    """One language. Until an intent shows a sign of it, only its file's first line is read."""

    version = "2"

    def __init__(self, path: str) -> None:
        self.name = os.path.basename(path).removesuffix(".txt")
        self._path = path
        with open(path, encoding="utf-8") as file:
            self._cues = frozenset(without_bom(file.readline()).split())

    def expand(self, intent: str) -> list[Phrase]:
        # Past the first letter, capitals mark a name or an acronym (Tim, DOI), which is no cue.
        text = intent.lower() if intent.isupper() else intent[:1].lower() + intent[1:]
        words = (word.strip(".,:;!?\"'()") for word in text.split())
        if intent.isascii() and self._cues.isdisjoint(words):
            return []

        from .glossary import read_glossary

        return read_glossary(self._path).translate(intent, self._cues)


def ak_routing_scorers() -> list[Expander]:
    names = sorted(name for name in os.listdir(_GLOSSARIES) if name.endswith(".txt"))
    return [GlossaryExpander(os.path.join(_GLOSSARIES, name)) for name in names]
