"""An evaluation as text: the verdict, why, and what happened to each task."""

from collections.abc import Iterator

from agentkit.features.doctor import describe_permissions, section
from agentkit.features.improve.evaluation.result import (
    Discount,
    Effect,
    Evaluation,
    Routed,
    TaskResult,
)
from agentkit.sdk.output import Heading, width, wrap
from agentkit.sdk.text import one_line, plural

_MOST_TASKS = 20
_EFFECTS: dict[Effect, str] = {
    "lost": "lost",
    "won": "won",
    "closer": "closer",
    "further": "further away",
    "tautological": "not counted, the candidate copies it",
    "unearned": "not counted, the words that win it earn no credit",
    "outranked": "not counted, it is not won under the fork's name",
    "borderline": "not counted, it was on the edge",
    "missed": "still missed",
    "kept": "kept",
}


def describe_evaluation(evaluation: Evaluation) -> list[str]:
    taken = [
        f'{each.owner or "(no Skill)"}: "{each.text}"'
        for each in evaluation.negative_controls.taken[:_MOST_TASKS]
    ]
    mentions = [
        f"{each.id} ({each.kind}): {each.baseline} -> {each.candidate} of its "
        + plural(each.terms, "term")
        for each in evaluation.coverage
    ]
    return [
        Heading(f"Verdict: {evaluation.verdict}"),
        *(line for reason in evaluation.reasons for line in wrap(reason, "  ")),
        *_tasks(evaluation),
        *section("Taken from others", taken),
        *section("Added words that earn no credit", list(map(_discount, evaluation.discounted))),
        *section("Mentioned by the Skill (decides nothing)", mentions),
        *section("Checks", list(_checks(evaluation))),
        *describe_permissions(evaluation.permission_delta),
    ]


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


def _discount(discount: Discount) -> str:
    how = f"{discount.reason} from {discount.source}" if discount.source else "of stuffed keywords"
    return f"{plural(discount.words, 'word')} {how}"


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
