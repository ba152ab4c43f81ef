"""What a shell command line does, as far as its words tell."""

from __future__ import annotations

import re

# These only show text: a test result that they print is an old one, and their status 1 is a "no".
_VIEWERS = frozenset(
    """
    [ cat cd cmp diff echo egrep find grep head jq less ls pgrep printf rg sed tail test wc which
    """.split()  # noqa: SIM905
)
_NOT_RUNNERS = _VIEWERS | {"git", "gh", "curl"}
_TEST_WORDS = ("test", "spec", "check", "jest", "tox", "nox", "mocha", "verify", "phpunit")
_LINT_WORDS = ("lint", "ruff", "flake8", "mypy", "clippy", "prettier", "go vet", "shellcheck")
_SEPARATOR = re.compile(r"[;&|(\n]")
_DOCUMENT_MARK = re.compile(r"\W*(\w*)")


def mentions_tests(line: str) -> bool:
    """A cheap first look: most lines hold no word of a test runner, and need no splitting."""
    return any(map(line.__contains__, _TEST_WORDS))


def runs_tests(line: str) -> bool:
    """Whether a part of the line looks like a test runner."""
    return _runs(line, _TEST_WORDS)


def runs_linter(line: str) -> bool:
    """Whether a part of the line looks like a linter."""
    return _runs(line, _LINT_WORDS)


def only_looks(line: str) -> bool:
    """Whether the last command, whose exit status is the line's, only searches or shows."""
    programs = _programs(re.sub(r"\d?>&\d", "", line))
    return bool(programs) and programs[-1][0] in _VIEWERS


def _runs(line: str, words: tuple[str, ...]) -> bool:
    return any(
        program not in _NOT_RUNNERS and any(map(command.__contains__, words))
        for program, command in _programs(line)
    )


def _programs(line: str) -> list[tuple[str, str]]:
    """Each command of the line, after the name of its program."""
    commands = _SEPARATOR.split(_without_quoted(line))
    return [(words[0], command) for command in commands if (words := command.split(maxsplit=1))]


def _without_quoted(line: str) -> str:
    """The line without its here-documents and strings, which are data and not commands."""
    head, opened, rest = line.partition("<<")
    if opened and (mark := _DOCUMENT_MARK.match(rest)):
        line = head + "\n" + rest.rpartition("\n" + mark[1])[2]
    return re.sub(r"""'[^']*'|"[^"]*\"""", "", line)
