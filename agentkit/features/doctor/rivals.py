"""Skills that take each other's requests: rivals in wording, and originals that bypass a fork.

Only the first sentence of a description is compared, since it says what the Skill is for. Much
shared wording is not enough: siblings such as `aws-costs` and `azure-costs` share nearly all.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from agentkit.core.files import read_regular
from agentkit.features.doctor.problems import Problem, ProblemKind
from agentkit.sdk.folder import LARGEST_FILE
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import is_linking, stems_of, terms_of, words_of
from agentkit.sdk.text import one_line, without_bom

# A term of more Skills than this says little of any two, and would cost its count squared.
_MOST_HOLDERS = 30
_FEWEST_SHARED = 3
_SHORTEST, _LONGEST = 3, 400
"""A request, in words and in characters. A word or two could be any Skill's."""
_FORMULA = terms_of("use skill user want ask need")  # "Use this skill when the user wants to"
_NAME = re.compile(r"""(?<![\w/.:-])([/$`"'(]?)(\w++(?:[-:]\w++)*+)(?![/-]|\.\w)""")
"""A word that is no part of a path, and the mark or quote before it."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)\s+|\n\s*(?:\n|[-*] )|。")
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"“”\n]{1,200}?)[,.]?["'”’](?!\w)""")
# What follows names the requests that the Skill leaves to others.
_DISCLAIMER = re.compile(
    r"(?is)\b(?:do not|don['’]t|not|never) (?:use|for|trigger|invoke)\b.*"
    r"|(?<![^\s])for [^.]{1,200}, (?:see|use)\b.*"
)


class _Claim:
    """The first sentence of a description, as terms."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.sentence = _SENTENCE_END.split(skill.description[:_LONGEST], maxsplit=1)[0]
        stems = stems_of([word for word in words_of(self.sentence) if not is_linking(word)])
        self.order = [stem for stem in stems if stem not in _FORMULA]
        self.terms, self.name = frozenset(self.order), terms_of(skill.bare_name)

    def differs(self, other: _Claim, *, by_name: bool) -> bool:
        """Whether it has a proper noun, or a word of its name, that the other Skill never uses."""
        # In a script without capitals, any word may be a proper noun.
        words = re.findall(r"(?<=.)\b\w+", self.sentence)
        marks = terms_of(" ".join(word for word in words if not word.islower()))
        marks |= self.name & self.terms if by_name else set()
        return not marks <= other.name | terms_of(other.skill.description)

    def lists(self, terms: frozenset[str]) -> bool:
        """Whether it is a list, and most of its items hold one of these terms."""
        items = re.split(r",|\b(?:and|or)\b", self.sentence) if "," in self.sentence else []
        held = [not terms.isdisjoint(each) for each in map(terms_of, items) if each]
        return sum(held) >= max(_FEWEST_SHARED, len(held) * 2 / 3)


def rival_problems(skills: Iterable[Skill]) -> Iterator[Problem]:
    """Each pair that competes. Of many copies of one description, each is paired with the first."""
    firsts: dict[str, _Claim] = {}
    pairs = []
    for skill in (each for each in skills if not each.is_command_file):  # those are mostly typed
        if first := firsts.get(skill.description):
            pairs.append((first, skill))
        elif skill.description:
            firsts[skill.description] = _Claim(skill)
    pairs += [(one, two.skill) for one, two in _related([*firsts.values()]) if _compete(one, two)]
    for claim, rival in pairs:
        names = claim.skill.alias, rival.alias
        if names[0].lower() != names[1].lower():
            yield Problem(
                ProblemKind.COMPETING,
                f'{" and ".join(names)} compete for "{one_line(claim.sentence.rstrip("."), 100)}".',
                "Say in each description what only that Skill is for, or keep just one.",
                names,
                (claim.skill.path, rival.path),
                "\ndescription",
            )


def _related(claims: Sequence[_Claim]) -> Iterator[tuple[_Claim, _Claim]]:
    holders = defaultdict[str, list[_Claim]](list)
    for claim in claims:
        for term in claim.terms:
            holders[term].append(claim)
    telling = (held for held in holders.values() if len(held) <= _MOST_HOLDERS)
    shared = Counter(pair for held in telling for pair in combinations(held, 2))
    return (pair for pair, count in shared.items() if count > 1)


def _compete(one: _Claim, two: _Claim) -> bool:
    shared = one.terms & two.terms
    share = len(shared) / max(len(one.terms), len(two.terms))
    if share == 1:  # the sentence may be a preamble that a vendor puts before every description
        whole, other = (terms_of(claim.skill.description) for claim in (one, two))
        return 2 * len(whole & other) >= len(whole | other)
    # Two that open with the same word were, as a rule, made from one template.
    if len(shared) < _FEWEST_SHARED or share < 0.3 or one.order[0] == two.order[0]:
        return False
    reworded = shared.difference(*set(pairwise(one.order)) & set(pairwise(two.order)))
    is_reworded = len(reworded) >= _FEWEST_SHARED
    same_list = is_reworded and one.lists(reworded) and two.lists(reworded)
    same_job = (is_reworded and share >= 0.5) or one.name <= shared or two.name <= shared
    # The same list of topics outweighs what their names say, but nothing outweighs a proper noun.
    return (same_list or same_job) and not (
        one.differs(two, by_name=not same_list) or two.differs(one, by_name=not same_list)
    )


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
    found = _NAME.findall(text_of(skill).lower())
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


def own_tasks(skill: Skill) -> list[str]:
    """The sentences of its description and `when_to_use`, and the phrases that they quote."""
    texts = [_DISCLAIMER.sub("", text[:2048]) for text in (skill.description, skill.when_to_use)]
    claims = (each for text in texts for each in _SENTENCE_END.split(text) + _QUOTED.findall(text))
    tasks = (" ".join(claim.split())[:_LONGEST] for claim in claims)
    return list(dict.fromkeys(task for task in tasks if task.count(" ") + 1 >= _SHORTEST))
