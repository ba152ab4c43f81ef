"""`ak skills route` with options, batches included."""

import json
from typing import Annotated

import typer

from agentkit.core.cli.app import AsHost, IncludeInternal, KitsDir, Runtime
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.routing.router import Router, check_limit
from agentkit.core.routing.scoring import Route
from agentkit.features.route.output import (
    load_router,
    route_and_print,
    route_json,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.inputs import read_lines
from agentkit.sdk.output import out

INVALID = "route.invalid_request"
_MAX_LINE_BYTES = 1024 * 1024


def route(
    intent: Annotated[
        list[str] | None, typer.Argument(help="What you want to do, in your own words.")
    ] = None,
    explicit: Annotated[
        str | None, typer.Option(metavar="NAME", help="Confirm this Skill instead of inferring.")
    ] = None,
    limit: Annotated[
        str | None, typer.Option(metavar="N", help="List up to N Skills that fit (1 to 20).")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each term's part, and what decided.")
    ] = False,
    batch: Annotated[
        str | None,
        typer.Option(metavar="FILE", help='Route JSON lines with "intent"; - is standard input.'),
    ] = None,
    include_internal: IncludeInternal = False,
    as_host: AsHost = False,
    runtime: Runtime = DEFAULT_HOST,
    kits_dir: KitsDir = None,
) -> None:
    """Find the Skill that fits a request, or confirm one by name."""
    most = None if limit is None else _parse_limit(limit)
    if batch is None:
        status = route_and_print(
            intent or [],
            explicit=explicit,
            limit=most,
            runtime=runtime,
            kits_dir=kits_dir,
            include_internal=include_internal,
            as_host=as_host,
            explain=explain,
        )
    elif intent or explicit is not None or explain:
        raise AkError(INVALID, "--batch takes no intent, --explicit or --explain.", Exit.USAGE)
    else:
        check_limit(most)
        router = load_router(runtime, kits_dir, include_internal, as_host)
        status = _route_batch(batch, router, most)
    raise SystemExit(status)


def _parse_limit(text: str) -> int:
    """Not left to typer, whose error has another code than a limit that is out of range."""
    try:
        return int(text)
    except ValueError:
        raise AkError(INVALID, "--limit takes a whole number.", Exit.USAGE) from None


def _route_batch(source: str, router: Router, limit: int | None) -> int:
    """Answer each line as it is read. A bad one gives an `error`, so that answers stay in step."""
    status = Exit.OK
    for number, line in read_lines(source, _MAX_LINE_BYTES, INVALID, Exit.USAGE):
        try:
            answer = router.route(_intent(line), limit=limit)
        except AkError as error:
            answer = Route("error", errors=(Notice(INVALID, f"Line {number}: {error.message}"),))
            status = Exit.USAGE
        out.envelope("skills.route", route_json(answer))
        status = max(status, Exit.FAILURE if answer.errors else Exit.OK)
    return status


def _intent(line: bytes) -> str:
    try:
        request = json.loads(line.decode())
    except UnicodeDecodeError:
        raise AkError(INVALID, "It is not UTF-8 text.") from None
    except (ValueError, RecursionError):
        raise AkError(INVALID, "It is not JSON.") from None
    intent = request.get("intent") if isinstance(request, dict) else None
    if not isinstance(intent, str):
        raise AkError(INVALID, 'It is not an object with the string "intent".')
    return intent
