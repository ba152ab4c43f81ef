"""Improving a Skill: evidence from sessions, then a brief or a candidate."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.config.projects import Project, find_project
from agentkit.core.files import project_folders
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import plain
from agentkit.features.improve.base import Base, resolve_base
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.next_steps import flags
from agentkit.features.sessions import (
    ALL,
    BOUNDS,
    Evidence,
    FailureGroup,
    Flag,
    Item,
    SessionReport,
    Target,
    collect,
    grouped,
    sessions_of,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.system import StrPath

if TYPE_CHECKING:
    from agentkit.features.improve.brief import Brief
    from agentkit.features.improve.proposals import Proposal

Stage = Literal["not_run", "not_available", "ready"]

# A request's opening says what it is for, and this much always fits in an intent.
_ROUTED_CHARACTERS = 500


@dataclass(frozen=True)
class Improvement:
    """What `improve_skill` found and made."""

    reference: str
    base: Base | None
    """None for a Skill whose files are not here, such as one built into the host."""
    project: Project
    sessions: tuple[SessionReport, ...]
    evidence: Evidence
    """All of it, with the held-out tasks' text."""
    redactions: dict[str, int]
    warnings: tuple[Notice, ...]
    failures: Callable[[], list[FailureGroup]]
    """Call it for the failures' commands and errors. They are for the user's own eyes."""
    options: tuple[str, ...]
    """The command-line options that select this same evidence again."""
    all_sessions: bool
    """Whether the user chose `--session all`."""
    all_projects: bool
    """Whether other projects' sessions were read too."""
    brief: Brief | None = None
    proposal: Proposal | None = None

    @property
    def items(self) -> tuple[Item, ...]:
        """The items to show. Beside a brief, they lack the held-out text too."""
        return self.brief.evidence if self.brief else self.evidence.items

    @property
    def wrote(self) -> bool:
        """Whether a candidate was stored."""
        return self.proposal is not None and self.proposal.status == "recorded"

    @property
    def notice(self) -> str:
        """What did not happen."""
        done = "The candidate was recorded, not applied." if self.wrote else "Nothing was written."
        return (
            f"{done} No Skill was changed, no model or script was run, and nothing left this "
            "machine. Redaction is best-effort: read this before you share it."
        )

    @property
    def stages(self) -> dict[str, Stage]:
        """How far the loop has come."""
        ahead: Stage = "not_run" if self.base else "not_available"
        made: Stage = "ready" if self.proposal else ahead
        return {
            "evidence": "ready",
            "candidate": made,
            "evaluation": made,
            "apply": ahead,
            "publish": "not_available",
        }

    def to_json(self) -> dict[str, object]:
        """The `data` of `ak skills improve --json`."""
        skill: dict[str, object] = {"ref": self.reference, "alias": self.evidence.skill}
        if self.base:
            skill |= self.base.skill.model_dump(exclude_none=True)
            skill["baseTreeDigest"] = self.base.tree.digest
        withheld = sum(Flag.INJECTION_SUSPECTED in item.flags for item in self.items)
        recording = self.proposal is not None and self.proposal.status != "preview"
        data: dict[str, object] = {
            "schema": self.evidence.format,
            "mode": "record" if recording else "dry_run",
            "status": self.evidence.status,
            "skill": skill,
            "consent": {
                "sessions": [session.id for session in self.sessions],
                "project": self.project.name,
                "owner": "current_user",
                **({"allSessions": True} if self.all_sessions else {}),
                **({"allProjects": True} if self.all_projects else {}),
            },
            "sideEffects": ["candidate_recorded"] if self.wrote else [],
            "sessions": self.sessions,
            "evidence": [item.to_json() for item in self.items],
            "conflicts": self.evidence.conflicts,
            "redaction": {"verified": True, "removed": self.redactions, "withheld": withheld},
            "bounds": BOUNDS,
            "stages": self.stages,
            "warnings": self.warnings,
            "evidenceDigest": self.evidence.digest,
            "notice": self.notice,
        }
        if recurring := [group for group in grouped(self.items) if sessions_of(group) > 1]:
            data["recurring"] = [[item.id for item in group] for group in recurring]
        if self.brief:
            data["brief"] = self.brief
        if self.proposal:
            data["candidate"] = self.proposal.candidate
            data["candidateStatus"] = self.proposal.status
        return dict(plain(data))


def improve_skill(
    skill: str,
    sessions: Sequence[str],
    *,
    project: str | None = None,
    all_projects: bool = False,
    exclude: Sequence[str] = (),
    brief: bool = False,
    candidate: StrPath | None = None,
    cases: StrPath | None = None,
    kits_dir: StrPath | None = None,
    dry_run: bool = True,
    progress: Progress | None = None,
    runtime: str = DEFAULT_HOST,
) -> Improvement:
    """Gather evidence about a Skill, and on request write a brief or evaluate a draft.

    A session is `all`, `latest`, an id, or `<id>@<last line>`. Nothing is written unless a
    `candidate` is given and `dry_run` is false.
    """
    misuses = (
        (brief and candidate, "--brief and --candidate cannot be combined."),
        (brief and not dry_run, "--brief needs --dry-run."),
        (not (dry_run or candidate), "Add --dry-run to preview, or --candidate <draft> to record."),
        (kits_dir and not (brief or candidate), "--kits-dir needs --brief or --candidate."),
        (cases and not candidate, "--cases needs --candidate."),
    )
    for misused, message in misuses:
        if misused:
            raise AkError("validation_failed", message, Exit.USAGE)

    at_home = all_projects and not (project or project_folders(os.getcwd()))
    place = Project("", Path.cwd(), registered=False) if at_home else find_project(project)
    selectors = [ALL] if all_projects and not sessions else sessions
    cwd = place.dir if project else Path.cwd()
    try:
        base = resolve_base(skill, kits_dir=kits_dir, cwd=cwd, runtime=runtime)
        base = replace(base, write_cache=bool(candidate) and not dry_run)
        warnings = list(base.warnings)
    except AkError as error:
        if brief or candidate or error.code != "evolve.base_unresolved":
            raise
        base, warnings = None, [Notice(error.code, str(error))]  # the evidence needs no files
    target = _target(base) if base else Target.from_reference(skill)
    if all_projects and base and base.origin != USER_WIDE:
        message = f"{target.name} is this project's own, so other projects' sessions were not read."
        warnings.append(Notice("evidence.project_skill", message))
        all_projects = False
    found = collect(
        target,
        None if all_projects else place,
        selectors,
        folder=cwd,
        confidence=cache(partial(_confidence, target, base)) if base else None,
        exclude=exclude,
        progress=progress,
    )
    options = flags(
        session=[ALL] if ALL in selectors else [session.pin for session in found.sessions],
        all_projects=all_projects,
        project=project,
        exclude=sorted(set(exclude)),
        runtime=runtime,
    )
    found = found._replace(warnings=(*warnings, *found.warnings))
    result = Improvement(
        skill,
        base,
        place,
        options=tuple(options),
        all_sessions=ALL in selectors,
        all_projects=all_projects,
        **found._asdict(),
    )
    if base and brief:
        from agentkit.features.improve.brief import write_brief  # a preview starts without it

        return replace(result, brief=write_brief(base, found.evidence, options))
    if base and candidate:
        from agentkit.features.improve.proposals import propose_change  # likewise

        proposal = propose_change(base, candidate, found.evidence, cases=cases, dry_run=dry_run)
        return replace(result, proposal=proposal)
    return result


def _target(base: Base) -> Target:
    file = base.tree.get(SKILL_FILE)
    document = parse_skill(file.content if file else b"")
    return Target(
        base.skill.alias,
        # The name of the user's fork counts as the Skill's only once that fork exists.
        fork=base.skill.fork if base.prior else None,
        about=" ".join([document.description, *document.triggers]),
        instructions=(file and file.text) or "",
        files=base.tree,
        # A kit can be installed as a host plugin, which puts its name before the Skill's.
        any_plugin=bool(base.skill.kit) and ":" not in base.skill.alias,
    )


def _confidence(target: Target, base: Base, request: str) -> str | None:
    """How surely a request routes to the Skill, if it does. The first call loads the index."""
    try:
        route = base.router.route(request.strip()[:_ROUTED_CHARACTERS])
    except AkError as error:
        if error.code != "route.no_scorer":
            raise
        return None  # all other evidence can do without a router
    if route.outcome != "selected" or not target.is_named(route.candidates[0].skill.alias):
        return None
    return route.candidates[0].confidence
