"""Routing the Skill's own tasks through each variant, and what the change does to each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agentkit.features.improve.evaluation.credit import Credit
from agentkit.features.improve.evaluation.inputs import Task
from agentkit.features.improve.evaluation.result import (
    Effect,
    Routed,
    TaskResult,
    Variant,
    VariantName,
)
from agentkit.features.improve.evaluation.variants import Variants, names_of
from agentkit.sdk.text import one_line

# A Skill is in contention among as many as a route can offer. An edit that says nothing about a
# task moves its score by far less than the step.
_CONTENDERS, _STEP = 3, 0.02
# Any added sentence moves a score this little, which is enough to tip a task that is on the edge.
_NOISE = 0.002


class Trial:
    def __init__(self, variants: Variants, credit: Credit) -> None:
        self._variants = variants
        self._credited = variants.reworded(credit.words)
        self._applied = variants.applied()
        self._copied = {each.source for each in credit.discounts if each.reason == "copied"}

    def result(self, task: Task) -> TaskResult:
        baseline = self._variants.baseline.route(task.text)
        candidate = self._variants.candidate.route(task.text)
        hidden = task.held_out and task.source == "evidence"
        return TaskResult(
            id=task.id,
            source=task.source,
            held_out=task.held_out,
            text=None if hidden else one_line(task.text, 120),
            none=self._variants.none.route(task.text),
            baseline=baseline,
            candidate=candidate,
            effect=self._effect(task, baseline, candidate),
        )

    def totals(self, tasks: Sequence[Task], results: Sequence[TaskResult]) -> Iterator[Variant]:
        routes: dict[VariantName, list[Routed]] = {
            "none": [result.none for result in results],
            "baseline": [result.baseline for result in results],
            "candidate": [result.candidate for result in results],
        }
        for name, routed in routes.items():
            right = [t for t, route in zip(tasks, routed, strict=True) if self._is_right(t, route)]
            yield Variant(
                name=name, routed=len(right), held_out_routed=sum(task.held_out for task in right)
            )

    def _effect(self, task: Task, baseline: Routed, candidate: Routed) -> Effect:
        had = self._is_right(task, baseline)
        flips = had != self._is_right(task, candidate)
        if flips and candidate.rank and abs(candidate.score - baseline.score) < _NOISE:
            return "borderline"
        if had and flips:
            return "lost"
        won = not had and candidate.to == self._variants.skill.alias
        if not won and not _is_ahead(candidate, baseline):
            return "further" if _is_ahead(baseline, candidate) else "kept" if had else "missed"
        credited = self._credited.route(task.text)
        if won and credited.to == candidate.to:
            return "won" if self._applied.wins(task.text) else "outranked"
        if task.id in self._copied:
            return "tautological"
        return "closer" if _is_ahead(credited, baseline) else "unearned"

    def _is_right(self, task: Task, routed: Routed) -> bool:
        """A case may accept other Skills as well."""
        return routed.to is not None and (
            routed.to == self._variants.skill.alias
            or any(name.lower() in names_of(routed.to) for name in task.expect)
        )


def _is_ahead(one: Routed, other: Routed) -> bool:
    """A higher score alone changes nothing that a user sees."""
    return _standing(one) > _standing(other) and round(one.score - other.score, 4) >= _STEP


def _standing(routed: Routed) -> tuple[bool, bool, int]:
    """Selected, then offered beside others, then placed among the contenders."""
    place = min(routed.rank or _CONTENDERS + 1, _CONTENDERS + 1)
    return routed.among == 1, routed.among is not None, -place
