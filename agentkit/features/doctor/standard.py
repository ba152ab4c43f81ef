"""The Agent Skills specification, which hosts other than Claude Code hold a Skill to."""

import re

MAX_DESCRIPTION = 1024
MAX_COMPATIBILITY = 500
FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")


def is_standard_name(name: str) -> bool:
    """Up to 64 lower-case letters and digits, with single hyphens between them."""
    return len(name) <= 64 and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))
