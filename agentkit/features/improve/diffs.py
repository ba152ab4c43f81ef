"""The change to one file, as a unified diff for a person to read."""

import difflib

from agentkit.core.catalog.tree import Mode, Tree
from agentkit.core.records import JsonModel
from agentkit.features.improve.overlays import Operation
from agentkit.features.improve.patches import NO_NEWLINE, split_lines

# difflib is quadratic at worst. Past this many lines, all that lies between the first change
# and the last is shown as removed and added: longer to read, but complete and instant.
_MOST_COMPARED_LINES = 5000


class FileDiff(JsonModel):
    path: str
    op: str
    mode: Mode | None = None
    diff: str | None = None
    binary: bool | None = None
    lines_added: int = 0
    lines_removed: int = 0


def file_diff(op: Operation, base: Tree, result: Tree) -> FileDiff:
    """One operation of the overlay that turns `base` into `result`, as it is shown."""
    old, new = base.get(op.path), result.get(op.path)
    before, after = old.text if old else "", new.text if new else ""
    if before is None or after is None:
        return FileDiff(path=op.path, op=op.op, mode=op.mode, binary=True)
    if new is None and (count := before.count("\n")) > _MOST_COMPARED_LINES:
        # Nobody reads a long file to approve deleting it, and its lines can outgrow memory.
        return FileDiff(path=op.path, op=op.op, lines_removed=count + (before[-1] != "\n"))
    lines = _hunks(split_lines(before), split_lines(after))
    names = f"--- {f'a/{op.path}' if old else '/dev/null'}\n"
    names += f"+++ {f'b/{op.path}' if new else '/dev/null'}\n"
    hunks = "".join(line if line.endswith("\n") else f"{line}\n{NO_NEWLINE}" for line in lines)
    return FileDiff(
        path=op.path,
        op=op.op,
        mode=op.mode,
        diff=names + hunks if hunks else None,
        lines_added=sum(line.startswith("+") for line in lines),
        lines_removed=sum(line.startswith("-") for line in lines),
    )


def _hunks(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) <= _MOST_COMPARED_LINES:
        return list(difflib.unified_diff(old, new))[2:]
    head = _same_lines(old, new)
    tail = _same_lines(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    header = f"@@ -{head + bool(old)},{len(old)} +{head + bool(new)},{len(new)} @@\n"
    changed = [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    return [header, *changed] if changed else []


def _same_lines(old: list[str], new: list[str]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))
