"""`ak skills improve` and `ak skills draft`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentkit.core.cli.app import KitsDir, Project, Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import plain
from agentkit.features import sessions  # loads each name when it is first used
from agentkit.features.improve.next_steps import flags
from agentkit.sdk.output import Heading, out, pasteable, wrap
from agentkit.sdk.text import plural

if TYPE_CHECKING:
    from agentkit.features.improve.improve import Improvement
    from agentkit.features.improve.proposals import Proposal

AllProjects = Annotated[
    bool, typer.Option("--all-projects", help="Read your sessions of every project.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Leave out an item of evidence; repeatable.")
]


def improve(
    skill: Annotated[str, typer.Argument(help="The Skill, such as ak-plan or @local/review.")],
    session: Annotated[
        list[str] | None,
        typer.Option(
            metavar="all|latest|ID",
            help="Required. all, or up to 5 times: latest, or a session's id or its first 8 "
            "characters. ID@N reads up to line N.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write nothing. Required without --candidate.")
    ] = False,
    brief: Annotated[
        bool, typer.Option("--brief", help="Add a brief for whoever writes the change.")
    ] = False,
    candidate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Check, evaluate and record this draft.")
    ] = None,
    cases: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own routing tasks (JSON Lines), for --candidate."),
    ] = None,
    exclude: Exclude = None,
    project: Project = None,
    all_projects: AllProjects = False,
    kits_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where kits are, for --brief or --candidate.")
    ] = None,
    runtime: Runtime = DEFAULT_HOST,
) -> None:
    """Turn your own sessions into evidence for changing a Skill.

    Only your own words are quoted, and they are redacted. No model is called, nothing leaves the
    machine, and no Skill is changed: `ak skills evolution apply` does that.

    Start with: ak skills improve <skill> --session all --dry-run
    """
    from agentkit.features.improve.improve import improve_skill  # `draft` starts without it

    with out.progress("Reading sessions") as progress:
        result = improve_skill(
            skill,
            session or (),
            project=project,
            all_projects=all_projects,
            exclude=exclude or (),
            brief=brief,
            candidate=candidate,
            cases=cases,
            kits_dir=kits_dir,
            dry_run=dry_run,
            progress=progress,
            runtime=runtime,
        )
    if result.proposal and not out.verbose:
        lines = _describe_proposal(result, result.proposal)
    else:
        lines = _describe(result)
    out.result("skills.improve", result.to_json(), lines)


def _describe_proposal(result: Improvement, proposal: Proposal) -> Iterator[str]:
    """The change and what to do with it, without the evidence that its author has read."""
    from agentkit.features.improve.summaries import describe_change  # a preview starts without it

    candidate = proposal.candidate
    state = "not recorded" if proposal.status == "preview" else "recorded"
    yield Heading(
        f"Candidate {candidate.short_id} for {candidate.skill.alias}: {state}, "
        f"{candidate.apply.state.replace('_', ' ')}"
    )
    yield from _consent(result)
    yield from _cautions(result)
    yield ""
    yield from describe_change(
        candidate.diff, candidate.findings, candidate.evaluation, verbose=False
    )
    yield ""
    yield _next_step(proposal)


def _describe(result: Improvement) -> Iterator[str]:
    # Once there is a brief or a candidate, that is what the reader came for.
    items = sessions.describe_evidence(result.items, quote=not (result.brief or result.proposal))
    yield from wrap(result.notice)
    for section in (_summary(result), items, _cautions(result), _product(result), _next(result)):
        if lines := list(section):
            yield ""
            yield from lines


def _summary(result: Improvement) -> Iterator[str]:
    yield Heading(f"Skill {result.evidence.skill}: status {result.evidence.status}")
    yield f"Digest {result.evidence.digest}"
    yield from _consent(result)
    # Months of sessions would push the evidence off the screen.
    folded = len(result.sessions) > sessions.BOUNDS["maxSessions"] and not out.verbose
    for session in () if folded else result.sessions:
        counts = f"{plural(session.turns, 'turn')}, {plural(session.skill_uses, 'use')}"
        yield f"  {session.pin}  {session.host}, {counts}"


def _consent(result: Improvement) -> list[str]:
    chosen = f"{plural(len(result.sessions), 'session')} that you chose"
    if result.all_sessions:
        chosen = f"all sessions ({len(result.sessions)} with the Skill)"
    where = "all projects" if result.all_projects else f'project "{result.project.name}"'
    return wrap(f"Consent: {chosen}, {where}, owner you")


def _cautions(result: Improvement) -> Iterator[str]:
    for conflict in result.evidence.conflicts:
        text = f"conflict: {' and '.join(conflict.evidence)}. {conflict.summary}"
        yield from wrap(f"{text} Settle it with --exclude.", hanging="  ")
    for warning in () if out.quiet else result.warnings:
        yield from wrap(f"warning: {warning.message}", hanging="  ")


def _product(result: Improvement) -> Iterator[str]:
    if result.brief:
        yield from result.brief.text.split("\n")
    if result.proposal:
        from agentkit.features.improve.evolution_commands import describe_candidate  # slow

        yield from describe_candidate(result.proposal.candidate)


def _next(result: Improvement) -> Iterator[str]:
    yield Heading("Next stages")
    stages = ", ".join(f"{stage}={state}" for stage, state in result.stages.items())
    yield from wrap(stages, "  ")
    if result.proposal:
        yield f"  {_next_step(result.proposal)}"
    elif result.base and result.evidence.scored and not result.brief:
        words = [result.reference, *result.options]
        yield from pasteable(["ak", "skills", "draft", words[0], "draft", *words[1:]])
        yield from pasteable(["ak", "skills", "improve", *words, "--dry-run", "--brief"])


def _next_step(proposal: Proposal) -> str:
    if proposal.status == "preview":
        return "Run this again without --dry-run to record the candidate."
    if proposal.candidate.evaluation.refused:
        return "This candidate cannot be applied. Revise the draft, and run this again."
    return f"Next: ak skills evolution apply {proposal.candidate.short_id}"


def draft(
    skill: Annotated[str, typer.Argument(help="The Skill to change.")],
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    session: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="The sessions that the next step names. Default: all."),
    ] = None,
    exclude: Exclude = None,
    project: Project = None,
    all_projects: AllProjects = False,
    kits_dir: KitsDir = None,
    runtime: Runtime = DEFAULT_HOST,
) -> None:
    """Start a draft of a Skill, to edit in place.

    The Skill's files are copied to DIR/files, less private ones such as `.env`. What you do to
    the copies is the change. The Skill itself is not changed.
    """
    from agentkit.features.improve.drafts import start_draft  # a preview starts without it

    started = start_draft(skill, folder, project=project, kits_dir=kits_dir, runtime=runtime)
    out.warn(*started.warnings)
    options = flags(
        session=session or ["all"],
        all_projects=all_projects,
        exclude=exclude,
        project=project,
        kits_dir=kits_dir,
        runtime=runtime,
        candidate=folder,  # as typed, since a shell leaves a quoted `~` alone
    )
    files, shown = plural(len(started.files), "file"), shorten(started.dir)
    lines = [
        f"Copied {files} of {started.skill.alias} to {shown}/files.",
        "Edit, add, rename or remove files there. Then run:",
        *pasteable(["ak", "skills", "improve", started.skill.ref, *options]),
    ]
    out.result("skills.draft", plain(started), lines)
