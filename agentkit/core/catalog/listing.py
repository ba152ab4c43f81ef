"""Asking a host what it shows its model of the Skills, and when it last used each."""

from collections.abc import Callable, Iterable, Mapping

from agentkit.core.catalog.walk import Walk
from agentkit.core.files import user_home
from agentkit.core.hosts import DEFAULT_HOST, find_places
from agentkit.core.plugins import guard
from agentkit.sdk.hosts import Listing
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import StrPath


def read_listing(
    skills: Iterable[Skill],
    cwd: StrPath | None = None,
    *,
    runtime: str = DEFAULT_HOST,
    transcript: str = "",
    context_tokens: int | None = None,
    measured: Callable[[], object] | None = None,
) -> Listing:
    """Which of the Skills in a host's view keep their description in its list.

    With `transcript`, that session's own record counts if it has one, and `skills` is not read.
    `context_tokens` replaces the size of the model's context. `measured` is the `measures` of a
    router over these Skills, which may spare the host reading them.
    """
    walk = Walk(find_places(cwd, runtime, as_host=True))
    walk.measured = measured or walk.measured
    with guard("host", runtime, quote=True):
        listed = (skill for skill in skills if skill.listed)
        return walk.host.listing(walk, listed, transcript, context_tokens)


def read_last_uses(runtime: str = DEFAULT_HOST) -> Mapping[str, float]:
    """When the host last used each `command`, in seconds, by a record that outlives transcripts."""
    walk = Walk(find_places(user_home(), runtime, as_host=True))
    with guard("host", runtime, quote=True):
        return walk.host.last_uses(walk)
