"""Skills that call other Skills by name, and those that so bypass a fork."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agentkit.features.doctor.problems import Problem, ProblemKind
from agentkit.sdk.files import read_regular
from agentkit.sdk.folder import LARGEST_FILE
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import without_bom

_NAME = re.compile(r"""(?<![\w/.:-])([/$`"'(]?)(\w++(?:[-:]\w++)*+)(?![/-]|\.\w)""")
"""A word that is no part of a path, and the mark or quote before it."""


def bypassed_forks(skills: Sequence[Skill]) -> Iterator[Problem]:
    """Each Skill that calls a forked one by its old name, and so gets the original."""
    for fork in (s for s in skills if s.installed and s.fork_of not in ("", s.alias.lower())):
        for caller in callers_of(fork.fork_of, skills):
            message = f"{caller.alias} calls {fork.fork_of}, and not its fork, {fork.alias}."
            remedy = "Change the call to the fork's name: `ak skills draft` starts that edit."
            names, paths = (caller.alias, fork.alias), (caller.path, fork.path)
            yield Problem(ProblemKind.FORK_BYPASSED, message, remedy, names, paths)


def names_called(skill: Skill) -> set[str]:
    """What a Skill's text may call another Skill by, in lower case: `/deploy`, `run-checks`."""
    words = set(text_of(skill).lower().split())  # most come often, and the pattern is slow
    found = _NAME.findall(" ".join(words))
    # A name of one plain word is also prose, so it counts only after a mark or in quotes.
    return {name for mark, name in found if mark or not name.isalnum()}


def callers_of(name: str, skills: Iterable[Skill]) -> list[Skill]:
    """The installed Skills whose text calls a Skill by this name, other than it and its forks."""
    name = name.lower()
    others = (s for s in skills if s.installed and name not in (s.alias.lower(), s.fork_of))
    return [skill for skill in others if name in names_called(skill)]


def text_of(skill: Skill) -> str:
    """The text of a Skill of the catalog; empty if it can no longer be read."""
    try:
        return without_bom(read_regular(skill.path, LARGEST_FILE)).decode(errors="replace")
    except OSError:
        return ""
