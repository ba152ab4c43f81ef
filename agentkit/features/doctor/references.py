"""The files that a Skill's Markdown points its reader to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_FILE = r"(?:[\w.-]{1,255}/){0,8}[\w-][\w.-]{0,255}\.[A-Za-z]\w{0,7}(?![\w/*{<-]|\.\w)"
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_CODE_SPAN = re.compile(r"`[^`]*`")
_LINK = re.compile(
    r"(?:\]\(\s?|^\s{0,3}\[[^\]^]{1,200}\]:\s)(?:<([^<>]{1,512})>|([^\s()<>]{1,512}))"
)
_FROM_SKILL_DIR = re.compile(rf"(?:\$\{{?\w*SKILL_DIR\}}?|\{{baseDir\}})\"?/({_FILE})")
_IN_STANDARD_FOLDER = re.compile(
    rf"(?<![\w./}}>\]-])(?:\./)?((references|scripts|assets)/{_FILE})",
)
# URLs, absolute paths and templates such as `{name}.md` are not files of the Skill.
_NOT_A_FILE = re.compile(r"^[/~]|^www\.|[:*${}\[\]|@]|\.\.\.")


class Reference(NamedTuple):
    """A path inside the Skill's folder."""

    path: str
    certain: bool
    """False for a mention such as `scripts/build.sh`, which may be the project's own file."""


def references(markdown: str, source: str = "SKILL.md") -> list[Reference]:
    """What the Markdown file at `source` refers to, each path once, sorted."""
    found: dict[str, bool] = {}
    # The plain substring tests spare most lines the patterns, which are ten times slower.
    for line, in_code in _lines(markdown):
        certain = (
            _FROM_SKILL_DIR.findall(line) if "SKILL_DIR" in line or "{baseDir}" in line else []
        )
        if not in_code and ("](" in line or "]:" in line):
            certain += _links(line, posixpath.dirname(source))
        found.update((posixpath.normpath(path), True) for path in certain)
        for path, folder in _IN_STANDARD_FOLDER.findall(line) if "s/" in line else ():
            found[path] = found.get(path, False) or (folder == "references" and not in_code)
    return sorted(Reference(*item) for item in found.items() if not item[0].startswith("../"))


def _links(line: str, folder: str) -> Iterator[str]:
    for bracketed, bare in _LINK.findall(_CODE_SPAN.sub("", line)):
        target = unquote(re.split("[#?]", bracketed or bare)[0])
        if re.search(r"\.[A-Za-z]\w*$", target) and not _NOT_A_FILE.search(target):
            yield posixpath.join(folder, target)


def _lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each line that could hold a path, and whether it is fenced, as an example is."""
    opened = ""
    for line in markdown.splitlines():
        fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence and not opened:
            opened = "" if "`" in fence[2] else fence[1]
        elif fence and fence[1].startswith(opened) and not fence[2].strip():
            opened = ""
        if "/" in line or "]" in line:
            yield line, bool(opened)
