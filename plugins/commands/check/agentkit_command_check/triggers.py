"""Whether the cases that a repository ships still reach their Skills."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from agentkit import Route, Router, find_cases
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.routing import CLOSE, SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line

from .findings import Finding

if TYPE_CHECKING:
    from agentkit import SkillFile
    from agentkit.core.routing.cases import Case

    from .change import Change

_REMEDY = "Put the request's words back in the description, or set the other Skill apart."


def compare_cases(
    change: Change, removed: Sequence[SkillFile]
) -> tuple[list[Finding], int, tuple[Notice, ...]]:
    """The cases that fare worse, how many were routed, and the files that could not be read."""
    folder, new_names = change.folder, change.new_names
    edited = {was.skill.path for path, was in change.earlier.items() if path in change.edited}
    listed = _listed(change.old, edited), _listed(change.new, change.edited)
    if [words for _, words in listed[0]] == [words for _, words in listed[1]]:
        return [], 0, ()
    cases, warnings = find_cases(folder, [file.skill for file in (*change.new, *removed)])
    cases += _deleted_cases(change, {case.intent for case in cases})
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


def _deleted_cases(change: Change, kept: Container[str]) -> Iterator[Case]:
    """Deleting a case does not hide its loss, unless its Skill goes too."""
    with suppress(AkError):  # a partial clone may lack the files
        for case in find_cases(change.commit, [file.skill for file in change.old])[0]:
            expect = tuple(filter(None, map(change.new_names.get, case.expect)))
            if expect and case.intent not in kept:
                yield case.model_copy(update={"expect": expect})


def _is_lost(expected: Sequence[str], before: Route, after: Route) -> bool:
    """A score that stays close is no loss: near a tie or the cut-off, any edit would tip it."""
    best = after.candidates or before.candidates
    own = max((each.score for each in after.ranking if each.skill.alias in expected), default=0)
    return own < CLOSE * best[0].score


def _listed(files: Sequence[SkillFile], edited: Container[str]) -> list[tuple[Skill, SkillText]]:
    """Without their bodies, which a host's model does not see until it has chosen."""
    # Of several with one name, the edited one stands for all.
    ordered = (*files, *(file for file in files if file.skill.path in edited))
    named = {file.skill.alias.lower(): file for file in ordered}.values()
    return [(s, d.words(s.alias)._replace(body="")) for s, _, d in named if s.is_inferable(True)]


def _route(router: Router, intent: str) -> Route:
    route = router.route(intent)
    if route.errors:
        raise AkError(*route.errors[0])
    return route
