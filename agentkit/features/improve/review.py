"""A candidate's last step, with a person: show it, ask, apply, install, and print the undo."""

from collections.abc import Callable
from contextlib import chdir
from typing import Literal

from agentkit.core.hosts import find_host
from agentkit.features.improve.apply import apply_candidate
from agentkit.features.improve.candidates import find_record
from agentkit.features.improve.kit_commands import describe_target
from agentkit.features.improve.kit_install import apply_kit
from agentkit.features.improve.plans import Plan
from agentkit.features.improve.records import CandidateSetting, short_id
from agentkit.features.improve.summaries import (
    destination_of,
    doubts_of,
    hunks_of,
    title_of,
    verdict_of,
)
from agentkit.sdk.output import out
from agentkit.sdk.system import chained
from agentkit.sdk.terminal import Terminal

ReviewOutcome = Literal["applied", "declined", "edit", "outdated"]

_VERDICT_STYLES = {"improved": "green", "inconclusive": "", "regressed": "red", "blocked": "red"}


def review_candidate(
    ref: str,
    terminal: Terminal,
    *,
    can_edit: bool = False,
    is_current: Callable[[], bool] | None = None,
) -> ReviewOutcome:
    """Show a candidate on the `terminal` and, if the user says yes there, apply and install it.

    With `can_edit`, the user may also answer `edit`. `is_current` is called after a yes: if it
    says that the candidate's source has changed meanwhile, the outcome is `outdated`.
    """
    plan = apply_candidate(ref)
    assert plan.approval, "every preview has one"
    _show(plan, terminal)
    others = {"e": "edit again", "n": "not now"} if can_edit else {"n": "not now"}
    if not plan.approval.refused:
        terminal.say(f"It goes into {destination_of(plan)}.")
        answer = terminal.ask("Apply it?", {"y": "yes", **others}, "n")
    elif can_edit:
        answer = terminal.ask("It cannot be applied. Fix it?", others, "e")
    else:
        terminal.say("It cannot be applied.")
        answer = "n"
    if answer != "y":
        return "edit" if answer == "e" else "declined"
    if is_current and not is_current():
        return "outdated"
    _finish(apply_candidate(ref, plan=plan.approval.plan_token, confirm=True), terminal)
    return "applied"


def _show(plan: Plan, terminal: Terminal) -> None:
    assert plan.evaluation, "every preview has one"
    for file in plan.diff:
        terminal.say(title_of(file), "bold")
        if file.diff:
            terminal.diff("\n".join(hunks_of(file.diff, verbose=out.verbose)))
        terminal.say()
    doubts = doubts_of(plan.findings, plan.evaluation) + [each.message for each in plan.warnings]
    if doubts:
        terminal.say("To review", "bold yellow")
    for doubt in doubts:
        terminal.say(doubt, "yellow", "  ")
    verdict, *reasons = verdict_of(plan.evaluation, verbose=out.verbose)
    terminal.line(verdict, f"bold {_VERDICT_STYLES[plan.evaluation.verdict]}")
    for reason in reasons:
        terminal.line(reason)
    terminal.say()


def _finish(done: Plan, terminal: Terminal) -> None:
    name = short_id(done.candidate_id)
    news = f"Created {done.alias}." if done.kind == "new" else f"Applied {name} to {done.alias}."
    terminal.say(news, "bold green")
    try:
        if done.personal_kit:
            setting = find_record(done.candidate_id).setting
            with chdir(setting.directory):
                _install(done, setting, terminal)
    finally:
        undo = f"ak skills evolution rollback {name}"
        terminal.line(f"Undo: {chained(undo, *done.next)}")


def _install(done: Plan, setting: CandidateSetting, terminal: Terminal) -> None:
    """Install the personal kit that the change went into, so that the host sees it."""
    kit = done.personal_kit.removeprefix("local/")
    preview = apply_kit(kit, runtime=setting.runtime, dry_run=True)
    # The kit may hold other changes that wait to be installed, which nobody has just read.
    if others := [each for each in preview.findings if not each.path.startswith(f"{done.alias}/")]:
        for finding in others:
            terminal.say(f"{finding.path}: {finding.detail}", "yellow", "  ")
        question = "Your kit holds these too. Install it?"
        if terminal.ask(question, {"y": "yes", "n": "no"}, "n") == "n":
            terminal.say(f"The host sees the change after: {done.next[0]}")
            return
    installed = apply_kit(kit, runtime=setting.runtime, plan=preview.plan_token).plan
    for target in installed.targets:
        if target.action != "none":
            terminal.line(describe_target(target, dry_run=False))
    for warning in installed.warnings:
        terminal.say(warning.message, "yellow")
    if done.kind == "fork":
        invocation = find_host(setting.runtime).mark + done.alias
        terminal.say(f"Invoke it as {invocation}. The original stays as it is.")
