"""The requests that a Skill claims in its own words, to route where no real ones are known."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agentkit.core.catalog.skill import Skill

_SHORTEST, _LONGEST = 3, 400
"""In words and in characters. A word or two could be any Skill's."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)\s+|\n\s*(?:\n|[-*] )")
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"“”\n]{1,200}?)[,.]?["'”’](?!\w)""")
# What follows names the requests that the Skill leaves to others.
_DISCLAIMER = re.compile(
    r"(?is)\b(?:do not|don['’]t|not|never) (?:use|for|trigger|invoke)\b.*"
    r"|(?<![^\s])for [^.]{1,200}, (?:see|use)\b.*"
)


def own_tasks(skill: Skill) -> list[str]:
    """The sentences of its description and `when_to_use`, and the phrases that they quote."""
    claims = (claim for text in (skill.description, skill.when_to_use) for claim in _claims(text))
    tasks = (" ".join(claim.split())[:_LONGEST] for claim in claims)
    return list(dict.fromkeys(task for task in tasks if task.count(" ") + 1 >= _SHORTEST))


def _claims(text: str) -> Iterator[str]:
    claimed = _DISCLAIMER.sub("", text[:2048])
    yield from _SENTENCE_END.split(claimed)
    yield from _QUOTED.findall(claimed)
