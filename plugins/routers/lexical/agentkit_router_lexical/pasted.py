"""Telling what a user typed from the log or code that they pasted with it."""

from __future__ import annotations

_SYMBOLS = str.maketrans("", "", "0123456789_/\\=<>[]{}():;@$|")
_OPENINGS = ("```", "    ", "\t", "Traceback (")


def typed_part(intent: str) -> str:
    """The intent without the stretch from its first line of machine text to its last."""
    first, _, others = intent.strip().partition("\n")
    # "Why does this fail: <log>" has both on one line.
    lines = [*first.split(": ", 1), *others.splitlines()]
    pasted = [number for number, line in enumerate(lines) if _is_machine_text(line)]
    return "\n".join(lines[: pasted[0]] + lines[pasted[-1] + 1 :]) if pasted else intent


def _is_machine_text(line: str) -> bool:
    symbols = len(line) - len(line.translate(_SYMBOLS))
    return symbols > max(4, len(line) / 10) or line.startswith(_OPENINGS)
