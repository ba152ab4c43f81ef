"""`ak eval routing`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from agentkit.core.catalog.places import CLAUDE_CODE
from agentkit.core.cli.options import IncludeInternal, KitsDir, Runtime
from agentkit.core.routing.cases import read_cases
from agentkit.features.route.measure import CONFIDENCES, Measurement, Rate, Trial, measure_routing
from agentkit.features.route.route_output import load_router
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import Heading, out, table, width
from agentkit.sdk.text import one_line, plural

_MOST_CONFUSIONS = 5
_MOST_MISSES = 10


def _percent(help: str) -> object:
    return typer.Option(min=0, max=100, metavar="PERCENT", help=help)


def routing(
    cases: Annotated[str, typer.Argument(help="A JSON Lines file, or - for standard input.")],
    min_top1: Annotated[float | None, _percent("Fail if Top-1 is lower.")] = None,
    min_top3: Annotated[float | None, _percent("Fail if Top-3 is lower.")] = None,
    max_false_offers: Annotated[float | None, _percent("Fail if false offers are higher.")] = None,
    include_internal: IncludeInternal = False,
    runtime: Runtime = CLAUDE_CODE,
    kits_dir: KitsDir = None,
) -> None:
    """Measure routing on your own cases.

    Each line is like {"intent": "review my PR", "expect": ["code-review"]}. An empty "expect"
    means that no Skill should be offered. Exits 1 if a threshold is missed, 2 for a bad case.
    """
    read = read_cases(cases)
    router = load_router(runtime, kits_dir, include_internal)
    with out.progress("Routing cases") as progress:
        measured = measure_routing(router, read, progress)
    shortfalls = measured.shortfalls(min_top1, min_top3, max_false_offers)
    out.warn(*measured.warnings)
    out.result("eval.routing", _document(measured, shortfalls), _report(measured, shortfalls))
    if shortfalls:
        raise SystemExit(Exit.FAILURE)


def _document(measured: Measurement, shortfalls: Sequence[str]) -> dict[str, object]:
    def rate(counted: Rate) -> dict[str, object]:
        return {**counted._asdict(), "percent": counted.percent and round(counted.percent, 2)}

    return {
        "schema": "agentkit.routing-eval/v1",
        "cases": len(measured.trials),
        "top1": rate(measured.top1),
        "top3": rate(measured.top3),
        "falseOffers": rate(measured.false_offers),
        "precision": {level: rate(measured.precision(level)) for level in CONFIDENCES},
        "confusions": [confusion._asdict() for confusion in measured.confusions],
        "misses": [asdict(trial) for trial in measured.misses],
        "passed": not shortfalls,
        "shortfalls": shortfalls,
        "warnings": [warning.to_json() for warning in measured.warnings],
    }


def _report(measured: Measurement, shortfalls: Sequence[str]) -> Iterator[str]:
    rates = {"Top-1": measured.top1, "Top-3": measured.top3, "False offers": measured.false_offers}
    rates |= {f"Right when {level}": measured.precision(level) for level in CONFIDENCES}
    yield from table(
        (plural(len(measured.trials), "case"), "  Rate", "Cases"),
        (
            (label, f"{r.percent:5.1f}%", f"{r.cases} of {r.of}")
            for label, r in rates.items()
            if r.of
        ),
    )
    if confusions := measured.confusions[:_MOST_CONFUSIONS]:
        yield ""
        yield from table(
            ("Expected", "Offered instead", "Cases"),
            ((expected, offered, str(cases)) for expected, offered, cases in confusions),
        )
    if measured.misses:
        yield ""
        yield from _misses(measured.misses)
    if shortfalls:
        yield ""
        yield from (Heading(f"Failed: {shortfall}") for shortfall in shortfalls)


def _misses(misses: Sequence[Trial]) -> Iterator[str]:
    shown = misses if out.verbose else misses[:_MOST_MISSES]
    yield Heading("Misses")
    for trial in shown:
        yield one_line(f"line {trial.line}: {trial.intent}", width())
        offered = trial.offered[0] if trial.offered else "nothing"
        yield f"  expected {' or '.join(trial.expected) or 'nothing'}, offered {offered}"
    if len(shown) < len(misses):
        yield f"... and {len(misses) - len(shown)} more; --verbose lists them all."
    yield 'To see why: ak skills route --explain "<intent>"'
