"""Absolute paths. One that names a place on somebody's machine is certain; others are not."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.redaction import PATH, Span

_CHARACTER = r"[^\s/\\<>\"'`|*?:;,()\[\]{}]"
_JOINING = r"(?:and|or|then|but|to|in|into|is|for|from|with|the|at(?! \d)|và|rồi|vào)\s"
_WORD = rf"(?:[ \u202f](?!{_JOINING}|--?\w|[&#$~@%]\S){_CHARACTER}{{1,40}}+(?<![.!]))"
_UNFINISHED = r"(?<![.!])(?<!\.\w\w)(?<!\.\w\w\w)(?<!\.\w\w\w\w)"
_DOCUMENT = r"\.(?:pdf|docx?|xlsx?|pptx?|csv|txt|png|jpe?g|heic|mov|mp[34]|zip)\b"
# A name may hold blanks: before more of a path, in a title such as `Ana Lee` or `Tài liệu/`,
# and in a document's name. Taking a word too many is the lesser harm.
_NAME = (
    rf"(?:(?![a-z]){_CHARACTER}++{_UNFINISHED}"
    rf"(?:{_WORD}{{1,4}}(?=/)|(?: [A-Z][^\W\d]++){{1,3}}+(?![\w-]|(?: \w*+)?(?:\\|\.\w)))"
    rf"|(?:{_CHARACTER}|\\ )++(?:{_UNFINISHED}(?:{_WORD}{{1,5}}(?=\\(?![nrt\"]))|{_WORD}(?=/)"
    rf"|{_WORD}{{0,5}}?[ \u202f](?!{_JOINING}){_CHARACTER}{{1,40}}?{_DOCUMENT}))?)"
)
# Not the inside of a URL, a relative path, a closing tag or `$(pwd)/x`; but after an escaped
# newline, a colour code, `file://` or a compiler's `-I`. A home directory also starts after
# Markdown's stars, a diff's dash, or a script that is written without blanks.
_START = (
    r"(?:(?<![\w/.~<*)\]}%$\\-])|(?<=\\[nt])|(?<=[\[;\d]\dm)|(?<=file://)|(?<=\s-[A-Za-z])"
    r"|(?<![A-Za-z0-9_/.~)\]}\\])(?=/(?:home|Users)/))"
)
# Web frameworks name folders `[id]` and `(group)`.
_STEPS = rf"(?:\\?/(?:{_NAME}|[\[(]{{1,2}}[\w.-]++[\])]{{1,2}}))"
_POSIX = rf"{_START}(?!/(?:api|v\d+)/){_STEPS}{{2,}}+/?"
_DRIVE = r"(?=[A-Za-z]:)(?:(?<![A-Za-z0-9_])|(?<=\\n)|(?<=\dm)).."
_WINDOWS = rf"{_DRIVE}(?:(?:\\{{1,4}}+|/){_NAME}(?: \(x86\))?)++"
_SHARE = rf"(?<![\w\\])\\\\(?:\\\\)?\w[\w.-]{{2,}}+(?:\\{{1,2}}+{_NAME})++"
_IN_HOME = rf"(?:~(?<![\w~]~)(?:[a-z]\w*+)?|\$HOME){_STEPS}++"
# Claude Code names a project's folder of transcripts after its path.
_FLATTENED = r"(?<![\w-])(?:[A-Z]-)?-(?:Users|home)-\w++-[\w-]++"
_REST = r"((?= )(?:(?! --?\w|&&|\\[n\"])[^\n\"'|;<>$]){1,200}+)\\?"
_LOCAL = r"""(?x)
    /(?:home|Users|root|Volumes|mnt|media|private|workspaces?|work|scratch|nfs)/(?![$\[])
  | /(?:[a-z]/Users|var/(?:folders|home)|export/home|usr/home|cygdrive|run/(?:user|media))/
  | /(?:tmp|opt|srv|data)/(?!homebrew/)[^/\s]+/[^/]
"""
_SAME_ON_EVERY_WINDOWS = r"(?i)c:[\\/]+(?:windows|program ?(?:files|data)|temp\b|path[\\/]+to)"


@lru_cache(maxsize=6)
def _paths(text: str, pattern: str, anchor: str) -> list[Span]:
    """A pattern's matches, without the sentence's full stop, and up to a closing quote."""
    spans, end = [], 0
    for cue in re.finditer(anchor, text):
        start = cue.start(cue.lastindex or 0)
        if start >= end and (match := re.compile(pattern).match(text, start)):
            end, quote = match.end(), text[start - 1 : start]
            if quote in ('"', "'") and (rest := re.compile(_REST + quote).match(text, end)):
                spans.append((start, rest.end(1)))
            else:
                spans.append((start, start + len(match[0].rstrip(".!"))))
    return spans


class _Path(NamedTuple):
    name: str
    pattern: str
    anchor: str
    """A pattern that `re` finds quickly. The path starts there, or at its group."""
    cue: str
    """Every anchor holds it."""
    accept: Callable[[str], bool] | None = None
    certain: bool = True
    category: str = PATH

    def find(self, text: str) -> Iterable[Span]:
        if self.cue not in text:
            return ()
        spans = _paths(text, self.pattern, self.anchor)
        return [(s, e) for s, e in spans if self.accept is None or self.accept(text[s:e])]


def _is_local(path: str) -> bool:
    return re.match(_LOCAL, path.replace("\\/", "/")) is not None


def _is_local_on_windows(path: str) -> bool:
    return not re.match(_SAME_ON_EVERY_WINDOWS, path)


_SLASH = rf"/(?:(?<=(\\)/)|(?<={_START}/))"
_COLON = r":(?<=([A-Za-z]):)[\\/]"
RULES = (
    _Path("local-path", _POSIX, _SLASH, "/", _is_local),
    _Path("absolute-path", _POSIX, _SLASH, "/", certain=False),
    _Path("home-relative-path", _IN_HOME, "~", "~", certain=False),
    _Path("home-variable-path", _IN_HOME, r"\$HOME/", "$", certain=False),
    _Path(
        "flattened-path", _FLATTENED, r"-(?:(?<=([A-Z])--)|)(?=Users-|home-)", "-", certain=False
    ),
    _Path("local-windows-path", _WINDOWS, _COLON, ":", _is_local_on_windows),
    _Path("windows-path", _WINDOWS, _COLON, ":", certain=False),
    _Path("network-share", _SHARE, r"\\(?=\\[\w\\])", "\\"),
)
