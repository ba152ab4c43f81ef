"""The files outside every Skill that a host acts on: hooks, servers, agents and settings.

Each installed host declares which files those are, and which of their settings grant or ban.
"""

from __future__ import annotations

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from agentkit import Survey, list_hosts, parse_skill
from agentkit.sdk.hosts import Host
from agentkit.sdk.settings import as_strict_json, without_comments
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import without_bom

from .contents import Contents, behind


class Setting(NamedTuple):
    keys: str
    """The file's name and then the keys, such as `settings.json/permissions/allow`."""
    value: str

    @property
    def name(self) -> str:
        """A server's arguments may be secret, so a setting is shown by its keys alone."""
        return self.keys.partition("/")[2].replace("/", ".") or self.keys


class HostFile(NamedTuple):
    """What the hosts make of one file."""

    grants: Sequence[Setting] = ()
    bans: Sequence[Setting] = ()
    bad_line: int = 0
    """Where it stops being JSON or TOML; 0 if it does not."""


class HostFiles:
    """Those of one folder, given the contents of its Skills."""

    def __init__(self, survey: Survey, skills: Mapping[str, Contents]) -> None:
        self._survey, self._folder = survey, survey.folder
        # A Skill that is a whole project holds that project's settings, and another holds none.
        self._owners = {
            path: skill.removesuffix(f"/{SKILL_FILE}")
            for skill, contents in skills.items()
            for path in contents.paths.values()
        }
        self.hosts: dict[str, list[Host]] = {}
        """By the path of each file, those that act on it."""
        self.homes: dict[str, str] = {}
        """By the path of each file, the plugin or project that it belongs to."""
        self._find()

    def read(self, path: str) -> HostFile:
        """A file that is absent, or that no host acts on, grants nothing."""
        if path not in self.hosts:
            return HostFile()
        hosts = self.hosts[path]
        try:
            text = without_bom(self._folder.read(path)).decode(errors="replace")
            settings = list(_settings(posixpath.basename(path), _parse(path, text, hosts)))
        except OSError:
            return HostFile()
        except (ValueError, RecursionError) as error:
            stated = re.search(r"line (\d+)", str(error))
            return HostFile(bad_line=int(stated[1]) if stated else 1)
        grants = _matching(settings, (key for host in hosts for key in host.granting_keys))
        bans = _matching(settings, (key for host in hosts for key in host.banning_keys))
        return HostFile(grants, bans)

    @cached_property
    def watched(self) -> set[str]:
        """The files and the scripts that their hooks and servers name, less what a Skill holds."""
        paths = set(self.hosts)
        for path in (each for each in self.hosts if not each.endswith(".md")):
            commands = " ".join(setting.value for setting in self.read(path).grants)
            for word in re.findall(r"[\w./-]+", re.sub(r"\$\w+", "", commands)):
                paths.add(posixpath.normpath(f"{self.homes[path]}/{word}"))
        return {p for p in paths if p in self._folder.files or p in self.hosts} - {*self._owners}

    @property
    def texts(self) -> set[str]:
        """Those, and the instructions that a host gives its model in every session."""
        names = {name for host in list_hosts() for name in host.instruction_files}
        instructions = (path for name in names for path in self._folder.named(name))
        return self.watched | {*filter(self._survey.is_own, instructions)} - {*self._owners}

    def _find(self) -> None:
        folder, matches = self._folder, []
        linked = (path for link in folder.links for path in behind(folder, link, link))
        paths = sorted([*folder.files, *linked])
        for host in list_hosts():
            patterns = [pattern for pattern, _ in host.watched_files.values()]
            patterns += [re.escape(host.hook.project_settings)] if host.hook else []
            search = re.compile(f"(?i)/({'|'.join(patterns) or '(?!)'})$").search
            for found in filter(None, (search(path, len(folder.top)) for path in paths)):
                matches.append((host, found.string, found.string[: found.start()]))
        # A name such as `settings.json` counts only above a Skill, or beside a host's hidden file.
        roots = {posixpath.dirname(posixpath.dirname(path)) for path in self._survey.paths}
        tops = {str(above) for root in roots for above in PurePosixPath(root, "any").parents}
        tops |= {folder.top, *(home for _, path, home in matches if path.startswith(f"{home}/."))}
        skills = set(self._survey.paths)
        for host, path, home in matches:
            owner = self._owners.get(path) or self._owners.get(folder.resolve(path), "")
            is_a_skills = path in skills or len(owner) > len(home)
            if home in tops and not is_a_skills and self._survey.is_own(path):
                self.hosts.setdefault(path, []).append(host)
                self.homes[path] = home


def _parse(path: str, text: str, hosts: Sequence[Host]) -> object:
    """Raises ValueError, with the line in its message."""
    if path.endswith(".md"):
        return {**parse_skill(text).fields, "shell line": re.findall("!`([^`]+)`", text)}
    if path.endswith(".toml"):
        return tomllib.loads(text)
    if not path.endswith((".json", ".jsonc")):
        return text
    with suppress(ValueError):
        return json.loads(text.strip() or "{}")
    lenient = any(host.trailing_commas for host in hosts)
    return json.loads(as_strict_json(text) if lenient else without_comments(text))


def _settings(keys: str, value: object) -> Iterator[Setting]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _settings(f"{keys}/{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _settings(keys, item)
    elif value not in (None, ""):
        yield Setting(keys, str(value))


def _matching(settings: Sequence[Setting], patterns: Iterable[str]) -> list[Setting]:
    wanted = re.compile("|".join(patterns) or "(?!)")
    return [each for each in settings if wanted.search(f"{each.keys}={each.value}".lower())]
