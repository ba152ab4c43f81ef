"""What every redaction rule must do."""

import time
from collections.abc import Iterable

from agentkit.sdk.redaction import CATEGORIES, PatternRule, RedactionRule

_ODD_TEXTS = ("", " ", "\n", "\x00", "\ud800", "İß日本語 🙂", "a=1; b: 'two'\r\n/c/d 10.0.0.1")
_PROSE = "Please rename the button on the settings page, and then run the tests again."
_REPEATED = ("a", "A", "0", " ", "\n", "a ", "a.", "a-", "a=", "/a", "aA0", '"', "\\")
_SHORT, _MIDDLE, _LONG = 2_000, 4_000, 20_000
# Ten times the text takes a linear rule ten times as long and a quadratic one a hundred.
_WORST_GROWTH = 35
_TOO_QUICK_TO_JUDGE = 0.01
_LONG_ENOUGH_TO_COUNT = 0.04


def check_redaction_rule(rule: RedactionRule, near_misses: Iterable[str] = ()) -> None:
    """Check a rule's spans, that it spares prose, and that its time is linear.

    `near_misses` are beginnings of a match. Each is repeated to make a hostile text.
    """
    assert rule.category in CATEGORIES, f"{rule.name}: the category must be one of {CATEGORIES}"
    assert isinstance(rule.certain, bool), f"{rule.name}: `certain` must be True or False"
    for text in _ODD_TEXTS:
        spans = list(rule.find(text))
        assert spans == list(rule.find(text)), f"{rule.name}: two scans of {text!r} differ"
        for start, end in spans:
            assert 0 <= start <= end <= len(text), f"{rule.name}: a span is outside {text!r}"
    assert not list(rule.find(_PROSE)), f"{rule.name}: it matches plain prose: {_PROSE!r}"
    openings = [*(rule.cues if isinstance(rule, PatternRule) else ()), *near_misses]
    for unit in (*_REPEATED, *openings):
        _check_growth(rule, unit, " ".join(openings))


def _check_growth(rule: RedactionRule, unit: str, cues: str) -> None:
    def hostile(size: int) -> str:
        return f"{unit * (size // len(unit))}\x00 {cues}"

    def seconds(size: int) -> float:
        """By the wall clock, which is exact, but counts other programs' work too."""
        text, started = hostile(size), time.perf_counter()
        list(rule.find(text))
        return time.perf_counter() - started

    def own_seconds(size: int) -> float:
        """Of this thread alone. Windows counts those coarsely, so this is a mean of many scans."""
        text, scans, started = hostile(size), 0, time.thread_time()
        while (spent := time.thread_time() - started) < _LONG_ENOUGH_TO_COUNT:
            list(rule.find(text))
            scans += 1
        return spent / scans

    def is_linear() -> bool:
        if seconds(_LONG) < _TOO_QUICK_TO_JUDGE:
            return True
        long = own_seconds(_LONG)
        return long < _TOO_QUICK_TO_JUDGE or long < _WORST_GROWTH * own_seconds(_SHORT)

    # Most rules need no long text: even by quadratic growth they would be too quick to judge.
    if seconds(_MIDDLE) * (_LONG / _MIDDLE) ** 2 < _TOO_QUICK_TO_JUDGE:
        return
    # A busy machine can spoil one measurement, but not every one.
    assert any(is_linear() for _ in range(3)), (
        f"{rule.name}: its time grows faster than the text on {unit!r} repeated. Bound each "
        "repetition, or let a match start only where a run of such characters starts."
    )
