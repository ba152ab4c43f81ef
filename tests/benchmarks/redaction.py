"""Redaction beside detect-secrets and agentsweep: misses, false alarms and growth in time."""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from agentsweep.scanner import scan_text
from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

from agentkit import load_redactor
from agentkit.sdk.redaction import SECRET
from tests.benchmarks.credentials import samples
from tests.benchmarks.passwords import typed_passwords

HOSTILE = (
    *("a", "A1", " ", "\n", "a.", "a-", "a@", "/a", "a:", "1.", "`", "\\", '"', "aA0/", "%2F"),
    *("sk-", "eyJ", "eyJaaaaaaaaa-", "://a:", "password=", 'password="', "token: ", "bearer "),
    *("pin 1234 ", "4111 ", "a,password\n", "1234567,", "log in as a ", "admin a1! "),
    *("password a1 ", "user a ", "/A A", "/a b "),
    *("curl ", "login ", "cookie: a=", "-----BEGIN PRIVATE KEY-----", "C:\\a ", "x = f(", "if a("),
)


def compare(cases, ordinary, scratch):
    """Peers only report, so any finding of theirs that touches the credential is a catch."""
    redactor = load_redactor(SECRET)

    def detect_secrets(text):
        # Its rules depend on the kind of file, so it gets the findings of two kinds.
        files = [scratch / "sample.txt", scratch / "sample.ini"]
        for file in files:
            file.write_text(text + "\n")
        return [found.secret_value for file in files for found in scan_file(str(file))]

    def agentsweep(text):
        return [found.value for found in scan_text(text)]

    def peer(scan):
        def misses(case):
            return not any(v in case.secret or case.survives_in(v) for v in scan(case.text))

        return misses, scan

    tools = {
        "ak": (lambda case: case.survives_in(redactor.redact(case.text).text), redactor.find),
        "agentsweep": peer(agentsweep),
        "detect-secrets": peer(detect_secrets),
    }
    sizes = Counter(case.group for case in cases)
    print(f"{len(cases):,} credentials of {len({case.family for case in cases})} formats")
    print(f"{'missed':<16}", *(f"{f'{g} ({n})':>17}" for g, n in sizes.items()), " removed")
    for name, (misses, _) in tools.items():
        missed = Counter(case.group for case in cases if misses(case))
        share = 1 - missed.total() / len(cases)
        print(f"{name:<16}", *(f"{missed[group]:>17}" for group in sizes), f"{share:>8.2%}")
    for kind, texts in ordinary.items():
        print(f"\naltered, of {len(texts):,} {kind}")
        for name, (_, scan) in tools.items():
            altered = sum(bool(scan(text)) for text in texts)
            print(f"{name:<16} {altered:>6} {altered / len(texts):>8.2%}")


def seconds(function, text):
    def once():
        started = time.process_time()
        function(text)
        return time.process_time() - started

    return min(once() for _ in range(2))


def growth():
    redact = load_redactor().redact
    rows = []
    for unit in HOSTILE:
        short, long = (seconds(redact, unit * (n // len(unit))) for n in (10_000, 100_000))
        rows.append((long / short, long, unit))
    ratios = sorted(row[0] for row in rows)
    _, slowest, unit = max(rows, key=lambda row: row[1])
    print(f"\n10 kB to 100 kB of {len(rows)} hostile strings, every category")
    print(f"time grows {ratios[len(rows) // 2]:.1f}x at the median, {ratios[-1]:.1f}x at most")
    print(f"slowest: {slowest:.2f} s on {unit!r}")


def column(data, pattern, field):
    files = sorted(data.glob(pattern))
    return [json.loads(line)[field] for file in files for line in file.read_bytes().splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds routing/ and transcripts/")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    ordinary = {}
    if options.data:
        ordinary["intents"] = column(options.data, "routing/*/cases.jsonl", "intent")
        ordinary["user turns"] = column(options.data, "transcripts/user-turns.jsonl", "text")
    else:
        print("No --data, so ordinary text is skipped.")
    with tempfile.TemporaryDirectory() as folder, default_settings() as settings:
        # With that filter, detect-secrets would try each finding against its vendor.
        assert not any("verification" in name for name in settings.filters)
        cases = list(samples(random.Random(options.seed), repeats=4))
        compare(list(typed_passwords(random.Random(options.seed))), {}, Path(folder))
        compare(cases, ordinary, Path(folder))
    growth()


if __name__ == "__main__":
    main()
