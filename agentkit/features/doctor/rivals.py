"""Skills that claim the same requests.

One Skill is another's rival if much of what its description tells stands in the other's too. Words
that many Skills of the catalog share tell little. Siblings such as `aws-costs` and `azure-costs`
share nearly all their words, and so there are signs that set two Skills apart whatever they share.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from math import fsum

from agentkit.features.doctor.problems import Problem, ProblemKind, SkillFile
from agentkit.features.doctor.wording import (
    EVERYDAY_WEIGHT,
    claimed_text,
    count_terms,
    first_sentence,
    terms_in,
    weight_of,
)
from agentkit.sdk.terms import words_of
from agentkit.sdk.text import one_line

SET_APART = "Say in each description what only that Skill is for, or keep just one."

_MOST_HOLDERS = 30
"""A term of more Skills than this says little of any two, and would cost its count squared."""
_LEAST_SHARED = 1.5
"""What two descriptions must have in common, in rare words."""
_TEMPLATE_RUN = 3
"""So many words in a row are taken for a part of a template."""
_COPY, _OVERLAP = 0.8, 0.5
"""The shares from which two Skills that stand side by side get a warning, and a note."""


class Claim:
    """What one Skill's name and description say that it is for."""

    def __init__(self, file: SkillFile) -> None:
        self.file, self.skill = file, file.skill
        self.described = terms_in(claimed_text(self.skill))
        self.name = terms_in(self.skill.bare_name)
        self.terms = self.described | self.name

    @cached_property
    def body(self) -> Counter[str]:
        return count_terms(self.file.document.body)

    def is_set_apart_from(self, other: Claim) -> bool:
        """Whether the two are meant to stand side by side, though they say much the same."""
        if self.skill.is_command_file and _names(self.file.text, other):
            return True  # it only starts that Skill
        if self.described == other.described:
            return False
        places = sorted(f"{each.skill.location}/" for each in (self, other))
        is_part_of_it = places[1].startswith(places[0])
        # Each names a product or a language of its own.
        differs_in_subject = (
            other._proper_nouns - self.terms
            and self._proper_nouns - other.terms - other.body.keys()
        )
        # They were made from one template, and their names say what was filled in.
        differs_in_name = self._own_name(other) and other._own_name(self)
        return bool(
            is_part_of_it
            or differs_in_subject
            or (differs_in_name and not self._runs.isdisjoint(other._runs))
            or _names(self.skill.description, other)
            or _names(other.file.text, self)
        )

    def _own_name(self, other: Claim) -> set[str]:
        """The words of its name that its description uses, and the other Skill's does not."""
        used = set(words_of(self.skill.bare_name)).intersection(words_of(self.skill.description))
        return used.difference(words_of(f"{other.skill.bare_name} {other.skill.description}"))

    @property
    def _proper_nouns(self) -> set[str]:
        """In a script without capitals, any word may be one."""
        words = re.findall(r"(?<=.)\b\w+", first_sentence(self.skill))
        terms = terms_in(" ".join(word for word in words if not word.islower()))
        return {term for term in terms if len(term) > 2 and weight_of(term) > EVERYDAY_WEIGHT}

    @property
    def _runs(self) -> set[tuple[str, ...]]:
        words = words_of(self.skill.description)
        starts = range(len(words) - _TEMPLATE_RUN + 1)
        return {tuple(words[start : start + _TEMPLATE_RUN]) for start in starts}


def _names(text: str, claim: Claim) -> bool:
    """A name of one plain word is also prose, so it counts only after a mark."""
    name = re.escape(claim.skill.bare_name)
    mark = "[`/:]" if claim.skill.bare_name.isalnum() else r"(?<![\w-])"
    return claim.skill.bare_name in text and bool(re.search(rf"{mark}{name}(?![\w-])", text))


class Claims:
    """Those of a catalog's Skills that a model may choose. Commands are mostly typed."""

    def __init__(self, files: Iterable[SkillFile]) -> None:
        self.all = [Claim(file) for file in files if is_chosen_by_model(file)]
        self._holders = defaultdict[str, list[Claim]](list)
        for claim in {claim.skill.alias.lower(): claim for claim in self.all}.values():
            for term in claim.terms:
                self._holders[term].append(claim)
        self._weights: dict[tuple[str, bool], float] = {}

    def near(self, claim: Claim, *, fewest: int) -> list[Claim]:
        """The Skills of other names that have at least so many of its rarer terms."""
        holders = (self._holders.get(term, []) for term in sorted(claim.described))
        shared = Counter(
            chain.from_iterable(each for each in holders if len(each) <= _MOST_HOLDERS)
        )
        name = claim.skill.alias.lower()
        return [
            each for each, n in shared.items() if n >= fewest and each.skill.alias.lower() != name
        ]

    def share(self, claim: Claim, terms: set[str], *, is_listed: bool = False) -> float:
        """How much of what a description tells is among these terms, from 0 to 1.

        `is_listed` says that it is one of the catalog's own, whose terms are already counted.
        """
        shared = self.weigh(claim.described & terms, is_listed)
        return shared and shared / self.weigh(claim.described, is_listed)

    def weigh(self, terms: set[str], is_listed: bool) -> float:
        """How much these terms tell in this catalog."""
        for term in terms:
            if (term, is_listed) not in self._weights:
                others = len(self._holders.get(term, ())) - is_listed
                self._weights[term, is_listed] = weight_of(term) / max(1, others) ** 0.5
        return fsum(self._weights[term, is_listed] for term in terms)


def is_chosen_by_model(file: SkillFile) -> bool:
    return file.skill.is_inferable(True) and not file.skill.is_command_file


def rival_problems(files: Iterable[SkillFile]) -> Iterator[Problem]:
    """Each pair that competes. Of many copies of one description, each is paired with the first."""
    firsts: dict[str, SkillFile] = {}
    for file in (each for each in files if is_chosen_by_model(each) and each.skill.description):
        first = firsts.setdefault(file.skill.description, file)
        if first.skill.alias.lower() != file.skill.alias.lower():
            yield _rivalry(ProblemKind.COMPETING, first, file)
    claims = Claims(firsts.values())
    order = {claim: place for place, claim in enumerate(claims.all)}
    for one in claims.all:
        for two in (each for each in claims.near(one, fewest=2) if order[each] > order[one]):
            if claims.weigh(one.described & two.described, is_listed=True) < _LEAST_SHARED:
                continue
            pairs = (one, two), (two, one)
            least, most = sorted(claims.share(a, b.terms, is_listed=True) for a, b in pairs)
            if most >= _OVERLAP and not (one.is_set_apart_from(two) or two.is_set_apart_from(one)):
                # Those of two plugins may never be installed together.
                is_copy = least >= _COPY and one.skill.root == two.skill.root
                kind = ProblemKind.COMPETING if is_copy else ProblemKind.OVERLAPPING
                yield _rivalry(kind, one.file, two.file)


def _rivalry(kind: ProblemKind, one: SkillFile, two: SkillFile) -> Problem:
    names = one.skill.alias, two.skill.alias
    request = one_line(first_sentence(one.skill).rstrip("."), 100)
    return Problem(
        kind,
        f'{" and ".join(names)} compete for "{request}".',
        SET_APART,
        names,
        (one.skill.path, two.skill.path),
        "\ndescription",
    )
