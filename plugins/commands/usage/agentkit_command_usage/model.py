"""The usage report. It holds names, counts and dates, and nothing that anyone said."""

from __future__ import annotations

from datetime import date, datetime
from math import comb
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field
from pydantic.alias_generators import to_camel

# With fewer uses than this on a side, one bad afternoon would decide.
_ENOUGH_USES = 5
# How seldom luck alone may give a difference that is called one.
_CHANCE = 0.1


class Record(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class Counts(Record):
    uses: int = 0
    corrections: int = 0
    failures: int = 0
    misses: int = 0

    @property
    def troubles(self) -> int:
        return self.corrections + self.failures


class Week(Counts):
    start: date
    """Its Monday, in UTC."""


class Change(Record):
    """A Skill before and after the last change that `ak` applied to it."""

    candidate: str
    applied_at: datetime
    before: Counts = Field(default_factory=Counts)
    after: Counts = Field(default_factory=Counts)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Literal["too_few", "better", "worse", "no_clear_change"]:
        """If nothing changed, the troubles fall on each side in proportion to its uses."""
        before, after = self.before, self.after
        total = before.troubles + after.troubles
        if min(before.uses, after.uses) < _ENOUGH_USES or total < _ENOUGH_USES:
            return "too_few"
        # The binomial distribution, in whole numbers so that no count can overflow it.
        ways = [
            comb(total, n) * after.uses**n * before.uses ** (total - n) for n in range(total + 1)
        ]
        if sum(ways[: after.troubles + 1]) / sum(ways) < _CHANCE / 2:
            return "better"
        return (
            "worse" if sum(ways[after.troubles :]) / sum(ways) < _CHANCE / 2 else "no_clear_change"
        )


class TokenCounts(Record):
    """Each is None where the host records none."""

    input: int | None = None
    """Cache writes included."""
    cached: int | None = None
    """Cache reads."""
    output: int | None = None


class SkillUsage(Counts):
    """One Skill. Same-named Skills of different projects are apart."""

    name: str
    installed: bool
    project: str | None = None
    """The folder of the project that it belongs to; None if it is user-wide."""
    path: str | None = None
    description: str = ""
    hosts: list[str] = Field(default_factory=list)
    by_user: int = 0
    by_model: int = 0
    by_skill: int = 0
    """Uses that another Skill's instructions led to."""
    called_by: list[str] = Field(default_factory=list)
    """The Skills in use whose text calls it."""
    last_use: datetime | None = None
    """From the host's own record too, which may go back further than its transcripts."""
    tokens: TokenCounts = Field(default_factory=TokenCounts)
    """Of all its uses, subagents included."""
    failure_classes: dict[str, int] = Field(default_factory=dict)
    refusals: int = 0
    """Calls that the host refused, as it knew no such Skill."""
    notes: int = 0
    notes_followed: int = 0
    """The hook's notes after which the same session used it."""
    listing_characters: int = 0
    """The size of its whole entry in the list that the host shows its model; 0 if it has none."""
    described: bool = False
    """Whether that list has room for its description."""
    change: Change | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unused(self) -> bool:
        return self.installed and not (self.uses or self.called_by or self.last_use)

    @property
    def current(self) -> Counts:
        """How it has fared as it stands now."""
        return self.change.after if self.change else self


class Action(Record):
    """Something worth doing."""

    kind: Literal["fix", "undo", "prune", "install"]
    skills: list[str]
    summary: str
    command: str


class Usage(Record):
    sessions: int
    projects: int
    first_activity: datetime | None
    last_activity: datetime | None
    actions: list[Action]
    skills: list[SkillUsage]
    """The most used first."""
    weeks: list[Week]
    warnings: list[dict[str, str]]
