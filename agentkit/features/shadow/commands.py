"""`ak eval decision`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentkit.core.plugins import CONSUMERS, PluginError, guard, load
from agentkit.features.shadow.inquiry import validate
from agentkit.features.shadow.request import (
    DecisionRequest,
    example_request,
    find_consumer,
    read_request,
)
from agentkit.features.shadow.request_help import request_fields
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out, wrap
from agentkit.sdk.system import quote
from agentkit.sdk.text import byte_size, plural

if TYPE_CHECKING:
    from agentkit.features.shadow.batch import BatchSummary

_RESUME = "Run the same command again to go on from here."


def describe_profiles() -> str:
    """The end of `--help`: every installed consumer's fields."""
    consumers = load(CONSUMERS)
    lines = ["Installed consumers (? marks an optional field):"]
    for consumer in consumers.declarations:
        size = byte_size(consumer.max_request_bytes)
        about = consumer.problem or consumer.description
        lines += ["", *wrap(f"{consumer.name} (up to {size}): {about}", "  ", "  ")]
        try:
            with guard("consumer", consumer.name, quote=True):
                for place, allowed in [] if consumer.problem else request_fields(consumer):
                    lines += wrap(f"{place}: {allowed}", " " * 4, " " * 8)
        except PluginError as error:
            lines += wrap(f"Its plugin failed: {error.why}", " " * 4)
    if not consumers.declarations:
        lines.append("  None. Each is a plugin, such as agentkit-consumer-fix-complexity.")
    for warning in consumers.warnings:
        lines += ["", *wrap(warning.message, "  ")]
    return "\n".join(lines)


def decision(
    request: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The request, or - for standard input.")
    ] = None,
    validate_only: Annotated[
        bool,
        typer.Option(
            "--validate-only",
            help="Only check that every provider could take it. Reads no settings, sends nothing.",
        ),
    ] = False,
    show: Annotated[
        bool,
        typer.Option("--show-request", help="Print what would be sent, and send nothing."),
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this model of your provider instead.")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="CONSUMER", help="Print a valid request.")
    ] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="FILE", help="Run a file with one request a line.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where a batch's results go. An earlier run is resumed."),
    ] = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="A batch's requests at a time.")
    ] = 8,
    retry_unavailable: Annotated[
        bool,
        typer.Option("--retry-unavailable", help="On resuming, send again what had failed."),
    ] = False,
) -> None:
    """Ask a decision model what it would have decided, and compare that with your rules.

    A request is a JSON object with `consumer`, `state` and `legacy` (your rules' answers, which
    are never sent and always stay the effective decision). It may also have an `id`, and your own
    answers as `expected`; neither is sent. Nothing is sent until you opt in: see
    `ak config status`.

    Put only short, normalized facts in `state`: never source files, transcripts, credentials or
    personal data. Redaction is a second line of defence. A result shows agreement on your
    input, not which answer is correct.
    """
    if [request, example, batch].count(None) != 2:
        raise _usage("Give exactly one of a request file, --batch and --example.")
    if batch is None and (output or retry_unavailable):
        raise _usage("--output and --retry-unavailable need --batch.")
    if show and (request is None or validate_only):
        raise _usage("--show-request takes one request file, and no --validate-only.")
    if example is not None:
        consumer = find_consumer(example, load(CONSUMERS))
        return _print_json("eval.decision.example", example_request(consumer))
    if batch is None:
        return _run_one(read_request(str(request)), validate_only, show, model)
    from agentkit.features.shadow.batch import run_batch, validate_batch

    if validate_only:
        summary, output = validate_batch(batch), None
    elif output is None or output == Path("-"):
        raise _usage("--batch needs --output, the file for its results.")
    else:
        out.interruption = AkError("cancelled", "Cancelled.", remedy=_RESUME)
        with out.progress("Comparing") as progress:
            summary = run_batch(
                batch,
                output,
                concurrency=concurrency,
                retry_unavailable=retry_unavailable,
                progress=progress,
                model=model,
            )
    return _print_summary(summary, output)


def _run_one(request: DecisionRequest, validate_only: bool, show: bool, model: str | None) -> None:
    if validate_only:
        result = validate(request)
    else:  # only these two read the settings, whose parser is slow to import
        from agentkit.features.shadow.comparison import compare, show_request

        if show:
            shown = show_request(request, model=model)
            out.warn(*shown.warnings)
            return _print_json("eval.decision.request", shown.model_dump(mode="json"))
        result = compare(request, model=model)
    out.warn(*result.warnings)
    _print_json("eval.decision", result.to_json())
    raise SystemExit(Exit.FAILURE if result.status == "unavailable" else Exit.OK)


def _print_summary(summary: BatchSummary, output: Path | None) -> None:
    out.warn(*summary.warnings)
    whole = {"output": output and str(output.absolute()), "total": sum(summary.statuses.values())}
    data = whole | summary.model_dump(mode="json")
    out.result("eval.decision.batch", data, _summary_lines(summary, output))
    if "unavailable" in summary.statuses:
        raise SystemExit(Exit.FAILURE)


def _summary_lines(summary: BatchSummary, output: Path | None) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    resumed = f" ({summary.resumed:,} from an earlier run)" if summary.resumed else ""
    yield from wrap(f"{plural(sum(summary.statuses.values()), 'request')}{resumed}: {counts}.")
    for setback in summary.setbacks:
        yield f"  {setback.total:,} {setback.reason}, first at line {setback.first_line}"
        yield from wrap(setback.detail, " " * 4)
    if output and "unavailable" in summary.statuses:
        yield "To try the unavailable ones again, add --retry-unavailable."
    if output and "completed" in summary.statuses:
        yield f"Next: ak eval report {quote(str(output))}"


def _usage(message: str) -> AkError:
    return AkError("validation_failed", message, Exit.USAGE, "See `ak eval decision --help`.")


def _print_json(kind: str, data: object) -> None:
    """Without `--json` it is JSON too, only without the envelope."""
    out.result(kind, data, json.dumps(data, indent=2).splitlines())
