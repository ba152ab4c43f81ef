"""The files that a Skill's Markdown points its reader to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

_FILE = r"(?:[\w.-]{1,255}/){0,8}[\w-][\w.-]{0,255}\.[A-Za-z]\w{0,7}(?![\w/*{<-]|\.\w)"
# Each pattern opens with plain text, which the engine finds many times faster than a choice.
_FENCED = re.compile(
    r"\n[ \t]*(`{3,}(?![^\n]*`)|~{3,})[^\n]*(?:\n(?![ \t]*\1[`~]*\s*?\n)[^\n]*)*+\n?[^\n]*"
)
_COMMENT = re.compile(r"<!--(?:[^-<]++|-(?!->)|<(?!!--))*+-->")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_TARGET = r"(?:<([^<>\n]{1,512})>|([^\s()<>]{1,512}))"
_LINKS = re.compile(rf"\]\( ?{_TARGET}"), re.compile(rf"\n {{0,3}}\[[^\]^\n]{{1,200}}\]: {_TARGET}")
_OWN_FOLDER = (r"\$\{?(?:[A-Z]+_)?SKILL_DIR\}?", r"\{baseDir\}")
_FROM_SKILL_DIR = [re.compile(rf"{own}\"?/({_FILE})") for own in _OWN_FOLDER]
_IN_FOLDER = {
    name: re.compile(
        rf"{name}/(?:(?<![\w./}}>\]-]{name}/)|(?<=\./{name}/)(?<![\w./]\./{name}/)){_FILE}"
    )
    for name in ("references", "scripts", "assets")
}
# URLs, absolute paths and templates such as `{name}.md` are not files of the Skill.
_NOT_A_FILE = re.compile(r"^[/~]|^www\.|[:*${}\[\]|@]|\.\.\.|\b(?:xxx|(?:file|script)[-_]?name)\.")


def references(markdown: str, source: str = "SKILL.md", above: int = 0) -> list[tuple[str, bool]]:
    """The paths in the Skill's folder that the Markdown file at `source` refers to, sorted.

    Each comes with False if it is only a mention such as `scripts/build.sh`, or stands in a fenced
    example, and so may be the project's own file. A link may lead so many levels `above` the Skill.
    """
    text = _COMMENT.sub("", f"\n{markdown}\n")
    mentions = (path for pattern in _IN_FOLDER.values() for path in pattern.findall(text))
    found = {path: False for path in mentions if not _NOT_A_FILE.search(path)}
    if found and text.count("SKILL.md") > 2:  # it is about writing Skills, so those are examples
        found = {}
    certain = [path for pattern in _FROM_SKILL_DIR for path in pattern.findall(text)]
    if found or "](" in text or "]: " in text:
        prose = _FENCED.sub("", text)
        certain += [*found.keys() & _IN_FOLDER["references"].findall(prose), *_links(prose, source)]
    found |= {posixpath.normpath(path): True for path in certain}
    return sorted(item for item in found.items() if item[0].count("../") <= above)


def _links(prose: str, source: str) -> Iterator[str]:
    prose = _CODE_SPAN.sub("", prose) if "](" in prose or "]: " in prose else ""
    for bracketed, bare in (found for pattern in _LINKS for found in pattern.findall(prose)):
        target = unquote(re.split("[#?]", bracketed or bare)[0])
        if not _NOT_A_FILE.search(target) and re.search(r"\.[A-Za-z]\w*$", target):
            yield posixpath.join(posixpath.dirname(source), target)
