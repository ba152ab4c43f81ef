"""Choosing the Skill to suggest, without ever waiting for a large index to be built."""

from __future__ import annotations

import re

from agentkit.core.routing.index import StaleIndexError
from agentkit.core.routing.router import Router

CUT_OFF = 0.71
"""Stricter than a route's. Nobody asked for this advice, so a wrong one costs more than none."""
# Reading this many Skills takes about a tenth of a second.
_MOST_CHANGES = 32
_NAME = r"[A-Za-z0-9_][A-Za-z0-9._:-]{0,127}"


def fresh_router(cwd: str | None) -> Router | None:
    """The router for a directory; None while its index is left to a detached process."""
    try:
        # The suggestion is for the model, so Skills that only the model may invoke count too.
        return Router.load(cwd, include_internal=True, most_changes=_MOST_CHANGES)
    except StaleIndexError:
        from agentkit.features.hook.rebuild import rebuild_detached

        rebuild_detached(cwd)
        return None


def choose(router: Router, request: str) -> str | None:
    """The name of the best Skill that the host can load, if it fits well enough."""
    for candidate in router.route(request).candidates:
        if candidate.score >= CUT_OFF and re.fullmatch(_NAME, candidate.skill.command):
            return candidate.skill.command
    return None
