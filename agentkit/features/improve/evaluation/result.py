"""An evaluation, as it is printed and stored. It holds no path and no time."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from agentkit.core.catalog.grants import PermissionChange
from agentkit.core.records import JsonModel, digest, plain

Verdict = Literal["improved", "inconclusive", "regressed", "blocked"]
Grade = Literal["pass", "review", "fail"]
VariantName = Literal["none", "baseline", "candidate"]
Effect = Literal[
    "won",
    "closer",
    "kept",
    "missed",
    "further",
    "lost",
    "tautological",
    "unearned",
    "outranked",
    "borderline",
]
"""`won` and `closer` are gains. The last four are changes that do not count."""
GAINS: tuple[Effect, ...] = ("won", "closer")


class Check(JsonModel):
    id: str
    candidate: Grade
    baseline: Grade | None = None
    detail: str | None = None


class Routed(JsonModel):
    """Where one variant sends a task."""

    to: str | None = None
    """The Skill that is offered first, if any is."""
    rank: int | None = None
    """The changed Skill's place, from 1, if it is among the best twenty."""
    score: float = 0
    among: int | None = None
    """If the changed Skill is offered, how many are: 1 means that it is selected."""


class TaskResult(JsonModel):
    id: str
    source: Literal["evidence", "cases"]
    held_out: bool
    text: str | None = None
    """Left out for held-out evidence, which a draft's author is not to see."""
    none: Routed
    baseline: Routed
    candidate: Routed
    effect: Effect


class Variant(JsonModel):
    """How many of the Skill's tasks one variant routes rightly."""

    name: VariantName
    routed: int
    held_out_routed: int


class Taken(JsonModel):
    """A task that is not the changed Skill's, yet goes to it."""

    owner: str | None = None
    text: str


class Controls(JsonModel):
    tasks: int
    taken: tuple[Taken, ...]


class Coverage(JsonModel):
    """How many of a failure's or correction's terms the Skill mentions. It decides nothing."""

    id: str
    kind: str
    terms: int
    baseline: int
    candidate: int


class Discount(JsonModel):
    """Added words that can earn no gain."""

    reason: Literal["copied", "borrowed", "stuffed"]
    source: str | None = None
    """The task or remark that they copy, or the Skill that they borrow from."""
    words: int


class Evaluation(JsonModel):
    format: Literal["agentkit.skill-evaluation/v1"] = Field(
        default="agentkit.skill-evaluation/v1", alias="schema"
    )
    state: Literal["evaluated"] = "evaluated"
    verdict: Verdict
    reasons: tuple[str, ...]
    method: Literal["offline-routing"] = "offline-routing"
    router: dict[str, str]
    """The version of the lexical scorer and of each expander, by name."""
    candidate_id: str
    evidence_digest: str
    base_tree_digest: str
    composition_digest: str
    tasks: tuple[TaskResult, ...]
    variants: tuple[Variant, ...]
    holdout: tuple[str, ...]
    """The ids of the held-out tasks."""
    gain: tuple[str, ...]
    """The ids of those that the candidate gains."""
    discounted: tuple[Discount, ...]
    coverage: tuple[Coverage, ...]
    functional: tuple[Check, ...]
    security: tuple[Check, ...]
    permission_delta: tuple[PermissionChange, ...]
    negative_controls: Controls
    side_effects: Literal["none"] = "none"
    digest: str = ""

    @property
    def refused(self) -> bool:
        """Whether nothing can apply the candidate."""
        return self.verdict in ("regressed", "blocked")

    @property
    def needs_review(self) -> bool:
        """Whether some check leaves the decision to a person."""
        return any(check.candidate == "review" for check in self.functional + self.security)

    @property
    def wins_a_task(self) -> bool:
        """Whether a held-out task now goes to the Skill, rather than only coming closer."""
        return any(task.held_out and task.effect == "won" for task in self.tasks)

    def digested(self) -> Evaluation:
        return self.model_copy(update={"digest": digest(plain(self) | {"digest": ""})})
