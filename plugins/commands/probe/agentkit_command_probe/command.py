"""`ak eval host`: what `ak eval routing` measures, for the choices of a host's own model."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Annotated, Any, NamedTuple

import typer

from agentkit import (
    Case,
    Measurement,
    Tally,
    Trial,
    agreement_interval,
    load_cases,
    measure_routing,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Heading, Progress, out, table, width
from agentkit.sdk.system import is_terminal
from agentkit.sdk.text import one_line, plural
from agentkit_command_probe.asking import HostProbe

_MOST_SHOWN = 10
_Percent = Annotated[
    float | None, typer.Option(min=0, max=100, metavar="PERCENT", help="Fail if it is missed.")
]


class HostMeasurement(NamedTuple):
    arms: tuple[Measurement, ...]
    """Without the hook's note; and then with it, if they were compared."""
    errors: tuple[tuple[int, str], ...]
    """The case's line and the cause, for each request that got no answer. No rate counts these."""


def measure_host(
    probe: HostProbe,
    cases: Mapping[int, Case],
    *,
    runs: int = 1,
    compare_hook: bool = False,
    confirm: Callable[[int], None] = lambda requests: None,
    progress: Progress | None = None,
) -> HostMeasurement:
    """Put each case to the host. `confirm` is first told how many requests that takes."""
    routed, hooks = measure_routing(probe.router, cases), [False, True][: 1 + compare_hook]
    planned = [(trial, hook) for trial in routed.trials * runs for hook in hooks]
    confirm(len(planned))
    answers = probe.ask([(trial.intent, hook) for trial, hook in planned], progress)
    arms: list[list[Trial]] = [[] for _ in hooks]
    errors = []
    for (trial, hook), (loaded, error) in zip(planned, answers, strict=True):
        if error:
            errors.append((trial.line, error))
        else:
            arms[hook].append(replace(trial, offered=loaded, confidence=None))
    return HostMeasurement(tuple(replace(routed, trials=(*arm,)) for arm in arms), tuple(errors))


def ask(
    host: Annotated[str, typer.Argument(help="claude-code or codex.")],
    cases: Annotated[str, typer.Argument(help="The cases, as `ak eval routing` takes them.")],
    skill: Annotated[
        str, typer.Option(metavar="NAME", help="The Skill that a trigger set is for.")
    ] = "",
    runs: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="Runs of each case.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, max=16, metavar="N", help="Requests at once.")] = 4,
    timeout: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="Seconds for each.")
    ] = 120,
    compare_hook: Annotated[
        bool, typer.Option("--compare-hook", help="Also ask with the hook's note.")
    ] = False,
    min_top1: _Percent = None,
    min_top3: _Percent = None,
    max_false_offers: _Percent = None,
) -> None:
    """Ask your own host which Skill its model loads for each case, on your account.

    It says how many requests that takes, and asks first. No tool runs, and no session is kept.
    """
    probe = HostProbe(host, jobs, timeout)
    read, uninstalled = load_cases(cases, skill, host)
    if uninstalled:
        message = f"The cases are for Skills that {probe.host.title} does not load from here."
        raise AkError("eval.cases_invalid", message, Exit.USAGE, "Install them first.")

    def confirm(requests: int) -> None:
        cost = f"This sends {plural(requests, 'request')} to {probe.host.title}, on your account."
        if out.yes:
            out.note(cost)
        elif out.json or out.no_interactive or not is_terminal(sys.stdin):
            raise AkError("eval.confirmation_required", cost, Exit.USAGE, "Add --yes to go ahead.")
        elif not typer.confirm(f"{cost} Go ahead?", err=True):
            raise AkError("cancelled", "Cancelled. Nothing was sent.")

    with out.progress(f"Asking {probe.host.title}") as progress:
        arms, errors = measure_host(
            probe, read, runs=runs, compare_hook=compare_hook, confirm=confirm, progress=progress
        )
    shortfalls = [*arms[0].shortfalls(min_top1, min_top3, max_false_offers)]
    shortfalls += [f"{plural(len(errors), 'request')} got no answer."] * bool(errors)
    first, *others = (_rates(arm) | {"misses": list(map(asdict, arm.misses))} for arm in arms)
    document = {
        "schema": "agentkit.host-eval/v1",
        "host": probe.host.name,
        "requests": len(errors) + sum(len(arm.trials) for arm in arms),
        **first,
        "withHook": next(iter(others), None),
        "errors": [{"line": line, "error": error} for line, error in errors],
        "passed": not shortfalls,
        "shortfalls": shortfalls,
        "warnings": [warning.to_json() for warning in arms[0].warnings],
    }
    out.warn(*arms[0].warnings)
    out.result("eval.routing", document, _report(HostMeasurement(arms, errors), shortfalls))
    if shortfalls:
        raise SystemExit(Exit.FAILURE)


def _rates(arm: Measurement) -> dict[str, Any]:
    """Each rate with its 95% interval, which allows for the runs of one case being alike."""
    rates = {}
    for key, rate, positive in (("top1", arm.top1, True), ("falseOffers", arm.false_offers, False)):
        trials = [trial for trial in arm.trials if bool(trial.expected) == positive]
        asked = Counter(trial.intent for trial in trials)
        counted = Counter(trial.intent for trial in trials if trial.right == positive)
        tallies = Counter(Tally(counted[case], times) for case, times in asked.items())
        interval = [round(100 * end, 2) for end in agreement_interval(tallies)] if trials else None
        percent = rate.percent and round(rate.percent, 2)
        rates[key] = rate._asdict() | {"percent": percent, "interval": interval}
    return rates


def _report(measured: HostMeasurement, shortfalls: list[str]) -> Iterator[str]:
    cell = "{percent:.1f}% ({cases} of {of}; {interval[0]:.0f} to {interval[1]:.0f})"
    yield from table(
        ("With 95% intervals", "Right Skill loaded", "False loads"),
        (
            (
                label,
                *(cell.format_map(rate) if rate["of"] else "-" for rate in _rates(arm).values()),
            )
            for label, arm in zip(("Without the hook", "With it"), measured.arms, strict=False)
        ),
    )
    misses, most = Counter(measured.arms[0].misses), None if out.verbose else _MOST_SHOWN
    if misses:
        yield from ("", Heading("Misses without the hook"))
    for trial, times in misses.most_common(most):
        yield one_line(f"line {trial.line}: {trial.intent}", width())
        expected, loaded = " or ".join(trial.expected), " and ".join(trial.offered)
        wanted = f"not {trial.rejected[0]}" if trial.rejected else expected or "nothing"
        yield f"  expected {wanted}, loaded {loaded or 'nothing'} in {plural(times, 'run')}"
    if most and len(misses) > most:
        yield f"... and {len(misses) - most} more; --verbose lists them all."
    if shortfalls:
        yield from ("", *(Heading(f"Failed: {shortfall}") for shortfall in shortfalls))
        yield from (f"  line {line}: {error}" for line, error in measured.errors[:most])
