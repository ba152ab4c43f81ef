"""What a message says, in whichever of the known languages it is written."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from agentkit.sdk.evidence import Span

from .english import ENGLISH
from .language import Phrases
from .sentence import Sentence
from .vietnamese import MARKERS, VIETNAMESE

# A reaction comes within this many words. Later ones mostly describe a task or a scenario.
_REACTION = 14


class Wording:
    """One message, read with English phrases and, as people mix the two, Vietnamese ones."""

    def __init__(self, text: str) -> None:
        self._sentence = Sentence(text)
        mixed = MARKERS.search(self._sentence)
        self._languages = (VIETNAMESE, ENGLISH) if mixed else (ENGLISH,)

    @property
    def objects(self) -> bool:
        """It opens by saying that something is wrong or unwanted."""
        return any(self._is_early(start) for start in self._objections)

    @property
    def revises(self) -> bool:
        """It opens by asking for something to be different."""
        found = self._find(language.revisions for language in self._languages)
        return any(self._is_early(start) for start, _ in found)

    @property
    def doubts(self) -> int:
        """How many milder signs of disagreement it has. A late objection is one."""
        found = self._find(language.doubts for language in self._languages)
        return sum(self._is_early(start) for start, _ in found) + bool(self._objections)

    @property
    def answers(self) -> bool:
        """It opens as an answer does."""
        return any(language.answers.opens(self._sentence) for language in self._languages)

    @property
    def inquires(self) -> bool:
        """It opens as a question about the work."""
        return any(language.inquiries.opens(self._sentence) for language in self._languages)

    @cached_property
    def has_substance(self) -> bool:
        """It says more than yes, thanks or go on."""
        rest = self._sentence.plain
        for language in self._languages:
            rest = language.assents.strike(language.reassurances.strike(rest))
        return any(map(str.isalpha, rest))

    @property
    def confirms(self) -> bool:
        """It reports, with no if or but, that the result works."""
        plain = self._sentence.plain
        for start, end in self._find(language.confirmations for language in self._languages):
            opens, closes = plain.rfind(". ", 0, start + 1), plain.find(" .", end)
            hedges = self._find(language.hedges for language in self._languages)
            if not any(opens <= at < closes and not start <= at < end for at, _ in hedges):
                return True
        return False

    @property
    def concedes(self) -> bool:
        """It admits a mistake."""
        return bool(self._find(language.concessions for language in self._languages))

    @property
    def favours(self) -> tuple[Span, ...]:
        """Where it names what to do."""
        opposed = self.opposes
        found = self._captured(language.favoured for language in self._languages)
        return tuple(span for span in found if all(span[1] != end for _, end in opposed))

    @property
    def opposes(self) -> tuple[Span, ...]:
        """Where it names what not to do."""
        return self._captured(language.opposed for language in self._languages)

    @cached_property
    def _objections(self) -> list[int]:
        found = self._find(language.objections for language in self._languages)
        calm = self._find(language.reassurances for language in self._languages) if found else []
        return [
            start
            for start, end in found
            if not any(start < last and first < end for first, last in calm)
        ]

    def _is_early(self, offset: int) -> bool:
        return self._sentence.plain.count(" ", 0, offset) <= _REACTION

    def _find(self, lists: Iterable[Phrases]) -> list[Span]:
        return [found.span() for phrases in lists for found in phrases.find_all(self._sentence)]

    def _captured(self, lists: Iterable[Phrases]) -> tuple[Span, ...]:
        return tuple(
            self._sentence.locate(*found.span(found.lastindex or 0))
            for phrases in lists
            for found in phrases.find_all(self._sentence)
        )
