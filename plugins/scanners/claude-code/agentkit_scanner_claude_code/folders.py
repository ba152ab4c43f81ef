"""Where Claude Code files a project's sessions."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from agentkit import find_host
from agentkit.sdk.evidence import SessionFile
from agentkit.sdk.system import is_link

_LONGEST_NAME = 200
_SESSION = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl", re.IGNORECASE)


def session_files(project: Path) -> Iterator[SessionFile]:
    """List the sessions in every folder that a start in or below `project` could have made."""
    root = Path(find_host("claude-code").home(), "projects")
    own = folder_name(project)
    # A longer name is cut and given a hash, which has differed between builds of the host.
    below = own[:_LONGEST_NAME] if len(own) >= _LONGEST_NAME else f"{own}-"
    renamed = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    everywhere = project == project.parent
    for folder in _names(root):
        # On Windows one folder has many spellings, such as `c:` and `C:`.
        filed_here = everywhere or folder.lower() == own.lower()
        if filed_here or folder == renamed or folder.lower().startswith(below.lower()):
            parent = root / folder
            for name in filter(_SESSION.fullmatch, _names(parent)):
                yield SessionFile(name.removesuffix(".jsonl"), parent / name, filed_here)


def subagent_files(session: SessionFile) -> Iterator[SessionFile]:
    """List the transcripts in the folder beside a session's own."""
    folder = session.path.with_suffix("")
    if not is_link(folder) and folder.is_dir():
        yield from (SessionFile(each.stem, each) for each in folder.rglob("agent-*.jsonl"))


def folder_name(directory: Path) -> str:
    """The host's name for a start directory. It counts UTF-16 units, so an emoji is two dashes."""
    return re.sub(
        r"[^A-Za-z0-9]",
        lambda found: "--" if found[0] > "\uffff" else "-",
        unicodedata.normalize("NFC", str(directory)),
    )


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
