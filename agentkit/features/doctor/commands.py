"""`ak skills doctor`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

from agentkit.core.cli.app import KitsDir, Runtime
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.features.doctor.diagnosis import Diagnosis, diagnose
from agentkit.features.doctor.problems import Problem
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import Heading, out, wrap
from agentkit.sdk.text import plural

_SHOWN_OF_A_KIND = 5


def doctor(
    folder: Annotated[
        str | None, typer.Argument(help="Check every Skill in or below this folder.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on warnings too.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every finding, notes included.")
    ] = False,
    context_tokens: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help="The context, if not your model's."),
    ] = None,
    runtime: Runtime = DEFAULT_HOST,
    kits_dir: KitsDir = None,
) -> None:
    """Find what keeps Skills from loading, being listed or being chosen, worst first.

    Changes no Skill. Exits 1 if there is an error.
    """
    with out.progress("Checking Skills") as progress:
        found = diagnose(
            under=folder,
            runtime=runtime,
            kits_dir=kits_dir,
            context_tokens=context_tokens,
            progress=progress,
        )
    out.result("skills.doctor", _document(found), _lines(found, everything))
    if found.count("error") or (strict and found.count("warning")):
        raise SystemExit(Exit.FAILURE)


def _document(found: Diagnosis) -> dict[str, object]:
    fields = ("code", "severity", "message", "remedy", "skills", "paths")
    return {
        "schema": "agentkit.skill-doctor/v1",
        "skills": found.skills,
        "errors": found.count("error"),
        "warnings": found.count("warning"),
        "notes": found.count("note"),
        "listing": asdict(found.listing),
        "findings": [{name: getattr(each, name) for name in fields} for each in found.problems],
    }


def _lines(found: Diagnosis, everything: bool) -> Iterator[str]:
    left_out = 0
    for kind, group in groupby(found.problems, key=lambda problem: problem.kind):
        problems = list(group)
        most = 0 if kind.severity == "note" else _SHOWN_OF_A_KIND
        shown = problems if everything else problems[:most]
        left_out += len(problems) - len(shown)
        if shown:
            counted = f"{len(shown)} of {len(problems):,}" if shown != problems else len(shown)
            yield Heading(f"{kind.severity}: {kind.title} ({counted})")
            yield from _with_remedies(shown)
            yield ""
    counts = (plural(found.count(severity), severity) for severity in ("error", "warning", "note"))
    yield f"Checked {plural(found.skills, 'Skill')}: {', '.join(counts)}."
    if 0 < (use := found.listing).characters <= use.budget:
        yield f"The host's listing of Skills takes {use.characters / use.budget:.0%} of its budget."
    if use.undescribed:
        names = ": " + ", ".join(use.undescribed) if everything else "; --all names them"
        yield from wrap(
            f"Its model sees {plural(len(use.undescribed), 'Skill')} by name alone{names}."
        )
    if left_out:
        yield f"--all shows {left_out:,} more."


def _with_remedies(problems: Sequence[Problem]) -> Iterator[str]:
    for remedy, alike in groupby(problems, key=lambda problem: problem.remedy):
        for problem in alike:
            yield from wrap(problem.message, "  ", "    ")
        yield from wrap(remedy, "  Fix: ")
