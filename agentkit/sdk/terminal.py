"""A dialogue with the person at the terminal: questions, their editor, and a change in colour."""

import difflib
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

from agentkit.sdk import system
from agentkit.sdk.errors import AkError
from agentkit.sdk.output import out, wrap
from agentkit.sdk.text import neutralise

_FULL_SCREEN = r"(n?vim?(\.\w+)?|nano|pico|micro|hx|helix|kak|emacs\w*|mg|joe|ne|mcedit|.*editor)"
_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
# A word or a mark, other than the sign that starts a line of a diff.
_WORD = r"(?m)\w+|(?<!^)[^\w\s]"
# Marking the words that changed is quadratic, and only helps where much stayed the same.
_MOST_WORDS = 2000
_LEAST_ALIKE = 0.5


class Terminal:
    """Prints and asks. Control characters are shown as escapes, and a style is one of rich's."""

    @staticmethod
    def is_available() -> bool:
        """Whether someone can answer: there is a terminal, and no flag says otherwise."""
        if out.json or out.no_interactive:
            return False
        return system.is_terminal(sys.stdin) and system.is_terminal(out.stream)

    def say(self, text: str = "", style: str = "", indent: str = "") -> None:
        """Print prose, wrapped to fit."""
        for line in wrap(neutralise(text), indent):
            self._print(Text(line, style))

    def line(self, text: str, style: str = "") -> None:
        """Print a line as it is, such as a path or a command to copy."""
        self._print(Text(neutralise(text), style))

    def diff(self, diff: str) -> None:
        """Print the hunks of one file's unified diff. In a reworded line, the changes stand out."""
        lines = neutralise(diff.replace("\r\n", "\n")).removesuffix("\n").split("\n")
        if lines[0].startswith("--- "):
            del lines[:2]  # the file's old name and its new one
        blocks = []
        removed = Text()
        for sign, group in groupby(lines, lambda line: line[:1]):
            block = Text("\n".join(group), _COLOURS.get(sign, ""))
            if sign == "+":
                _mark_changed_words(removed, block)
            removed = block if sign == "-" else Text()
            blocks.append(block)
        for block in blocks:
            self._print(block)

    def ask(self, question: str, answers: Mapping[str, str], default: str) -> str:
        """The key of the answer that the user chose, from such as `{"y": "yes", "n": "no"}`.

        Keys that were typed before the question do not count. Ctrl-D acts as Ctrl-C does.
        """
        keys = "/".join(key.upper() if key == default else key for key in answers)
        meanings = ", ".join(answers.values())
        prompt = Text.assemble(
            (neutralise(question), "bold"), (f" ({meanings})", "dim"), f" [{keys}] "
        )
        system.discard_typed_keys()
        while True:
            self._print(prompt, end="")
            try:
                typed = input().strip().lower() or default
            except EOFError:
                raise KeyboardInterrupt from None
            for key, meaning in answers.items():
                if typed in (key, meaning.split()[0]):
                    return key
            if "n" in answers and typed in ("no", "q", "quit"):
                return "n"

    def edit(self, file: Path) -> None:
        """Run the user's editor. It may return at once and hold the file still, so delete none."""
        try:
            process = subprocess.Popen(system.editor_command(_editor(), file))
        except OSError as error:
            message = f"Your editor, {_editor()}, did not start: {error.strerror}."
            raise AkError("edit.editor_failed", message, remedy="Set EDITOR.") from error
        while process.returncode is None:
            with suppress(KeyboardInterrupt):  # which is the editor's to act on
                process.wait()
        if process.returncode:
            message = f"Your editor ended with status {process.returncode}."
            raise AkError("edit.editor_failed", message)

    @property
    def editor_fills_the_screen(self) -> bool:
        """Whether the editor will hide what has been printed."""
        programs = map(os.path.basename, _editor().split())
        return any(re.fullmatch(_FULL_SCREEN, program) for program in programs)

    def _print(self, text: Text, end: str = "\n") -> None:
        Console(file=out.stream).print(text, end=end, soft_wrap=True)


def _editor() -> str:
    """A shell command, chosen as git chooses it."""
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or system.default_editor()


def _mark_changed_words(old: Text, new: Text) -> None:
    old_words = list(re.finditer(_WORD, old.plain))
    new_words = list(re.finditer(_WORD, new.plain))
    if not old_words or max(len(old_words), len(new_words)) > _MOST_WORDS:
        return
    matcher = difflib.SequenceMatcher(
        a=[word[0] for word in old_words], b=[word[0] for word in new_words], autojunk=False
    )
    kept = sum(block.size for block in matcher.get_matching_blocks())
    if kept < _LEAST_ALIKE * min(len(old_words), len(new_words)):
        return
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            _mark(old, old_words[old_start:old_end])
            _mark(new, new_words[new_start:new_end])


def _mark(text: Text, words: list[re.Match[str]]) -> None:
    if words:
        text.stylize("reverse", words[0].start(), words[-1].end())
