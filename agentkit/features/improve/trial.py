"""Judging a change: tasks are routed without the Skill, with the base and with the candidate."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.identity import identity_of
from agentkit.core.routing.router import Router
from agentkit.features.doctor import document_of, own_tasks, permission_delta
from agentkit.features.improve.checks import functional_checks, security_checks
from agentkit.features.improve.evaluation import (
    Check,
    Controls,
    Coverage,
    Evaluation,
    Routed,
    RoutingTask,
    Taken,
    TaskResult,
    Variant,
    Verdict,
)
from agentkit.features.improve.gate import SkillChange
from agentkit.features.improve.wording import added_text, copies, wording_doubts
from agentkit.features.sessions import Evidence, without_markers
from agentkit.sdk.evidence import Kind
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import terms_of
from agentkit.sdk.text import one_line, plural

# A Skill is in contention among as many as a route can offer. An edit that says nothing about a
# task moves its score by far less than the step, though by enough (the noise) to tip a tie.
_CONTENDERS, _STEP, _NOISE = 3, 0.02, 0.002
# These bounds keep the cost of the negative controls the same in any catalog.
_NEIGHBOURS, _TASKS_EACH, _PASSAGES, _PASSAGE_WORDS = 10, 12, 40, 16
_REASONS = {
    "won": "The candidate wins {} that the base missed.",
    "closer": "The candidate comes clearly closer to {}, without a win that counts.",
    "further": "It falls further behind on {}.",
    "tautological": "The candidate copies {}, and a copy proves nothing.",
    "outranked": "The candidate wins {}, but not under its fork's name.",
    "missed": "Neither the base nor the candidate is offered for {}.",
    "kept": "The base already routes {}.",
}
_GAINS = ("won", "closer")


def evaluate(
    router: Router,
    change: SkillChange,
    evidence: Evidence,
    cases: Sequence[RoutingTask],
    candidate_id: str,
) -> Evaluation:
    """Judge a change among the Skills of `Base.router`. No model or script is run."""
    trial = _Trial(router, change)
    tasks = [*(RoutingTask(**task._asdict()) for task in evidence.tasks), *cases]
    own = [task for task in tasks if trial.owns(task)]
    # A new Skill is meant to hold what its requests kept repeating, and claims no gain on them.
    proofs = {task.id: task.text for task in own if task.source != "requests"}
    copied = tuple(copies(*trial.words, proofs))
    results = tuple(trial.result(task, task.id in {c.source for c in copied}) for task in own)
    neighbours = trial.neighbours()
    controls = trial.controls(neighbours, [task for task in tasks if not trial.owns(task)])

    security = tuple(security_checks(change))
    functional = tuple(functional_checks(change))
    doubts = [f"repeats the wording of {plural(len(copied), 'task')}"] if copied else []
    descriptions = {skill.alias: skill.description for skill in neighbours}
    doubts += wording_doubts(trial.added, list(proofs.values()), descriptions)
    if doubts:
        detail = "the added text " + "; it ".join(dict.fromkeys(doubts))
        functional += (Check(id="wording", candidate="review", detail=detail),)

    verdict, reasons = _verdict(functional + security, results, controls, trial.measurable)
    if not change.base and verdict == "inconclusive":
        reasons = _reach(results, change.skill.alias)
    return Evaluation(
        verdict=verdict,
        reasons=tuple(reasons),
        router={scorer.name: scorer.version for scorer in router.routers.scorers}
        | {expander.name: expander.version for expander in router.routers.expanders},
        candidate_id=candidate_id,
        evidence_digest=evidence.digest,
        base_tree_digest=change.base.digest,
        composition_digest=change.result.digest,
        tasks=results,
        variants=tuple(trial.totals(own, results)),
        holdout=tuple(task.id for task in results if task.held_out),
        gain=tuple(task.id for task in results if task.held_out and task.effect in _GAINS),
        discounted=copied,
        coverage=tuple(_coverage(change, evidence)),
        functional=functional,
        security=security,
        permission_delta=permission_delta(change.base, change.result),
        negative_controls=controls,
    ).digested()


class _Trial:
    """Three views of one index. In each a fork takes its original's place, and keeps its name."""

    def __init__(self, router: Router, change: SkillChange) -> None:
        self._alias = change.skill.alias
        self._fork = change.skill.fork or change.skill.alias
        skill = Skill(identity_of(self._alias), self._alias, "user", root="", location="")
        fork = skill._replace(identity=identity_of(self._fork), alias=self._fork)
        old, new = document_of(change.base), document_of(change.result)
        self.words = old.words(skill.bare_name), new.words(skill.bare_name)
        self.added = added_text(*self.words)
        self.measurable = self.words[0] != self.words[1] or old.exposure != new.exposure

        def having(named: Skill, document: Document) -> Router:
            added = named._replace(exposure=document.exposure, model_only=document.model_only)
            return router.substitute([skill, fork], [(added, document.words(named.bare_name))])

        self._none = router.substitute([skill, fork])
        self._baseline = having(skill, old) if change.base else self._none
        self._candidate = having(skill, new)
        self._applied = having(fork, new) if change.skill.fork else self._candidate

    def owns(self, task: RoutingTask) -> bool:
        """Whether a task should reach the changed Skill. Any other is a negative control."""
        return task.source == "evidence" or _expects(task, self._alias, self._fork)

    def result(self, task: RoutingTask, copied: bool) -> TaskResult:
        baseline = self._route(self._baseline, task.text)
        candidate = self._route(self._candidate, task.text)
        effect = self._effect(task, baseline, candidate)
        hidden = task.held_out and task.source == "evidence"
        return TaskResult(
            id=task.id,
            source=task.source,
            held_out=task.held_out,
            text=None if hidden else one_line(task.text, 120),
            none=self._route(self._none, task.text),
            baseline=baseline,
            candidate=candidate,
            effect="tautological" if copied and effect in _GAINS else effect,
        )

    def totals(
        self, tasks: Sequence[RoutingTask], results: Sequence[TaskResult]
    ) -> Iterator[Variant]:
        for name in ("none", "baseline", "candidate"):
            pairs = zip(tasks, results, strict=True)
            right = [task.held_out for task, r in pairs if self._is_right(task, getattr(r, name))]
            yield Variant(name=name, routed=len(right), held_out_routed=sum(right))

    def neighbours(self) -> list[Skill]:
        """The other Skills that the added text, or the description, resembles most."""
        passages = [
            " ".join(words[start : start + _PASSAGE_WORDS])[:1000]
            for words in map(str.split, (*self.added, self.words[1].description))
            for start in range(0, len(words), _PASSAGE_WORDS)
        ]
        nearness = Counter[Skill]()
        for passage in passages[:_PASSAGES]:
            for match in self._none.route(passage).ranking:
                nearness[match.skill] = max(nearness[match.skill], round(match.score * 10_000))
        return [skill for skill, _ in nearness.most_common(_NEIGHBOURS)]

    def controls(self, neighbours: Sequence[Skill], cases: Sequence[RoutingTask]) -> Controls:
        """A neighbour's own task is taken only if it alone was offered; a case, from anywhere."""
        claimed = [(s.alias, text) for s in neighbours for text in own_tasks(s)[:_TASKS_EACH]]
        # To take a task, the candidate needs about half of its terms. Routing those of which it
        # lacks three quarters would be most of the cost, for nothing. Terms show English only.
        words = self.words[1]
        held = terms_of(" ".join([words.name, words.description, *words.triggers, *self.added]))
        taken = [
            Taken(owner=owner, text=one_line(text, 120))
            for owner, text in claimed
            if (not text.isascii() or 4 * len(terms_of(text) & held) >= len(terms_of(text)))
            and _offers(self._candidate, text)[:1] == [self._alias]
            and _offers(self._baseline, text) == [owner]
        ]
        already: list[Taken] = []
        for case in cases:
            if self._route(self._candidate, case.text).to == self._alias:
                had = self._route(self._baseline, case.text).to == self._alias
                whose = one_line(case.expect[0]) if case.expect else None
                wrong = Taken(owner=whose, text=one_line(case.text, 120))
                (already if had else taken).append(wrong)
        count = len(claimed) + len(cases)
        return Controls(tasks=count, taken=tuple(taken), already_taken=tuple(already) or None)

    def _route(self, router: Router, text: str) -> Routed:
        route = router.route(text)
        first = route.candidates[0].skill.alias if route.candidates else None
        for rank, each in enumerate(route.ranking, 1):
            if each.skill.alias == self._alias:
                among = len(route.candidates) if each in route.candidates else None
                return Routed(to=first, rank=rank, score=each.score, among=among)
        return Routed(to=first)

    def _effect(self, task: RoutingTask, baseline: Routed, candidate: Routed) -> str:
        had = self._is_right(task, baseline)
        flips = had != self._is_right(task, candidate)
        if flips and candidate.rank and abs(candidate.score - baseline.score) < _NOISE:
            return "borderline"
        if had and flips:
            return "lost"
        if not had and candidate.to == self._alias:
            return "won" if _offers(self._applied, task.text)[:1] == [self._fork] else "outranked"
        if _is_ahead(candidate, baseline):
            return "closer"
        return "further" if _is_ahead(baseline, candidate) else "kept" if had else "missed"

    def _is_right(self, task: RoutingTask, routed: Routed) -> bool:
        """A case may accept other Skills as well."""
        return routed.to is not None and (routed.to == self._alias or _expects(task, routed.to))


def _offers(router: Router, text: str) -> list[str]:
    return [each.skill.alias for each in router.route(text).candidates]


def _expects(task: RoutingTask, *aliases: str) -> bool:
    """Whether the task names one of these Skills: by alias, without its plugin, or by identity."""
    names = set()
    for alias in aliases:
        names |= {alias.lower(), alias.lower().rpartition(":")[2], identity_of(alias)}
    return any(name.lower() in names for name in task.expect)


def _is_ahead(one: Routed, other: Routed) -> bool:
    """A higher score alone changes nothing that a user sees."""
    return _standing(one) > _standing(other) and round(one.score - other.score, 4) >= _STEP


def _standing(routed: Routed) -> tuple[bool, bool, int]:
    """Selected, then offered beside others, then placed among the contenders."""
    place = min(routed.rank or _CONTENDERS + 1, _CONTENDERS + 1)
    return routed.among == 1, routed.among is not None, -place


def _verdict(
    checked: Sequence[Check], tasks: Sequence[TaskResult], controls: Controls, measurable: bool
) -> tuple[Verdict, list[str]]:
    """The verdict and its reasons. A check that the base failed too is not held against it."""
    failed = [check for check in checked if check.candidate == "fail" and check.baseline != "fail"]
    losses = []
    if lost := sum(task.effect == "lost" for task in tasks):
        losses.append(f"The candidate loses {plural(lost, 'task')} that the base had.")
    for owner, count in Counter(taken.owner for taken in controls.taken).items():
        whose = f"from {owner}" if owner else "that no Skill should be offered for"
        losses.append(f"The candidate takes {plural(count, 'task')} {whose}.")
    if failed:
        return "blocked", [*(f"The {c.id} check fails: {c.detail}." for c in failed), *losses]
    if losses:
        return "regressed", losses
    if not measurable:
        return "inconclusive", [
            "The change is not measurable offline: routing reads only SKILL.md's description, "
            "triggers and body, and no script is run. Read the diff."
        ]
    if edgy := sum(task.effect == "borderline" for task in tasks):
        return "inconclusive", [
            f"The change tips {plural(edgy, 'task')} that any edit could tip, as the score hardly "
            "moves. Read the diff."
        ]
    seen = Counter(task.effect for task in tasks if task.held_out)
    said = {
        effect: reason.format(plural(seen[effect], "held-out task"))
        for effect, reason in _REASONS.items()
        if seen[effect]
    }
    if seen["won"] or seen["closer"] > seen["further"]:
        gains = [said[effect] for effect in _GAINS if effect in said]
        return "improved", [*gains, "It loses no task, and takes none from another Skill."]
    return "inconclusive", [*said.values()] or [
        "No task is held out, so no gain can be shown. That needs three tasks: "
        "add sessions, or your own tasks with --cases."
    ]


def _reach(tasks: Sequence[TaskResult], alias: str) -> list[str]:
    """What a new Skill does to the past requests that it was written for."""
    if not tasks:
        return ["No past request was given to try it on."]
    reached = [task for task in tasks if task.candidate.to == alias]
    reasons = [f"{len(reached)} of {plural(len(tasks), 'past request')} would now reach it."]
    for rival, count in Counter(task.baseline.to for task in reached if task.baseline.to).items():
        reasons.append(f"It takes {count} of them from {rival}.")
    if len(reasons) == 1:
        reasons.append("It takes no request from another Skill.")
    return reasons


def _coverage(change: SkillChange, evidence: Evidence) -> Iterator[Coverage]:
    remarks = [item for item in evidence.scored if item.kind in (Kind.FAILURE, Kind.CORRECTION)]
    old, new = (
        terms_of(" ".join(file.text or "" for file in tree.values()) if remarks else "")
        for tree in (change.base, change.result)
    )
    for item in remarks:
        if terms := terms_of(without_markers(item.excerpt or item.file or item.error or "")):
            yield Coverage(
                id=item.id,
                kind=item.kind,
                terms=len(terms),
                baseline=len(terms & old),
                candidate=len(terms & new),
            )
