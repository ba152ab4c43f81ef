"""The usage report, as `--json` prints it: names, counts and dates, and no one's words."""

from datetime import date, datetime
from math import comb
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field
from pydantic.alias_generators import to_camel

# With fewer uses than this on a side, one bad afternoon would decide.
_ENOUGH_USES = 5
# How seldom luck alone may give a difference that is called one.
_CHANCE = 0.1

ChangeVerdict = Literal["too_few", "better", "worse", "no_clear_change"]
Status = Literal["used", "called", "earlier", "unused", "new", "off", "host", "absent"]
ActionKind = Literal["lessons", "undo", "fix", "reword", "learn", "install", "prune", "cost"]
"""In the order of what they gain."""


class Figures(BaseModel):
    """Any part of the report."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class Fared(Figures):
    """The numbers of `agentkit.Counts`."""

    uses: int = 0
    corrections: int = 0
    failures: int = 0
    misses: int = 0

    @property
    def troubles(self) -> int:
        return self.corrections + self.failures


class Week(Fared):
    start: date
    """Its Monday, in the user's time zone."""


class ProjectUsage(Fared):
    project: str
    """Its folder."""


class SkillVersion(Fared):
    """A Skill between two changes, whoever made them."""

    since: datetime | None
    """When it first shows in the history; None if it has not yet."""
    current: bool
    tokens_per_use: int | None
    verdict: ChangeVerdict | None
    """How it compares with the version before; None for the first."""


class BeforeAndAfter(Figures):
    """A Skill before and after the last change that `ak` applied to it."""

    candidate: str
    applied_at: datetime
    before: Fared
    after: Fared

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> ChangeVerdict:
        return compare(self.before, self.after)


def compare(before: Fared, after: Fared) -> ChangeVerdict:
    """If nothing changed, the troubles fall on each side in proportion to its uses."""
    total = before.troubles + after.troubles
    if min(before.uses, after.uses) < _ENOUGH_USES or total < _ENOUGH_USES:
        return "too_few"
    # The binomial distribution, in whole numbers so that no count can overflow it.
    ways = [comb(total, n) * after.uses**n * before.uses ** (total - n) for n in range(total + 1)]
    if sum(ways[: after.troubles + 1]) / sum(ways) < _CHANCE / 2:
        return "better"
    if sum(ways[after.troubles :]) / sum(ways) < _CHANCE / 2:
        return "worse"
    return "no_clear_change"


class TokenCounts(Figures):
    """Each is None where the host records none."""

    input: int | None = None
    """Cache writes included."""
    cached: int | None = None
    """Cache reads."""
    output: int | None = None

    @property
    def total(self) -> int:
        return (self.input or 0) + (self.cached or 0) + (self.output or 0)


class LessonSummary(Figures):
    """A lesson of `ak skills learn`, without its sentence, which may repeat the user's words."""

    id: str
    kind: str
    confidence: str
    state: str
    uses: int
    """In how many uses it was seen."""
    recurred: int
    """In how many of those after it was applied."""


class SkillUsage(Fared):
    """One Skill. Same-named Skills of different projects are apart."""

    name: str
    installed: bool
    status: Status
    """It rests on the whole history, whatever the filter."""
    withheld: str
    """Why the host keeps it from the model, if its status is `off`."""
    project: str | None
    """The folder of the project that it belongs to; None if it is user-wide."""
    path: str | None
    description: str
    hosts: list[str]
    by_user: int
    by_model: int
    by_skill: int
    """Uses that another Skill's instructions led to."""
    by_agent: int
    """Uses by a subagent that starts with it."""
    called_by: list[str]
    """The Skills in use, the agents and the instruction files that name it."""
    last_use: datetime | None
    """In the whole history, and in the host's own record, which may go back further."""
    tokens: TokenCounts
    """Of all its uses, subagents included."""
    tokens_per_use: int | None
    """The mean of the uses whose tokens are recorded."""
    failure_classes: dict[str, int]
    refusals: int
    """Calls that the host refused, as it knew no such Skill."""
    notes: int
    notes_followed: int
    """The hook's notes after which the same session used it."""
    listing_characters: int
    """The size of its whole entry in the list that the host shows its model; 0 if it has none."""
    sent_characters: int
    """How much of that entry is really sent."""
    described: bool
    """Whether that list shows its description."""
    created_at: datetime | None
    """When `ak skills learn --new` made it, if it did."""
    change: BeforeAndAfter | None
    weeks: list[Week]
    """Only those in which something happened."""
    projects: list[ProjectUsage]
    versions: list[SkillVersion]
    """Oldest first, in the whole history. Empty unless it has changed."""
    lessons: list[LessonSummary]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unused(self) -> bool:
        return self.status == "unused"


class ListingUsage(Figures):
    """The list of Skills that one host sends its model with every request in one project."""

    host: str
    project: str | None
    """None for the list in every folder that adds no Skill of its own."""
    skills: int
    described: int
    dropped: int
    """How many descriptions are left out for lack of room."""
    sent_characters: int
    needed_characters: int
    """For all that the host would like to list, its own Skills included."""
    budget: int
    """The characters that it allows; 0 if there is no limit."""
    certain: bool
    """False if the model, and so the budget, is a guess."""


class RepeatedRequest(Figures):
    """The request that was made in the most sessions with no Skill, without its words."""

    host: str
    sessions: int
    command: str


class SearchedHost(Figures):
    """A host whose Skills and sessions were looked for."""

    name: str
    title: str
    folder: str


class AdviceLine(Figures):
    """Something worth doing."""

    id: str
    """What `--dismiss` takes."""
    kind: ActionKind
    skills: list[str]
    summary: str
    command: str


class Usage(Figures):
    sessions: int
    projects: int
    first_activity: datetime | None
    last_activity: datetime | None
    project: str | None
    """The folder that `--project` narrowed the counts to."""
    since: datetime | None
    tokens: TokenCounts
    """Of all Skills' uses in these sessions."""
    actions: list[AdviceLine]
    dismissed: int
    """How many more there would be, had the user not put them away."""
    repeat: RepeatedRequest | None
    skills: list[SkillUsage]
    """The most used first."""
    weeks: list[Week]
    """Every week from the first session's to this one."""
    listings: list[ListingUsage]
    hosts: list[SearchedHost]
    warnings: list[dict[str, str]]
