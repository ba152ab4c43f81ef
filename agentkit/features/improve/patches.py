"""Exact unified diffs of one file. Lines match byte for byte, with no fuzz and no offset."""

import re
from typing import NamedTuple

from agentkit.core.catalog.tree import Mode

NO_NEWLINE = "\\ No newline at end of file\n"

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@", re.ASCII)
_HEADERS = (
    "diff ",
    "index ",
    "old mode ",
    "new mode ",
    "new file ",
    "deleted file ",
    "--- ",
    "+++ ",
)
_MODES: dict[str, Mode] = {
    "new mode 100644": "100644",
    "new mode 100755": "100755",
    "new file mode 100755": "100755",
}


class PatchError(ValueError):
    """A patch is malformed. The message names a hunk or a line, and never quotes either."""


class MisfitError(PatchError):
    """A well-formed patch does not fit the text."""


class Hunk(NamedTuple):
    """Replaces the lines `old`, which come after `skip` lines of the file, with `new`."""

    name: str
    skip: int
    old: tuple[str, ...]
    new: tuple[str, ...]
    text: str


class Patch(NamedTuple):
    """The hunks of a diff, and what its header says about the file."""

    hunks: tuple[Hunk, ...]
    creates: bool
    deletes: bool
    mode: Mode | None

    @property
    def text(self) -> str:
        """The hunks alone: a header's names and times differ from machine to machine."""
        return "".join(hunk.text for hunk in self.hunks)

    def apply(self, text: str) -> str:
        lines, done = split_lines(text), 0
        result: list[str] = []
        for hunk in self.hunks:
            _check_fit(hunk, lines)
            result += [*lines[done : hunk.skip], *hunk.new]
            done = hunk.skip + len(hunk.old)
        result += lines[done:]
        if not all(line.endswith("\n") for line in result[:-1]):
            raise MisfitError("a line without a newline would not be the last of the file")
        return "".join(result)


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, and like `diff`, only LF ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def parse_patch(text: str) -> Patch:
    """Read a diff as `git diff` or `diff -u` writes it, or its hunks alone."""
    # Editors drop a file's last newline; inside a diff only NO_NEWLINE says that one is missing.
    lines = split_lines(text if text.endswith("\n") else text + "\n")
    header: list[str] = []
    hunks: list[Hunk] = []
    at = shift = end = 0
    while at < len(lines):
        line = lines[at]
        if line.startswith("@@"):
            hunk, at = _read_hunk(lines, at, len(hunks) + 1, shift)
            if hunk.skip < end:
                raise PatchError(f"{hunk.name} overlaps the one before it, or is out of order")
            hunks.append(hunk)
            end = hunk.skip + len(hunk.old)
            shift += len(hunk.new) - len(hunk.old)
            continue
        if line.strip():
            _check_header_line(line, at + 1, header, hunks)
            header.append(line.rstrip())
        at += 1
    patch = Patch(
        tuple(hunks),
        creates=any(line.startswith(("--- /dev/null", "new file ")) for line in header),
        deletes=any(line.startswith(("+++ /dev/null", "deleted file ")) for line in header),
        mode=next((_MODES[line] for line in header if line in _MODES), None),
    )
    if not (hunks or patch.creates or patch.deletes or patch.mode):
        raise PatchError("it has no hunk")
    return patch


def _check_header_line(line: str, number: int, header: list[str], hunks: list[Hunk]) -> None:
    if line.startswith(("diff ", "--- ")) and (hunks or any(h[:4] == line[:4] for h in header)):
        raise PatchError(f"line {number} starts a second file; a patch changes one")
    if hunks:
        raise PatchError(f"{hunks[-1].name} has more lines than its header counts")
    if line.startswith(("new mode 12", "new file mode 12")):
        raise PatchError("it makes a link")
    if not line.startswith(_HEADERS):
        raise PatchError(f"line {number} is neither a header nor a hunk of a unified diff")


def _read_hunk(lines: list[str], at: int, number: int, shift: int) -> tuple[Hunk, int]:
    """The hunk whose header is at `at`, and where it ends. Earlier ones added `shift` lines."""
    header = _HUNK.match(lines[at])
    if header is None:
        raise PatchError(f"hunk {number} needs a header of the form @@ -a,b +c,d @@")
    name = f"hunk {number} ({header[0]})"
    old_start, old_count, new_start, new_count = map(int, header.groups("1"))
    old: list[str] = []
    new: list[str] = []
    text = [header[0] + "\n"]
    at += 1
    while (len(old), len(new)) != (old_count, new_count):
        line = lines[at] if at < len(lines) else ""
        if line in ("\n", "\r\n"):  # a blank context line, once an editor has trimmed it
            line = " " + line
        if not line.startswith((" ", "-", "+")) or len(old) > old_count or len(new) > new_count:
            raise PatchError(f"{name} does not have the numbers of lines that its header counts")
        text.append(line)
        at += 1
        if at < len(lines) and lines[at].startswith("\\ "):
            text.append(NO_NEWLINE)
            line = line[:-1]
            at += 1
        if line[0] != "+":
            old.append(line[1:])
        if line[0] != "-":
            new.append(line[1:])
    # An empty side names the line before the hunk; any other names its own first line.
    skip = old_start - bool(old)
    if skip < 0 or not (old or new):
        raise PatchError(f"{name} is empty, or starts before line 1")
    if new_start != (expected := skip + shift + bool(new)):
        raise PatchError(f"{name} must start at +{expected}")
    return Hunk(name, skip, tuple(old), tuple(new), "".join(text)), at


def _check_fit(hunk: Hunk, lines: list[str]) -> None:
    if hunk.skip + len(hunk.old) > len(lines):
        raise MisfitError(f"{hunk.name} reaches past line {len(lines)}, the file's last")
    for index, wanted in enumerate(hunk.old, hunk.skip):
        if lines[index] != wanted:
            only_ending = lines[index].rstrip("\r\n") == wanted.rstrip("\r\n")
            how = " in its line ending (LF, CRLF or none)" if only_ending else ""
            raise MisfitError(f"{hunk.name} differs from line {index + 1} of the file{how}")
