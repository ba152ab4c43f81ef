"""Whether the cases that a repository ships still reach their Skills."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from agentkit import Case, Route, Router, SkillFile, find_cases
from agentkit.sdk.common_words import EVERYDAY
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.routing import CLOSE, SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import terms_of, words_of
from agentkit.sdk.text import one_line

from .change import Change
from .findings import CheckFinding, relative

_STILL_FOUND = 0.6
"""With no other Skill in sight, a model finds one that keeps this much of its score. Honest
rewordings often cost a long prompt a fifth of it."""


def compare_cases(change: Change) -> tuple[list[CheckFinding], int, tuple[Notice, ...]]:
    """The cases that fare worse, how many were routed, and the files that could not be read."""
    # Of several Skills with one name, the touched one comes last and stands for all.
    old, new = [*change.untouched, *change.old], [*change.untouched, *change.new]
    cases, warnings = find_cases(change.folder, [file.skill for file in (*new, *change.removed)])
    cases += _deleted_cases(change, old, {case.intent for case in cases})
    cases = _within_reach(change, cases)
    if not cases:
        return [], 0, tuple(warnings)
    new_router, touched = (
        Router.over(_listed(new)),
        {file.skill.alias for file in (*change.old, *change.new)},
    )
    routes = ((case, _route(new_router, case.intent)) for case in cases)
    names = {name.lower() for name in touched}
    earlier = _listed([file for file in old if file.skill.alias.lower() in names])
    old_router, findings = new_router.substitute([file.skill for file in change.new], earlier), []
    for case, after in (each for each in routes if _is_doubtful(*each, touched)):
        before = _route(old_router, case.intent)
        was = next((candidate.skill.alias for candidate in before.candidates), "")
        was = change.renamed.get(was, was)
        now = next((candidate.skill.alias for candidate in after.candidates), "nothing")
        place, quoted = relative(change.folder, case.file), f'"{one_line(case.intent, 100)}"'
        if was in case.expect and _is_lost(case.expect, before, after):
            message = f"{quoted} reached {was}, and now reaches {now}"
            finding = CheckFinding.of("case_lost", "error", place, case.line, message)
            findings.append(finding.about(case.intent))
        elif now in case.reject and now != was:
            message = f"{quoted} should not reach {now}, and now does"
            finding = CheckFinding.of("case_taken", "review", place, case.line, message)
            findings.append(finding.about(case.intent))
    return findings, len(cases), tuple(warnings)


def _within_reach(change: Change, cases: Sequence[Case]) -> list[Case]:
    """Those that are for a touched Skill, or have its name or two of its words."""
    skills = [file.skill for file in (*change.old, *change.new)]
    names = {skill.alias for skill in skills}
    terms = terms_of(" ".join(f"{s.alias} {s.description} {s.when_to_use}" for s in skills))
    terms -= terms_of(EVERYDAY)

    def is_near(case: Case) -> bool:
        # Other scripts are matched by pieces of words, or through a glossary.
        if (
            not names.isdisjoint(case.expect + case.reject)
            or not "".join(words_of(case.intent)).isascii()
        ):
            return True
        shared = terms & terms_of(case.intent)
        return len(shared) > 1 or not shared.isdisjoint(terms_of(" ".join(names)))

    return list(filter(is_near, cases))


def _deleted_cases(
    change: Change, old: Sequence[SkillFile], kept: Container[str]
) -> Iterator[Case]:
    """Deleting a case does not hide its loss, unless its Skill goes too."""
    names = {file.skill.alias: file.skill.alias for file in change.untouched} | change.renamed
    for case in find_cases(change.commit, [file.skill for file in old])[0]:
        expect = tuple(names[name] for name in case.expect if name in names)
        if expect and case.intent not in kept:
            yield case.model_copy(update={"expect": expect})


def _is_doubtful(case: Case, after: Route, touched: set[str]) -> bool:
    """Whether it reaches a Skill that it should not, or a touched one has a part in its miss."""
    reached = {candidate.skill.alias for candidate in after.candidates[:1]}
    is_missed = reached.isdisjoint(case.expect) and not touched.isdisjoint([*reached, *case.expect])
    return is_missed or not reached.isdisjoint(case.reject)


def _is_lost(expected: Sequence[str], before: Route, after: Route) -> bool:
    """A score that stays close is no loss: near a tie or the cut-off, any edit would tip it."""
    own = max((each.score for each in after.ranking if each.skill.alias in expected), default=0)
    if after.candidates:
        return own < CLOSE * after.candidates[0].score
    return own < _STILL_FOUND * before.candidates[0].score


def _listed(files: Sequence[SkillFile]) -> list[tuple[Skill, SkillText]]:
    """Without their bodies, which a host's model does not see until it has chosen."""
    named = {file.skill.alias.lower(): file for file in files}.values()
    return [(s, d.words(s.alias)._replace(body="")) for s, _, d in named if s.is_inferable(True)]


def _route(router: Router, intent: str) -> Route:
    route = router.route(intent)
    if route.errors:
        raise AkError(*route.errors[0])
    return route
