"""The folders that OpenCode searches for Skills."""

import os
from collections.abc import Iterator

from agentkit.sdk.hosts import Disk, Root, dig
from agentkit.sdk.skills import Scope

from . import config

_DEPTH = 12
"""OpenCode has no limit. This one bounds the search of a folder that holds a whole clone."""


def skill_roots(disk: Disk) -> list[Root]:
    """Highest first. Of two Skills with one name, OpenCode keeps the one that it reads last."""
    commands = _own_roots(disk, "command") if disk.as_host else ()
    roots = [root._replace(commands=True, hidden=True) for root in commands]
    roots += [*_other_hosts_roots(disk), *_own_roots(disk, "skill"), *_configured_roots(disk)]
    return roots[::-1]


def _other_hosts_roots(disk: Disk) -> Iterator[Root]:
    if config.is_set("OPENCODE_DISABLE_EXTERNAL_SKILLS"):
        return
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS")
    places: list[tuple[str, Scope]] = [(config.in_home(), "user")]
    places += [(folder, "project") for folder in disk.project]
    for folder, scope in places:
        if not any(map(config.is_set, switches)):
            yield Root(os.path.join(folder, ".claude", "skills"), scope, depth=_DEPTH, hidden=True)
        yield Root(os.path.join(folder, ".agents", "skills"), "shared", depth=_DEPTH, hidden=True)


def _own_roots(disk: Disk, kind: str) -> Iterator[Root]:
    """Each may be named in the singular or the plural."""
    for folder, scope in config.own_folders(disk):
        for name in (kind, f"{kind}s"):
            yield Root(os.path.join(folder, name), scope, depth=_DEPTH)


def _configured_roots(disk: Disk) -> Iterator[Root]:
    """Those of the highest `skills.paths`. A relative one starts at the working directory."""
    for layer in reversed(config.read_layers(disk)):
        if "paths" in dig(layer.settings, dict, "skills"):
            break
    else:
        return
    for written in dig(layer.settings, list, "skills", "paths"):
        path = os.path.join(disk.start, os.path.expanduser(str(written)))
        if "{env:" in path or "{file:" in path:
            disk.unreadable(path, "ak does not fill in {env:} and {file:}")
        elif not os.path.isabs(path):
            continue  # the working directory is not known
        elif not layer.project:
            yield Root(os.path.normpath(path), "user", depth=_DEPTH)
        elif inside := disk.inside(layer.project, path):
            yield Root(inside, "project", depth=_DEPTH)
