"""The doctor's check of the Skills that the host sees from here."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from glob import glob

from agentkit.core.catalog.catalog import Catalog, read_catalog
from agentkit.core.catalog.frontmatter import Document
from agentkit.core.catalog.listing import read_listing
from agentkit.core.catalog.walk import find_skills
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST, find_places
from agentkit.features.doctor.calls import bypassed_forks, text_of
from agentkit.features.doctor.content import content_problems
from agentkit.features.doctor.problems import Problem, ProblemKind, Severity, SkillFile, worst_first
from agentkit.features.doctor.references import missing_files
from agentkit.features.doctor.rivals import rival_problems
from agentkit.features.doctor.survey import Survey, collisions, misnamed, scan_folder
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import is_within, read_regular, with_slashes
from agentkit.sdk.hosts import Listing
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE, Skill
from agentkit.sdk.system import StrPath, is_link
from agentkit.sdk.text import plural

_MOST_NAMED = 20


@dataclass(frozen=True)
class ListingUse:
    """The list of Skills that the host shows its model, against its budget in characters."""

    skills: int
    characters: int
    budget: int
    """0 if the host has none."""
    described: int
    """How many Skills keep their description."""
    longest: tuple[str, ...]
    undescribed: tuple[str, ...]
    """The Skills that the model sees by name alone."""


@dataclass(frozen=True)
class Diagnosis:
    skills: int
    """How many were checked."""
    problems: tuple[Problem, ...]
    """Worst first."""
    listing: ListingUse

    def count(self, severity: Severity) -> int:
        return sum(problem.severity == severity for problem in self.problems)


def diagnose(
    cwd: StrPath | None = None,
    *,
    under: StrPath | None = None,
    runtime: str = DEFAULT_HOST,
    kits_dir: StrPath | None = None,
    context_tokens: int | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Check the Skills and commands that the host sees from `cwd`. No Skill is changed.

    With `under`, check every one in or below that folder instead, whether or not the host looks
    there, and report only the problems that involve them.
    """
    folders, walk = find_skills(find_places(cwd, runtime, kits_dir, as_host=True))
    host, top = walk.host, os.path.realpath(under or ".")
    documents: dict[str, Document] = {}
    catalog = read_catalog(folders, walk, documents.__setitem__)
    listing = read_listing(catalog.skills, cwd, runtime=runtime, context_tokens=context_tokens)
    use = _use(listing)
    copies = {
        s.path: s
        for s in catalog.hidden + catalog.skills
        if not under or is_within(s.link or s.path, top)
    }
    files = [SkillFile(s, text_of(s), documents[s.location]) for s in copies.values()]
    problems = [
        *(_left_out(path, why) for path, why in walk.left_out),
        *_placement(catalog, documents),
        *bypassed_forks(catalog.skills),
        *_overrun(listing, use, catalog.skills),
    ]
    read = {file.skill.path: file for file in files}
    rivals = [
        read.get(skill.path) or SkillFile(skill, text_of(skill), documents[skill.location])
        for skill in catalog.inferable(True).values()
    ]
    if under and os.path.isdir(top):
        survey = Survey(scan_folder(top), host)
        found, misplaced = survey.files(), survey.layout_problems()
        known = {with_slashes(path) for problem in problems for path in problem.paths}
        problems += [problem for problem in misplaced if known.isdisjoint(problem.paths)]
        loaded = set(map(with_slashes, copies))
        others = [file for file in found if file.skill.path not in loaded]
        files += others
        rivals += others
    for done, file in enumerate(files):
        if progress:
            progress(done, len(files))
        problems += content_problems(file, host, listing.longest_entry)
        problems += missing_files(file, host)
    problems += rival_problems(rivals)
    if under:
        problems = [p for p in problems if any(is_within(x, top) or x in copies for x in p.paths)]
        if not files and not problems:
            message = f"There is no Skill in or below {shorten(top)}."
            raise AkError("doctor.no_skills", message, Exit.NOT_FOUND)
    return Diagnosis(len(files), worst_first(problems), use)


def _use(listing: Listing) -> ListingUse:
    sizes, described = listing.sizes, listing.described
    longest = tuple(sorted(sizes, key=lambda name: -sizes[name])[:3])
    bare = tuple(name for name in sizes if name not in described)
    return ListingUse(len(sizes), listing.characters, listing.budget, len(described), longest, bare)


def _overrun(listing: Listing, use: ListingUse, skills: Iterable[Skill]) -> Iterator[Problem]:
    chosen = {skill.command for skill in skills if skill.name_only}
    lost = [name for name in use.undescribed if name not in chosen]
    if lost and use.characters > use.budget > 0:
        named = ", ".join(lost[:_MOST_NAMED])
        if len(lost) > _MOST_NAMED:
            named += f" and {len(lost) - _MOST_NAMED:,} more"
        yield Problem(
            ProblemKind.LISTING_OVERRUN,
            f"The listing needs {use.characters:,} characters, and has {use.budget:,} by "
            f"{listing.basis}. The model sees no description of {len(lost):,} of "
            f"{plural(use.skills, 'Skill')}, which so rarely trigger: {named}.",
            f"Shorten descriptions (the longest: {', '.join(use.longest)}), turn off the Skills "
            "that you do not use, or let `ak hook install` remind the model of them.",
            tuple(lost),
        )


def _placement(catalog: Catalog, documents: Mapping[str, Document]) -> Iterator[Problem]:
    """What is passed over, shadowed, claimed twice or not installed."""
    for notice in catalog.warnings:
        if notice.code == "catalog.empty":
            yield Problem(ProblemKind.CATALOG_EMPTY, notice.message, "To check a folder, name it.")
    copies = catalog.skills + catalog.hidden
    known = {skill.path for skill in copies}
    own = (s for s in copies if s.scope in ("user", "project") and not s.is_command_file)
    for root in {skill.root for skill in own}:
        yield from _passed_over(root, known)
    claims = defaultdict[str, list[Skill]](list)
    for skill in catalog.skills:
        claims[skill.alias.lower()].append(skill)
        if skill.scope == "shared" and not skill.installed:
            message = f"{skill.alias}: the host does not read {shorten(skill.root)}."
            remedy = "Link the Skill's folder into the host's own."
            yield Problem(ProblemKind.NOT_INSTALLED, message, remedy, (skill.alias,), (skill.path,))
    yield from collisions(claims.values())
    for loser in catalog.hidden:
        same = (s for s in catalog.skills if s.command == loser.command)
        winner = next(iter(claims[loser.alias.lower()] or same), loser)
        # An identical copy loses nothing, and a kit's copy is only the source of an install.
        if loser.scope != "kit" and documents[winner.location] != documents[loser.location]:
            higher, lower = shorten(winner.location), shorten(loser.location)
            message = f"{loser.alias}: {higher} hides a different Skill in {lower}."
            remedy = "Rename one, or remove the copy that you do not want."
            yield Problem(
                ProblemKind.SHADOWED, message, remedy, (loser.alias,), (loser.path, winner.path)
            )


def _left_out(path: str, why: str) -> Problem:
    kind, remedy = ProblemKind.UNLOADABLE, "Correct each one. Until then, it is left out."
    if is_link(path) and not os.path.exists(path):
        kind, why = ProblemKind.DANGLING_LINK, f"its target, {os.readlink(path)}, does not exist."
        remedy = "Remove the link, or install the Skill again."
    elif is_link(path):
        kind, remedy = (
            ProblemKind.NOT_CHECKED,
            "Check the folder that it leads to, if you trust it.",
        )
    return Problem(kind, f"{shorten(path)}: {why}", remedy, paths=(path,))


def _passed_over(root: str, known: set[str]) -> Iterator[Problem]:
    """Loose files in a root, and Skills sorted into subfolders or cloned with their repository."""
    for path in (os.path.join(root, name) for name in glob("*", root_dir=root)):
        if path.endswith(".md"):
            with suppress(OSError):
                faults = misnamed(path, read_regular(path, MAX_SKILL_BYTES))
                yield from (Problem.of(fault, shorten(path)) for fault in faults)
        if is_link(path) or os.path.lexists(f"{path}/{SKILL_FILE}"):
            continue
        patterns = (f"*/{SKILL_FILE}", f"*/*/{SKILL_FILE}")
        lost = sorted(os.path.join(path, each) for p in patterns for each in glob(p, root_dir=path))
        if lost and known.isdisjoint(map(os.path.realpath, lost)):
            message = f"{shorten(path)} holds {plural(len(lost), 'Skill')} that never load."
            remedy = f"Move or link each Skill's folder directly into {shorten(root)}."
            yield Problem(ProblemKind.TOO_DEEP, message, remedy, paths=tuple(lost))
