"""The installed hosts: finding one, and where its Skills may lie."""

import os
from typing import NamedTuple

from agentkit.core.files import project_folders, user_home
from agentkit.core.plugins import HOSTS, Loaded, load_quickly
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.hosts import Host
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line

DEFAULT_HOST = "claude-code"

_loaded: dict[tuple[bool, str], Loaded[Host]] = {}
"""The hosts of this process, by whether the cache was written."""


def list_hosts() -> tuple[Host, ...]:
    """Every installed host that works, sorted by name."""
    return _hosts(False, "").declarations


def find_host(name: str = DEFAULT_HOST, *, write_cache: bool = False) -> Host:
    """The host that `--runtime` names. With `write_cache`, the next start finds it at once."""
    hosts = _hosts(write_cache, name)
    if name in hosts.by_name or any(name in (p.name, *p.declares) for p in hosts.failures):
        return hosts.named(name)
    raise AkError(
        "route.invalid_request",
        f'There is no runtime named "{one_line(name, 64)}".',
        Exit.USAGE,
        f"Use one of: {', '.join(hosts.by_name)}.",
    )


def _hosts(write_cache: bool, only: str) -> Loaded[Host]:
    if (True, only) not in _loaded and (write_cache, only) not in _loaded:
        _loaded[write_cache, only] = load_quickly(HOSTS, write_cache=write_cache, only=only)
    return _loaded.get((True, only)) or _loaded[False, only]


class Places(NamedTuple):
    """All that the environment and the working directory decide. Equal places share an index."""

    runtime: str
    as_host: bool
    host_home: str
    project: tuple[str, ...]
    """The project's folders that can hold a root, nearest first. The last is its top."""
    start: str
    """The working directory, if it is one of those."""
    shared: tuple[str, ...]
    """The user's roots that belong to no host."""
    kits: str
    """Empty when none was asked for and `./kits` does not exist."""
    variables: tuple[str, ...]
    """The values of the host's `variables`."""


def find_places(
    cwd: StrPath | None = None,
    runtime: str = DEFAULT_HOST,
    kits_dir: StrPath | None = None,
    *,
    as_host: bool = False,
    write_cache: bool = False,
) -> Places:
    host = find_host(runtime, write_cache=write_cache)
    try:
        here = os.path.realpath(cwd or os.getcwd())
    except FileNotFoundError:
        message = "The working directory no longer exists, so its Skills cannot be found."
        raise AkError("catalog.unavailable", message) from None
    # A container may keep its home inside the working directory, whose Skills the host loads.
    folders = project_folders(here)
    if not folders and here != os.path.realpath(user_home()):
        folders = [here]
    signs = (".agents", host.project_skills.partition("/")[0], *host.project_files)
    project = [up for up in folders[:-1] if any(os.path.lexists(f"{up}/{sign}") for sign in signs)]
    project += folders[-1:]
    listed = os.environ.get("AGENTKIT_SKILL_PATH", "").split(os.pathsep)
    kits = kits_dir or os.environ.get("AGENTKIT_KITS_DIR")
    if not kits and os.path.lexists(os.path.join(here, "kits")):
        kits = "kits"

    def from_here(path: StrPath) -> str:
        return os.path.normpath(os.path.join(here, os.path.expanduser(path)))

    return Places(
        runtime,
        as_host,
        host.home(),
        tuple(project),
        here if here in project else "",
        tuple(map(from_here, ["~/.agents/skills", *filter(None, listed)])),
        from_here(kits) if kits else "",
        tuple(os.environ.get(name, "") for name in host.variables),
    )
