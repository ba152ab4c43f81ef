"""Telling a command from a typed prompt. OpenCode stores only the text that it expands to."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from agentkit.sdk.files import read_regular
from agentkit.sdk.hosts import dig
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE

from . import config
from .tools import SKILL_FOLDER

_SKILL_FOOTER = re.compile(rf"(?m)^{SKILL_FOLDER}(.+)\nRelative paths in this skill.*")
_FRONTMATTER = re.compile(r"(?s)\A---.*?\n---")
_PLACEHOLDERS = re.compile(r"((?:(?:\$ARGUMENTS|\$\d+|!`[^`]+`)\s*)+)")
_LEAST_FIXED_TEXT = 40
"""A user might type a shorter template's words, as in `Review $ARGUMENTS`."""
_BUILT_IN = {"init": "Create or update `AGENTS.md` for this repository.\n\nThe goal is!`the rest`"}
"""As much of each template as tells it."""

Templates = Mapping[str, list[str]]
"""By a command's name, its fixed texts, with the placeholders between each two."""


class CommandUse(NamedTuple):
    name: str
    arguments: str
    skill_text: str = ""


def _read_templates(folder: Path) -> Templates:
    """Those of the command files in one of OpenCode's folders."""
    templates = {}
    for root in (folder / "command", folder / "commands"):
        paths = []
        with suppress(OSError):  # an old session's folder may be closed to the user by now
            paths = sorted(root.rglob("*.md"))
        for path in paths:
            with suppress(OSError, UnicodeDecodeError):
                text = read_regular(path, MAX_SKILL_BYTES, follow=True).decode("utf-8-sig")
                pieces = _PLACEHOLDERS.split(_FRONTMATTER.sub("", text).strip())
                if sum(map(len, pieces[::2])) >= _LEAST_FIXED_TEXT:
                    templates[":".join(path.relative_to(root).with_suffix("").parts)] = pieces
    return templates


class Commands:
    """The commands that sessions could use, by where they started. Each folder is read once."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Templates] = {}

    def at(self, directory: str) -> Templates:
        folders = [Path(config.user_folder()), *map(Path, config.extra_folders())]
        if os.path.isabs(directory):
            folders += [up / ".opencode" for up in Path(directory, "any").parents]
        templates = {name: _PLACEHOLDERS.split(text) for name, text in _BUILT_IN.items()}
        for folder in folders:
            if folder not in self._by_folder:
                self._by_folder[folder] = _read_templates(folder)
            templates.update(self._by_folder[folder])
        return templates


def find_command(text: str, templates: Templates) -> CommandUse | None:
    """The Skill or command that expands to this text.

    A Skill is stored as its text, its folder, and then the arguments. Of several templates that
    fit, the one that leaves least to the arguments is taken.
    """
    if skill := _SKILL_FOOTER.search(text):
        return CommandUse(_name_of(skill[1]), text[skill.end() :].strip(), text[: skill.start()])
    uses = [
        CommandUse(name, arguments)
        for name, pieces in templates.items()
        if (arguments := _arguments(text, pieces)) is not None
    ]
    return min(uses, key=lambda use: len(use.arguments), default=None)


def _name_of(folder: str) -> str:
    """The name in a Skill's frontmatter or, if the file is gone, that of its folder."""
    from agentkit import parse_skill  # slow to import

    with suppress(OSError, ValueError):
        content = read_regular(Path(folder, SKILL_FILE), MAX_SKILL_BYTES, follow=True)
        if name := dig(parse_skill(content).fields, str, "name"):
            return name
    return PureWindowsPath(folder).name  # this splits at both kinds of slash


def _arguments(text: str, pieces: list[str]) -> str | None:
    """What the user typed after the command's name; None if the text is not this template's."""
    opening = pieces[0].strip()
    if not text.startswith(opening):
        return None
    position = len(opening)
    filled: dict[str, str] = {}
    for placeholders, fixed in zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True):
        search = text.rfind if fixed == pieces[-1].strip() else text.find
        start = search(fixed, position)
        if start < 0:
            return None
        if "!`" not in placeholders:  # a shell's output is not the user's words
            filled.setdefault(placeholders, text[position:start].strip())
        position = start + len(fixed)
    # With no place for them, the arguments follow the template.
    return (" ".join(filled.values()) or text[position:]).strip()
