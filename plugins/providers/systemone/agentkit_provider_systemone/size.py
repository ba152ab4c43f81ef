"""How many tokens a request takes, since no service publishes its tokenizer."""

from __future__ import annotations

import json
import re

# A run of letters is taken to break every seven, a capital to start anew, and anything else
# to stand alone. That errs high on purpose: too low a count lets a service cut the state.
_TOKEN = re.compile(rb"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}(?![a-z])|[\x80-\xff]{1,2}|[\":,]{1,3}|\S| {2,8}")


def tokens(value: object) -> int:
    """A high estimate of the tokens in some JSON."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(_TOKEN.findall(text.encode()))
