"""`ak skills route`, with options."""

from __future__ import annotations

from typing import Annotated

import typer

from agentkit.core.catalog.places import CLAUDE_CODE
from agentkit.core.cli.options import IncludeInternal, KitsDir, Runtime
from agentkit.core.files import open_input
from agentkit.core.routing.router import Router, check_limit
from agentkit.features.route.batch import INVALID, route_lines
from agentkit.features.route.document import route_json
from agentkit.features.route.route_output import load_router, route_and_print
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out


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
    runtime: Runtime = CLAUDE_CODE,
    kits_dir: KitsDir = None,
) -> None:
    """Find the Skill that fits a request, or confirm one by name."""
    most = None if limit is None else int(limit) if limit.isdecimal() and len(limit) < 9 else 0
    if batch is None:
        status = route_and_print(
            intent or [],
            explicit=explicit,
            limit=most,
            runtime=runtime,
            kits_dir=kits_dir,
            include_internal=include_internal,
            explain=explain,
        )
    elif intent or explicit is not None or explain:
        raise AkError(INVALID, "--batch takes no intent, --explicit or --explain.", Exit.USAGE)
    else:
        check_limit(most)
        status = _route_batch(batch, load_router(runtime, kits_dir, include_internal), most)
    raise SystemExit(status)


def _route_batch(source: str, router: Router, limit: int | None) -> int:
    status = Exit.OK
    with open_input(source, INVALID, Exit.USAGE) as lines:
        for answer in route_lines(router, lines, limit):
            out.envelope("skills.route", route_json(answer))
            for error in answer.errors:
                status = max(status, Exit.USAGE if error.code == INVALID else Exit.FAILURE)
    return status
