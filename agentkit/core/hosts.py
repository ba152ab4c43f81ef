"""Finding an installed host by its name.

Where to look for Skills: everything that the environment and the working directory decide.
"""

import os
from typing import NamedTuple

from agentkit.core.locations import StrPath, absolute, claude_home, project_folders, user_home
from agentkit.core.plugins import HOSTS
from agentkit.core.plugins.memory import load_quickly
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.hosts import Host
from agentkit.sdk.text import one_line

DEFAULT_HOST = "claude-code"


def list_hosts() -> tuple[Host, ...]:
    """Every installed host that works, sorted by name."""
    return load_quickly(HOSTS).declarations


def find_host(name: str = DEFAULT_HOST, *, write_cache: bool = False) -> Host:
    """The host that `--runtime` names. With `write_cache`, the next start finds it at once."""
    hosts = load_quickly(HOSTS, write_cache=write_cache)
    if name in hosts.by_name or any(name in (p.name, *p.declares) for p in hosts.failures):
        return hosts.named(name)
    raise AkError(
        "route.invalid_request",
        f'There is no runtime named "{one_line(name, 64)}".',
        Exit.USAGE,
        f"Use {' or '.join(hosts.by_name)}.",
    )


CLAUDE_CODE, CODEX = "claude-code", "codex"
INVOCATION_MARKS = {CLAUDE_CODE: "/", CODEX: "$"}
_HOST_FOLDERS = (".claude", ".agents", ".codex")


class Places(NamedTuple):
    """Equal places have the same catalog, so they share one index."""

    runtime: str
    host_home: str
    project: tuple[str, ...]
    """The project's folders that can hold a root, nearest first. The last is its top."""
    shared: tuple[str, ...]
    plugins: str
    """As the user gave it, so that it can be refused."""
    kits: str
    """Empty when none was asked for and `./kits` does not exist."""


def find_places(
    cwd: StrPath | None = None, runtime: str = CLAUDE_CODE, kits_dir: StrPath | None = None
) -> Places:
    if runtime not in INVOCATION_MARKS:
        raise AkError(
            "route.invalid_request",
            f'There is no runtime named "{one_line(runtime, 64)}".',
            Exit.USAGE,
            f"Use {' or '.join(INVOCATION_MARKS)}.",
        )
    try:
        here = os.path.realpath(cwd or os.getcwd())
    except FileNotFoundError:
        message = "The working directory no longer exists, so its Skills cannot be found."
        raise AkError("catalog.unavailable", message) from None
    # A container may keep its home inside the working directory, whose Skills the host loads.
    folders = project_folders(here) or [here] * (here != os.path.realpath(user_home()))
    project = [
        folder
        for folder in folders[:-1]
        if any(os.path.lexists(os.path.join(folder, name)) for name in _HOST_FOLDERS)
    ]
    listed = os.environ.get("AGENTKIT_SKILL_PATH", "").split(os.pathsep)
    shared = [os.path.join(user_home(), ".agents", "skills"), *filter(None, listed)]
    kits = kits_dir or os.environ.get("AGENTKIT_KITS_DIR")
    if not kits and os.path.lexists(os.path.join(here, "kits")):
        kits = "kits"
    plugins = os.environ.get("AGENTKIT_PLUGIN_DIR") or os.environ.get(
        "CLAUDE_CODE_PLUGIN_CACHE_DIR", ""
    )

    def from_here(path: StrPath) -> str:
        return os.path.normpath(os.path.join(here, os.path.expanduser(path)))

    return Places(
        runtime,
        absolute(os.environ.get("CODEX_HOME") or "~/.codex") if runtime == CODEX else claude_home(),
        tuple(project + folders[-1:]),
        tuple(map(from_here, shared)),
        plugins,
        from_here(kits) if kits else "",
    )
