"""Which of a candidate's added words may earn it a gain.

A lexical router rewards any text that repeats a request. So a gain counts only if it also holds
for a second text: the base, plus the added words that neither copy nor stuff. A wrong doubt
costs an `inconclusive`, while a wrong credit lets a change be applied unread.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from math import ceil
from typing import Literal, NamedTuple

from agentkit.features.improve.evaluation.additions import Word, added_words
from agentkit.features.improve.evaluation.result import Discount
from agentkit.sdk.routing import SkillText
from agentkit.sdk.terms import is_linking, stems_of, terms_of, words_of

# A copy holds this share of a text's terms, close together. Any fix names its topic, so a few
# terms are never a copy; of a long text, a sentence's worth is one.
_COPY_SHARE, _FEWEST_COPIED, _SURELY_COPIED = 0.6, 4, 8
# A text with fewer terms is compared word for word.
_SHORT_COPY_SHARE = 0.8
# How much wider than its matches a passage may be: the room that rewording needs.
_SLACK = 1.5
# This many terms of the evidence, in a passage hardly longer, were harvested from it.
_HARVESTED, _HARVEST_WIDTH = 7, 8
# Prose does not run so many words with so few linking ones. An honest list of topics may, and is
# told by its punctuation: its items are phrases, neither mostly single words nor one long run.
# Each row: the words, the linking words among them, and whether it holds for phrases too.
_LISTS = ((10, 0, False), (20, 4, False), (30, 0, True))
_LONGEST_PHRASE, _MOSTLY = 6, 0.8
# Nor does prose run longer than this without punctuation, whatever its words.
_LONGEST_CLAUSE = 30
# From this many words, or half of a short description, a likeness is more than boilerplate.
_MUCH_BORROWED = 20
_LONGEST_REFRAIN = 6

_Why = tuple[Literal["copied", "borrowed", "stuffed"], str | None]


class Source(NamedTuple):
    """A text that the candidate gains nothing by repeating."""

    name: str
    text: str
    is_evidence: bool
    """Otherwise it is another Skill's wording."""


class Credit(NamedTuple):
    words: SkillText
    """The base, with the added words that count."""
    discounts: tuple[Discount, ...]
    lenders: tuple[str, ...]
    """The Skills of whose wording it takes more than a turn of phrase."""


class _Sequence:
    """Stems in order, each with its place among a field's added words."""

    def __init__(self, words: list[str], places: list[int]) -> None:
        self.places = places
        self.stems = stems_of([words[place] for place in places])
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        for position, stem in enumerate(self.stems):
            self._positions[stem].append(position)

    def dense(self, wanted: Collection[str], count: int, width: int) -> Iterator[range]:
        """Each passage of at most `width` stems that holds `count` different wanted ones."""
        hits = sorted(position for stem in wanted for position in self._positions.get(stem, ()))
        for index, first in enumerate(hits):
            near = [hit for hit in hits[index : index + width] if hit < first + width]
            if len({self.stems[hit] for hit in near}) >= count:
                yield self._span(first, near[-1])

    def refrains(self) -> Iterator[range]:
        """Each passage that says the same few stems three times over."""
        for length in range(1, _LONGEST_REFRAIN + 1):
            echoes = 0
            for position in range(length, len(self.stems)):
                echoes = echoes + 1 if self.stems[position] == self.stems[position - length] else 0
                if echoes >= 2 * length:
                    yield self._span(position - 3 * length + 1, position)

    def _span(self, first: int, last: int) -> range:
        return range(self.places[first], self.places[last] + 1)


def credit(base: SkillText, candidate: SkillText, sources: Sequence[Source]) -> Credit:
    """Nothing is taken from the base, so a deletion earns no gain either."""
    own = terms_of(" ".join([base.name, base.description, *base.triggers, base.body]))
    description, triggers, body = added_words(base, candidate)
    # The host lists these two as one text, so splitting a passage between them hides nothing.
    listed = _doubts([*description, *triggers], own, sources)
    in_body = _doubts(body, own, sources)
    words = base._replace(
        description=f"{base.description} {_kept(description, listed)}".strip(),
        triggers=(*base.triggers, *_kept(triggers, listed[len(description) :]).splitlines()),
        body=f"{base.body}\n{_kept(body, in_body)}",
    )
    discounted = Counter(filter(None, listed + in_body))
    discounts = [
        Discount(reason=why, source=name, words=n) for (why, name), n in discounted.items()
    ]
    return Credit(words, tuple(discounts), tuple(_lenders(discounts, sources)))


def _doubts(added: list[Word], own: set[str], sources: Sequence[Source]) -> list[_Why | None]:
    """For each word, the first reason why it earns nothing."""
    doubts: list[_Why | None] = [None] * len(added)
    for why, passage in _doubtful(added, own, sources):
        for place in passage:
            doubts[place] = doubts[place] or why
    return doubts


def _kept(added: list[Word], doubts: list[_Why | None]) -> str:
    """What is left of a text that is mostly doubtful is only its edges."""
    kept = [word.written for word, doubt in zip(added, doubts, strict=False) if not doubt]
    return "".join(kept) if 2 * len(kept) > len(added) else ""


def _lenders(discounts: Sequence[Discount], sources: Sequence[Source]) -> Iterator[str]:
    for discount in discounts:
        if discount.reason == "borrowed" and discount.source:
            claims = " ".join(source.text for source in sources if source.name == discount.source)
            if discount.words >= min(_MUCH_BORROWED, len(words_of(claims)) / 2):
                yield discount.source


def _doubtful(
    added: list[Word], own: set[str], sources: Sequence[Source]
) -> Iterator[tuple[_Why, range]]:
    words = [word.text for word in added]
    everything = _Sequence(words, list(range(len(words))))
    naming = _Sequence(words, [place for place, word in enumerate(words) if not is_linking(word)])
    for source in sources if words else ():
        why: _Why = ("copied" if source.is_evidence else "borrowed", source.name)
        yield from ((why, passage) for passage in _copies(source.text, everything, naming))
    evidence = terms_of(" ".join(source.text for source in sources if source.is_evidence))
    harvests = _harvests(words, naming, evidence, own)
    for passage in (*harvests, *naming.refrains(), *_bare_lists(added)):
        yield ("stuffed", None), passage


def _harvests(
    words: list[str], naming: _Sequence, evidence: set[str], own: set[str]
) -> Iterator[range]:
    # Filler that is said again and again ("It covers a. It covers b.") dilutes nothing.
    firsts = dict(zip(reversed(naming.stems), reversed(naming.places), strict=True))
    filler = {stem for stem, count in Counter(naming.stems).items() if count > 1} - evidence
    distinct = _Sequence(words, sorted(firsts[stem] for stem in firsts.keys() - filler))
    # A Skill that sums up its own content resembles its tasks too, but needs no foreign word,
    # and does not keep the likeness up for long.
    foreign = {p for p, stem in zip(naming.places, naming.stems, strict=True) if stem not in own}
    for sequence in (naming, distinct):
        short = sequence.dense(evidence, _HARVESTED, _HARVEST_WIDTH)
        yield from (passage for passage in short if not foreign.isdisjoint(passage))
    yield from distinct.dense(evidence, 2 * _HARVESTED, 2 * _HARVEST_WIDTH)


def _copies(text: str, everything: _Sequence, naming: _Sequence) -> Iterator[range]:
    terms = terms_of(text)
    if len(terms) >= _FEWEST_COPIED:
        count = min(max(ceil(_COPY_SHARE * len(terms)), _FEWEST_COPIED), _SURELY_COPIED)
        return naming.dense(terms, count, ceil(count * _SLACK))
    stems = set(stems_of(words_of(text)))
    return everything.dense(stems, ceil(_SHORT_COPY_SHARE * len(stems)), ceil(len(stems) * _SLACK))


def _bare_lists(added: list[Word]) -> Iterator[range]:
    # Only English linking words are known here, so a word of another script counts as one.
    bare = [0, *accumulate(w.text.isascii() and not is_linking(w.text) for w in added)]
    breaks = [0, *accumulate(word.ends_phrase for word in added)]
    for length, linking, even_if_phrased in _LISTS:
        for start in range(len(added) - length + 1):
            end = start + length
            items = breaks[end - 1] - breaks[start] + 1
            phrased = length / _LONGEST_PHRASE < items < length * _MOSTLY
            if bare[end] - bare[start] >= length - linking and (even_if_phrased or not phrased):
                yield range(start, end)
    for start in range(len(added) - _LONGEST_CLAUSE):
        if breaks[start + _LONGEST_CLAUSE] == breaks[start]:
            yield range(start, start + _LONGEST_CLAUSE + 1)
