"""A change in words: its files, what to review, and its verdict, in brief or in full."""

from collections.abc import Iterator, Sequence

from agentkit.core.files import shorten
from agentkit.features.doctor import Finding, section
from agentkit.features.improve.diffs import FileDiff
from agentkit.features.improve.evaluation import Evaluation, Routed, Taken, TaskResult
from agentkit.features.improve.plans import Plan
from agentkit.sdk.output import Heading, width, wrap
from agentkit.sdk.text import one_line, plural

_VERBS = {"add": "added", "delete": "deleted", "replace": "changed", "patch": "changed"}
_MOST_TASKS = 20
_FEW_TASKS = 3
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
_UNCHANGED = ("kept", "missed")


def describe_change(
    diff: Sequence[FileDiff], findings: Sequence[Finding], evaluation: Evaluation, *, verbose: bool
) -> Iterator[str]:
    """The diff, what to review, and the verdict."""
    for file in diff:
        yield Heading(title_of(file))
        if file.diff:
            yield from hunks_of(file.diff, verbose=verbose)
        yield ""
    yield from section("To review", doubts_of(findings, evaluation))
    yield from verdict_of(evaluation, verbose=verbose)


def hunks_of(diff: str, *, verbose: bool) -> list[str]:
    """A file's diff as lines. Unless `verbose`, an unchanged line is cut to one row."""
    # Past the two lines that name the file. A CR that ends a line is not worth showing.
    lines = diff.replace("\r\n", "\n").split("\n")[2:-1]
    if verbose:
        return lines
    room = width()
    return [
        f"{line[: room - 3]}..." if line.startswith(" ") and len(line) > room else line
        for line in lines
    ]


def title_of(file: FileDiff) -> str:
    """Such as `SKILL.md (changed, +1 -1)`."""
    facts = [_VERBS[file.op]]
    if file.diff or file.lines_removed:
        facts.append(f"+{file.lines_added} -{file.lines_removed}")
    if file.diff and _converts_line_endings(file.diff):
        facts.append("line endings")
    if file.binary:
        facts.append("binary")
    if file.mode:
        facts.append(f"mode {file.mode}")
    return f"{file.path} ({', '.join(facts)})"


def _converts_line_endings(diff: str) -> bool:
    """Whether CRLF goes or comes, which the lines themselves do not show."""
    lines = diff.split("\n")[2:]
    was_crlf = {line.endswith("\r") for line in lines if line.startswith("-")}
    is_crlf = {line.endswith("\r") for line in lines if line.startswith("+")}
    return len(was_crlf) == len(is_crlf) == 1 and was_crlf != is_crlf


def doubts_of(findings: Sequence[Finding], evaluation: Evaluation) -> list[str]:
    """The gate's findings, and what else a check asks a person to look at."""
    doubts = [f"{finding.path}: {finding.detail}" for finding in findings]
    for check in evaluation.functional + evaluation.security:
        detail = check.detail or check.id
        is_new = check.candidate == "review" and check.baseline != "review"
        if is_new and not any(finding.detail in detail for finding in findings):
            doubts.append(detail)
    return doubts


def destination_of(plan: Plan) -> str:
    """Where a change goes, to follow "into"."""
    if plan.kind == "fork":
        return f"a copy of your own, {plan.alias}"
    if plan.kind == "overlay":
        return f"your own version of {plan.alias}"
    return shorten(plan.overlay_dir)


def verdict_of(evaluation: Evaluation, *, verbose: bool) -> Iterator[str]:
    """The verdict, then why. Only `verbose` adds each task and each check."""
    yield Heading(f"Verdict: {evaluation.verdict}")
    requests = [task for task in evaluation.tasks if task.source == "requests"]
    moved = any(task.effect not in _UNCHANGED for task in evaluation.tasks)
    reasons = evaluation.reasons
    if evaluation.verdict == "inconclusive" and not (moved or requests or verbose):
        reasons = ("That is usual: no test can tell whether advice is good. Judge by the diff.",)
    for reason in reasons:
        yield from wrap(reason, "  ")
    if verbose:
        yield from _details(evaluation)
    else:
        yield from _requests(requests)
        lost = [task for task in evaluation.tasks if task.effect == "lost"]
        yield from _tasks(lost, _FEW_TASKS)
        taken = evaluation.negative_controls.taken[:_FEW_TASKS]
        yield from section("Taken from others", _taken(taken))


def _requests(tasks: Sequence[TaskResult]) -> Iterator[str]:
    """Which of a new Skill's past requests reach it, and which do not."""
    reached = [task for task in tasks if task.effect == "won"]
    missed = [task for task in tasks if task.effect != "won"]
    for label, group in (("reaches it", reached), ("does not  ", missed)):
        for task in group[:_FEW_TASKS]:
            yield f'    {label}  "{one_line(task.text or "", width() - 18)}"'
        if more := len(group[_FEW_TASKS:]):
            yield f"    {label}  and {more} more, which --verbose lists"


def _details(evaluation: Evaluation) -> Iterator[str]:
    controls = evaluation.negative_controls
    mentions = [
        f"{each.id} ({each.kind}): {each.baseline} -> {each.candidate} of its "
        + plural(each.terms, "term")
        for each in evaluation.coverage
    ]
    permissions = [f"{each.field}: {each}" for each in evaluation.permission_delta]
    yield from _tasks(evaluation.tasks, _MOST_TASKS)
    yield from section("Taken from others", _taken(controls.taken))
    yield from section("Wrongly offered, before and after", _taken(controls.already_taken or ()))
    yield from section("Mentioned by the Skill (decides nothing)", mentions)
    yield from section("Checks", list(_checks(evaluation)))
    yield from section("Permissions", permissions)


def _taken(tasks: Sequence[Taken]) -> list[str]:
    return [f'{each.owner or "(no Skill)"}: "{each.text}"' for each in tasks[:_MOST_TASKS]]


def _tasks(tasks: Sequence[TaskResult], most: int) -> Iterator[str]:
    if tasks:
        yield Heading("Tasks (base -> candidate)")
    in_order = sorted(tasks, key=lambda task: list(_EFFECTS).index(task.effect))
    for task in in_order[:most]:
        yield from _task(task)
    if len(tasks) > most:
        yield f"  ... and {len(tasks) - most:,} more; --json lists them all"


def _task(task: TaskResult) -> Iterator[str]:
    yield "  " + one_line(f"{task.id}: {task.text or '(held out)'}", width() - 2)
    route = _went(task.candidate)
    if task.effect not in _UNCHANGED or task.baseline.to != task.candidate.to:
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
