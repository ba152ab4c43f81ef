"""Evidence in tool runs: failures by their class, and tests that were seen to pass."""

from __future__ import annotations

import re
from functools import cache

from agentkit.sdk.evidence import Action, Cue, ErrorClass, Kind, Signal, ToolRun

# Most commands hold none of these, and a substring test costs far less than a pattern.
_CHECK_WORDS = ("test", "spec", "check", "jest", "tox", "nox", "mocha", "verify", "phpunit", "ci")
_CHECK = r"""(?mx) (?:^|[;&|(]) \s*+ (?:\w+=\S*\s+)*+
    (?! (?:cat|grep|rg|sed|awk|head|tail|echo|printf|ls|find|git|gh|cd|diff|wc|less|jq|curl)\s )
    [^;&|\n]*? \b (?:(?:py|vi|unit|c|next)?tests?|r?spec|check|jest|[tn]ox|mocha|verify|phpunit|ci)
    (?![a-z])"""
_TESTS_FAILED = r"""(?mx)
      ^[ \t]* (?: ---\ FAIL | FAIL(?:ED)?\b | not\ ok\ \d | Failed!\ | test\ result:\ FAILED )
    | \ [1-9]\d*\ (?:failed|failing|failures?)\b | ^[1-9]\d*\ failed | \ (?:Failures|Errors):\ [1-9]
    | ^[#ℹ]\ fail\ [1-9] | \ [1-9]\d*\ errors?\ in\ \d"""
_TESTS_PASSED = r"""(?mx)
      ^(?: ok[ \t]+\S+[ \t]+(?:\d|\(cached)(?!.*no\ tests) | PASS$(?!\nok.*no\ tests) | Passed!
         | Ran\ [1-9]\d*\ tests?\ .*\n\nOK | OK\ \([1-9] | [#ℹ]\ pass\ [1-9] )
    | \b[1-9]\d*\ (?:passed|passing|pass$|(?:examples?|tests?|assertions),\ 0\ failures)
    | Tests\ run:\ [1-9]\d*,\ Failures:\ 0 | 100%\ tests\ passed"""
# These answer "no" with status 1.
_PROBE = r"""(?x) (?:^|[;&|]) \s*
    (?:e?grep|rg|diff|cmp|test|\[|which|pgrep|command\ -v|git\ grep|git\ diff) \s [^;&]*$"""

# The first match wins, so a cause stands before the symptoms that it brings.
_CAUSES: dict[ErrorClass, tuple[str, ...]] = {
    ErrorClass.COMMAND_NOT_FOUND: (
        "command not found",
        "exit code 127",
        "executable file not found",
    ),
    ErrorClass.DEPENDENCY_MISSING: (
        "no module named",
        "cannot find module",
        "cannot find package",
        "no required module provides",
        "could not resolve dependenc",
        "missing go.sum entry",
    ),
    ErrorClass.BUILD_FAILED: (
        "build failed",
        "compilation failed",
        "compilation error",
        "could not compile",
        "failed to compile",
        "syntaxerror",
        ": undefined: ",
        "error ts",
        "error cs",
        "undefined reference",
    ),
}
_SYMPTOMS: dict[ErrorClass, tuple[str, ...]] = {
    ErrorClass.TIMEOUT: ("timed out", "deadline exceeded", "exit code 124"),
    ErrorClass.PERMISSION_DENIED: (
        "permission denied",
        "operation not permitted",
        "eacces",
        "http 401",
        "http 403",
        "authentication failed",
    ),
    ErrorClass.NETWORK: (
        "connection refused",
        "connection reset",
        "could not resolve host",
        "network is unreachable",
        "econnrefused",
        "enotfound",
    ),
    ErrorClass.FILE_NOT_FOUND: ("no such file", "file does not exist", "enoent", "file not found"),
    ErrorClass.BAD_USAGE: (
        "usage:",
        "unknown flag",
        "unknown option",
        "unknown command",
        "unrecognized argument",
        "unrecognized option",
        "invalid option",
        "inputvalidationerror",
    ),
    ErrorClass.CRASH: ("traceback (most", "panic:", "panicked at", "segmentation fault"),
}
_LINTERS = ("lint", "ruff", "flake8", "mypy", "clippy", "prettier", "go vet", "shellcheck")

_compiled = cache(re.compile)


def judge_run(run: ToolRun) -> Signal | None:
    """A failure, a verified success, or nothing."""
    if _runs_tests(run):
        # A pipe hides the exit status, so what the tests printed decides.
        if _compiled(_TESTS_FAILED).search(run.output):
            error = _recognise(run.output, _CAUSES) or ErrorClass.TESTS_FAILED
            return Signal(Kind.FAILURE, run, Cue.TEST_OUTPUT, error)
        if not run.failed and _compiled(_TESTS_PASSED).search(run.output):
            return Signal(Kind.VERIFIED_SUCCESS, run, Cue.TEST_OUTPUT)
    if run.failed and not _found_nothing(run):
        return Signal(Kind.FAILURE, run, Cue.TOOL_ERROR, _classify(run))
    return None


def _runs_tests(run: ToolRun) -> bool:
    if run.action is not Action.COMMAND:
        return False
    # What follows `<<` is a document, such as a commit message, and not a command.
    command = run.target[:500].partition("<<")[0]
    return any(word in command for word in _CHECK_WORDS) and bool(_compiled(_CHECK).search(command))


def _found_nothing(run: ToolRun) -> bool:
    return (
        run.action is Action.COMMAND
        and _compiled(_PROBE).search(run.target[-500:]) is not None
        and _classify(run) is ErrorClass.COMMAND_FAILED
    )


def _classify(run: ToolRun) -> ErrorClass:
    if run.action is Action.SKILL:
        return ErrorClass.SKILL_NOT_LOADED
    if known := _recognise(run.output, _CAUSES) or _recognise(run.output, _SYMPTOMS):
        return known
    if run.action is Action.COMMAND:
        linted = any(linter in run.target for linter in _LINTERS)
        return ErrorClass.LINT_FAILED if linted else ErrorClass.COMMAND_FAILED
    return ErrorClass.EDIT_FAILED if run.action is Action.EDIT else ErrorClass.TOOL_FAILED


def _recognise(output: str, classes: dict[ErrorClass, tuple[str, ...]]) -> ErrorClass | None:
    lower = output.lower()
    return next((error for error, signs in classes.items() if any(s in lower for s in signs)), None)
