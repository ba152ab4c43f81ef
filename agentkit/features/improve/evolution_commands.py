"""`ak skills evolution`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from agentkit.core.files import shorten
from agentkit.core.records import plain
from agentkit.features.improve.apply import apply_candidate
from agentkit.features.improve.candidates import discard_candidate, get_candidate, list_candidates
from agentkit.features.improve.next_steps import flags
from agentkit.features.improve.plans import Approval, Plan
from agentkit.features.improve.records import Candidate, short_id
from agentkit.features.improve.rollback import roll_back
from agentkit.features.improve.summaries import describe_change, destination_of, verdict_of
from agentkit.sdk.errors import Notice
from agentkit.sdk.output import Heading, out, pasteable, table, wrap

Ref = Annotated[
    str, typer.Argument(metavar="CANDIDATE", help="Its id, or the first 8 or more hex digits.")
]
KitsDir = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Where the kits are. Default: as when it was recorded."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write nothing.")]


def list_all() -> None:
    """List the candidates, with their verdicts and whether they are applied."""
    listing = list_candidates()
    out.warn(*(Notice(record.error_code, record.error) for record in listing.unverified))
    out.result("skills.evolution.list", plain(listing), _describe_listing(listing.candidates))


def show(ref: Ref) -> None:
    """Show a candidate: its diff, the gate's findings and its evaluation."""
    candidate = get_candidate(ref)
    out.result("skills.evolution.show", plain(candidate), describe_candidate(candidate))


def evaluate(ref: Ref, kits_dir: KitsDir = None, dry_run: DryRun = False) -> None:
    """Evaluate a candidate again, against the Skills that are installed now."""
    from agentkit.features.improve.proposals import evaluate_candidate  # slow to import

    evaluation = evaluate_candidate(ref, kits_dir=kits_dir, dry_run=dry_run)
    data = {"dryRun": dry_run, "evaluation": plain(evaluation)}
    out.result("skills.evolution.evaluate", data, verdict_of(evaluation, verbose=True))


def apply(
    ref: Ref,
    into: Annotated[
        str | None,
        typer.Option(metavar="KIT", help="The personal kit. Default: the Skill's, else `mine`."),
    ] = None,
    plan: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Approve the plan of a preview.")
    ] = None,
    kits_dir: KitsDir = None,
    dry_run: DryRun = False,
) -> None:
    """Preview a candidate or, with --yes, apply it.

    It is evaluated again first. A `regressed` or `blocked` candidate is refused. Any other that
    is not a clear improvement also needs --plan, with the token that the preview prints.
    """
    confirm = out.yes and not dry_run
    result = apply_candidate(ref, into=into, plan=plan, kits_dir=kits_dir, confirm=confirm)
    out.warn(*result.warnings)
    options = flags(into=into, kits_dir=kits_dir)
    out.result("skills.evolution.apply", plain(result), _describe_apply(result, options))


def rollback(
    ref: Annotated[
        str,
        typer.Argument(
            metavar="SKILL|CANDIDATE", help="A Skill's name, for its last change; or a change's id."
        ),
    ],
    dry_run: DryRun = False,
) -> None:
    """Undo an applied change: every byte and mode, or nothing if a file was edited since."""
    result = roll_back(ref, dry_run=dry_run)
    out.result("skills.evolution.rollback", plain(result), _describe_rollback(result))


def discard(ref: Ref) -> None:
    """Delete a candidate that is not applied. Its draft and the Skill stay as they are."""
    name = discard_candidate(ref)
    out.result("skills.evolution.discard", {"candidateId": name}, [f"Discarded {short_id(name)}."])


def describe_candidate(candidate: Candidate) -> Iterator[str]:
    skill, state = candidate.skill, candidate.apply
    lands = {
        "overlay": "as an overlay in your personal kit",
        "fork": f"as the fork {skill.fork} in your personal kit",
        "in_place": "in place",
        "new": "as a new Skill",
    }
    yield Heading(f"Candidate {candidate.short_id} for {skill.alias}: {_words(state.state)}")
    yield from wrap(
        f"It lands {lands[state.kind]}. "
        f"Evidence: {candidate.classification}, {candidate.confidence} confidence."
    )
    yield ""
    yield from describe_change(
        candidate.diff, candidate.findings, candidate.evaluation, verbose=True
    )


def _describe_listing(candidates: Sequence[Candidate]) -> Iterator[str]:
    if not candidates:
        yield "No candidates. `ak skills improve <skill> --candidate <draft>` records one."
        return
    rows = (
        (
            each.short_id,
            each.skill.alias,
            f"+{each.blast_radius.lines_added} -{each.blast_radius.lines_removed}",
            each.evaluation.verdict,
            str(len(each.findings)),
            _words(each.apply.state),
        )
        for each in candidates
    )
    yield from table(("ID", "SKILL", "LINES", "VERDICT", "FINDINGS", "STATE"), rows)


def _describe_apply(plan: Plan, options: list[str]) -> Iterator[str]:
    name = short_id(plan.candidate_id)
    if plan.approval is None or plan.evaluation is None:
        yield Heading(f"Applied {name} to {destination_of(plan)}.")
        yield from _describe_writes(plan)
        yield from (f"Next: {command}" for command in plan.next)
        yield f"Undo: ak skills evolution rollback {name}"
        return
    yield Heading(f"Preview of {name} for {destination_of(plan)}. Nothing was written.")
    yield from _describe_writes(plan)
    yield ""
    yield from describe_change(plan.diff, plan.findings, plan.evaluation, verbose=out.verbose)
    yield ""
    command = ["ak", "skills", "evolution", "apply", name, *options, "--yes"]
    yield from _describe_approval(plan.approval, command)


def _describe_approval(approval: Approval, command: list[str]) -> Iterator[str]:
    if approval.refused:
        yield f"It cannot be applied: {'; '.join(approval.reasons)}."
    elif approval.reasons:
        shown = "; ".join(approval.reasons if out.verbose else approval.cautions)
        why = f": {shown}" if shown else ""
        yield from wrap(f"Read the diff first{why}. To apply exactly this:")
        yield from pasteable([*command, "--plan", approval.plan_token])
    else:
        yield from pasteable(command, "To apply: ")


def _describe_rollback(plan: Plan) -> Iterator[str]:
    done = plan.status == "rolled_back"
    name, place = short_id(plan.candidate_id), destination_of(plan)
    if not plan.changes:
        yield f"Every file that {name} changed is restored already."
    elif plan.kind == "new":
        yield Heading(f"{'Removed' if done else 'Would remove'} {place}, which {name} created.")
    else:
        yield Heading(f"{'Rolled back' if done else 'Would roll back'} {name} from {place}.")
    yield from _describe_writes(plan, always=not done)
    if done:
        yield from (f"Next: {command}" for command in plan.next)


def _describe_writes(plan: Plan, *, always: bool = False) -> Iterator[str]:
    """With `--verbose`, each file. A kit's copy of the original, which may be large, is one."""
    if not (out.verbose or always):
        return
    foundation = plan.overlay_dir.parent.parent / "foundations" / plan.overlay_dir.name
    copies = [c for c in plan.changes if plan.personal_kit and foundation in c.path.parents]
    if copies:
        yield f"  {copies[0].action:<6} {shorten(foundation)}/"
    for change in plan.changes[len(copies) :]:
        yield f"  {change.action:<6} {shorten(change.path)}"


def _words(state: str) -> str:
    return state.replace("_", " ")
