"""How many secrets of a file of cases are removed, and which are missed.

Each line is JSON: `kind` ("typed" or "output"), `call` (for output, the command or the file's
path), `text`, and `secret`, the exact part of the text that must go.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from agentkit import load_redactor
from agentkit.sdk.redaction import CATEGORIES, PRIVATE

MARKER = r"\[redacted-\w+\]"
LONGEST_REMNANT = 5


def is_removed(secret, text, redacted):
    """No six characters of it in a row are left, but those that the rest of the text has too."""
    left, rest = re.sub(MARKER, "\0", redacted), text.replace(secret, "\0")
    size = min(len(secret), LONGEST_REMNANT + 1)
    pieces = (secret[start : start + size] for start in range(len(secret) - size + 1))
    return secret not in left and all(left.count(each) <= rest.count(each) for each in pieces)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument(
        "--every-category",
        action="store_true",
        help="as `ak redact` does; otherwise paths, addresses, URLs and code stay",
    )
    options = parser.parse_args()
    redactor = load_redactor(*(CATEGORIES if options.every_category else PRIVATE))
    lines = options.cases.read_text(encoding="utf-8-sig").split("\n")
    total, removed = Counter(), Counter()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        case = json.loads(line)
        kind, text, secret = case["kind"], case["text"], case["secret"]
        if not secret or secret not in text:
            parser.error(f"line {number}: its text does not hold its secret")
        if kind == "output":
            redacted = redactor.redact_output(case.get("call") or "", text).text
        else:
            redacted = redactor.redact(text).text
        total[kind] += 1
        if is_removed(secret, text, redacted):
            removed[kind] += 1
        else:
            how = "missed" if secret in redacted else "partly left"
            print(f"line {number}, {how}: {secret!r} in {redacted!r} {case.get('call') or ''}")
    for kind in total:
        print(f"{kind}: {removed[kind]} of {total[kind]} removed")
    print(f"all: {removed.total()} of {total.total()} removed")


if __name__ == "__main__":
    main()
