"""`ak redact`."""

from collections import Counter
from typing import Annotated

import typer

from agentkit.core.files import read_input
from agentkit.core.redaction import load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.redaction import CATEGORIES
from agentkit.sdk.text import plural

_LARGEST_INPUT = 16 << 20


def redact(
    file: Annotated[str, typer.Argument(help="A UTF-8 file, or - for standard input.")] = "-",
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Remove only this; repeatable. One of: {', '.join(CATEGORIES)}."
        ),
    ] = None,
) -> None:
    """Print a text with secrets, emails, paths, addresses, URLs and code removed.

    The rules that matched are listed on standard error. The file is left as it is.
    """
    if not set(category or ()) <= set(CATEGORIES):
        message = f"--category must be one of: {', '.join(CATEGORIES)}."
        raise AkError("validation_failed", message, Exit.USAGE)
    redactor = load_redactor(*category or ())
    result = redactor.redact(read_input(file, _LARGEST_INPUT, "redact.invalid_input", Exit.USAGE))
    counts = sorted(Counter((found.category, found.rule) for found in result.removed).items())
    if out.json:
        removed = [{"category": kind, "rule": rule, "count": n} for (kind, rule), n in counts]
        out.envelope("redact", {"text": result.text, "removed": removed})
        return
    if out.stream.isatty():
        out.lines([result.text.replace("\r\n", "\n").removesuffix("\n")])
    else:
        # As a filter it changes nothing but what it removes, line endings included.
        out.stream.buffer.write(result.text.encode())
    if not counts:
        out.note("Nothing to remove.")
        return
    out.note(f"Removed {plural(len(result.removed), 'span')}:")
    for (kind, rule), n in counts:
        out.note(f"{n:>5}  {kind:<8} {rule}")
