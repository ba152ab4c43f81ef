"""One comparison, run and printed. Scripts call it often, so it needs no typer."""

from __future__ import annotations

import json

from agentkit.cli.output import out
from agentkit.decision.request import INVALID, MAX_REQUEST_BYTES, parse_request
from agentkit.decision.shadow import compare, validate
from agentkit.errors import Exit
from agentkit.files import read_input


def compare_and_print(source: str, *, validate_only: bool) -> Exit:
    """The result is JSON with or without `--json`, and on stdout even when it is unavailable."""
    request = parse_request(read_input(source, MAX_REQUEST_BYTES, INVALID))
    result = validate(request) if validate_only else compare(request)
    data = result.to_json()
    out.warn(*result.warnings)
    out.result("eval.decision", data, json.dumps(data, indent=2).splitlines())
    return Exit.FAILURE if result.status == "unavailable" else Exit.OK
