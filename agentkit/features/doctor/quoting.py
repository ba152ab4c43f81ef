"""Putting quotes around the frontmatter values that are no valid YAML without them."""

import json
import re

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.features.doctor.problems import SkillFile

_HEAD = r"(?s)---[ \t]*\r?\n.*?\n---"
# A key, and a value that starts on its line and may go on in indented ones.
_ENTRY = r"(?m)^([\w.-]+):[ \t]+([^\s|>#][^\r\n]*(?:\r?\n[ \t]+[^\s#][^\r\n]*)*)"


def quoted(value: str) -> str:
    """As a YAML string. Any JSON string is one."""
    return json.dumps(value, ensure_ascii=False)


def quoting_edit(file: SkillFile) -> tuple[str, str] | None:
    """The frontmatter, and the same with quotes. None if that would change its meaning."""
    if not (head := re.search(_HEAD, file.text)):
        return None

    def with_quotes(entry: re.Match[str]) -> str:
        value = file.document.fields.get(entry[1])
        if isinstance(value, str) and parse_skill(f"---\n{entry[0]}\n---\n").repaired:
            return f"{entry[1]}: {quoted(value)}"
        return entry[0]

    corrected = re.sub(_ENTRY, with_quotes, head[0])
    document = parse_skill(corrected)
    is_same = not document.repaired and document.fields == file.document.fields
    return (head[0], corrected) if is_same else None
