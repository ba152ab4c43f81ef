"""What new descriptions do to the requests that the old ones promised to answer.

This needs no test cases: a Skill's description, with its "use when" phrases and examples, says
which requests should reach it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentkit.features.doctor.problems import Problem, ProblemKind, SkillFile
from agentkit.features.doctor.rivals import SET_APART, Claim, Claims, is_chosen_by_model
from agentkit.features.doctor.wording import (
    EVERYDAY_WEIGHT,
    FAMILIAR_WEIGHT,
    requests_of,
    share_met,
    weigh,
    weight_of,
)
from agentkit.sdk.text import one_line, plural

_MOST_NAMED = 3
_LEAST_KEPT = 0.22
"""The share of what the old description told that a new one must tell. Honest rewordings and trims
keep more, and a higher bar fails some of them."""
_FLOOR, _CEILING = 1.5, 4.5
"""That amount in rare words is held between these: a few good words can replace a long text."""
_STILL_REACHES = 1 / 3
"""The share of a request's words that a description must have."""
_MOST_COMPARED = 8
"""How many Skills' bodies are read to judge one description."""
_CLAIMED = 0.48
"""The nearness from which a Skill claims another's job. A paraphrase has little more."""
_SAME_WORDS = 0.65
"""With this share of either description in the other, no body can keep the two apart."""
_LEAST_OF_THE_JOB, _LEAST_SHARED = 0.1, 0.6
"""What a rival must have of the other's description: a share, and an amount in rare words."""
_SUBJECT_TERMS, _SAME_SUBJECT = 25, 0.8
"""Two bodies are on one subject if the other has this share of the terms that one uses most."""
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

    `others` are the rest of the catalog. A command is mostly typed, so it has no requests to lose;
    but the model is shown it too, so it can take a Skill's.
    """
    problems: list[Problem] = []
    requests = set[str]()
    owners = Claims([*others, *(now for was, now in changes if was)])
    reworded = {
        now.skill.path
        for was, now in changes
        if was and was.skill.description != now.skill.description
    }
    for was, now in changes:
        if not now.skill.is_inferable(True):
            continue
        new = Claim(now)
        old = Claim(was) if was and was.skill.is_inferable(True) else None
        if old and old.terms == new.terms:
            continue
        if old and is_chosen_by_model(old.file) and old.file.document.text("description"):
            requests.update(requests_of(old.skill))
            problems += _lost(old, new)
        nearest = sorted(owners.near(new, fewest=1), key=lambda each: -_overlap(new, each, owners))
        if was:  # descriptions that are rewritten together often gain the same phrases
            nearest = [each for each in nearest if each.skill.path not in reworded]
        del nearest[_MOST_COMPARED:]
        requests.update(request for owner in nearest for request in requests_of(owner.skill))
        problems += _taken(old, new, nearest, owners)
    return TriggerComparison(tuple(problems), len(requests))


def _lost(old: Claim, new: Claim) -> Iterator[Problem]:
    requests = requests_of(old.skill)
    lost = [each for each in requests if share_met(each, new.terms) < _STILL_REACHES]
    told = weigh(old.described - new.name)
    needed = max(min(_FLOOR, 0.3 * told), min(_CEILING, _LEAST_KEPT * told))
    is_translated = _is_latin(old) != _is_latin(new) and weigh(new.described) >= _CEILING
    if _substance(old, new) < needed and not is_translated:
        kind, lost = ProblemKind.REQUESTS_LOST, lost or requests
        said = "no longer says what the Skill is for. It was for"
    elif lost:
        kind, said = ProblemKind.REQUESTS_REWORDED, "has few of the words of"
    else:
        return
    message = f"{new.skill.alias}: the description {said} {_quoted(lost)}."
    remedy = "Keep the words of those requests in the description, if it is still for them."
    yield Problem(kind, message, remedy, (new.skill.alias,), (new.skill.path,), "\ndescription")


def _is_latin(claim: Claim) -> bool:
    return sum(map(str.isascii, claim.described)) * 3 >= len(claim.described) * 2


def _substance(old: Claim, new: Claim) -> float:
    """How much a new description tells of the Skill, beyond what its name does.

    A word counts if the old description had it or, for less, if the Skill's body keeps using it.
    Praise that would fit any Skill is in neither.
    """
    kept = old.described & new.described
    substance = weigh(kept - new.name) + min(1, weigh(kept & new.name)) / 2
    for term in sorted(new.described - kept - new.name):
        if new.body[term] > 1:
            substance += {1: 1, FAMILIAR_WEIGHT: 0.25}.get(weight_of(term), 0)
    return substance


def _taken(
    old: Claim | None, new: Claim, nearest: Sequence[Claim], owners: Claims
) -> Iterator[Problem]:
    """Of the Skills whose job a new description claims, the one that it is most like."""
    nearness = {owner: _nearness(new, owner, owners, is_listed=bool(old)) for owner in nearest}
    for owner in sorted(nearest, key=lambda each: -nearness[each]):
        before = _nearness(old, owner, owners, is_listed=True) if old else 0
        if nearness[owner] >= max(_CLAIMED, before + _MARGIN) and _is_same_job(new, owner, owners):
            requests = sorted(requests_of(owner.skill), key=lambda r: -share_met(r, new.terms))
            taken = [each for each in requests if share_met(each, new.terms) >= _STILL_REACHES]
            names = new.skill.alias, owner.skill.alias
            message = f"{names[0]} claims what {names[1]} is for: {_quoted(taken or requests[:1])}."
            paths = new.skill.path, owner.skill.path
            kind = ProblemKind.REQUESTS_TAKEN
            yield Problem(kind, message, SET_APART, names, paths, "\ndescription")
            return


def _overlap(claim: Claim, owner: Claim, owners: Claims) -> float:
    """The larger share that one of the two descriptions has in the other."""
    return max(owners.share(claim, owner.terms), owners.share(owner, claim.terms))


def _nearness(claim: Claim, owner: Claim, owners: Claims, *, is_listed: bool) -> float:
    """How far a description asks for what the owner does, and the owner's for what it offers.

    A paraphrase has few words of the owner's description, but many that its body keeps using.
    """
    uses = {term: owner.body[term] for term in sorted(claim.described - owner.terms)}
    in_body = sum(owners.weigh({term}, is_listed) * n / (n + 2) for term, n in uses.items() if n)
    asked = owners.share(claim, owner.terms, is_listed=is_listed)
    asked += in_body and in_body / owners.weigh(claim.described, is_listed)
    return asked + owners.share(owner, claim.terms) / 2


def _is_same_job(claim: Claim, owner: Claim, owners: Claims) -> bool:
    """Whether a Skill that is near another is its rival, and not its neighbour."""
    is_slight = (
        owners.share(owner, claim.terms) < _LEAST_OF_THE_JOB
        or owners.weigh(claim.described & owner.terms, is_listed=False) < _LEAST_SHARED
    )
    if is_slight or claim.is_set_apart_from(owner):
        return False
    if _overlap(claim, owner, owners) >= _SAME_WORDS:
        return True
    # What its name and description both stress is its subject, and must be the owner's too.
    stressed = claim.name & claim.described - owner.terms
    if any(owner.body[term] < 2 and weight_of(term) > EVERYDAY_WEIGHT for term in stressed):
        return False
    by_use = sorted(claim.body, key=lambda term: (-claim.body[term] * weight_of(term) ** 2, term))
    subject = by_use[:_SUBJECT_TERMS]
    is_too_short_to_tell = len(subject) < _SUBJECT_TERMS
    in_owner = sum(term in owner.body for term in subject)
    return is_too_short_to_tell or in_owner >= _SAME_SUBJECT * _SUBJECT_TERMS


def _quoted(requests: Sequence[str]) -> str:
    named = ", ".join(f'"{one_line(each, 90)}"' for each in requests[:_MOST_NAMED])
    more = len(requests) - _MOST_NAMED
    return f"{named} and {plural(more, 'other request')}" if more > 0 else named
