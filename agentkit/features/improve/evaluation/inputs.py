"""What an evaluation is given: a change, the tasks to route, and what the user remarked."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from agentkit.core.catalog.tree import Tree
from agentkit.core.records import JsonModel
from agentkit.core.routing.cases import read_cases
from agentkit.features.doctor import Finding
from agentkit.features.sessions import Evidence, without_markers
from agentkit.sdk.evidence import Kind


@dataclass(frozen=True, kw_only=True)
class Change:
    """A Skill before and after a draft."""

    alias: str
    base: Tree
    candidate: Tree
    candidate_id: str = ""
    evidence_digest: str = ""
    fork_alias: str | None = None
    """The alias that the candidate will have, if it is to stand beside the original."""
    gated: tuple[Finding, ...] | None = None
    """The findings, if the change has just passed the gate: its text is not searched again."""


class Task(JsonModel):
    """A request to route."""

    id: str
    text: str
    held_out: bool
    """The brief did not show it."""
    source: Literal["evidence", "cases"] = "evidence"
    expect: tuple[str, ...] = ()
    """For a case, the Skills that may answer it. Evidence is always about the changed Skill."""


class Remark(NamedTuple):
    """A failure or a correction, as words that the Skill may or may not mention."""

    id: str
    kind: str
    text: str


def evidence_tasks(evidence: Evidence) -> tuple[tuple[Task, ...], tuple[Remark, ...]]:
    tasks = (Task(id=task.id, text=task.text, held_out=task.held_out) for task in evidence.tasks)
    remarks = (
        Remark(item.id, item.kind, without_markers(item.excerpt or item.file or item.error or ""))
        for item in evidence.scored
        if item.kind in (Kind.FAILURE, Kind.CORRECTION)
    )
    return tuple(tasks), tuple(remarks)


def read_tasks(cases: Path) -> tuple[Task, ...]:
    """The author's own tasks. No brief shows them, so they count as held out."""
    return tuple(
        Task(id=f"case {line}", text=case.intent, held_out=True, source="cases", expect=case.expect)
        for line, case in read_cases(str(cases), "evolve.cases_invalid").items()
    )
