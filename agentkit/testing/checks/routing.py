"""What every scorer and expander must do."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite

from agentkit.sdk.routing import Expander, Match, Phrase, Query, Scorer, SkillText

_SKILLS = (
    SkillText("blank", "", (), ""),
    SkillText("code-review", "Review a pull request for bugs.", ("review",), "Read the diff."),
    SkillText("odd", "İß日本語 🙂 \x00", ("",), "```\r\n" + "x" * 5000),
    SkillText(
        "release-notes", "Write release notes.", (), "List each change and its pull request."
    ),
)
_INTENTS = (
    "review my pull request",
    "write release notes",
    "the",
    "?!",
    "İß日本語 🙂 \x00",
    "log line\r\n" * 800,
)


class MemoryIndex:
    """A scorer's analyses of some Skills, numbered as given, for testing it without files."""

    def __init__(self, scorer: Scorer, skills: Sequence[SkillText]) -> None:
        self.size = len(skills)
        self._postings: dict[str, dict[int, float]] = {}
        self._notes = []
        for number, skill in enumerate(skills):
            terms, note = scorer.analyze(skill)
            self._notes.append(note)
            for term, weight in zip(terms, array("f", terms.values()), strict=True):
                self._postings.setdefault(term, {})[number] = weight

    def postings(self, term: str) -> Mapping[int, float]:
        return self._postings.get(term, {})

    def note(self, skill: int) -> bytes:
        return self._notes[skill]


def check_scorer(scorer: Scorer) -> None:
    """Check that analyses can be stored, and that scores are in range and repeatable."""
    name = scorer.name
    assert isinstance(scorer.version, str), f"{name}: the version must be a string"
    assert scorer.weight > 0, f"{name}: the weight must be above 0"
    analyses = [scorer.analyze(skill) for skill in _SKILLS]
    assert analyses == [scorer.analyze(skill) for skill in reversed(_SKILLS)][::-1], (
        f"{name}: an analysis must depend on its Skill alone"
    )
    for terms, note in analyses:
        assert isinstance(note, bytes), f"{name}: a note must be bytes"
        assert all(isinstance(term, str) and isfinite(terms[term]) for term in terms), (
            f"{name}: terms must be strings with finite weights"
        )
    queries = [*map(Query, _INTENTS), Query("revisar", (Phrase("review", 0.5, "revisar"),))]
    for index in MemoryIndex(scorer, _SKILLS), MemoryIndex(scorer, _SKILLS[:1]):
        for query in queries:
            matches = scorer.score(query, index)
            about = f"{name}, for {query.text[:30]!r}"
            assert matches == scorer.score(query, index), f"{about}: two runs differ"
            _check_matches(matches, index.size, about)


def _check_matches(matches: Mapping[int, Match], skills: int, about: str) -> None:
    for number, (score, reasons) in matches.items():
        assert number in range(skills), f"{about}: {number!r} is not a Skill's number"
        assert 0 <= score <= 1, f"{about}: the score {score} is not from 0 to 1"
        shares = [reason.share for reason in reasons]
        assert min(shares, default=0) >= 0 and sum(shares) <= 1.001, (
            f"{about}: a match's shares must not be negative, nor add up to more than 1"
        )


def check_expander(expander: Expander, helps_with: Iterable[str] = ()) -> None:
    """Check that phrases are well formed and repeatable.

    `helps_with` are intents to which the expander must add something.
    """
    assert isinstance(expander.version, str), f"{expander.name}: the version must be a string"
    helped = list(helps_with)
    for intent in (*_INTENTS, *helped):
        phrases = list(expander.expand(intent))
        about = f"{expander.name}, for {intent[:30]!r}"
        assert phrases == list(expander.expand(intent)), f"{about}: two runs differ"
        assert phrases or intent not in helped, f"{about}: it adds nothing"
        for text, weight, source in phrases:
            assert isinstance(text, str) and isinstance(source, str), (
                f"{about}: a phrase's text and source must be strings"
            )
            assert isfinite(weight) and weight > 0, f"{about}: a phrase's weight must be above 0"
