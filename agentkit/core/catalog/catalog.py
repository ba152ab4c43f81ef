"""The catalog: reading each Skill, settling which copy counts, and finding one by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from agentkit.core.cache import is_lasting
from agentkit.core.catalog.identity import KIT_PREFIX, canonical_alias, identified, parse_reference
from agentkit.core.catalog.walk import Walk, find_skills
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST, find_places
from agentkit.core.plugins import guard
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import read_regular
from agentkit.sdk.hosts import Header
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line

if TYPE_CHECKING:
    from agentkit.core.catalog.frontmatter import Document

_LARGEST_AS_HOST = 4 << 20
"""Of a SKILL.md. In the other view, the walk has already left out those past 256 KiB."""


class Catalog(NamedTuple):
    skills: tuple[Skill, ...]
    """The copies that count, sorted by name."""
    hidden: tuple[Skill, ...]
    """The copies that another one shadows, in order of precedence."""
    warnings: tuple[Notice, ...]
    as_host: bool = False
    """Whether this is the host's view."""

    def inferable(self, include_internal: bool = False) -> dict[int, Skill]:
        """The Skills that an intent may lead to, by their place in `skills`.

        In the host's view they are those that it offers its model, and `include_internal` adds
        those that it has not installed or withholds. A fork stands in for its original, with
        which it would otherwise always tie.
        """
        forked = {s.fork_of for s in self.skills if s.installed and s.fork_of != s.alias.lower()}
        offered_only = self.as_host and not include_internal
        return {
            place: skill
            for place, skill in enumerate(self.skills)
            if (skill.offered if offered_only else skill.is_inferable(include_internal))
            and skill.alias.lower() not in forked
        }

    def find(self, reference: str) -> Skill:
        """The Skill that an identity, an alias, `/alias`, `$alias` or `kit/alias` names."""
        # A host accepts names that are no alias, and may tell two apart by their case.
        exact = (s for s in self.skills if self.as_host and s.command == reference.lstrip("/$"))
        matches = [s for s in exact if s.installed] or self._matches(reference)
        if not matches:
            raise AkError(
                "route.not_found",
                f'No Skill is named "{reference}".',
                Exit.NOT_FOUND,
                self._suggestion(reference),
            )
        if len({skill.identity for skill in matches}) > 1:
            raise AkError(
                "skill.alias_collision",
                f'"{reference}" names several Skills: '
                f"{', '.join(f'{skill.alias} ({skill.identity})' for skill in matches)}.",
                Exit.CONFLICT,
                "Name one by its identity, or rename one.",
            )
        return matches[0]

    def _matches(self, text: str) -> list[Skill]:
        reference, copies = parse_reference(text), self.skills + self.hidden
        if reference.identity:
            same = [skill for skill in copies if skill.identity == reference.identity]
            return [skill for skill in same if skill in self.skills] or same[:1]
        if reference.kit:
            in_kit = [skill for skill in copies if reference.kit in _kit_names(skill)]
            return [skill for skill in in_kit if skill.bare_name.lower() == reference.alias][:1]
        namings: list[Callable[[Skill], str]] = [
            lambda skill: canonical_alias(skill.alias),
            lambda skill: skill.command.lower(),
            lambda skill: skill.bare_name.lower(),
            lambda skill: canonical_alias(skill.name),
        ]
        for name_of in namings:
            if named := [skill for skill in self.skills if name_of(skill) == reference.alias]:
                return named
        return []

    def _suggestion(self, reference: str) -> str:
        """Why a folder of that name was skipped, else close names, else what was unreadable."""
        import difflib

        endings = (f"{os.sep}{reference}: ", f"{os.sep}{reference}{os.sep}{SKILL_FILE}: ")
        for notice in self.warnings:
            if any(ending in notice.message for ending in endings):
                return notice.message
        close = difflib.get_close_matches(reference, [skill.alias for skill in self.skills])
        unread = (each.message for each in self.warnings if each.code == "catalog.root_unreadable")
        otherwise = next(unread, "See `ak skills list`.")
        return f"Did you mean {' or '.join(close)}?" if close else otherwise


def _kit_names(skill: Skill) -> tuple[str, ...]:
    """The kit that ships this copy, and the one in whose folder it lies."""
    if not skill.kit:
        return ()
    holder = skill.location[len(skill.root) + 1 :].partition(os.sep)[0]
    return skill.kit.lower(), KIT_PREFIX + skill.kit.lower(), holder.lower()


def load_catalog(
    cwd: StrPath | None = None,
    *,
    runtime: str = DEFAULT_HOST,
    kits_dir: StrPath | None = None,
    as_host: bool = False,
    visit: Callable[[str, Document], None] | None = None,
    memory: dict[str, Any] | None = None,
) -> Catalog:
    """Read every Skill visible from a directory, with no cache.

    `as_host` gives the host's view. `visit` is given each copy's location and parsed SKILL.md.
    Calls that share a `memory`, at first an empty dict, read and visit each copy only once.
    """
    found, walk = find_skills(find_places(cwd, runtime, kits_dir, as_host=as_host))
    return read_catalog(found, walk, visit, memory)


def read_catalog(
    found: Sequence[Skill],
    walk: Walk,
    visit: Callable[[str, Document], None] | None = None,
    memory: dict[str, Summary] | None = None,
) -> Catalog:
    """The catalog that some of the folders from `find_skills` make."""
    from agentkit.core.catalog.frontmatter import parse_skill

    summaries = {} if memory is None else memory
    for location, folder in {s.location: s for s in found if s.location not in summaries}.items():
        content = read_content(folder)
        if isinstance(content, Summary):
            summaries[location] = content
            continue
        document = parse_skill(content)
        summaries[location] = summarise(document, content)
        if visit:
            visit(location, document)
    return assemble(found, summaries, walk)


def assemble(
    found: Sequence[Skill],
    summaries: Mapping[str, Summary],
    walk: Walk,
    described: Mapping[Skill, Skill] = {},
) -> Catalog:
    """Settle precedence among the Skills found, highest root first. Some may be `described`."""
    read = [(skill, summaries[skill.location]) for skill in found]
    usable = [
        described.get(s) or describe(s, summary, walk) for s, summary in read if summary.usable
    ]
    for skill, summary in read:
        if summary.problem and summary.usable:
            message = f"{skill.path} is treated as {summary.facts['exposure']}: {summary.problem}."
            walk.warnings.append(Notice("skill.exposure_unreadable", message))
        elif summary.problem:
            walk.skipped(skill.path, f"{summary.problem}.")
    notices = list(walk.warnings)
    if walk.as_host:  # a copy that the host cannot load must not hide one that it can
        usable.sort(key=lambda skill: not skill.installed or bool(skill.withheld))
    claims: dict[str, list[Skill]] = {}
    hidden = []
    for skill in usable:
        name = (skill.command or skill.alias) if walk.as_host else skill.alias.lower()
        rivals = claims.setdefault(name, [])
        if winner := next((rival for rival in rivals if _shadows(rival, skill, walk)), None):
            hidden.append(skill)
            if winner.exposure != skill.exposure:
                both = (f"{each.location} ({each.exposure})" for each in (winner, skill))
                notices.append(Notice("catalog.shadowed", f"{' hides '.join(both)}."))
        else:
            rivals.append(skill)
    skills = [skill for name in sorted(claims, key=str.lower) for skill in claims[name]]
    if not skills:
        example = shorten(os.path.join(walk.host.user_skills(), "<name>", SKILL_FILE))
        message = f"No Skills were found. Add one as {example}, or pass --kits-dir."
        notices.append(Notice("catalog.empty", message))
    return Catalog(tuple(skills), tuple(hidden), tuple(dict.fromkeys(notices)), walk.as_host)


def _shadows(earlier: Skill, later: Skill, walk: Walk) -> bool:
    """A higher root wins. Within one root, different Skills of one alias collide instead."""
    if walk.as_host and later.installed:
        return not walk.host.keeps_duplicates
    return earlier.root != later.root or (earlier.identity, earlier.alias) == (
        later.identity,
        later.alias,
    )


class Summary(NamedTuple):
    """What a SKILL.md adds to the catalog. It depends on that file alone."""

    usable: bool
    problem: str = ""
    facts: Mapping[str, Any] = {}
    """The fields of `Skill` that the text decides."""
    header: tuple[Any, ...] = ()
    """A `Header`, as the plain tuple that the index can store."""
    lasting: bool = True
    """False if the file could not be read for a reason that may pass."""


def read_content(skill: Skill) -> bytes | Summary:
    """The bytes of a Skill's text, or the summary of a folder that is no usable Skill."""
    try:
        content = read_regular(skill.path, _LARGEST_AS_HOST)
    except (FileNotFoundError, NotADirectoryError):
        return Summary(False, _misspelling(skill.location))
    except OSError as error:
        return Summary(False, str(error.strerror), lasting=is_lasting(error))
    if b"\0" in content:
        return Summary(False, "it is binary or UTF-16. Save it as UTF-8")
    return content


def _misspelling(location: str) -> str:
    with suppress(OSError):
        for name in sorted(os.listdir(location)):
            if name.lower() == SKILL_FILE.lower():
                return f"the file is named {name}. Rename it"
    return ""


def summarise(document: Document, content: bytes) -> Summary:
    first_line = document.body[:4096].strip().partition("\n")[0]
    lead = content[:64].decode(errors="replace").partition("---")[0] if document.fields else ""
    header = document.fields, lead, first_line, len(content), not document.repaired
    return Summary(True, document.problem, document.facts, header)


def describe(folder: Skill, summary: Summary, walk: Walk) -> Skill:
    """The Skill that a folder and its SKILL.md make together, for this host."""
    host, header, skill = walk.host, Header(*summary.header), folder._replace(**summary.facts)
    if walk.as_host and folder.installed and not host.obeys_exposure(header):
        skill = skill._replace(exposure=folder.exposure, model_only=False)
    elif folder.exposure != "AUTO":  # of the host's settings and the text, the stricter holds
        stricter = "INTERNAL" if skill.exposure == "INTERNAL" else folder.exposure
        skill = skill._replace(exposure=stricter, model_only=False)
    if folder.installed:
        with guard("host", host.name, quote=True):
            skill = host.load(walk, skill, header)
    if not (skill.alias + skill.command).isprintable():  # a file's text may have named it
        skill = skill._replace(alias=one_line(skill.alias), command=one_line(skill.command))
    return skill if skill.alias == folder.alias else identified(skill)
