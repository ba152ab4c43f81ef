"""The router that judges a change to a Skill."""

from __future__ import annotations

from pathlib import Path

from agentkit.core.routing.router import Router
from agentkit.core.routing.scoring import installed_routers
from agentkit.sdk.errors import AkError

_SCORER = "lexical"


def frozen_router(
    cwd: Path | None, kits_dir: Path | None, write_cache: bool, *, model_only: bool = False
) -> Router:
    """The lexical scorer and the expanders. No other scorer may change a verdict.

    A Skill that is `model_only` competes where the host's model sees it: beside its like.
    """
    installed = installed_routers(remember=write_cache)
    scorers = tuple(scorer for scorer in installed.scorers if scorer.name == _SCORER)
    if not scorers:
        raise AkError(
            "route.no_scorer",
            "A candidate is evaluated with the lexical router, which is missing or broken.",
            remedy="Add the agentkit-router-lexical plugin; `ak plugins list` shows its state.",
        )
    routers = installed._replace(scorers=scorers)
    return Router.load(
        cwd,
        kits_dir=kits_dir,
        include_internal=model_only,
        routers=routers,
        write_cache=write_cache,
    )
