"""The Skills that the user has told the hook never to mention."""

import json
import os
from contextlib import suppress

from agentkit.core.files import agentkit_home, require_writable, shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import locked, write_whole


def muted_skills() -> list[str]:
    """The names of the Skills that the hook never mentions."""
    if not os.path.exists(path := _muted_path()):
        return []
    from agentkit.sdk.inputs import read_input

    text = read_input(path, 1 << 20, "hook.muted_invalid")
    with suppress(ValueError, TypeError, KeyError):
        if (stored := json.loads(text))["version"] == 1 and isinstance(stored["skills"], list):
            return sorted(map(str.strip, stored["skills"]))
    message = f"{shorten(path)} is damaged, or from a newer ak."
    raise AkError("hook.muted_invalid", message, remedy="Fix it or delete it.")


def mute_skill(skill: str, runtime: str = DEFAULT_HOST, *, muted: bool = True) -> str:
    """Mute a Skill in every project, or stop doing so. Returns the host's name for it."""
    from agentkit.core.catalog.catalog import load_catalog

    if skill not in muted_skills():  # a muted one may have been removed since
        found = load_catalog(runtime=runtime, as_host=True).find(skill)
        skill = found.command or found.alias
    busy = AkError("hook.busy", "Another `ak hook mute` is running.", Exit.BUSY)
    with locked(f"{_muted_path()}.lock", 5, busy):
        names = {*muted_skills(), skill} if muted else {*muted_skills()} - {skill}
        stored = json.dumps({"version": 1, "skills": sorted(names)}, indent=2)
        require_writable(_muted_path(), "hook.muted_invalid")
        write_whole(_muted_path(), f"{stored}\n".encode(), 0o600)
    return skill


def _muted_path() -> str:
    return os.path.join(agentkit_home(), "muted.json")
