"""What every transcript reader and every scanner must do."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from agentkit.features.sessions.scanning import BadSignalError, checked_signals
from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Directory,
    Event,
    HostNote,
    Interruption,
    LineInfo,
    Place,
    Scanner,
    SessionFile,
    SkillUse,
    Skipped,
    ToolRun,
    TranscriptReader,
    Turn,
    UserWords,
)

_JUNK = (
    b'{"type": "user", "mess\n',
    b"\0\0\0\n",
    b"\xff\xfe\n",
    b"[]\n",
    b"null\n",
    b'{"type": [], "message": 7, "payload": 7}\n',
    b'{"type": "from-the-future", "text": "hello"}\n',
    b"[" * 5000 + b"\n",
)
_FIRST = (
    UserWords(1, "Add a retry to the upload"),
    SkillUse(2, "retries"),
    ToolRun(4, 3, Action.COMMAND, "pytest", "1 failed in 0.1s", True),
    ToolRun(6, 5, Action.OTHER, "", "", False),
    AgentText(7, "Done."),
    Interruption(8, rejected=True),
    UserWords(8, "No, use the client that we have instead", Place.REJECTION),
)
_ODD_RUNS = list(
    product(
        Action,
        ("", "npm test", "git push --force", "rm -rf build", "sudo make install", "src/app.py"),
        ("", "12 passed", "Error: command not found", "Traceback\nTimeout", "warning: deprecated"),
        (False, True),
    )
)
_ODD_WORDS = ("", " ", "\0", "İß日本語 🙂", "no " * 20_000)


def check_reader(reader: TranscriptReader, sample: Iterable[bytes] = ()) -> None:
    """Check that a reader survives junk and streams. Pass a real transcript's lines if you can."""
    with tempfile.TemporaryDirectory() as project:
        for found in reader.locate(Path(project)):
            assert isinstance(found, SessionFile), f"{reader.name}: `locate` must give SessionFile"
    assert not list(reader.events([])), f"{reader.name}: an empty file must give no event"
    for junk in _JUNK:
        events = _events(reader, [junk])
        assert all(isinstance(event, Skipped) for event in events), (
            f"{reader.name}: the line {junk[:40]!r} must be skipped, and gave {events}"
        )
    lines = list(sample)
    if lines:
        _check_sample(reader, lines)


def _check_sample(reader: TranscriptReader, lines: list[bytes]) -> None:
    events = _events(reader, lines)
    assert events == _events(reader, lines), f"{reader.name}: two readings of one file differ"
    first = next(
        (event for event in events if not isinstance(event, Skipped | LineInfo | HostNote)), None
    )
    assert isinstance(first, Directory), f"{reader.name}: the first event must be a Directory"

    def head() -> Iterator[bytes]:
        yield from lines[: first.line]
        raise AssertionError(f"{reader.name}: it reads past the first Directory before giving it")

    next(event for event in reader.events(head()) if isinstance(event, Directory))


def _events(reader: TranscriptReader, lines: list[bytes]) -> list[Event]:
    try:
        events = list(reader.events(iter(lines)))
    except Exception as error:
        raise AssertionError(f"{reader.name}: bad input must not raise {error!r}") from None
    for event in events:
        assert isinstance(event, Event), f"{reader.name}: {type(event).__name__} is no event"
        assert 1 <= event.line <= len(lines), f"{reader.name}: lines are counted from 1"
    return events


def check_scanner(scanner: Scanner) -> None:
    """Check that a scanner points only at the turn's own events, and keeps no state."""
    odd = [Turn([UserWords(9, text, place)], _FIRST) for text in _ODD_WORDS for place in Place]
    turns = [Turn(_FIRST), Turn(_FIRST[2:]), Turn(()), *odd]
    runs = [
        ToolRun(line, line, action, target, output, failed, "Bash")
        for line, (action, target, output, failed) in enumerate(_ODD_RUNS, 9)
    ]
    turns.append(Turn([*runs, *runs], _FIRST, _FIRST))
    try:
        results = [checked_signals(scanner, turn) for turn in turns]
    except (BadSignalError, AttributeError) as error:
        raise AssertionError(f"{scanner.name}: bad signal: {error}") from None
    for turn, signals in zip(turns, results, strict=True):
        assert signals == checked_signals(scanner, turn), (
            f"{scanner.name}: two scans of a turn differ"
        )
        for signal in signals:
            event = signal.event
            assert any(event is each for each in turn.events), (
                f"{scanner.name}: a signal's event must be the very object from `turn.events`"
            )
            size = len(event.text) if isinstance(event, UserWords) else 0
            for start, end in (*signal.favours, *signal.opposes):
                assert 0 <= start <= end <= size, f"{scanner.name}: a span is outside the words"
