"""Applying a unified diff to one file.

A patch must match byte for byte, with no fuzz and no offset. Its errors name a hunk or a line,
and never quote either.
"""

import re
from collections import deque
from dataclasses import replace
from typing import NamedTuple, cast

from agentkit.core.catalog.tree import File, Mode
from agentkit.sdk.errors import AkError

NO_NEWLINE = "\\ No newline at end of file\n"
_HEADER_LINE = r"(diff|index|old mode|new mode|new file|deleted file|---|\+\+\+) "
_FIRST_LINES = ("diff ", "--- ")
_HUNK_HEADER = r"(?a)@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@"


class _Hunk(NamedTuple):
    """Replaces the lines `old`, which come after `skip` lines of the file, with `new`."""

    name: str
    skip: int
    new_start: int
    old: list[str]
    new: list[str]
    text: str


def apply_patch(file: File | None, diff: str) -> tuple[File | None, str]:
    """What a diff makes of a file, where None is no file; and the diff's hunks alone.

    The diff is as `git diff` or `diff -u` writes it, with or without its header, whose names and
    times differ from machine to machine. An error's message goes after the patch's name.
    """
    # Editors drop a file's last newline; inside a diff only NO_NEWLINE says that one is missing.
    header, *texts = re.split("(?m)^(?=@@)", diff.removesuffix("\n") + "\n")
    _check_header(header)
    hunks = [_read_hunk(text, number) for number, text in enumerate(texts, 1)]
    creates = re.search("(?m)^(--- /dev/null|new file )", header)
    deletes = re.search(r"(?m)^(\+\+\+ /dev/null|deleted file )", header)
    mode = re.search(r"(?m)^new (?:file )?mode (100644|100755)\s*$", header)
    if not (hunks or creates or deletes or mode):
        raise _malformed("it has no hunk")
    if file is None and any(hunk.old for hunk in hunks):
        raise _misfit("the Skill has no such file")
    if file and creates:
        raise _misfit("it creates a file that the Skill has")
    file = file or File(b"")
    if file.text is None:
        raise _misfit("the file is not UTF-8 text; put it under files/ instead")
    content = _apply_hunks(hunks, split_lines(file.text)).encode()
    if deletes and content:
        raise _misfit("it deletes the file, but not all of its lines")
    patched = replace(file, content=content, mode=cast("Mode", mode[1]) if mode else file.mode)
    return None if deletes else patched, "".join(hunk.text for hunk in hunks)


def _check_header(header: str) -> None:
    for number, line in enumerate(split_lines(header), 1):
        if line.strip() and not re.match(_HEADER_LINE, line):
            raise _malformed(f"line {number} is neither a header nor a hunk of a unified diff")
    if any(f"\n{header}".count(f"\n{start}") > 1 for start in _FIRST_LINES):
        raise _malformed("its header starts a second file; a patch changes one")
    if re.search("(?m)^new (file )?mode 12", header):
        raise _malformed("it makes a link")


def _read_hunk(text: str, number: int) -> _Hunk:
    header = re.match(_HUNK_HEADER, text)
    if header is None:
        raise _malformed(f"hunk {number} needs a header of the form @@ -a,b +c,d @@")
    name = f"hunk {number} ({header[0]})"
    old_start, old_count, new_start, new_count = map(int, header.groups("1"))
    old: list[str] = []
    new: list[str] = []
    kept = [header[0] + "\n"]
    # Each line after the first, and the `\ No newline` that may follow it.
    body = deque(re.findall(r"(.*\n)(\\ .*\n)?", text.partition("\n")[2]))
    while (len(old), len(new)) != (old_count, new_count):
        line, unended = body.popleft() if body else ("", "")
        if line in ("\n", "\r\n"):  # a blank context line, once an editor has trimmed it
            line = " " + line
        if not line.startswith((" ", "-", "+")):
            raise _malformed(f"{name} does not have the numbers of lines that its header counts")
        kept.append(line + NO_NEWLINE if unended else line)
        content = line[1:-1] if unended else line[1:]
        if line[0] != "+":
            old.append(content)
        if line[0] != "-":
            new.append(content)
    if rest := "".join(map("".join, body)).strip():
        second = "is followed by a second file; a patch changes one"
        more = "has more lines than its header counts"
        raise _malformed(f"{name} {second if rest.startswith(_FIRST_LINES) else more}")
    # An empty side names the line before the hunk; any other names its own first line.
    skip = old_start - bool(old)
    if skip < 0 or not (old or new):
        raise _malformed(f"{name} is empty, or starts before line 1")
    return _Hunk(name, skip, new_start, old, new, "".join(kept))


def _apply_hunks(hunks: list[_Hunk], lines: list[str]) -> str:
    result: list[str] = []
    done = 0
    for hunk in hunks:
        if hunk.skip < done:
            raise _malformed(f"{hunk.name} overlaps the one before it, or is out of order")
        result += lines[done : hunk.skip]
        done = hunk.skip + len(hunk.old)
        if done > len(lines):
            raise _misfit(f"{hunk.name} reaches past line {len(lines)}, the file's last")
        if hunk.new_start != (expected := len(result) + bool(hunk.new)):
            raise _malformed(f"{hunk.name} must start at +{expected}")
        for index, wanted in enumerate(hunk.old, hunk.skip):
            if lines[index] != wanted:
                only_ending = lines[index].rstrip("\r\n") == wanted.rstrip("\r\n")
                how = " in its line ending (LF, CRLF or none)" if only_ending else ""
                raise _misfit(f"{hunk.name} differs from line {index + 1} of the file{how}")
        result += hunk.new
    result += lines[done:]
    if not all(line.endswith("\n") for line in result[:-1]):
        raise _misfit("a line without a newline would not be the last of the file")
    return "".join(result)


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, and like `diff`, only LF ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _malformed(why: str) -> AkError:
    return AkError("overlay.invalid", f"is malformed: {why}.")


def _misfit(why: str) -> AkError:
    return AkError("overlay.conflict", f"does not fit: {why}.")
