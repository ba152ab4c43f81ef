"""Absolute paths. One that names a place on somebody's machine is certain; others are not."""

import re

from agentkit.sdk.redaction import PATH, PatternRule

_CHARACTER = r"[^\s/\\<>\"'`|*?:;,()\[\]{}]"
# A folder's name may hold blanks where more path follows: `/Users/Ana Lee/My Work/a.txt`.
_NAME = rf"(?:{_CHARACTER}|\\ )++(?: (?:[A-Z]{_CHARACTER}{{0,32}}+ ?){{1,3}}(?<! )(?=[/\\]))?"
# Not the inside of a URL, a relative path, a closing tag or `$(pwd)/x`; but after an escaped
# newline, a colour code, `file://` or a compiler's `-I`. A home directory also starts after
# Markdown's stars, a diff's dash, or a script that is written without blanks.
_START = (
    r"(?:(?<![\w/.~<*)\]}%$\\-])|(?<=\\[nt])|(?<=[\[;\d]\dm)|(?<=file://)|(?<=\s-[A-Za-z])"
    r"|(?<![A-Za-z0-9_/.~)\]}\\])(?=/(?:home|Users)/))"
)
# Web frameworks name folders `[id]` and `(group)`.
_STEPS = rf"(?:\\?/(?:{_NAME}|[\[(]{{1,2}}[\w.-]++[\])]{{1,2}}))"
_POSIX = rf"(?=[/\\]){_START}(?!/(?:api|v\d+)/){_STEPS}{{2,}}+/?"
_DRIVE = r"(?=[A-Za-z]:)(?:(?<![A-Za-z0-9_])|(?<=\\n)|(?<=\dm)).."
_WINDOWS = rf"{_DRIVE}(?:(?:\\{{1,4}}+|/){_NAME}(?: \(x86\))?)++"
_SHARE = rf"(?<![\w\\])\\\\(?:\\\\)?\w[\w.-]{{2,}}+(?:\\{{1,2}}+{_NAME})++"
_LOCAL = r"""(?x)
    /(?:home|Users|root|Volumes|mnt|media|private|workspaces?|work|scratch|nfs)/(?![$\[])
  | /(?:[a-z]/Users|var/(?:folders|home)|export/home|usr/home|cygdrive|run/(?:user|media))/
  | /(?:tmp|opt|srv|data)/(?!homebrew/)[^/]+/[^/]
"""
_SAME_ON_EVERY_WINDOWS = r"(?i)c:[\\/]+(?:windows|program ?(?:files|data)|temp\b|path[\\/]+to)"


class _Path(PatternRule):
    """Gives the full stop after a path back to its sentence."""

    def find(self, text: str) -> list[tuple[int, int]]:
        spans = super().find(text)
        return [(start, start + len(text[start:end].rstrip(".!"))) for start, end in spans]


def _is_local(path: str) -> bool:
    return re.match(_LOCAL, path.replace("\\/", "/")) is not None


RULES = (
    _Path("local-path", PATH, _POSIX, ("/",), _is_local),
    _Path("absolute-path", PATH, _POSIX, ("/",), certain=False),
    _Path(
        "home-relative-path", PATH, rf"~(?<![\w~]~)(?:[a-z]\w*+)?{_STEPS}++", ("~",), None, False
    ),
    _Path(
        "local-windows-path",
        PATH,
        _WINDOWS,
        (":\\", ":/"),
        lambda path: not re.match(_SAME_ON_EVERY_WINDOWS, path),
    ),
    _Path("windows-path", PATH, _WINDOWS, (":\\", ":/"), certain=False),
    _Path("network-share", PATH, _SHARE, ("\\\\",)),
)
