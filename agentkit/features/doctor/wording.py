"""What a description says: its terms, how much each tells, and the requests that it names."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from agentkit.sdk.common_words import EVERYDAY, FAMILIAR
from agentkit.sdk.skills import Skill
from agentkit.sdk.terms import is_linking, stems_of, terms_of, words_of

EVERYDAY_WEIGHT, FAMILIAR_WEIGHT = 0.2, 0.6
"""How much a common word such as "create" or "review" tells, where "changelog" tells 1."""

_SHORTEST, _LONGEST = 3, 400
"""A request, in words and in characters. A word or two could be any Skill's."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)\s+|\n\s*(?:\n|[-*] )|。")
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"“”\n]{1,200}?)[,.]?["'”’](?!\w)""")
# What follows names the requests that the Skill leaves to others.
_DISCLAIMER = re.compile(
    r"(?is)\b(?:do not|don['’]t|not|never) (?:use|for|trigger|invoke)\b.*"
    r"|(?<![^\s])for [^.]{1,200}, (?:see|use)\b.*"
)
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{3,}"


def terms_in(text: str) -> set[str]:
    """Its stems. In Chinese, Japanese and Korean, each two neighbouring characters are one."""
    return terms_of(_spaced(text))


def count_terms(text: str) -> Counter[str]:
    """How often each of its terms stands in it."""
    return Counter(stems_of([word for word in words_of(_spaced(text)) if not is_linking(word)]))


def _spaced(text: str) -> str:
    return text if text.isascii() else re.sub(_UNSPACED, _in_pairs, text)


def _in_pairs(found: re.Match[str]) -> str:
    run = found[0]
    return "".join(f" {run[place : place + 2]} " for place in range(len(run) - 1))


def weight_of(term: str) -> float:
    return EVERYDAY_WEIGHT if term.isdigit() else _common_terms().get(term, 1.0)


def weigh(terms: Iterable[str]) -> float:
    return sum(map(weight_of, sorted(terms)))  # in one order, so that every run rounds alike


@cache
def _common_terms() -> dict[str, float]:
    familiar = dict.fromkeys(terms_of(FAMILIAR), FAMILIAR_WEIGHT)
    return familiar | dict.fromkeys(terms_of(EVERYDAY), EVERYDAY_WEIGHT)


def claimed_text(skill: Skill) -> str:
    """Its description and `when_to_use`, less what they say that the Skill is not for."""
    texts = (skill.description[:2048], skill.when_to_use[:2048])
    return "\n\n".join(_DISCLAIMER.sub("", text) or text for text in texts).strip()


def first_sentence(skill: Skill) -> str:
    return _SENTENCE_END.split(skill.description[:_LONGEST], maxsplit=1)[0]


def own_tasks(skill: Skill) -> list[str]:
    """The sentences of its description and `when_to_use`, and the phrases that they quote."""
    texts = [_DISCLAIMER.sub("", text[:2048]) for text in (skill.description, skill.when_to_use)]
    claims = (each for text in texts for each in _SENTENCE_END.split(text) + _QUOTED.findall(text))
    tasks = (" ".join(claim.split())[:_LONGEST] for claim in claims)
    return list(dict.fromkeys(task for task in tasks if task.count(" ") + 1 >= _SHORTEST))


def requests_of(skill: Skill) -> list[str]:
    """The requests that should reach it, by its own description. Quoted ones come first."""
    quoted = _QUOTED.findall(claimed_text(skill))
    sentences = [each for each in own_tasks(skill) if not _QUOTED.search(each)]
    requests = [each.rstrip(".") for each in (*quoted, *sentences) if terms_in(each)]
    return list(dict.fromkeys(requests)) or [first_sentence(skill)]


def share_met(request: str, terms: set[str]) -> float:
    """How much of what a request tells is among these terms, from 0 to 1."""
    asked = terms_in(request)
    return weigh(asked & terms) / weigh(asked) if asked else 1.0
