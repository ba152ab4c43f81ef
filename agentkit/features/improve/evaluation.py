"""An evaluation as it is stored, with no path and no time, and as it is printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.doctor import PermissionChange, section
from agentkit.sdk.output import Heading, width, wrap
from agentkit.sdk.text import one_line, plural

Verdict = Literal["improved", "inconclusive", "regressed", "blocked"]
Grade = Literal["pass", "review", "fail"]
_MOST_TASKS = 20
# What a change can do to a task, in the order of printing. Only older records hold `unearned`.
_EFFECTS = {
    "lost": "lost",
    "won": "won",
    "closer": "closer",
    "further": "further away",
    "tautological": "not counted, the candidate repeats its wording",
    "unearned": "not counted, the words that win it earn no credit",
    "outranked": "not counted, it is not won under the fork's name",
    "borderline": "not counted, it was on the edge",
    "missed": "still missed",
    "kept": "kept",
}


class Task(JsonModel):
    """A request to route."""

    id: str
    text: str
    held_out: bool
    """The brief did not show it."""
    source: Literal["evidence", "cases"] = "evidence"
    expect: tuple[str, ...] = ()
    """For a case, the Skills that may answer it. Evidence is always about the changed Skill."""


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


def describe_evaluation(evaluation: Evaluation) -> list[str]:
    """The verdict, why, and what happened to each task, as lines of text."""
    controls = evaluation.negative_controls
    mentions = [
        f"{each.id} ({each.kind}): {each.baseline} -> {each.candidate} of its "
        + plural(each.terms, "term")
        for each in evaluation.coverage
    ]
    return [
        Heading(f"Verdict: {evaluation.verdict}"),
        *(line for reason in evaluation.reasons for line in wrap(reason, "  ")),
        *_tasks(evaluation),
        *section("Taken from others", _taken(controls.taken)),
        *section("Wrongly offered, before and after", _taken(controls.already_taken or ())),
        *section("Mentioned by the Skill (decides nothing)", mentions),
        *section("Checks", list(_checks(evaluation))),
        *section("Permissions", [f"{each.field}: {each}" for each in evaluation.permission_delta]),
    ]


def _taken(tasks: tuple[Taken, ...]) -> list[str]:
    return [f'{each.owner or "(no Skill)"}: "{each.text}"' for each in tasks[:_MOST_TASKS]]


def _tasks(evaluation: Evaluation) -> Iterator[str]:
    if not evaluation.tasks:
        return
    yield Heading("Tasks (base -> candidate)")
    tasks = sorted(evaluation.tasks, key=lambda task: list(_EFFECTS).index(task.effect))
    for task in tasks[:_MOST_TASKS]:
        yield from _task(task)
    if len(tasks) > _MOST_TASKS:
        yield f"  ... and {len(tasks) - _MOST_TASKS:,} more; --json lists them all"


def _task(task: TaskResult) -> Iterator[str]:
    yield "  " + one_line(f"{task.id}: {task.text or '(held out)'}", width() - 2)
    route = _went(task.candidate)
    if task.effect not in ("kept", "missed") or task.baseline.to != task.candidate.to:
        route = f"{_went(task.baseline)} -> {route}"
    yield from wrap(f"{_EFFECTS[task.effect]}: {route}", "    ", "      ")


def _went(routed: Routed) -> str:
    if routed.to and routed.rank == 1:
        return f"offered at {routed.score:.2f}"
    standing = f"#{routed.rank} at {routed.score:.2f}" if routed.rank else "unranked"
    return f"{standing}, behind {routed.to}" if routed.to else f"{standing}, not offered"


def _checks(evaluation: Evaluation) -> Iterator[str]:
    checks = evaluation.functional + evaluation.security
    flagged = [check for check in checks if check.candidate != "pass"]
    for check in flagged:
        known = ", as for the base" if check.baseline == check.candidate else ""
        yield f"{check.id} ({check.candidate}{known}): {check.detail}"
    controls = evaluation.negative_controls
    yield (
        f"{len(checks) - len(flagged)} of {len(checks)} pass. It takes {len(controls.taken)} of "
        f"{plural(controls.tasks, 'task')} that belong to others."
    )
