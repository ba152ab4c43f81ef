"""The terminal's part: the user's editor, questions, and a change in colour."""

from __future__ import annotations

import difflib
import os
import re
import shutil
import subprocess
import termios
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

from agentkit.sdk.output import out, wrap
from agentkit.sdk.text import neutralise

# These take over the screen, and so hide the evidence. Any other leaves it in view.
_FULL_SCREEN = r"(n?vim?(\.\w+)?|nano|pico|micro|hx|helix|kak|emacs\w*|mg|joe|ne|mcedit|.*editor)"
_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
# Marking the words that changed is quadratic, and only helps where much stayed the same.
_MOST_WORDS, _LEAST_ALIKE = 2000, 0.5


def editor() -> str:
    """A shell command, chosen as git chooses it."""
    usual = next(filter(shutil.which, ("editor", "nano")), "vi")
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or usual


def fills_the_screen(command: str) -> bool:
    return any(re.fullmatch(_FULL_SCREEN, os.path.basename(word)) for word in command.split())


def open_editor(file: Path) -> int:
    """The editor's exit status. While it runs, Ctrl-C is the editor's to act on."""
    process = subprocess.Popen(["sh", "-c", f'{editor()} "$@"', "editor", file])
    while True:
        with suppress(KeyboardInterrupt):
            return process.wait()


def ask(question: str, answers: dict[str, str], default: str) -> str:
    """One of the `answers`' letters. Keys that were typed before the question do not count."""
    keys = "/".join(key.upper() if key == default else key for key in answers)
    meanings = ", ".join(answers.values())
    termios.tcflush(0, termios.TCIFLUSH)
    while True:
        show(Text.assemble((question, "bold"), (f" ({meanings})", "dim"), f" [{keys}] "), end="")
        typed = input().strip().lower() or default
        if typed in ("no", "q", "quit"):
            return "n"
        for key, meaning in answers.items():
            if typed in (key, meaning.split()[0]):
                return key


def say(text: str = "", style: str = "", indent: str = "") -> None:
    for line in wrap(neutralise(text), indent):
        show(Text(line, style))


def show(text: Text, end: str = "\n") -> None:
    Console(file=out.stream).print(text, end=end, soft_wrap=True)


def coloured(diff: str) -> Iterator[Text]:
    """The hunks of a unified diff. Within lines that were reworded, the changed words stand out."""
    lines = neutralise(diff.replace("\r\n", "\n")).split("\n")[2:-1]
    removed = Text()
    blocks = []
    for sign, group in groupby(lines, lambda line: line[:1]):
        block = Text("\n".join(group), _COLOURS.get(sign, ""))
        if sign == "+":
            _mark_words(removed, block)
        removed = block if sign == "-" else Text()
        blocks.append(block)
    return iter(blocks)


def _mark_words(old: Text, new: Text) -> None:
    sides = [list(re.finditer(r"(?m)\w+|(?<!^)[^\w\s]", text.plain)) for text in (old, new)]
    if max(map(len, sides)) > _MOST_WORDS:
        return
    before, after = ([word[0] for word in side] for side in sides)
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    kept = sum(block.size for block in matcher.get_matching_blocks())
    if not before or kept < _LEAST_ALIKE * min(len(before), len(after)):
        return
    for change, *ends in matcher.get_opcodes():
        for text, words in ((old, sides[0][ends[0] : ends[1]]), (new, sides[1][ends[2] : ends[3]])):
            if words and change != "equal":
                text.stylize("reverse", words[0].start(), words[-1].end())
