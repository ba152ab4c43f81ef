"""Source code: fenced, inline, or pasted as it is."""

import re
from collections.abc import Iterable

from agentkit.sdk.redaction import CODE, PatternRule, Span

_FENCED = r"```(?:[^`]++|`(?!``))*+`*+|~(?<![^\n]~)~~(?s:.*?)(?:\n~~~+|\Z)"
_NAME = r"(?:[\w./@$-]|\[redacted-\w+\]){1,48}+(?:\(\))?"
# A program, then words and flags: no quotes, pipes or variables. A marker may stand for a word.
_COMMAND = (
    r"(?:[A-Z_]{1,32}=\w{1,32} )?(?:\./|\[redacted-path\]|[a-z])[\w./:-]*+"
    r"(?: (?=\S*[\w.]|--[ `])(?:[\w@%+=:,./*~^-]|\[redacted-\w+\]){1,80}+){1,15}"
)
_STATEMENT = r"""
    (?:export\ |async\ |pub\ |public\ |private\ |static\ ){0,3}
    (?: (?:def|fn|func|function)\ (?:\([\w *]{1,64}\)\ )?\w++[(<]
      | (?:const|let|var)\ (?:mut\ )?(?:\w++|[{\[][\w ,]++[}\]])(?::\ [\w<>\[\]]++)?\ ?=
      | (?:class|interface|struct|enum)\ [A-Z]\w*+(?:\(|:\r?$|[\w <>,]*+\{) )
  | import\ (?:[\w.]++(?:\ as\ \w++)?;?\r?$|[{*"']|\w++\ from\ ["']) | from\ [\w.]++\ import\b
  | \#include\ ?[<"] | \#!/ | \$\ [a-z.] | <\?php | </?[a-z][\w-]*+(?:>\r?$|\ [\w-]++=["{])
  | (?:SELECT\ .{1,200}?\ FROM|INSERT\ INTO|DELETE\ FROM|UPDATE\ \w++\ SET|CREATE\ TABLE)\b
  | [A-Za-z_][\w.\[\]]*+\ (?:[-+|:]?=)\ (?:[\w.]*+[(\[{"']|[\w.]++;?\r?$)
  | (?:await\ |return\ )?[A-Za-z_][\w.]*+\(.*\);?\r?$
  | (?:if|for|while|elif|with)\ .*(?:[=<>(\[]).{0,80}:\r?$(?=\n[ \t])
  | return\b.*;\r?$ | [})\]]++[;,]?\r?$
  | (?!\{\r?$).*+(?:(?<=\ \{|\);)|(?<=\ \{\r|\);\r))
  | File\ ".{1,300}?",\ line\ \d | at\ .{1,300}?:\d++(?::\d++)?\)?\r?$
"""
_LINE = rf"[ \t]*+(?:{_STATEMENT}).*+"
# What is indented under a line of code is code too, whatever it looks like.
_PASTED = rf"(?mx)\n{_LINE}(?:\n(?:{_LINE}|(?:\t|\ \ ).*+))*+"


class _Pasted:
    """Lines of code without a fence. `re` finds a newline many times sooner than it does `^`."""

    name, category, certain = "pasted-code", CODE, False

    def find(self, text: str) -> Iterable[Span]:
        return [(match.start(), match.end() - 1) for match in re.finditer(_PASTED, f"\n{text}")]


def _is_more_than_a_name(span: str) -> bool:
    """`parse_date()` or `uv run pytest -q` is how a sentence names a thing, and stays."""
    return not re.fullmatch(f"`(?:{_NAME}|{_COMMAND})`", span)


RULES = (
    PatternRule("fenced-code", CODE, _FENCED, ("```", "~~~")),
    PatternRule("inline-code", CODE, r"`[^`\n]++`", ("`",), _is_more_than_a_name),
    _Pasted(),
)
