"""An evaluation as it is stored, with no path and no time."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.doctor import PermissionChange

Verdict = Literal["improved", "inconclusive", "regressed", "blocked"]
Grade = Literal["pass", "review", "fail"]
Source = Literal["evidence", "cases", "requests"]
"""Where a task is from: the sessions, the user's `--cases`, or the requests behind a new Skill."""


class RoutingTask(JsonModel):
    """A request to route."""

    id: str
    text: str
    held_out: bool
    """The brief did not show it."""
    source: Source = "evidence"
    expect: tuple[str, ...] = ()
    """The Skills that may answer it. Evidence is always about the changed Skill."""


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
    source: Source
    held_out: bool
    text: str | None = None
    """Left out for held-out evidence, which a draft's author is not to see."""
    none: Routed
    baseline: Routed
    candidate: Routed
    effect: str


class Variant(JsonModel):
    """How many of the Skill's tasks one variant routes rightly."""

    name: str
    routed: int
    held_out_routed: int


class Taken(JsonModel):
    """A task that is not the changed Skill's, yet goes to it."""

    owner: str | None = None
    text: str


class Controls(JsonModel):
    tasks: int
    taken: tuple[Taken, ...]
    already_taken: tuple[Taken, ...] | None = None
    """The user's negative cases that go to the Skill both before and after the change."""


class Coverage(JsonModel):
    """How many of a failure's or correction's terms the Skill mentions. It decides nothing."""

    id: str
    kind: str
    terms: int
    baseline: int
    candidate: int


class Discount(JsonModel):
    """Added wording that repeats the task `source`. Only older records hold another reason."""

    reason: str = "copied"
    source: str | None = None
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
