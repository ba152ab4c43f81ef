"""The doctor's check of the host's catalog, or of one folder however it is laid out."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from glob import glob

from agentkit.core.catalog.catalog import Catalog, read_catalog
from agentkit.core.catalog.frontmatter import Document, parse_skill
from agentkit.core.catalog.identity import identity_of
from agentkit.core.catalog.walk import find_skills
from agentkit.core.files import StrPath, entries_below, is_within, read_regular, shorten
from agentkit.core.hosts import DEFAULT_HOST, find_places, read_listing
from agentkit.core.plugins import guard
from agentkit.features.doctor.content import SkillFile, content_problems
from agentkit.features.doctor.problems import Kind, Problem, Severity
from agentkit.features.doctor.rivals import bypassed_forks, rival_problems, text_of
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.hosts import Fault, Host, Listing
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE, Skill
from agentkit.sdk.text import plural, without_bom

_MOST_NAMED = 20
# Below these lie other people's Skills, and those that tests break on purpose.
_SAMPLES = re.compile(r"/(node_modules|site-packages|_*fixtures_*|testdata)/.+/")
_MAYBE_A_SKILL = re.compile(r"(?i)/skill\.md$|/skills/[^/]+\.md$")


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
    host, top = walk.host, os.path.realpath(under or os.sep)
    documents: dict[str, Document] = {}
    catalog = read_catalog(folders, walk, documents.__setitem__)
    listing = read_listing(catalog.skills, cwd, runtime=runtime, context_tokens=context_tokens)
    use = _use(listing)
    copies = {
        s.path: s for s in catalog.hidden + catalog.skills if is_within(s.link or s.path, top)
    }
    files = [SkillFile(s, text_of(s), documents[s.location]) for s in copies.values()]
    problems = [
        *(_left_out(path, why) for path, why in walk.left_out),
        *_placement(catalog, documents),
        *bypassed_forks(catalog.skills),
        *_overrun(listing, use, catalog.skills),
    ]
    rivals = list(catalog.inferable(True).values())
    if under and os.path.isdir(top):
        found, misplaced = find_files(scan_folder(top), host, top)
        known = {path for problem in problems for path in problem.paths}
        problems += [problem for problem in misplaced if known.isdisjoint(problem.paths)]
        files += (others := [file for file in found if file.skill.path not in copies])
        rivals += [file.skill for file in others if file.skill.is_inferable(True)]
    for done, file in enumerate(files):
        if progress:
            progress(done, len(files))
        problems += content_problems(file, host, listing.longest_entry)
    problems += rival_problems(rivals)
    if under:
        problems = [p for p in problems if any(is_within(x, top) or x in copies for x in p.paths)]
        if not files and not problems:
            message = f"There is no Skill in or below {shorten(top)}."
            raise AkError("doctor.no_skills", message, Exit.NOT_FOUND)
    return Diagnosis(len(files), _worst_first(problems), use)


def diagnose_folder(
    folder: Folder, host: Host, under: str = ""
) -> tuple[list[SkillFile], tuple[Problem, ...]]:
    """The Skills and commands of a folder, and their problems. Nothing else is read.

    With `under`, only those in or below that path of the folder.
    """
    files, problems = find_files(folder, host, under or folder.top)
    names = defaultdict[tuple[str, str], list[Skill]](list)
    for file in files:
        problems += content_problems(file, host, host.longest_entry, folder)
        if not file.skill.is_command_file:
            names[file.skill.root, file.skill.name or file.skill.alias].append(file.skill)
    problems += _collisions(names.values())
    problems += rival_problems(file.skill for file in files if file.skill.is_inferable(True))
    return files, _worst_first(problems)


def _worst_first(problems: list[Problem]) -> tuple[Problem, ...]:
    order = {kind: place for place, kind in enumerate(Kind)}
    return tuple(
        sorted(dict.fromkeys(problems), key=lambda problem: (order[problem.kind], problem.message))
    )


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
        named += f" and {len(lost) - _MOST_NAMED:,} more" * (len(lost) > _MOST_NAMED)
        yield Problem(
            Kind.LISTING_OVERRUN,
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
            yield Problem(Kind.CATALOG_EMPTY, notice.message, "To check a folder, name it.")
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
            yield Problem(Kind.NOT_INSTALLED, message, remedy, (skill.alias,), (skill.path,))
    yield from _collisions(claims.values())
    for loser in catalog.hidden:
        same = (s for s in catalog.skills if s.command == loser.command)
        winner = next(iter(claims[loser.alias.lower()] or same), loser)
        # An identical copy loses nothing, and a kit's copy is only the source of an install.
        if loser.scope != "kit" and documents[winner.location] != documents[loser.location]:
            higher, lower = shorten(winner.location), shorten(loser.location)
            message = f"{loser.alias}: {higher} hides a different Skill in {lower}."
            remedy = "Rename one, or remove the copy that you do not want."
            yield Problem(Kind.SHADOWED, message, remedy, (loser.alias,), (loser.path, winner.path))


def _left_out(path: str, why: str) -> Problem:
    kind, remedy = Kind.UNLOADABLE, "Correct each one. Until then, it is left out."
    if os.path.islink(path) and not os.path.exists(path):
        kind, why = Kind.DANGLING_LINK, f"its target, {os.readlink(path)}, does not exist."
        remedy = "Remove the link, or install the Skill again."
    elif os.path.islink(path):
        kind, remedy = Kind.NOT_CHECKED, "Check the folder that it leads to, if you trust it."
    return Problem(kind, f"{shorten(path)}: {why}", remedy, paths=(path,))


def _passed_over(root: str, known: set[str]) -> Iterator[Problem]:
    """Loose files in a root, and Skills sorted into subfolders or cloned with their repository."""
    for path in (os.path.join(root, name) for name in glob("*", root_dir=root)):
        if path.endswith(".md"):
            with suppress(OSError):
                faults = _misnamed(path, read_regular(path, MAX_SKILL_BYTES))
                yield from (Problem.of(fault, shorten(path)) for fault in faults)
        if os.path.islink(path) or os.path.lexists(f"{path}/{SKILL_FILE}"):
            continue
        patterns = (f"*/{SKILL_FILE}", f"*/*/{SKILL_FILE}")
        lost = sorted(f"{path}/{each}" for p in patterns for each in glob(p, root_dir=path))
        if lost and known.isdisjoint(map(os.path.realpath, lost)):
            message = f"{shorten(path)} holds {plural(len(lost), 'Skill')} that never load."
            remedy = f"Move or link each Skill's folder directly into {shorten(root)}."
            yield Problem(Kind.TOO_DEEP, message, remedy, paths=tuple(lost))


def _collisions(claims: Iterable[Sequence[Skill]]) -> Iterator[Problem]:
    for rivals in (each for each in claims if len(each) > 1):
        places = " and ".join(shorten(skill.location) for skill in rivals)
        message = f"{rivals[0].alias}: {places} claim the same name."
        names, paths = zip(*((skill.alias, skill.path) for skill in rivals), strict=True)
        yield Problem(Kind.NAME_COLLISION, message, "Rename or remove all but one.", names, paths)


def scan_folder(top: StrPath, skip: Container[str] = ()) -> Folder:
    """A folder on disk, less the absolute paths in `skip`. No link is followed.

    Of a repository, its submodules and the worktrees inside it are left out too.
    """
    real = os.path.realpath(top)
    in_git = os.path.lexists(f"{real}/.git")

    def is_foreign(entry: os.DirEntry[str]) -> bool:
        inner = in_git and entry.is_dir(follow_symlinks=False)
        return entry.path in skip or (inner and os.access(f"{entry.path}/.git", os.F_OK))

    entries = list(entries_below(real, is_foreign))
    files = (entry.path for entry in entries if entry.is_file(follow_symlinks=False))
    links = {entry.path: os.readlink(entry) for entry in entries if entry.is_symlink()}
    return Folder(real, files, links, lambda path: read_regular(path, LARGEST_FILE))


def find_files(folder: Folder, host: Host, under: str) -> tuple[list[SkillFile], list[Problem]]:
    """The Skills and commands in or below `under`, and what is wrong with where they lie."""
    with guard("host", host.name):
        named, told = host.read_layout(folder)
        faults = list(told)

    def is_own(path: str) -> bool:
        return is_within(path, under) and not _SAMPLES.search(path, len(under))

    own = list(filter(is_own, folder.paths))
    paths = {path for path in named if is_within(path, under)}
    paths |= {path for path in own if path.endswith(f"/{SKILL_FILE}")}
    for link in (path for path in own if path in folder.links):
        if link in paths or os.path.dirname(link).endswith("/skills"):
            paths.discard(link)
            paths.update(_through(folder, link, faults))
    files = []
    for path in sorted(paths):
        try:
            files.append(_read(folder, path))
        except OSError as error:
            faults.append(Fault("unloadable", f"{error.strerror}.", "Correct it.", path=path))
    for path in filter(_MAYBE_A_SKILL.search, own):
        if path not in paths and f"{os.path.dirname(path)}/{SKILL_FILE}" not in paths:
            with suppress(OSError):
                faults += _misnamed(path, folder.read(path))
    return files, [Problem.of(fault, shorten(fault.path)) for fault in faults if is_own(fault.path)]


def _misnamed(path: str, content: bytes) -> Iterator[Fault]:
    """A fault if a file that is no SKILL.md has a Skill's frontmatter, and not a web page's."""
    fields = parse_skill(content).fields
    if "description" in fields and "title" not in fields:
        remedy = f"Save it as {SKILL_FILE}, in capitals, in a folder of its own."
        yield Fault("never_loaded", f"a host loads only <name>/{SKILL_FILE}.", remedy, path=path)


def _through(folder: Folder, link: str, faults: list[Fault]) -> Iterator[str]:
    """The file that a link stands for. A link that leads to nothing, or outside, is a fault."""
    target = folder.resolve(link)
    if folder.lacks(link):
        message = f"its target, {folder.links[link]}, does not exist."
        faults.append(Fault("dangling_link", message, "Remove or correct the link.", path=link))
    elif not is_within(target, folder.top):
        remedy = "Put the files themselves here, or check them where they lie."
        faults.append(Fault("not_checked", "it is a link that leads outside.", remedy, path=link))
    elif target in folder.files and link.endswith(".md"):
        yield link
    elif not folder.lacks(f"{target}/{SKILL_FILE}"):
        yield f"{target}/{SKILL_FILE}"


def _read(folder: Folder, path: str) -> SkillFile:
    content = folder.read(path)
    if b"\0" in content:
        raise OSError(0, "It is binary or UTF-16. Save it as UTF-8")
    text = without_bom(content).decode(errors="replace")
    document = parse_skill(text)
    location = path.removesuffix(f"/{SKILL_FILE}")
    root, name = os.path.split(location.removesuffix(".md"))
    if location == folder.top and not root.endswith("/skills"):
        root, name = location, document.text("name") or name
    skill = Skill(identity_of(name), name, "project", root, location, name, file=path)
    return SkillFile(skill._replace(**document.facts), text, document)
