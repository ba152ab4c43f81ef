"""What a router plugin declares: scorers and expanders.

A scorer describes each Skill once (`analyze`) and later scores requests against those
descriptions (`score`). The core stores them, keeps them fresh, and turns scores into an
outcome. Router plugins are imported on every prompt, so keep their imports light.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

CUT_OFF = 0.5
"""The score that a Skill needs to be offered at all, with `low` confidence."""
MEDIUM = 0.65
"""The score from which confidence is `medium`."""
HIGH = 0.8
"""The score from which confidence is `high`."""
CLOSE = 0.9
"""A runner-up with this share of the best score makes the outcome `clarify`."""
MOST_MATCHES = 20
"""No caller asks for more matches than this, so a scorer need not return more."""


class SkillText(NamedTuple):
    """The words of one Skill."""

    name: str
    description: str
    triggers: tuple[str, ...]
    """`when_to_use`, `keywords`, `tags` and `triggers`, also from under `metadata`."""
    body: str
    examples: tuple[str, ...] = ()
    """Requests that should reach it, which the user gave to `ak skills examples add`.

    A marker such as `[redacted-path]` stands for what was removed from one.
    """


class Analysis(NamedTuple):
    """What a scorer wants remembered about a Skill. It may depend on that Skill alone."""

    terms: Mapping[str, float]
    """Weighted terms, found again with `Index.postings`. Stored as 32-bit floats."""
    note: bytes = b""
    """Anything else, such as word order or a vector, found again with `Index.note`."""


class Index(Protocol):
    """One scorer's analyses of the Skills that may be offered.

    Skills are numbered from 0 in the order of their names.
    """

    @property
    def size(self) -> int:
        """How many Skills there are."""

    def postings(self, term: str) -> Mapping[int, float]:
        """The term's weight in each Skill that has it, in no particular order."""

    def note(self, skill: int) -> bytes:
        """The note from that Skill's analysis."""

    def __hash__(self) -> int:
        """An index never changes, so a scorer may key a cache by it."""


class Phrase(NamedTuple):
    """Words that an expander adds to an intent."""

    text: str
    weight: float = 1.0
    """1 counts as much as the user's own words."""
    source: str = ""
    """The words of the intent that this phrase stands for."""


class Query(NamedTuple):
    """An intent, with what the expanders added to it."""

    text: str
    phrases: tuple[Phrase, ...] = ()


class Reason(NamedTuple):
    """One part of a score."""

    term: str
    """What matched, in words that the user would recognise."""
    field: str
    """Where in the Skill it matched, such as `description`."""
    share: float
    """Its part of the score, from 0 to 1."""


class Match(NamedTuple):
    """How well one Skill fits: a score from 0 to 1, and why."""

    score: float
    reasons: Sequence[Reason] = ()


class Scorer(Protocol):
    """Scores Skills against a query. The same inputs must give the same scores."""

    @property
    def name(self) -> str:
        """Unique among the installed scorers and expanders."""

    @property
    def version(self) -> str:
        """Change it whenever `analyze` changes: stored analyses are then made again."""

    @property
    def weight(self) -> float:
        """Its say in the weighted mean of all scorers. The lexical scorer has 1."""

    def analyze(self, skill: SkillText) -> Analysis:
        """Describe a Skill that is new or has changed."""

    def score(self, query: Query, index: Index) -> Mapping[int, Match]:
        """The best matches by Skill number. With none, this scorer abstains."""


class Expander(Protocol):
    """Widens an intent before it is scored, for instance by translating it."""

    @property
    def name(self) -> str:
        """Unique among the installed scorers and expanders."""

    @property
    def version(self) -> str:
        """Recorded in evaluations, so change it whenever `expand` changes."""

    def expand(self, intent: str) -> Sequence[Phrase]:
        """The phrases to add; none for an intent that this expander cannot help."""
