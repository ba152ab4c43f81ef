"""The files outside every Skill that a host acts on: hooks, servers, agents and settings.

Each installed host declares which files those are, and which of their settings grant or ban.
"""

from __future__ import annotations

import errno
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
from agentkit.sdk.files import is_within
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Host
from agentkit.sdk.settings import as_strict_json, without_comments
from agentkit.sdk.skills import SKILL_FILE
from agentkit.sdk.text import without_bom

from .contents import Contents, behind
from .findings import digest

_STRUCTURED = (".json", ".jsonc", ".toml", ".md")
_COMMON_NAME = re.compile(r"(?i)/(?:settings\.json|(?:agents|commands|monitors|policies)/)")
_COMMAND_LINES = ("/args", "/command", "/notify")
"""Such a list is one value: with a word less, or in another order, it runs something else."""
_LABELS = ("name", "description", "statusMessage", "timeout", "deny_message", "denyMessage")
"""These say nothing of when or how the settings beside them apply."""
_PATH = rb"[\w./-]+\.\w+"
# Each opens with plain text, which the engine finds many times faster than a choice.
_OUTWARD = [
    re.compile(pattern % _PATH)
    for pattern in (rb'_ROOT\}?"?/(%b)', rb'_DIR\}?"?/(%b)', rb"(\.\./%b)", rb"@(?<!\S@)(%b)")
]


class HostSetting(NamedTuple):
    keys: str
    """The file's name and then the keys, such as `settings.json/permissions/allow`."""
    value: str
    terms: str = ""
    """A digest of what stands beside it in a list's entry, such as the tool that a rule is for."""
    matcher: str = ""
    """One of the things that a hook's matcher names; empty for everything."""

    @property
    def forms(self) -> set[HostSetting]:
        """The settings that do all that this one does."""
        return {self, self._replace(matcher="")}

    @property
    def name(self) -> str:
        """A server's arguments may be secret, so a setting is shown by its keys alone."""
        return self.keys.partition("/")[2].replace("/", ".") or self.keys


class HostFile(NamedTuple):
    """What the hosts make of one file."""

    grants: Sequence[HostSetting] = ()
    bans: Sequence[HostSetting] = ()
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
        self._names: dict[str, str] = {}
        """What the keys of a file's settings start with, if not with its name."""
        self._find()
        self._follow_manifests()

    def read(self, path: str) -> HostFile:
        """A file that is absent, or that no host acts on, grants nothing."""
        if path not in self.hosts:
            return HostFile()
        hosts = self.hosts[path]
        try:
            settings = self._settings(path)
        except OSError as error:
            is_padded = error.errno == errno.EFBIG and path.endswith(_STRUCTURED)
            return HostFile(bad_line=1 if is_padded else 0)
        except (ValueError, RecursionError) as error:
            stated = re.search(r"line (\d+)", str(error))
            return HostFile(bad_line=int(stated[1]) if stated else 1)
        grants = _matching(settings, (key for host in hosts for key in host.granting_keys))
        bans = _matching(settings, (key for host in hosts for key in host.banning_keys))
        return HostFile(grants, bans)

    def place(self, path: str) -> tuple[bool, str]:
        """What a file keeps when its plugin moves: its path there, and whether that is the top."""
        home = self.homes.get(path, "")
        return home == self._folder.top, path[len(home) :]

    @cached_property
    def watched(self) -> set[str]:
        """The files and the scripts that their hooks and servers name, less what a Skill holds."""
        paths = set(self.hosts)
        for path in (each for each in self.hosts if not each.endswith(".md")):
            commands = " ".join(setting.value for setting in self.read(path).grants)
            for word in re.findall(r"[\w./-]+", re.sub(r"\$\w+", "", commands)):
                paths.add(posixpath.normpath(f"{self.homes[path]}/{word}"))
        return {p for p in paths if p in self._folder.files or p in self.hosts} - {*self._owners}

    @cached_property
    def instructions(self) -> set[str]:
        """The files that a host gives its model in every session."""
        names = {name for host in list_hosts() for name in host.instruction_files}
        paths = (path for name in names for path in self._folder.named(name))
        return {*filter(self._survey.is_own, paths)} - {*self._owners}

    def texts(self, skills: Iterable[str]) -> set[str]:
        """The watched files, the instructions, and what they or these Skills refer to."""
        texts = self.watched | self.instructions
        pages = {*skills, *(path for path in texts if path.endswith(".md"))}
        referred = (
            each for page in pages for each in referred_to(self._folder, page, self._folder)
        )
        return texts.union(referred) - {*self._owners}

    def _settings(self, path: str) -> list[HostSetting]:
        """Raises OSError, or ValueError with the line in its message."""
        text = without_bom(self._folder.read(path)).decode(errors="replace")
        name = self._names.get(path, posixpath.basename(path))
        return list(_flattened(HostSetting(name, ""), _parse(path, text, self.hosts[path])))

    def _follow_manifests(self) -> None:
        """A manifest may keep its hooks, servers or agents in a file of any name."""
        for manifest in [path for path in self.hosts if path.endswith("/plugin.json")]:
            with suppress(OSError, ValueError, RecursionError):
                for keys, value, _, _ in self._settings(manifest):
                    path = posixpath.normpath(f"{self.homes[manifest]}/{value}")
                    is_new = path not in self.hosts and path not in self._survey.paths
                    if is_new and path.endswith(_STRUCTURED) and not self._folder.lacks(path):
                        self.hosts[path] = self.hosts[manifest]
                        self.homes[path] = self.homes[manifest]
                        self._names[path] = f"{posixpath.basename(path)}/{keys.partition('/')[2]}"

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
        # A common name counts only above a Skill, or beside a host's hidden file.
        roots = {posixpath.dirname(posixpath.dirname(path)) for path in self._survey.paths}
        tops = {str(above) for root in roots for above in PurePosixPath(root, "any").parents}
        tops |= {folder.top, *(home for _, path, home in matches if path.startswith(f"{home}/."))}
        skills = set(self._survey.paths)
        for host, path, home in matches:
            owner = self._owners.get(path) or self._owners.get(folder.resolve(path), "")
            is_a_skills = path in skills or len(owner) > len(home)
            is_hosts = home in tops or not _COMMON_NAME.match(path, len(home))
            if is_hosts and not is_a_skills and self._is_surveyed(path, home):
                self.hosts.setdefault(path, []).append(host)
                self.homes[path] = home

    def _is_surveyed(self, path: str, home: str) -> bool:
        """A project may be a test's fixture, but a host loads `agents/fixtures/` as any other."""
        under = self._survey.under
        is_sample = is_within(home, under) and not self._survey.is_own(f"{home}/any/")
        return is_within(path, under) and not is_sample


def referred_to(folder: Folder, page: str, among: Folder) -> Iterator[str]:
    """The files `among` these that a page names from a folder above its own, or imports by `@`."""
    try:
        content = folder.read(page)
    except OSError:
        return
    for written in {each for pattern in _OUTWARD for each in pattern.findall(content)}:
        for start in PurePosixPath(page).parents:
            path = posixpath.normpath(f"{start}/{written.decode()}")
            if among.resolve(path) in among.files:
                yield path
                break


def _parse(path: str, text: str, hosts: Sequence[Host]) -> object:
    """Raises ValueError, with the line in its message."""
    if path.endswith(".md"):
        document = parse_skill(text)
        if document.problem and not document.fields:
            raise ValueError(document.problem)
        return {**document.fields, "shell line": re.findall("!`([^`]+)`", text)}
    if path.endswith(".toml"):
        return tomllib.loads(text)
    if not path.endswith((".json", ".jsonc")):
        return text
    with suppress(ValueError):
        return json.loads(text.strip() or "{}")
    lenient = any(host.trailing_commas for host in hosts)
    return json.loads(as_strict_json(text) if lenient else without_comments(text))


def _flattened(place: HostSetting, value: object) -> Iterator[HostSetting]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(place._replace(keys=f"{place.keys}/{key}"), item)
    elif isinstance(value, list) and place.keys.endswith(_COMMAND_LINES):
        yield from _flattened(place, "\n".join(map(str, value)))
    elif isinstance(value, list):
        for item in value:
            inner = _inside(place, item) if isinstance(item, dict) else place
            yield from _flattened(inner, item)
    elif value not in (None, ""):
        # A matcher of plain names is a list. Any other is a pattern, and so one whole.
        is_list = re.fullmatch(r"[\w|]+", place.matcher)
        for matcher in place.matcher.split("|") if is_list else [place.matcher]:
            yield place._replace(value=str(value), matcher=matcher)


def _inside(place: HostSetting, entry: Mapping[str, object]) -> HostSetting:
    """The values of a list's entry hold only together, as a hook does with its matcher."""
    others = entry.keys() - {*_LABELS, "matcher", "hooks"}
    terms = digest(place.terms, [(key, entry[key]) for key in sorted(others)])
    matcher = str(entry.get("matcher") or "") if "hooks" in entry else place.matcher
    return place._replace(terms=terms, matcher="" if matcher in ("*", ".*") else matcher)


def _matching(settings: Sequence[HostSetting], patterns: Iterable[str]) -> list[HostSetting]:
    wanted = re.compile("|".join(patterns) or "(?!)")
    return [each for each in settings if wanted.search(f"{each.keys}={each.value}".lower())]
