"""What Codex leaves unread of a repository's instructions."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault
from agentkit.sdk.skills import SKILL_FILE

_DEFAULT_LIMIT = 32 << 10


def cut_instructions(folder: Folder) -> Iterator[Fault]:
    """Each AGENTS.md that is too long. One beside a SKILL.md is a page of that Skill."""
    limit = _limit(folder)
    for path in folder.named("AGENTS.md"):
        with suppress(OSError):
            is_a_page = not folder.lacks(f"{posixpath.dirname(path)}/{SKILL_FILE}")
            if not is_a_page and (size := len(folder.read(path))) > limit:
                message = f"of its {size:,} bytes, Codex reads the first {limit:,}."
                remedy = "Shorten it, or raise project_doc_max_bytes in .codex/config.toml."
                yield Fault("instructions_cut", message, remedy, path=path)


def _limit(folder: Folder) -> int:
    with suppress(OSError):
        config = folder.read(f"{folder.top}/.codex/config.toml")
        if found := re.search(rb"project_doc_max_bytes\s*=\s*(\d(?:_?\d){0,18})", config):
            return int(found[1])
    return _DEFAULT_LIMIT
