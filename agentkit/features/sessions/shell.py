"""The files that a tool run read, started or changed, as far as its words tell.

All paths are given with forward slashes.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.evidence import Action, ToolRun

_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s;&|()<>'"]+)|(\|\||[;&|()\n]|>+)""")
_HERE_DOCUMENT = re.compile(r"(?ms)<<-?\s*['\"]?(\w+)['\"]?([^\n]*).*?(?:^\s*\1$|\Z)")
_DISCARDED = re.compile(r"\d>\s*[^\s;|]+|>\s*/dev/null")
_CHOICES = re.compile(r"([^{]*)\{([^{}]*,[^{}]*)\}(.*)")
# What may stand before a command and leave it the same.
_PREFIX = re.compile(r"if|then|else|do|time|timeout|sudo|env|exec|nice|nohup|\d+[sm]?|\w+=.*|[{!]")
_RUNNER = re.compile(
    r"\w*sh(ell)?(\.exe)?|python[\d.]*|py|node|bun|deno|tsx|npx|ruby|perl|uv|run|source|\.|-.*"
)
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "bat", "less", "more", "type", "get-content", "gc")
_WRITERS = ("tee", "set-content", "add-content", "out-file")
# Fewer than 20 lines show what a Skill is for, and hardly its instructions.
_GLANCE = re.compile(r"(?:head|tail)(?: -n? ?1?\d)?(?: [^-+\d]|\Z)|sed -n 1,1?\dp")


class _Command(NamedTuple):
    folder: str
    """Where a `cd` before it led."""
    words: list[str]
    redirected_to: list[str]
    piped: bool
    """Whether the next command takes its output."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0]).lower()

    @property
    def written(self) -> list[str]:
        in_place = self.program in ("sed", "perl") and any(
            re.match(r"-\w*i|--in", word) for word in self.words
        )
        arguments = self.words[1:] if in_place or self.program in _WRITERS else []
        return self.redirected_to + arguments


def files_read(run: ToolRun) -> Iterator[str]:
    """The files that the agent was shown, unless that was only a few lines or a count."""
    if run.failed or run.tool == "Grep":
        return
    if run.action is Action.READ:
        yield run.target.replace("\\", "/")
    passing: list[str] = []
    for command in _commands(run):
        glances = _GLANCE.match(" ".join(command.words))
        shows = command.program in _VIEWERS and not (command.written or glances)
        passing += (posixpath.join(command.folder, word) for word in command.words[1:])
        if shows and not command.piped:
            yield from passing
        if not (shows and command.piped):
            passing = []


def scripts_run(run: ToolRun) -> Iterator[str]:
    """The files that a shell line starts, itself or through an interpreter."""
    for command in _commands(run):
        words = command.words
        # In `uv run --with rich go.py`, `rich` is no program.
        own = (w for before, w in zip(["", *words], words, strict=False) if before != "--with")
        program = next((word for word in own if not _RUNNER.fullmatch(word)), "")
        if "/" in program or (program != words[0] and "." in program):
            yield posixpath.join(command.folder, program)


def files_written(run: ToolRun) -> list[str]:
    """The files that a run changed."""
    if run.failed:
        return []
    if run.action is Action.EDIT:
        return run.target.replace("\\", "/").splitlines()
    return [posixpath.join(each.folder, path) for each in _commands(run) for path in each.written]


def _commands(run: ToolRun) -> list[_Command]:
    return _split(run.target) if run.action is Action.COMMAND else []


@lru_cache(maxsize=256)  # a run is asked about several times
def _split(line: str, folder: str = "") -> list[_Command]:
    """The commands of a shell line. Here-documents and what goes to no file are left out."""
    commands = []
    redirected = False
    words: list[str] = []
    files: list[str] = []
    line = _DISCARDED.sub("", _HERE_DOCUMENT.sub(r"\2", line))
    for *quoted, bare, mark in _WORD.findall(line.replace("\\\n", " ").replace("\\", "/") + "\n"):
        word = "".join([*quoted, bare])
        if choices := _CHOICES.fullmatch(bare):
            words += (choices[1] + each + choices[3] for each in choices[2].split(","))
        elif not mark and (words or not _PREFIX.fullmatch(word)):
            (files if redirected else words).append(word)
        elif mark and words and mark[0] != ">":
            if words[0] in ("cd", "pushd"):
                folder = posixpath.join(folder, words[-1])
            elif words[0].endswith("sh") and words[1:-1] in (["-c"], ["-lc"]):
                commands += _split(words[-1], folder)
            else:
                commands.append(_Command(folder, words, files, piped=mark == "|"))
            words, files = [], []
        redirected = mark[:1] == ">"
    return commands
