"""From checks and routed tasks to a verdict, with its reasons in plain words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from agentkit.features.improve.evaluation.checks import blocks
from agentkit.features.improve.evaluation.result import Check, Controls, Effect, TaskResult, Verdict
from agentkit.sdk.text import plural

_GAIN: dict[Effect, str] = {
    "won": "The candidate wins {} that the base missed.",
    "closer": "The candidate comes clearly closer to {}, without a win that counts.",
}
_NO_GAIN: dict[Effect, str] = {
    "further": "It falls further behind on {}.",
    "tautological": "The candidate copies {}, and a copy proves nothing.",
    "unearned": "The gain on {} rests on copied, borrowed, stuffed or deleted words.",
    "outranked": "The candidate wins {}, but not under its fork's name.",
    "missed": "Neither the base nor the candidate is offered for {}.",
    "kept": "The base already routes {}.",
}


def decide(
    checks: Sequence[Check],
    tasks: Sequence[TaskResult],
    controls: Controls,
    lenders: Sequence[str],
    *,
    measurable: bool,
) -> tuple[Verdict, tuple[str, ...]]:
    """`measurable` says whether the change touches anything that a router reads."""
    failures = [f"The {check.id} check fails: {check.detail}." for check in checks if blocks(check)]
    losses = list(_losses(tasks, controls))
    if failures:
        return "blocked", (*failures, *losses)
    if losses:
        return "regressed", tuple(losses)
    if not measurable:
        return "inconclusive", (
            "The change is not measurable offline: routing reads only SKILL.md's description, "
            "triggers and body, and no script is run. Read the diff.",
        )
    if lenders:
        names = " and ".join(lenders)
        return "inconclusive", (
            f"The candidate repeats much of the description of {names}, so they may compete for "
            "real requests. Say what only this Skill is for.",
        )
    if edgy := sum(task.effect == "borderline" for task in tasks):
        return "inconclusive", (
            f"The change tips {plural(edgy, 'task')} that any edit could tip, as the score hardly "
            "moves. Read the diff.",
        )
    held_out = Counter(task.effect for task in tasks if task.held_out)
    if held_out["won"] or held_out["closer"] > held_out["further"]:
        harmless = "It loses no task, and takes none from another Skill."
        return "improved", (*_counted(_GAIN, held_out), harmless)
    if not held_out:
        return "inconclusive", (
            "No task is held out, so no gain can be shown. That needs three tasks: "
            "add sessions, or your own tasks with --cases.",
        )
    return "inconclusive", tuple(_counted(_GAIN | _NO_GAIN, held_out))


def _counted(sentences: dict[Effect, str], held_out: Counter[Effect]) -> Iterator[str]:
    for effect, sentence in sentences.items():
        if held_out[effect]:
            yield sentence.format(plural(held_out[effect], "held-out task"))


def _losses(tasks: Sequence[TaskResult], controls: Controls) -> Iterator[str]:
    if lost := sum(task.effect == "lost" for task in tasks):
        yield f"The candidate loses {plural(lost, 'task')} that the base had."
    for owner, count in Counter(taken.owner for taken in controls.taken).items():
        whose = f"from {owner}" if owner else "that no Skill should be offered for"
        yield f"The candidate takes {plural(count, 'task')} {whose}."
