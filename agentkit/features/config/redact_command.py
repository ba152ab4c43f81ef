"""`ak redact`."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.files import read_input
from agentkit.core.redaction import Redacted, Redactor, load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.redaction import CATEGORIES
from agentkit.sdk.text import plural

_LARGEST_INPUT = 16 << 20
# Characters that are scanned at once, and how far past a cut the scan looks.
_PIECE, _LOOKAHEAD = 1 << 19, 1 << 13


def redact(
    file: Annotated[str, typer.Argument(help="A UTF-8 file, or - for standard input.")] = "-",
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Remove only this; repeatable. One of: {', '.join(CATEGORIES)}."
        ),
    ] = None,
) -> None:
    """Print a text without its secrets, personal numbers, emails, paths, addresses, URLs and code.

    The rules that matched are listed on standard error. The file is left as it is.
    """
    if not set(category or ()) <= set(CATEGORIES):
        message = f"--category must be one of: {', '.join(CATEGORIES)}."
        raise AkError("validation_failed", message, Exit.USAGE)
    redactor = load_redactor(*category or ())
    text = read_input(file, _LARGEST_INPUT, "redact.invalid_input", Exit.USAGE)
    safe, tally = bytearray(), Counter[tuple[str, str]]()
    for piece in _redact_pieces(redactor, text):
        safe += piece.text.encode()
        tally.update((found.category, found.rule) for found in piece.removed)
    del text  # it may take four bytes a character
    counts = sorted(tally.items())
    if out.json:
        removed = [{"category": kind, "rule": rule, "count": n} for (kind, rule), n in counts]
        out.envelope("redact", {"text": safe.decode(), "removed": removed})
        return
    if out.stream.isatty():
        out.lines([safe.decode().replace("\r\n", "\n").removesuffix("\n")])
    else:
        # As a filter it changes nothing but what it removes, line endings included.
        out.stream.buffer.write(safe)
    if not counts:
        out.note("Nothing to remove.")
        return
    out.note(f"Removed {plural(tally.total(), 'span')}:")
    for (kind, rule), n in counts:
        out.note(f"{n:>5}  {kind:<8} {rule}")


def _redact_pieces(redactor: Redactor, text: str) -> Iterator[Redacted]:
    """Redact some lines at a time, since rules copy what they scan.

    A cut is made only where what follows gives the same findings by itself: never inside a
    private key, after a label or under a table's header. Failing that, the piece grows.
    """
    pending, read = "", 0
    while end := text.find("\n", read + max(_PIECE, len(pending))) + 1:
        pending, read = pending + text[read:end], end
        window = pending + text[end : end + _LOOKAHEAD]
        found = redactor.find(window)
        crossing = [f for f in found if f.start < len(pending) < f.end]
        cut = crossing[0].start if crossing else len(pending)
        after = {f.start - cut for f in found if cut <= f.start < cut + _LOOKAHEAD // 2}
        if cut and after <= {f.start for f in redactor.find(window[cut : cut + _LOOKAHEAD])}:
            before = [f if f.end <= cut else f._replace(end=cut) for f in found if f.start < cut]
            yield redactor.redact(window[:cut], before)
            pending = pending[cut:]
        elif crossing and crossing[0].end == len(window):
            # An open fence: its later lines go in any case, so they need not be kept.
            pending = pending[: pending.find("\n", cut) + 1]
    yield redactor.redact(pending + text[read:])
