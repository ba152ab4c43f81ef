"""The Agent Skills specification, which hosts other than Claude Code hold a Skill to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agentkit.skills.frontmatter import Document

MAX_DESCRIPTION = 1024
_MAX_NAME = 64
_MAX_COMPATIBILITY = 500
