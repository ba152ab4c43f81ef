"""The frontmatter that OpenCode refuses, though other hosts load it."""

import re

from agentkit.sdk.hosts import Disk, Header, dig
from agentkit.sdk.skills import Skill

_UNQUOTED_WITH_COLON = r"""(?m)^([A-Za-z_]\w*)[ \t]*:[ \t]*+(?!["'])(.*:.*)"""


def why_rejected(disk: Disk, skill: Skill, header: Header) -> str:
    """Empty if it loads the Skill. The file is read again only in the rare cases that need it."""
    name = dig(header.fields, str, "name")
    if header.lead.lstrip("\ufeff"):
        return "its frontmatter does not start on the first line"
    if not name:
        return "it has no name"
    if name.isdecimal() and re.search(r"(?m)^name: *\d", str(disk.read(skill.path, str))):
        return "its name is a number with no quotes"
    if not header.is_yaml and not disk.read(skill.path, _can_be_repaired):
        return "its frontmatter is not valid YAML"
    return ""


def _can_be_repaired(text: str) -> bool:
    """OpenCode's one repair is to take a value that holds a colon as plain text."""
    from agentkit import parse_skill  # slow to import

    return not parse_skill(re.sub(_UNQUOTED_WITH_COLON, r"\1: |-\n  \2", text)).repaired
