"""`ak eval routing`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from agentkit.core import resolve
from agentkit.core.cli.app import AsHost, IncludeInternal, KitsDir, Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.plugins import COMMANDS, load
from agentkit.core.records import plain
from agentkit.core.routing.router import Router
from agentkit.features.route.measure import (
    CONFIDENCES,
    Measurement,
    Rate,
    Trial,
    load_cases,
    measure_routing,
)
from agentkit.features.route.output import load_router
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Heading, out, table, width
from agentkit.sdk.text import one_line, plural

_MOST_CONFUSIONS = 5
_MOST_MISSES = 10


def _percent(help: str) -> object:
    return typer.Option(min=0, max=100, metavar="PERCENT", help=help)


def routing(
    cases: Annotated[str, typer.Argument(help="A file or folder, or - for standard input.")],
    min_top1: Annotated[float | None, _percent("Fail if Top-1 is lower.")] = None,
    min_top3: Annotated[float | None, _percent("Fail if Top-3 is lower.")] = None,
    max_false_offers: Annotated[float | None, _percent("Fail if false offers are higher.")] = None,
    skill: Annotated[
        str, typer.Option(metavar="NAME", help="The Skill that a trigger set is for.")
    ] = "",
    include_internal: IncludeInternal = False,
    as_host: AsHost = False,
    runtime: Runtime = DEFAULT_HOST,
    kits_dir: KitsDir = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this host's own model instead.")
    ] = None,
    runs: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="With --host: runs of each case.")
    ] = 1,
    jobs: Annotated[
        int, typer.Option(min=1, max=16, metavar="N", help="With --host: requests at once.")
    ] = 4,
    timeout: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="With --host: seconds each.")
    ] = 120,
    compare_hook: Annotated[
        bool, typer.Option("--compare-hook", help="With --host: also ask with the hook's note.")
    ] = False,
) -> None:
    """Measure routing on your own cases.

    Each line is like {"intent": "review my PR", "expect": ["code-review"]}. An empty "expect"
    means that no Skill should be offered. evals.json, trigger sets and plugin eval folders are read
    too. Exits 1 if a threshold is missed, 2 for a bad case.
    """
    if host:
        if not (probe := load(COMMANDS).by_name.get("eval host")):
            raise AkError("plugin.not_installed", "--host needs the agentkit-command-probe plugin.")
        limits = min_top1, min_top3, max_false_offers
        resolve(probe.function)(host, cases, skill, runs, jobs, timeout, compare_hook, *limits)
        return
    if compare_hook or runs > 1:
        raise AkError("validation_failed", "--runs and --compare-hook need --host.", Exit.USAGE)
    read, around = load_cases(cases, skill, runtime)
    if around:
        out.note(f"Routing among the repository's {plural(len(around), 'Skill')}.")
    router = (
        Router.over(around) if around else load_router(runtime, kits_dir, include_internal, as_host)
    )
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

    def miss(trial: Trial) -> dict[str, object]:
        return {k: v for k, v in vars(trial).items() if v or k not in ("rejected", "file")}

    return {
        "schema": "agentkit.routing-eval/v1",
        "cases": len(measured.trials),
        "top1": rate(measured.top1),
        "top3": rate(measured.top3),
        "falseOffers": rate(measured.false_offers),
        "precision": {level: rate(measured.precision(level)) for level in CONFIDENCES},
        "confusions": plain(measured.confusions),
        "misses": list(map(miss, measured.misses)),
        "passed": not shortfalls,
        "shortfalls": shortfalls,
        "warnings": plain(measured.warnings),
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
        place = f"{shorten(trial.file)}:{trial.line}" if trial.file else f"line {trial.line}"
        yield one_line(f"{place}: {trial.intent}", width() + len(place) * bool(trial.file))
        offered = trial.offered[0] if trial.offered else "nothing"
        other = f"not {' or '.join(trial.rejected)}" if trial.rejected else "nothing"
        yield f"  expected {' or '.join(trial.expected) or other}, offered {offered}"
    if len(shown) < len(misses):
        yield f"... and {len(misses) - len(shown)} more; --verbose lists them all."
    yield 'To see why: ak skills route --explain "<intent>"'
