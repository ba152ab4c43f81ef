"""Whether the cases that a repository ships still reach their Skills."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from agentkit import Route, Router, find_cases
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.folder import Folder
from agentkit.sdk.routing import CLOSE, SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

from .findings import Finding

if TYPE_CHECKING:
    from agentkit import SkillFile

_REMEDY = "Put the request's words back in the description, or set the other Skill apart."


def compare_cases(
    folder: Folder,
    old: Sequence[SkillFile],
    new: Sequence[SkillFile],
    removed: Sequence[SkillFile],
    new_names: Mapping[str, str],
) -> tuple[list[Finding], int, tuple[Notice, ...]]:
    """The cases that fare worse, how many were routed, and the files that could not be read."""
    listed = _listed(old), _listed(new)
    if [words for _, words in listed[0]] == [words for _, words in listed[1]]:
        return [], 0, ()
    cases, warnings = find_cases(folder, [file.skill for file in (*new, *removed)])
    routers = [Router.over(skills) for skills in listed] if cases else []
    findings = []
    for case in cases:
        before, after = (_route(router, case.intent) for router in routers)
        was = next((new_names.get(c.skill.alias, c.skill.alias) for c in before.candidates), "")
        now = next((candidate.skill.alias for candidate in after.candidates), "nothing")
        place, quoted = case.file[len(folder.top) + 1 :], f'"{one_line(case.intent, 100)}"'
        if was in case.expect and _is_lost(case.expect, before, after):
            message = f"{quoted} reached {was}, and now reaches {now}."
            title = "Cases that no longer reach their Skill"
            finding = Finding("case_lost", "error", title, place, case.line, message, _REMEDY)
            findings.append(finding.about(case.intent))
        elif now in case.reject and now != was:
            message = f"{quoted} should not reach {now}, and now does."
            finding = Finding("case_taken", "review", "Near misses", place, case.line, message)
            findings.append(finding.about(case.intent))
    return findings, len(cases), tuple(warnings)


def _is_lost(expected: Sequence[str], before: Route, after: Route) -> bool:
    """A score that stays close is no loss: near a tie or the cut-off, any edit would tip it."""
    best = after.candidates or before.candidates
    own = max((each.score for each in after.ranking if each.skill.alias in expected), default=0)
    return own < CLOSE * best[0].score


def _listed(files: Sequence[SkillFile]) -> list[tuple[Skill, SkillText]]:
    """Without their bodies, which a host's model does not see until it has chosen."""
    offered = {file.skill.alias.lower(): file for file in files if file.skill.is_inferable(True)}
    return [(s, document.words(s.alias)._replace(body="")) for s, _, document in offered.values()]


def _route(router: Router, intent: str) -> Route:
    route = router.route(intent)
    if route.errors:
        raise AkError(*route.errors[0])
    return route
