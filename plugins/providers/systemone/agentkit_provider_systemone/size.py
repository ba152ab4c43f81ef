"""About how many tokens a request takes, without the service's tokenizer."""

from __future__ import annotations

import json
import re

# A run of letters is taken to break every seven, a capital to start anew, and anything else
# to stand alone. On English that errs high: too low a count lets a service cut the state.
_TOKEN = re.compile(rb"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}(?![a-z])|[\x80-\xff]{1,2}|[\":,]{1,3}|\S| {2,8}")


def tokens(value: object) -> int:
    """An estimate of the tokens in some JSON."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return len(_TOKEN.findall(text.encode()))
