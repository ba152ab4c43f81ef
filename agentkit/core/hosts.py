"""Finding an installed host by its name."""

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
