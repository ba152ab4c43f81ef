"""How a value is written after its name, and the kind of rule that finds it there."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets.vocabulary import SecretLabel, lowered, names

# `":`, `\": `, `"] =`, `** =>`, `: str =`, `%3D`, but not `==` or `::`. In a list of pairs, the
# name is followed by the field `value`, and in YAML the value may be a block.
GETS = (
    r"(?:\\?[\"']?,?\s{1,40}+\\?[\"']?value)?(?:\\?[\"'`]\]?|\*\*)?[ \t]{0,16}+"
    r"(?:: ?str(?:ing)? ?=|:=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?|%3d)[ \t]{0,16}+"
    r"(?:[|>]-?\r?\n[ \t]{1,40}+)?"
)
QUOTE_AHEAD = r"(?=\\?[\"'])"
LINE_END = r"[ \t\r]{0,8}+(?:\n|\\[nr]|$)"
QUOTED = r"\\?(?P<quote>[\"'`])(?P<quoted>(?:(?!\\?(?P=quote)).){1,512}+)\\?(?P=quote)"
# A bare value ends at a blank, or where the next `&name=` or `;name=` begins.
BARE = (
    r"(?![\w-]{1,40}:\s)[\"'`]?"
    r"(?P<bare>(?:[^\s\"'`&;,\\]|[&;,](?![\w-]{1,40}=|[\s\"']|$)|\\(?![nrt\"'\s]))++)"
)
VALUE = f"(?:{QUOTED}|{BARE})"


class Labelled(NamedTuple):
    """A value after a name. Both patterns are lower case."""

    name: str
    label: SecretLabel
    joint: str
    """What stands between the name and the value."""
    accept: Callable[[str], bool]
    value: str = VALUE
    """Its last group is removed, if accepted."""
    certain: bool = False
    category: str = SECRET

    def find(self, text: str) -> Iterable[Span]:
        found = names(text, self.label)
        return self._values(text, found) if found else ()

    def _values(self, text: str, found: list[Span]) -> Iterable[Span]:
        lower, end = lowered(text), 0
        # Compiling is most of a short run's time, so rules share their value's pattern.
        joint_at = re.compile(self.joint).match
        for place, name_end in found:
            joint = joint_at(lower, name_end) if place >= end else None
            if joint and (match := re.compile(self.value).match(lower, joint.end())):
                start, end = match.span(match.lastindex or 0)
                value = text[start:end]
                if match.lastgroup == "bare":
                    value = value.rstrip(".)}")
                if self.accept(value):
                    yield start, start + len(value)
