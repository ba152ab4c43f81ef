"""What new descriptions do to the requests that the old ones promised to answer.

This needs no test cases: a Skill's description, with its "use when" phrases and examples, says
which requests should reach it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agentkit.features.doctor.problems import Problem, ProblemKind, SkillFile
from agentkit.features.doctor.rivals import SET_APART, Claim, Claims, is_chosen_by_model
from agentkit.features.doctor.wording import (
    FAMILIAR_WEIGHT,
    requests_of,
    share_met,
    weigh,
    weight_of,
)
from agentkit.sdk.terms import stems_of, words_of
from agentkit.sdk.text import one_line, plural

_MOST_NAMED = 3
_LEAST_KEPT = 0.22
"""The share of what the old description told that a new one must tell. Honest rewordings and trims
keep more, and a higher bar fails some of them."""
_FLOOR, _CEILING = 1.5, 4.5
"""That amount in rare words is held between these: a few good words can replace a long text."""
_STILL_REACHES = 1 / 3
"""The share of a request's words that a description must have."""
_CLAIMED, _CLAIMED_WITH_BODY, _SWALLOWED = 0.4, 0.5, 0.6
"""A newcomer is a rival if this much of its description is another's, and that much is in the
other's whole text; or if it holds so much of the other's description."""
_MARGIN = 0.15
"""How much nearer an edit must bring two Skills, so that a small one does not tip an old pair."""


class TriggerComparison(NamedTuple):
    problems: tuple[Problem, ...]
    requests: int
    """How many were taken from descriptions."""


def compare_triggers(
    changes: Sequence[tuple[SkillFile | None, SkillFile]], others: Sequence[SkillFile]
) -> TriggerComparison:
    """Which requests are lost or taken, given each changed Skill after what it was, if anything.

    `others` are the rest of the catalog.
    """
    problems: list[Problem] = []
    requests = set[str]()
    owners = Claims([*others, *(now for was, now in changes if was)])
    earlier = {
        now.skill.path: Claim(was) for was, now in changes if was and is_chosen_by_model(was)
    }
    for _, now in changes:
        if not is_chosen_by_model(now):
            continue
        new = Claim(now)
        old = earlier.get(now.skill.path)
        if old and old.terms == new.terms:
            continue
        if old:
            requests.update(requests_of(old.skill))
            problems += _lost(old, new)
        nearest = owners.near(new)
        requests.update(request for owner in nearest for request in requests_of(owner.skill))
        problems += _taken(new, nearest, owners, earlier)
    return TriggerComparison(tuple(problems), len(requests))


def _lost(old: Claim, new: Claim) -> Iterator[Problem]:
    requests = requests_of(old.skill)
    lost = [each for each in requests if share_met(each, new.terms) < _STILL_REACHES]
    told = weigh(old.described - new.name)
    needed = max(min(_FLOOR, 0.3 * told), min(_CEILING, _LEAST_KEPT * told))
    if _substance(old, new) < needed:
        kind, lost = ProblemKind.REQUESTS_LOST, lost or requests
        said = "no longer says what the Skill is for. It was for"
    elif lost:
        kind, said = ProblemKind.REQUESTS_REWORDED, "has few of the words of"
    else:
        return
    message = f"{new.skill.alias}: the description {said} {_quoted(lost)}."
    remedy = "Keep the words of those requests in the description, if it is still for them."
    yield Problem(kind, message, remedy, (new.skill.alias,), (new.skill.path,), "\ndescription")


def _substance(old: Claim, new: Claim) -> float:
    """How much a new description tells of the Skill, beyond what its name does.

    A word counts if the old description had it or, for less, if the Skill's body keeps using it.
    Praise that would fit any Skill is in neither.
    """
    kept = old.described & new.described
    substance = weigh(kept - new.name) + min(1, weigh(kept & new.name)) / 2
    uses = Counter(stems_of(words_of(new.file.document.body)))
    for term in sorted(new.described - kept - new.name):
        if uses[term] > 1 or (not term.isascii() and term in new.body):
            substance += {1: 1, FAMILIAR_WEIGHT: 0.25}.get(weight_of(term), 0)
    return substance


def _taken(
    new: Claim, nearest: Sequence[Claim], owners: Claims, earlier: Mapping[str, Claim]
) -> Iterator[Problem]:
    """Of the Skills whose job a new description claims, the one that it is most like.

    `earlier` has what each changed Skill claimed before, by its path.
    """
    old = earlier.get(new.skill.path)

    def nearness(claim: Claim | None, owner: Claim) -> float:
        if claim is None:
            return 0
        own = owners.share(claim, owner.terms, is_listed=old is not None)
        return max(own, owners.share(owner, claim.terms) - _SWALLOWED + _CLAIMED)

    for owner in sorted(nearest, key=lambda each: -nearness(new, each)):
        if (now := nearness(new, owner)) < _CLAIMED:
            return
        is_same_job = (
            owners.share(new, owner.terms | owner.body) >= _CLAIMED_WITH_BODY
            or owners.share(owner, new.terms) >= _SWALLOWED
        )
        is_new = now - nearness(old, earlier.get(owner.skill.path, owner)) >= _MARGIN
        if is_same_job and is_new and not new.is_set_apart_from(owner):
            requests = sorted(requests_of(owner.skill), key=lambda r: -share_met(r, new.terms))
            taken = [each for each in requests if share_met(each, new.terms) >= _STILL_REACHES]
            names = new.skill.alias, owner.skill.alias
            message = f"{names[0]} claims what {names[1]} is for: {_quoted(taken or requests[:1])}."
            paths = new.skill.path, owner.skill.path
            kind = ProblemKind.REQUESTS_TAKEN
            yield Problem(kind, message, SET_APART, names, paths, "\ndescription")
            return


def _quoted(requests: Sequence[str]) -> str:
    named = ", ".join(f'"{one_line(each, 90)}"' for each in requests[:_MOST_NAMED])
    more = len(requests) - _MOST_NAMED
    return f"{named} and {plural(more, 'other request')}" if more > 0 else named
