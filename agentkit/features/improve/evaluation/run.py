"""An evaluation, step by step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from agentkit.core.routing.router import Router
from agentkit.features.doctor import document_of, permission_delta, review
from agentkit.features.improve.drafts import added_leaks
from agentkit.features.improve.evaluation.checks import functional_checks, security_checks
from agentkit.features.improve.evaluation.controls import neighbours_tasks, run_controls
from agentkit.features.improve.evaluation.credit import Source, credit
from agentkit.features.improve.evaluation.frozen import frozen_router
from agentkit.features.improve.evaluation.inputs import Change, Remark, Task
from agentkit.features.improve.evaluation.result import GAINS, Coverage, Evaluation
from agentkit.features.improve.evaluation.trial import Trial
from agentkit.features.improve.evaluation.variants import Variants
from agentkit.features.improve.evaluation.verdict import decide
from agentkit.sdk.terms import terms_of


def evaluate(
    change: Change,
    tasks: Sequence[Task],
    remarks: Sequence[Remark] = (),
    *,
    cwd: Path | None = None,
    kits_dir: Path | None = None,
    write_cache: bool = True,
) -> Evaluation:
    """Judge a change among the Skills visible from `cwd`. No model or script is run."""
    model_only = document_of(change.base).model_only
    router = frozen_router(cwd, kits_dir, write_cache, model_only=model_only)
    return evaluate_with(router, change, tasks, remarks)


def evaluate_with(
    router: Router, change: Change, tasks: Sequence[Task], remarks: Sequence[Remark]
) -> Evaluation:
    """The same, with a `frozen_router` that is already loaded."""
    base, candidate = change.base, change.candidate
    findings = review(base, candidate) if change.gated is None else change.gated
    leaks = added_leaks(base, candidate) if change.gated is None else []
    functional = tuple(functional_checks(base, candidate, findings))
    security = tuple(security_checks(leaks, findings))

    variants = Variants(router, change)
    own = [task for task in tasks if _is_own(task, variants)]
    others = [task for task in tasks if not _is_own(task, variants)]
    claimed = neighbours_tasks(variants)
    controls = run_controls(variants, claimed, others)

    sources = [Source(task.id, task.text, is_evidence=True) for task in own]
    sources += [Source(remark.id, remark.text, is_evidence=True) for remark in remarks]
    sources += [Source(owner, text, is_evidence=False) for owner, text in claimed]
    credited = credit(variants.base_words, variants.words, sources)
    trial = Trial(variants, credited)
    results = tuple(map(trial.result, own))

    measurable = variants.base_words != variants.words or (
        document_of(base).exposure != document_of(candidate).exposure
    )
    verdict, reasons = decide(
        functional + security, results, controls, credited.lenders, measurable=measurable
    )
    return Evaluation(
        verdict=verdict,
        reasons=reasons,
        router={scorer.name: scorer.version for scorer in router.routers.scorers}
        | {expander.name: expander.version for expander in router.routers.expanders},
        candidate_id=change.candidate_id,
        evidence_digest=change.evidence_digest,
        base_tree_digest=base.digest,
        composition_digest=candidate.digest,
        tasks=results,
        variants=tuple(trial.totals(own, results)),
        holdout=tuple(task.id for task in results if task.held_out),
        gain=tuple(task.id for task in results if task.held_out and task.effect in GAINS),
        discounted=credited.discounts,
        coverage=tuple(_coverage(change, remarks)),
        functional=functional,
        security=security,
        permission_delta=permission_delta(base, candidate),
        negative_controls=controls,
    ).digested()


def _is_own(task: Task, variants: Variants) -> bool:
    return task.source == "evidence" or any(map(variants.is_named, task.expect))


def _coverage(change: Change, remarks: Sequence[Remark]) -> Iterator[Coverage]:
    old, new = (
        terms_of(" ".join(file.text or "" for file in tree.values()) if remarks else "")
        for tree in (change.base, change.candidate)
    )
    for remark in remarks:
        if terms := terms_of(remark.text):
            yield Coverage(
                id=remark.id,
                kind=remark.kind,
                terms=len(terms),
                baseline=len(terms & old),
                candidate=len(terms & new),
            )
