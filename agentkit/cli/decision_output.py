"""One comparison, run and printed. Scripts call it often, so it needs no typer."""

from __future__ import annotations

import json

from agentkit.cli.output import out
from agentkit.decision.request import read_request
from agentkit.decision.shadow import compare, validate
from agentkit.errors import Exit


def compare_and_print(source: str, *, validate_only: bool) -> Exit:
    """The result is JSON with or without `--json`, and on stdout even when it is unavailable."""
    request = read_request(source)
    result = validate(request) if validate_only else compare(request)
    data = result.to_json()
    out.warn(*result.warnings)
    out.result("eval.decision", data, json.dumps(data, indent=2).splitlines())
    return Exit.FAILURE if result.status == "unavailable" else Exit.OK
