"""`ak redact`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.redaction import Redacted, Redactor, load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.inputs import read_input
from agentkit.sdk.output import out
from agentkit.sdk.redaction import CATEGORIES
from agentkit.sdk.system import is_terminal
from agentkit.sdk.text import plural

_LARGEST_INPUT = 16 << 20
# Bytes that are scanned at once, and how far past a cut the scan looks.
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
    # Kept as bytes, since one emoji makes a string take four for each character.
    data = read_input(file, _LARGEST_INPUT, "redact.invalid_input", Exit.USAGE).encode()
    safe, tally = bytearray(), Counter[tuple[str, str]]()
    for piece in _redact_pieces(redactor, data):
        safe += piece.text.encode()
        tally.update((found.category, found.rule) for found in piece.removed)
    del data
    counts = sorted(tally.items())
    if out.json:
        removed = [{"category": kind, "rule": rule, "count": n} for (kind, rule), n in counts]
        out.envelope("redact", {"text": safe.decode(), "removed": removed})
        return
    if is_terminal(out.stream):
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


def _redact_pieces(redactor: Redactor, data: bytes) -> Iterator[Redacted]:
    """Redact a part at a time, since rules copy what they scan.

    A cut is made only where what follows gives the same findings by itself: never inside a
    private key, after a label or under a table's header. Failing that, the piece grows.
    """
    pending, read = "", 0
    while (end := _next_break(data, read + max(_PIECE, len(pending)))) < len(data):
        pending, read = pending + data[read:end].decode(), end
        ahead = data[end : end + _LOOKAHEAD].decode(errors="ignore")
        window = f"{pending}{ahead} "  # with the blank, no rule sees the end of a line there
        found = redactor.find(window)
        crossing = [f for f in found if f.start < len(pending) < f.end]
        cut = crossing[0].start if crossing else len(pending)
        after = {f.start - cut for f in found if cut <= f.start < cut + _LOOKAHEAD // 2}
        alone = (f.start for f in redactor.find(window[cut : cut + _LOOKAHEAD]))
        if cut and after == {start for start in alone if start < _LOOKAHEAD // 2}:
            before = [f if f.end <= cut else f._replace(end=cut) for f in found if f.start < cut]
            yield redactor.redact(window[:cut], before)
            pending = pending[cut:]
        elif crossing and crossing[0].end == len(window):
            # An open fence: what follows its opening goes in any case, and need not be kept.
            head, newline, rest = pending[cut:].partition("\n")
            kept = head + newline + rest.rpartition("\n")[2] if newline else head[:_LOOKAHEAD] + " "
            pending = pending[:cut] + kept
    yield redactor.redact(pending + data[read:].decode())


def _next_break(data: bytes, start: int) -> int:
    """The end of a line soon after `start`; in a long line, of a word or else of a character."""
    for ending in (rb"\n", rb" ", rb"(?=[^\x80-\xbf])"):
        if found := re.compile(ending).search(data, start, start + _PIECE):
            return found.end()
    return len(data)
