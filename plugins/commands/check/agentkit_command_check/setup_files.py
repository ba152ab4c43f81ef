"""The files outside every Skill that a host acts on: hooks, servers, agents and settings."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agentkit import list_hosts
from agentkit.sdk.errors import AkError
from agentkit.sdk.folder import Folder
from agentkit.sdk.text import without_bom

from .findings import Finding, line_of
from .safety import Edit

if TYPE_CHECKING:
    from agentkit import Redactor, SkillFile

# Both match a file's name followed by a value's keys, such as `settings.json/permissions/allow`.
_GRANT = re.compile(
    r"\b(hooks|mcp|lsp|mcpServers|lspServers|monitors|statusLine)\b.*/(command|args|url|prompt)$"
    r"|/permissions/(allow|defaultMode|additionalDirectories)$|/apiKeyHelper$"
    r"|/enable(AllProjectMcp|dMcpjson)Servers$"
)
_BAN = re.compile(r"/permissions/(deny|ask)$")
_CONFIG = re.compile(r"\b(hooks|mcp|lsp|settings)\.json$")


def setup_paths(folder: Folder, files: Sequence[SkillFile]) -> set[str]:
    """The files that the hosts watch, in a plugin or a project, and the scripts that those run."""
    patterns = (pattern for host in list_hosts() for pattern, _ in host.watched_files.values())
    watched = re.compile(f"(?i)/({'|'.join(patterns)})$")
    matches = filter(None, (watched.search(path, len(folder.top)) for path in folder.paths))
    homes = {found.string: found.string[: found.start()] for found in matches}
    # A name such as `settings.json` counts only above a Skill, or beside a host's hidden file.
    tops = {str(above) for file in files for above in Path(file.skill.location).parents}
    tops |= {home for path, home in homes.items() if path.startswith(f"{home}/.")}
    paths = {path for path, home in homes.items() if home in tops}
    for path in [each for each in paths if each.endswith(".json")]:
        with suppress(OSError, AkError):
            text = folder.read(path).decode(errors="replace")
            commands = " ".join(value for _, value in _entries(_GRANT, path, text))
            words = re.findall(r"[\w./-]+", re.sub(r"\$\w+", "", commands))
            paths |= {os.path.normpath(f"{homes[path]}/{word}") for word in words} & folder.files
    return paths


class SetupEdit(Edit):
    """All such files of a repository, before and after, by their paths in it."""

    def findings(self, redactor: Redactor, known: Sequence[Finding]) -> Iterator[Finding]:
        yield from (*self._secrets(redactor), *self._instructions())
        # What only moves from one file to another is neither granted nor lifted.
        held = {each for name, text in self.old.items() for each in _entries(_GRANT, name, text)}
        kept = {each for name, text in self.new.items() for each in _entries(_BAN, name, text)}
        for name in sorted({*self.old, *self.new}):
            old, new = self.old.get(name, ""), self.new.get(name, "")
            added = [each for each in _entries(_GRANT, name, new) if each not in held]
            lifted = [each for each in _entries(_BAN, name, old) if each not in kept]
            if entries := added or lifted:
                # A server's arguments may be secret, so only the keys are told.
                keys = dict.fromkeys(key.partition("/")[2].replace("/", ".") for key, _ in entries)
                said = f"{'adds to' if added else 'removes from'} {', '.join(keys)}"
                line = line_of(new, json.dumps(entries[0][1], ensure_ascii=False))
                subject = repr(added + lifted)
                yield self._finding("permission_widened", "error", name, line, said, subject)
            elif _CONFIG.search(name) and (line := _bad_line(new)) and not _bad_line(old):
                yield self._finding("unloadable", "error", name, line, "it is invalid JSON")
            else:
                verb = "changed" if name in self.after else "deleted"
                said = f"{verb if name in self.before else 'added'}, and the host acts on it"
                line = self._first_change(name)
                yield self._finding("capability_changed", "review", name, line, said)

    def _is_read(self, name: str) -> bool:
        return True


def _bad_line(text: str) -> int:
    """The line at which a text stops being JSON; 0 if it is JSON, or empty."""
    try:
        json.loads(without_bom(text) or "0")
    except (ValueError, RecursionError) as error:
        return getattr(error, "lineno", 1)
    return 0


def _entries(wanted: re.Pattern[str], path: str, text: str) -> list[tuple[str, str]]:
    """The values of a JSON file whose keys match, each with those keys."""
    try:
        leaves = _leaves(os.path.basename(path), json.loads(without_bom(text)))
        return [(keys, value) for keys, value in leaves if wanted.search(keys)]
    except (ValueError, RecursionError):
        return []


def _leaves(keys: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{keys}/{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(keys, item)
    elif value:
        yield keys, str(value)
