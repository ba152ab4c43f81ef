"""What a message says, in whichever of the known languages it is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, filterfalse

from agentkit.sdk.evidence import Span

from . import spanish, vietnamese
from .english import ENGLISH
from .language import Language
from .phrases import Found, Phrases
from .sentence import BREAKS, STOPS, locate, words_of
from .unspaced import LETTERS, Unspaced

# A reaction comes first, and later words mostly describe a task or a scenario. So past the first
# few words a sign loses a point every so many, down to what it loses in a condition or a new task.
_FIRST_WORDS = 3
_WORDS_A_POINT = 8
_ASIDE = 2
# What is favoured or opposed is a name or a short phrase.
_THING = 5
_REMARK = 25
_WONDERING = frozenset({"?", "think", "maybe", "perhaps", "could"})
_SHELL_PROMPTS = ("$ ", "% ", "\u276f ", "\u279c ")
_MIXED_IN = ((vietnamese.MARKERS, vietnamese.VIETNAMESE), (spanish.MARKERS, spanish.SPANISH))
# Greek to Georgian: the alphabets of Europe, the Middle East and South Asia.
_OTHER_SCRIPT = "[\u0370-\u10ff]{2}"
# Everyday words of French, German, Portuguese, Italian, Dutch, Polish, Turkish and Indonesian
# that none of the known languages has.
_OTHER_WORDS = frozenset(
    """
    non cest nest pas je vous avec pour dans est ça une faux mais nein nicht ist und ich das bitte
    falsch mit für eine não você isso errado faça uma com em è che questo sbagliato della sono
    perché niet het een dat nee fout nie jest się źle proszę hayır değil bir için yanlış bu tidak
    yang ini salah bukan dengan
    """.split()  # noqa: SIM905
)


class Wording:
    """One message, read with English phrases and those of any language that is mixed in."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words = words_of(text)
        self._languages = [ENGLISH]
        for markers, language in _MIXED_IN:
            if not markers.isdisjoint(self._words):
                self._languages.append(language)
        self._unspaced = Unspaced(text) if not text.isascii() and re.search(LETTERS, text) else None

    def is_readable(self) -> bool:
        """It is in one of the known languages, as far as its letters and small words tell."""
        foreign = len(_OTHER_WORDS.intersection(self._words))
        if not self._text.isascii():
            foreign += sum(bool(re.search(_OTHER_SCRIPT, word)) for word in set(self._words))
        # One such word may be a name, unless there is little else.
        return foreign * (10 if foreign > 1 else 3) < len(self._words)

    def blame(self) -> float:
        """The points for its finding fault with a Skill."""
        named = "skill" in self._words or "habilidad" in self._words
        found = self._find(lambda language: language.complaints) if named else []
        if found or (self._unspaced and self._unspaced.names_a_skill()):
            return max((each.points for each in found), default=0) + self.objection()
        return 0

    def wonders(self) -> bool:
        """It asks or suggests, and does not speak of what the agent did."""
        words = set(self._words)
        return bool(words & _WONDERING and not words & {"you", "your"})

    def speaks_as_peer(self) -> bool:
        return not {"we", "us", "our"}.isdisjoint(self._words)

    def is_long(self) -> bool:
        """It is an argument or a report, and no mere remark."""
        return sum(word not in BREAKS for word in self._words) > _REMARK

    def objection(self) -> float:
        """The points for its being a correction, less those of the strongest sign against.

        Each further sign counts half as much as the last, or any long message would qualify.
        """
        signs = sorted(self._find(lambda language: language.signs), reverse=True)
        unspaced = self._unspaced.objection() if self._unspaced else 0
        against = min(0, signs[-1].points) if signs else 0
        if not signs or signs[0].points < 0:
            return against + unspaced
        values = sorted(self._weigh([sign for sign in signs if sign.points > 0]), reverse=True)
        values = sorted([*values, unspaced], reverse=True)
        return against + sum(value / (1 << rank) for rank, value in enumerate(values))

    def claims(self) -> bool:
        """It says that something has been done."""
        return bool(self._find(lambda language: language.claims))

    def answers(self) -> bool:
        """It opens as an answer does."""
        return any(language.answers.open(self._words) for language in self._languages)

    @cached_property
    def inquires(self) -> bool:
        """Its first sentence is a question about the work, or it is pasted from a terminal."""
        if self._text.startswith(_SHELL_PROMPTS) or (self._unspaced and self._unspaced.asks()):
            return True
        sentence = self._words[: self._next(STOPS, 0) + 1]
        return any(
            language.inquiries.open(sentence) or language.question_tags.find(sentence)
            for language in self._languages
        )

    def has_substance(self) -> bool:
        """It says more than yes, thanks or go on."""
        if self._unspaced:
            return not self._unspaced.is_go_ahead()
        rest: Iterable[str] = self._words
        for language in self._languages:
            rest = filterfalse(language.courtesies.__contains__, rest)
        return any(map(str.isalpha, chain.from_iterable(rest)))

    def confirms(self) -> bool:
        """It reports, with no if or but in that sentence, that the result works."""
        for found in self._find(lambda language: language.confirmations):
            stop, inside = self._next(STOPS, found.start), range(found.start, found.end - 1)
            if not any(
                hedge.start not in inside and self._next(STOPS, hedge.start) == stop
                for hedge in self._find(lambda language: language.hedges)
            ):
                return True
        return False

    def concedes(self) -> bool:
        """It admits a mistake."""
        return bool(self._find(lambda language: language.concessions))

    def preferences(self) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
        """Where it names what to do, and what not to do."""
        opposed = self._things(lambda language: language.opposed)
        favoured = [
            thing
            for thing in self._things(lambda language: language.favoured)
            if all(thing.stop != other.stop for other in opposed)
        ]
        return locate(self._text, favoured), locate(self._text, opposed)

    def _find(self, pick: Callable[[Language], Phrases]) -> list[Found]:
        found = []
        for language in self._languages:
            found += pick(language).find(self._words)
        return found

    def _weigh(self, signs: list[Found]) -> Iterator[float]:
        """What each sign is worth where it stands. A word counts in the first sign that has it."""
        taken: set[int] = set()
        for calm in self._find(lambda language: language.reassurances):
            taken.update(range(calm.start, calm.end))
        framed: set[int] = set()
        for frame in self._find(lambda language: language.frames):
            framed.update(range(frame.end, self._next(BREAKS, frame.end)))
        for points, start, end in signs:
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                late = min(_ASIDE, max(0, start - _FIRST_WORDS) / _WORDS_A_POINT)
                yield max(0, points - late - _ASIDE * (start in framed))

    def _next(self, marks: frozenset[str], at: int) -> int:
        while self._words[at] not in marks:
            at += 1
        return at

    def _things(self, pick: Callable[[Language], Phrases]) -> list[range]:
        """The few words after each lead-in. Of two lead-ins to one thing, the longer counts."""
        starts: dict[int, int] = {}
        for lead in self._find(pick):
            closers = BREAKS.union(*(language.closers for language in self._languages))
            if self._words[lead.end] not in BREAKS:
                end = self._next(closers, lead.end + 1)
                starts[end] = max(lead.end, starts.get(end, 0))
        return [range(start, end) for end, start in starts.items() if end - start <= _THING]
