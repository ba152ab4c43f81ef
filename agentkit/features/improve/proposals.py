"""Making a candidate of a draft and evidence, and evaluating a stored one again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from agentkit.core.catalog.tree import Tree
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import plain
from agentkit.core.redaction import RedactionError, load_redactor
from agentkit.features.improve.base import Base, resolve_base
from agentkit.features.improve.candidates import find_record, read_record
from agentkit.features.improve.diffs import file_diff
from agentkit.features.improve.drafts import Edits, read_draft, read_edits
from agentkit.features.improve.evaluation import Evaluation, RoutingTask
from agentkit.features.improve.gate import SkillChange, gate, masked
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.new_skills import new_base, refuse_powers
from agentkit.features.improve.origins import Where
from agentkit.features.improve.overlays import Overlay
from agentkit.features.improve.records import (
    ApplyState,
    BlastRadius,
    Candidate,
    CandidateRecord,
    CandidateSetting,
    Classification,
    Confidence,
    OverlaySummary,
    candidate_id,
    folder_of,
)
from agentkit.features.improve.store import encode
from agentkit.features.improve.transaction import commit, exclusive
from agentkit.features.improve.trial import evaluate
from agentkit.features.improve.writes import private
from agentkit.features.sessions import Basis, Evidence, sessions_of, without_markers
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import Kind
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import printable

# Fewer items may be one misread remark.
ENOUGH_ITEMS = 3
# These keep a new Skill's record small. A request's opening says what it is for.
_MOST_REQUESTS = 200
_ROUTED_CHARACTERS = 500


@dataclass(frozen=True)
class Proposal:
    """A candidate, and whether this run stored it."""

    candidate: Candidate
    status: Literal["preview", "recorded", "already_recorded"]


def propose_change(
    base: Base,
    draft: Edits | StrPath,
    evidence: Evidence | None = None,
    *,
    cases: StrPath | None = None,
    dry_run: bool = False,
) -> Proposal:
    """Check and evaluate a change to a base, and record it as a candidate unless `dry_run`.

    The `draft` is a draft's folder, or the new content of each changed path, with None to delete
    it. No Skill is changed, and the candidate applies only while the Skill is as `base` has it.
    """
    evidence = evidence or Evidence(skill=base.skill.alias, items=())
    tasks = _read_cases(cases) if cases else ()
    overlay = read_edits(draft, base) if isinstance(draft, Mapping) else read_draft(draft, base)
    return _propose(base, overlay, evidence, tasks, dry_run=dry_run)


def propose_skill(
    name: str,
    files: Mapping[str, str | bytes],
    *,
    user_wide: bool = False,
    requests: Sequence[str] = (),
    others: Mapping[str, str] | None = None,
    cwd: StrPath | None = None,
    runtime: str = DEFAULT_HOST,
    dry_run: bool = False,
) -> Proposal:
    """Check and evaluate a new Skill, and record it as a candidate unless `dry_run`.

    It will go into the project that holds `cwd`, or among the user's own. The evaluation shows
    which of the past `requests` would reach it. `others` are past requests, each with the Skill
    that served it: to take one of those away is a regression.
    """
    base = new_base(name, Where(cwd, runtime=runtime), user_wide=user_wide)
    overlay = read_edits(files, base)
    tasks = list(_request_tasks(dict.fromkeys(requests, name), "request"))
    for task in _request_tasks(others or {}, "other"):
        offered = base.router.route(task.text).candidates
        if offered and offered[0].skill.alias in task.expect:  # else there is nothing to take
            tasks.append(task)
    return _propose(base, overlay, Evidence(skill=name, items=()), tasks, dry_run=dry_run)


def _request_tasks(requests: Mapping[str, str], label: str) -> Iterator[RoutingTask]:
    """Past requests, each with its Skill, as tasks. They will be stored, so they are redacted."""
    for number, (request, skill) in enumerate(islice(requests.items(), _MOST_REQUESTS), 1):
        redacted = load_redactor().redact(printable(request)).text
        if text := without_markers(redacted)[:_ROUTED_CHARACTERS]:
            yield RoutingTask(
                id=f"{label} {number}",
                text=text,
                held_out=False,
                source="requests",
                expect=(skill,),
            )


def _propose(
    base: Base, overlay: Overlay, evidence: Evidence, tasks: Sequence[RoutingTask], *, dry_run: bool
) -> Proposal:
    setting = CandidateSetting(
        directory=base.where.cwd,
        kits_dir=base.where.kits_dir,
        runtime=base.where.runtime,
        origin=base.origin,
        skill_folder=base.folder,
        cases=tuple(tasks),
    )
    candidate = _candidate(base, overlay, evidence, setting)
    if dry_run:
        return Proposal(candidate, "preview")
    record = CandidateRecord(**dict(candidate), setting=setting)
    with exclusive():
        if record.folder.exists():
            stored = read_record(record.folder)
            record = record.model_copy(update={"apply": stored.apply, "history": stored.history})
            writes = record.writes()
        else:
            writes = [
                private(record.folder / "overlay.json", encode(plain(overlay))),
                private(record.folder / "evidence.json", encode(plain(evidence))),
                *record.writes(),
            ]
        if writes:
            commit(writes)
    return Proposal(record.shown(), "recorded" if writes else "already_recorded")


def _read_cases(file: StrPath) -> tuple[RoutingTask, ...]:
    """The author's own tasks. No brief shows them, so they count as held out."""
    from agentkit.core.routing.cases import read_cases  # only `--cases` needs its models

    return tuple(
        RoutingTask(
            id=f"case {line}", text=case.intent, held_out=True, source="cases", expect=case.expect
        )
        for line, case in read_cases(str(file), "evolve.cases_invalid").items()
    )


def _candidate(
    base: Base, overlay: Overlay, evidence: Evidence, setting: CandidateSetting
) -> Candidate:
    change = SkillChange(base.skill, base.tree, overlay.compose(base.tree))
    findings = gate(change)
    if base.landing == "new":
        refuse_powers(findings)
    parts = (evidence.digest, base.skill, base.digests, overlay.digest)
    name = candidate_id(*parts)
    if folder_of(name).exists():
        other = read_record(folder_of(name)).setting
        if other.skill_folder != base.folder or other.origin not in (None, base.origin):
            name = candidate_id(*parts, *setting.place)  # the same change, in another project
    diff = tuple(file_diff(op, base.tree, change.result) for op in overlay.ops)
    candidate = Candidate(
        candidate_id=name,
        evidence_digest=evidence.digest,
        skill=base.skill,
        base=base.digests,
        overlay=OverlaySummary(
            format=overlay.format,
            overlay_digest=overlay.digest,
            composition_digest=change.result.digest,
            ops=len(overlay.ops),
        ),
        diff=diff,
        findings=findings,
        blast_radius=BlastRadius(
            files_changed=len(diff),
            lines_added=sum(file.lines_added for file in diff),
            lines_removed=sum(file.lines_removed for file in diff),
            fork_needed=base.landing == "fork",
            aliases_affected=tuple(filter(None, (base.skill.alias, base.skill.fork))),
        ),
        classification=_classify(evidence),
        confidence=_confidence(evidence),
        evaluation=evaluate(base.router, change, evidence, setting.cases, name),
        apply=ApplyState(kind=base.landing),
    )
    return masked(candidate, base.tree, change.result).digested()


def evaluate_candidate(
    ref: str, *, kits_dir: StrPath | None = None, dry_run: bool = False
) -> Evaluation:
    """Evaluate a candidate again, and store the evaluation unless `dry_run`."""
    with exclusive(writing=not dry_run):
        record, *_ = reevaluate(find_record(ref), kits_dir, write_cache=not dry_run)
        if not dry_run and (writes := record.writes()):
            commit(writes)
    return record.evaluation


def reevaluate(
    record: CandidateRecord, kits_dir: StrPath | None, *, write_cache: bool = False
) -> tuple[CandidateRecord, Base, Tree]:
    """The record with a fresh evaluation, its unmoved base, and the tree that it makes of that."""
    base = replace(_unmoved_base(record, kits_dir), write_cache=write_cache)
    overlay, evidence = record.pinned()
    change = SkillChange(base.skill, base.tree, overlay.compose(base.tree))
    try:
        fresh = evaluate(base.router, change, evidence, record.setting.cases, record.candidate_id)
    except RedactionError as error:
        raise RedactionError("evolve.redaction_failed", error.message, error.remedy) from error
    candidate = record.shown().model_copy(update={"evaluation": fresh})
    candidate = masked(candidate, base.tree, change.result)
    return record.model_copy(update=dict(candidate)), base, change.result


def _unmoved_base(record: CandidateRecord, kits_dir: StrPath | None) -> Base:
    """A candidate's base as it is now. Raises unless the change would land just as it was made."""
    if record.apply.state == "applied" and record.apply.kind == "new":
        raise _base_changed(record)
    setting = record.setting
    cwd = setting.directory if setting.directory.is_dir() else None
    kits_dir = kits_dir or setting.kits_dir
    if record.apply.kind == "new":
        where = Where(cwd, kits_dir, setting.runtime)
        base = new_base(record.skill.alias, where, user_wide=setting.origin == USER_WIDE)
    else:
        base = resolve_base(record.skill.ref, kits_dir=kits_dir, cwd=cwd, runtime=setting.runtime)
    if base.digests != record.base:
        raise _base_changed(record)
    if (
        (base.landing, base.skill.fork) != (record.apply.kind, record.skill.fork)
        or (not base.lands_in_kit and base.folder != setting.skill_folder)
        or setting.origin not in (None, base.origin)
    ):
        raise _base_changed(record, "the change would land somewhere else")
    return base


def _base_changed(record: CandidateRecord, how: str = "its files are not the same") -> AkError:
    remedy = "Make the change again, to the Skill as it is now."
    if record.apply.state == "applied":
        how = "this candidate is applied"
        remedy = "`ak skills evolution show` has its verdict."
    message = f"{record.skill.alias} has changed since the candidate was made: {how}."
    return AkError("evolve.base_changed", message, Exit.CONFLICT, remedy)


def _classify(evidence: Evidence) -> Classification:
    """A failure, a missed request, or evidence from several sessions is more than taste."""
    if evidence.conflicts:
        return "conflicting"
    missed = (Basis.NAMED_BY_USER, Basis.INVOKED_BY_HAND)
    failed = any(item.kind is Kind.FAILURE or item.basis in missed for item in evidence.scored)
    return "systematic" if failed or sessions_of(evidence.scored) > 1 else "preference"


def _confidence(evidence: Evidence) -> Confidence:
    if evidence.conflicts or len(evidence.scored) < ENOUGH_ITEMS:
        return "low"
    return "high" if sessions_of(evidence.scored) > 1 else "medium"
