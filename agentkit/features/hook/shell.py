"""The hook's command line: writing it for a host's shell, and finding it in one of the user's."""

import os
import re
import shlex
import sys

from agentkit.sdk.system import find_program, program_word

_OURS = re.compile(
    r"""(?:^|[/\\\s'";&|(])(?:ak|agentkit)(?:\.exe)?['"]?\s+hook\s+prompt(?![\w-])"""
)
_PIECE = r"""(?:'[^'\n;&|]*'|"(?:[^"\n;&|`$]|\$(?!\())*"|\\.|[^\s\\;&|()<>`'"])"""
"""Part of a shell word that runs nothing."""
_LAUNCHER = (
    rf"\w+={_PIECE}*|(?:/usr/bin/)?env|exec|nice|timeout|uvx|(?:uv|uv tool|pipx) run"
    rf"|--(?:from|spec|project|directory) {_PIECE}+|-{_PIECE}+|\d+s?"
)
"""What may stand before our program. Any other word could be a program of the user's."""
_AK = r"ak(?:\.exe)?"
_STEP = re.compile(
    # Where a step can start.
    r"""((?:^|\|&|[;&|({]|(?<!\\)\n|(?<![\w-])(?:then|else|do) | -l?c ['"])(?:\s|\\\n)*)"""
    rf"(?:(?:{_LAUNCHER}) +)*(?:\$\([^()]*\)(?=/))?"
    rf"""(?:(?:{_PIECE}*[/\\])?{_AK}|{_PIECE}*(['"])(?:(?:(?!\2).)*[/\\])?{_AK}\2"""
    rf"|{_PIECE}+(?: -P)? -m agentkit)"
    rf" +hook +prompt(?: +--(?:runtime +)?{_PIECE}+)*"
)
"""Our step of a shell command, such as `X=1 '/opt/my tools/ak' hook prompt`."""
_DOES_NOTHING = re.compile(r"(?:true|:|exit 0|[\s;&|]|\d?> ?(?:/dev/null|&1))*")


def own_program() -> str:
    """What starts this `ak`, in whichever shell a host uses."""
    beside = os.path.dirname(sys.executable)
    for folder in (beside, os.path.join(beside, "Scripts")):  # the latter on Windows, in no venv
        if script := find_program(os.path.join(folder, "ak")):
            return program_word(script)
    return f"{program_word(sys.executable)} -P -m agentkit"


def runs_our_hook(line: str) -> bool:
    return bool(_OURS.search(line))


def does_nothing(line: str) -> bool:
    return bool(_DOES_NOTHING.fullmatch(line))


def without_our_step(line: str) -> str:
    """The command with `true` for our step, so that the others run and end just as they did."""

    def nothing(step: re.Match[str]) -> str:
        piped = step[1].startswith("|") and line[step.start() - 1] != "|"
        return step[1] + ("cat >/dev/null" if piped else "true")

    rest = _STEP.sub(nothing, line)
    return line if rest == line else re.sub(r"^true\s*(?:&&|[;\n])\s*|\s*&&\s*true$", "", rest)


def can_run(line: str) -> bool:
    if "$(" in line or not does_nothing(without_our_step(line)):
        return True  # the user's own script, which is not ours to judge or replace
    # A backslash before a letter is part of a Windows path, and escapes nothing.
    words = shlex.split(re.sub(r"\\(?=[\w.])", "/", line))
    program = next(word for word in words if not re.match(r"\w+=|&$", word))
    return find_program(os.path.expanduser(os.path.expandvars(program))) is not None
