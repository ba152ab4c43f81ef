"""How much a word looks like a password, judged by itself."""

import re
from enum import Enum, auto
from functools import lru_cache

from agentkit_redactor_secrets.values import is_literal, is_random, is_term, is_token

# As people make one up: a word and digits, digits for letters, words joined by a symbol.
_CHOSEN = r"""(?x)
    (?:[^\W\d_]{4,}+\d{2,}+|[a-zA-Z]{5,}+\d)[a-zA-Z\d]*+[!#$%&*@^]* | \d{2,4}[a-zA-Z]{5,}
  | [a-zA-Z]++(?:[013457]{1,2}[a-z]{2,}+)++[\w-]* | [a-zA-Z]{4,}+[._-]\d{3,4}(?:[._-][a-zA-Z]++)?
  | [a-zA-Z]{3,}+(?:[._-][a-zA-Z]{2,}+){1,3}[._-]?\d{1,4}!?
  | [a-zA-Z]{1,16}+(?:[!#$%&*@^]++[a-zA-Z\d]++)++[!#$%&*@^]* | [A-Z][a-z]++[A-Z][a-zA-Z]++!
"""
# A word and a year; or digits in the place of letters, beside a capital.
_HABIT = r"""(?x)
    (?:[A-Z][a-z]{2,}+){1,3}(?:(?:19|20)\d\d|123\d*)[a-z]?
  | [A-Z][a-z]{4,}+(?!1[0-6]$|32|64|128|256|512|[45]0\d$)\d{2,4}
  | (?=.*[A-Z])(?=.*[a-zA-Z][013457]{1,2}[a-z])(?:[A-Z]?[a-z]*+[013457]{1,2}[a-z]++)++[a-zA-Z]*+\d*
"""
# Digits at several places among letters of both cases, or at many among small ones.
_MIXED = r"""(?x)
    (?=.*[A-Z])(?=.*[a-z])(?:[A-Za-z]*+\d++){2}\w* | (?=.*[g-z].*[g-z])\d*+(?:[a-z]++\d++){4}\w*
"""
# As services issue a token: a short prefix, then letters and digits in turn.
_PREFIXED = r"(?=.{8})[a-z]{1,8}[_-](?:[a-z]++[_-])?(?:[a-z]*+\d++){2}[a-z\d]*"
_WITH_SYMBOL = r"(?=.*[A-Za-z].*[A-Za-z])(?=.*\d)(?![^!#$%&*@^]*$)(?![#$%&*@^]++[\w.-]*+\**$)[^/]*"
# `B0bby_tables`
_RESPELLED = r"(?=.*[A-Z])(?:[A-Za-z]++[_.-]){0,3}[A-Za-z]++[01345][a-z]{2,}+[\w.-]*"
# `Blue-Falcon-77`
_JOINED = r"(?!.*\d[-_.]\d)(?=.*\d)[A-Z][a-z]{2,}+(?:[-_.](?:[A-Z][a-z]{2,}+|\d{2,4}+|\d$)){2,4}"
# What else is written with digits or symbols: links, versions, tools, addresses and arithmetic.
_NOTATION = r"""(?x)
    ^(?:[a-z][a-z._-]*|[A-Z]+s?|Issue|Bug)\#\d+$ (?<!\#20\d\d) | \.\w+\#[\w-]+$
  | @[v^~]?\d+(?:\.[\dx]|$)(?<!@\d{4})(?<!@\d{3}) | @[\w-]+\.\w | @(?:sha\d+|latest|[0-9a-f]{7,})$
  | %[0-9A-F]{2} | %[\d.]*[a-z]\b | \*\* | \.\* | \*\. | ^HEAD | ^\$\$ | \*[a-z]+\.[A-Z] | \.\.
  | ^[a-z]{3,}@[a-z]+$ | ^[\da-z_.-]+\#(?:[a-z]{4,}[_-]|v\d\.|L\d) | [a-z]\*\d[+-]\d$
  | [a-z]\*\d$ | ^[0-9a-f]+\^$ | ^![a-z]+\.
  | ^[a-z]{2,}\.[a-z]*[A-Z][a-z]{2} | [a-z](?:V\d|B64|SHA\d)
  | ^[a-z]{3,}(?:\d?[A-Z][a-z]{2,})+\d?$
  | ^[a-z-]+-[a-z]{2,3}\d$ | ^\d\d?m | ^[ux][0-9a-fA-F]{2} | ^0x
  | ^[a-z_.]*\d*(?:\*[a-z_.]*\d*)+$ | \d{8}T\d
  | (?i:i18n|l10n|a11y|k[38]s|e2e|web3|p256|25519|int\d|base(?:32|58|64))
"""
# Most words with a digit are dates, ids, numbers and files.
_PLAINLY_NONE = r"[\dA-Fa-fTZx._-]*+|[a-z\d_.-]*\.(?:[a-z]{1,4}|[a-z]{2}\d)|.*/.*"


class Likeness(Enum):
    NONE = auto()
    LIKELY = auto()
    """`heron482`, `n0tpublic`, `Open@Sesame`: other things are called so too."""
    UNMISTAKABLE = auto()
    """`Kx9!vLm22`, `Gr33nTea`, `Autumn2025`: hardly anything else looks like that."""


@lru_cache(maxsize=16384)
def likeness(word: str) -> Likeness:
    if not 6 <= len(word) <= 64 or re.fullmatch(_PLAINLY_NONE, word):
        return Likeness.NONE
    if len(word) >= 8 and _is_unmistakable(word):
        like = Likeness.UNMISTAKABLE
    elif re.fullmatch(_CHOSEN, word) or re.fullmatch(_PREFIXED, word) or _is_generated(word):
        like = Likeness.LIKELY
    else:
        return Likeness.NONE
    is_name = re.search(_NOTATION, word) or is_term(word) or not is_literal(word)
    return Likeness.NONE if is_name else like


def _is_unmistakable(word: str) -> bool:
    if not word.isalnum():
        is_respelled = re.fullmatch(_RESPELLED, word)
        return bool(is_respelled or re.fullmatch(_WITH_SYMBOL, word) or re.fullmatch(_JOINED, word))
    return bool(re.fullmatch(_HABIT, word) or (re.fullmatch(_MIXED, word) and is_random(word)))


def _is_generated(word: str) -> bool:
    """Random letters in both cases, which no hash has."""
    return word not in (word.lower(), word.upper()) and is_random(word) and is_token(word)
