"""Evidence in tool runs: failures by their class, and tests that were seen to pass."""

from __future__ import annotations

import re

from agentkit.sdk.evidence import Action, Cue, ErrorClass, Kind, Signal, ToolRun

from .commands import mentions_tests, only_looks, runs_linter, runs_tests

# Every verdict below holds one of these, and looking for them is far cheaper than the rest.
_VERDICT_WORDS = ("ok ", "ok\t", "OK", "ERROR ", "pass", "Pass", "PASS", "fail", "Fail", "FAIL")
# Each pattern starts with a fixed character, which lets the search skip through long output.
_TESTS_FAILED = (
    r"FAIL(?<!\SFAIL)(?:ED)?\b",
    r" fail(?:(?<=\d fail)(?<!\D0 fail)(?:ed|ing|ures?)?\b|(?<=[#ℹ] fail) [1-9])",
    r"\n(?:not ok \d|Failed!|ERROR \S+\.py|(?:\[\w+\] )?Tests run:.*(?:Failures|Errors): [1-9])",
)
_TESTS_PASSED = (
    r"\n(?:ok\s+\S+\s+(?:\d|\(cached)(?!.*no tests)|PASS\n(?!ok.*no tests)|Passed!|OK \([1-9]"
    r"|Ran [1-9]\d* tests? .*\n\nOK|[#ℹ] pass [1-9]|100% tests passed|(?:\[\w+\] )?Tests run: [1-9]"
    r"|[1-9]\d* (?:examples?|tests?|runs),.* 0 failures)",
    r" pass(?<=\d pass)(?<!\D0 pass)(?:ed|ing)?\b",
)
_READ_FIRST = ("has not been read yet", "modified since read")

# The first match wins, so a cause stands before the symptoms that it brings.
_CAUSES: dict[ErrorClass, tuple[str, ...]] = {
    ErrorClass.NOT_FOUND_ON_SERVER: (
        "(http 404)",
        "returned error: 404",
        "npm error 404",
        "could not resolve to a",
    ),
    ErrorClass.COMMAND_NOT_FOUND: (
        "command not found",
        ": not found",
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
    ErrorClass.TESTS_FAILED: ("\tfail\t", "checks were not successful"),
    ErrorClass.UNQUOTED_PATTERN: ("no matches found:", "bad pattern:", "no matches for wildcard"),
    ErrorClass.SHELL_SYNTAX: (
        "syntax error near",
        "syntax error: un",
        "parse error near",
        "unexpected eof while",
        "bad substitution",
        ": unmatched ",
        "read-only variable",
    ),
    ErrorClass.BRANCH_NOT_PUSHED: (
        "must first push",
        "must be pushed",
        "no upstream",
        "no tracking information",
        "head sha can't be blank",
    ),
    ErrorClass.BRANCH_BEHIND: (
        "non-fast-forward",
        "updates were rejected",
        "(fetch first)",
        "divergent branches",
    ),
    ErrorClass.MERGE_CONFLICT: ("conflict (", "merge conflict", "could not apply", "unmerged"),
    ErrorClass.BLOCKED_BY_HOOK: (
        "hook failed",
        "hook declined",
        "hook error",
        "denied this tool",
        "pre-commit",
        "husky",
        "rule violations",
        "protected branch",
        ">blocked:",
    ),
    ErrorClass.REPOSITORY_NOT_READY: (
        "not a git repository",
        "does not appear to be a git",
        "remote not found",
        "no such remote",
        "no git remotes",
        "no pull requests found",
        "no commits between",
        "nothing to commit",
        "no changes added to commit",
        "would be overwritten",
        "unstaged changes",
        "uncommitted changes",
        "index.lock': file exists",
        "are ignored by",
        "already used by worktree",
        "unknown revision",
        "bad revision",
        "no names found",
    ),
    ErrorClass.RATE_LIMITED: ("rate limit", "too many requests", "http 429", "quota exceeded"),
    ErrorClass.SETTING_MISSING: (
        "unbound variable",
        "is not set",
        "must be set",
        "parameter not set",
        "environment variable",
        "please tell me who you are",
    ),
    ErrorClass.TIMEOUT: ("timed out", "deadline exceeded", "exit code 124"),
    ErrorClass.PERMISSION_DENIED: (
        "permission denied",
        "operation not permitted",
        "eacces",
        "http 401",
        "http 403",
        "authentication failed",
        "unauthorized",
        "not logged in",
        "auth login",
    ),
    ErrorClass.NETWORK: (
        "connection refused",
        "connection reset",
        "could not resolve host",
        "network is unreachable",
        "cannot connect to",
        "failed to connect",
        "certificate problem",
        "certificate verify failed",
        "econnrefused",
        " enotfound",
    ),
    ErrorClass.FILE_NOT_FOUND: (
        "no such file",
        "file does not exist",
        "path does not exist",
        "enoent",
        "file not found",
        "did not match any file",
    ),
    ErrorClass.BAD_USAGE: (
        "usage:",
        "unknown flag",
        "unknown option",
        "unknown command",
        "unrecognized argument",
        "unrecognized option",
        "invalid option",
        "inputvalidationerror",
        "unknown shorthand flag",
        "unknown json field",
        "unexpected argument",
        "illegal option",
        "invalid argument",
        "flag provided but not defined",
        "required flag",
        "requires an argument",
        "arg(s), received",
        "not found. available",
        "no such tool",
        "is a directory",
        "missing script",
        "no rule to make target",
    ),
    ErrorClass.ALREADY_EXISTS: ("already exists", "file exists", "already in use"),
    ErrorClass.INVALID_INPUT: (
        "jq: error",
        "failed to parse",
        "parse error",
        "jsondecodeerror",
        "invalid json",
        "validation failed",
        "http 400",
        "http 422",
    ),
    ErrorClass.CRASH: ("traceback (most", "panic:", "panicked at", "segmentation fault"),
}


def judge_run(run: ToolRun) -> Signal | None:
    """A failure, a verified success, or nothing."""
    if _may_hold_verdict(run) and runs_tests(run.target):
        # A pipe hides the exit status, so what the tests printed decides.
        if _shows(run.output, _TESTS_FAILED):
            error = _recognise(run.output, _CAUSES) or ErrorClass.TESTS_FAILED
            return Signal(Kind.FAILURE, run, Cue.TEST_OUTPUT, error)
        if not run.failed and _shows(run.output, _TESTS_PASSED):
            return Signal(Kind.VERIFIED_SUCCESS, run, Cue.TEST_OUTPUT)
    if not run.failed or _is_reminder(run):
        return None
    error = _classify(run)
    if error is ErrorClass.COMMAND_FAILED and only_looks(run.target):
        return None
    return Signal(Kind.FAILURE, run, Cue.TOOL_ERROR, error)


def _may_hold_verdict(run: ToolRun) -> bool:
    # The command is short and the output long, so the command is asked first.
    return (
        run.action is Action.COMMAND
        and mentions_tests(run.target)
        and any(map(run.output.__contains__, _VERDICT_WORDS))
    )


def _is_reminder(run: ToolRun) -> bool:
    """The host only wants a file read before it is edited, which says nothing of any Skill."""
    return run.action is Action.EDIT and any(map(run.output.__contains__, _READ_FIRST))


def _shows(output: str, patterns: tuple[str, ...]) -> bool:
    lines = f"\n{output}\n"
    return any(re.search(pattern, lines) for pattern in patterns)


def _classify(run: ToolRun) -> ErrorClass:
    if run.action is Action.SKILL:
        return ErrorClass.SKILL_NOT_LOADED
    if known := _recognise(run.output, _CAUSES) or _recognise(run.output, _SYMPTOMS):
        return known
    if run.action is Action.COMMAND:
        return ErrorClass.LINT_FAILED if runs_linter(run.target) else ErrorClass.COMMAND_FAILED
    return ErrorClass.EDIT_FAILED if run.action is Action.EDIT else ErrorClass.TOOL_FAILED


def _recognise(output: str, classes: dict[ErrorClass, tuple[str, ...]]) -> ErrorClass | None:
    lower = output.lower()
    return next((error for error, signs in classes.items() if any(s in lower for s in signs)), None)
