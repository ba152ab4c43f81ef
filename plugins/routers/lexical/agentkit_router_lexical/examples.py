"""What the user's example requests add to a Skill's fit."""

from collections.abc import Mapping
from functools import lru_cache
from math import sqrt

from agentkit.sdk.routing import Index

from .clues import Reading, phrase_clues, weighed, word_clues
from .intent import Word
from .profile import EXAMPLE, Profile
from .request import Sought, read_request
from .words import topical

# Examples count for this much, less the share of the Skill's own clues that they merely repeat.
_EXAMPLES, _REPEATED = 0.73, 0.44
# More words match more by chance, so examples leave a Skill this much of its fit. Those in another
# alphabet cannot, and cost a request in plain ASCII nothing.
_CAUTION = 0.945
# An example's own words have at least this fit, however common they are. It falls steeply until
# the request and the example have only this share of their words in common.
_VERBATIM, _NEARLY = 2.0, 0.6


class _ExampleIndex:
    """An index, as if its Skills held no terms but their examples'."""

    def __init__(self, index: Index) -> None:
        self._index, self.size, self.note = index, index.size, index.note

    def postings(self, term: str) -> Mapping[int, float]:
        return self._index.postings(EXAMPLE + term)


examples_of = lru_cache(4)(_ExampleIndex)


@lru_cache(2048)
def _read_examples(note: bytes) -> Profile:
    """The wording of its examples, each as a clause."""
    return Profile([("name", b""), ("examples", note.partition(b"\0")[0])], b"")


def against_examples(words: list[Word], request: Sought, index: Index) -> Sought:
    """The request as the examples know it. A word is no rarer there than in the Skills."""
    found = read_request(words, examples_of(index))
    for stem in found.terms.keys() & request.terms.keys():
        worth = min(found.terms[stem].worth, request.terms[stem].worth)
        found.terms[stem] = found.terms[stem]._replace(worth=worth)
    return found._replace(size=max(found.size, request.size))


def add_examples(
    reading: Reading, words: list[Word], request: Sought, like: Sought, index: Index
) -> None:
    """Add what each Skill's examples say beyond its own words, and raise its bar in return."""
    typed = {
        word.stem for word in words if word.stem[0] != "." and (word.meaning or not word.source)
    }
    is_plain = all(map(str.isascii, like.terms))
    for skill in reading.clues.keys() & index.postings(EXAMPLE).keys():
        examples = _read_examples(index.note(skill))
        clues = word_clues(like, skill, examples)
        clues += phrase_clues(like, examples) if clues else []
        amount, own = weighed(clues), weighed(reading.clues[skill])
        beyond = _EXAMPLES * amount * sqrt(request.size / like.size) - _REPEATED * own
        if not is_plain or all(map(str.isascii, examples.fields)):
            reading.scales[skill] *= _CAUTION
        said = ({*topical(stems)} for _, stems in examples.clauses)
        shares = (len(typed & each) / len(typed | each) for each in said if each)
        if (overlap := max(shares, default=0.0)) >= _NEARLY:
            beyond = max(beyond, _VERBATIM * overlap**4 / reading.scales[skill])
        if beyond > 0 and amount:
            reading.clues[skill] += [(*each[:3], each[3] * beyond / amount) for each in clues]
