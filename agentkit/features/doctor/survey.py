"""The Skills and commands of one folder, however it is laid out, and their problems."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.identity import identity_of
from agentkit.core.files import entries_below, shorten
from agentkit.core.hosts import list_hosts
from agentkit.core.plugins import guard
from agentkit.features.doctor.content import content_problems
from agentkit.features.doctor.problems import Problem, ProblemKind, SkillFile, worst_first
from agentkit.features.doctor.references import asking_scripts, missing_files, page_problems
from agentkit.features.doctor.rivals import rival_problems
from agentkit.sdk.files import is_within, read_regular, with_slashes
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.system import StrPath, is_link
from agentkit.sdk.text import without_bom

PACKAGES = ("node_modules", "site-packages")
"""Folders that hold other people's code, and so their Skills."""
SAMPLES = re.compile(rf"/({'|'.join(PACKAGES)}|_*fixtures_*|testdata)/.+/")
"""Below these lie other people's Skills, and those that tests break on purpose."""
_TEMPLATE = r"(?<!/skills)/_*(?:skill-)?templates?(?:/.*template[^/]*)?$"
_HANDED_OUT = r"/(?:assets|templates|examples)/"
_MAYBE_A_SKILL = re.compile(r"(?i)/skill\.md$|/skills/[^/]+\.md$")


def scan_folder(top: StrPath, skip: Container[str] = ()) -> Folder:
    """A folder on disk, less the absolute paths and the names in `skip`. No link is followed.

    Of a repository, its submodules and the worktrees inside it are left out too.
    """
    real = os.path.realpath(top)
    in_git = os.path.lexists(f"{real}/.git")

    def is_foreign(entry: os.DirEntry[str]) -> bool:
        if skip and (entry.name in skip or with_slashes(entry.path) in skip):
            return True
        is_folder = entry.is_dir(follow_symlinks=False) and not is_link(entry)
        return in_git and is_folder and os.access(f"{entry.path}/.git", os.F_OK)

    files, links = [], {}
    for entry in entries_below(real, is_foreign):
        if entry.is_file(follow_symlinks=False):
            files.append(with_slashes(entry.path))
        elif is_link(entry):
            links[with_slashes(entry.path)] = with_slashes(os.readlink(entry))
    return Folder(with_slashes(real), files, links, lambda path: read_regular(path, LARGEST_FILE))


class Survey:
    """The Skills and commands of a folder, or of a path `under` it. Each is read when asked for."""

    def __init__(self, folder: Folder, host: Host, under: str = "") -> None:
        self.folder, self.host, self.under = folder, host, under or folder.top
        self._read: dict[str, SkillFile | None] = {}
        with guard("host", host.name):
            named, faults = host.read_layout(folder)
            self._faults = [fault for fault in faults if self.is_own(fault.path)]
        self.paths = self._locate(named)
        """Of each SKILL.md and command file, sorted."""

    def is_own(self, path: str) -> bool:
        """Whether a path is in what is surveyed, and is neither a dependency's nor a test's."""
        return is_within(path, self.under) and not SAMPLES.search(path, len(self.under))

    def files(self, paths: Iterable[str] | None = None) -> list[SkillFile]:
        """Those of these Skills that can be read; by default, of all."""
        wanted = self.paths if paths is None else sorted(paths)
        for path in (each for each in wanted if each not in self._read):
            try:
                self._read[path] = _read_skill(self.folder, path)
            except OSError as error:
                self._read[path] = None
                self._faults.append(
                    Fault("unloadable", f"{error.strerror}.", "Correct it.", path=path)
                )
        return [file for path in wanted if (file := self._read[path])]

    def problems(self, paths: Iterable[str] | None = None) -> tuple[Problem, ...]:
        """Those of the layout, and those in or between these Skills; by default, all Skills."""
        files = self.files(paths)
        problems = [*self.layout_problems(), *self._instruction_problems()]
        names = defaultdict[tuple[str, str], list[Skill]](list)
        for file in files:
            skill = file.skill
            if re.search(_TEMPLATE, skill.location[len(self.under) :]):
                continue  # its name and links are blanks for an author to fill in
            problems += content_problems(file, self.host, self.host.longest_entry)
            problems += missing_files(file, self.host, self.folder)
            problems += page_problems(skill, self.folder)
            problems += asking_scripts(file, self.folder)
            if not skill.is_command_file:
                names[skill.root, skill.name or skill.alias].append(skill)
        problems += collisions(names.values())
        problems += rival_problems(files)
        return worst_first(problems)

    def layout_problems(self) -> list[Problem]:
        """What is wrong with the manifests, with where Skills lie, and with those read so far."""
        return [Problem.of(fault, shorten(fault.path)) for fault in self._faults]

    def _instruction_problems(self) -> Iterator[Problem]:
        for host in list_hosts():
            with guard("host", host.name):
                faults = [f for f in host.instruction_faults(self.folder) if self.is_own(f.path)]
            yield from (Problem.of(fault, shorten(fault.path)) for fault in faults)

    def _locate(self, named: Sequence[str]) -> list[str]:
        folder = self.folder
        paths = {path for path in named if is_within(path, self.under)}
        own = set(filter(self.is_own, folder.named(SKILL_FILE)))
        # One in another Skill's assets is a sample that the other hands out.
        paths.update(
            path for path in own if f"{re.split(_HANDED_OUT, path)[0]}/{SKILL_FILE}" not in own
        )
        for link in filter(self.is_own, folder.links):
            if link in paths or posixpath.dirname(link).endswith("/skills"):
                paths.discard(link)
                paths.update(self._through(link))
        others = (path for path in folder.paths if path not in paths and path not in own)
        for path in filter(self.is_own, filter(_MAYBE_A_SKILL.search, others)):
            # In a Skill's folder it is one of that Skill's pages.
            if paths.isdisjoint(f"{each}/{SKILL_FILE}" for each in PurePosixPath(path).parents):
                with suppress(OSError):
                    self._faults += misnamed(path, folder.read(path))
        return sorted(paths)

    def _through(self, link: str) -> Iterator[str]:
        """The file that a link stands for. A link that leads to nothing, or outside, is a fault."""
        folder = self.folder
        target = folder.resolve(link)
        if folder.lacks(link):
            message = f"its target, {folder.links[link]}, does not exist."
            remedy = "Remove or correct the link."
            self._faults.append(Fault("dangling_link", message, remedy, path=link))
        elif not is_within(target, folder.top):
            message = "it is a link that leads outside."
            remedy = "Put the files themselves here, or check them where they lie."
            self._faults.append(Fault("not_checked", message, remedy, path=link))
        elif target in folder.files and link.endswith(".md"):
            yield link
        elif not folder.lacks(f"{target}/{SKILL_FILE}"):
            yield f"{target}/{SKILL_FILE}"


def diagnose_folder(
    folder: Folder, host: Host, under: str = ""
) -> tuple[list[SkillFile], tuple[Problem, ...]]:
    """The Skills and commands of a folder, and their problems. Nothing else is read.

    With `under`, only those in or below that path of the folder.
    """
    survey = Survey(folder, host, under)
    return survey.files(), survey.problems()


def collisions(claims: Iterable[Sequence[Skill]]) -> Iterator[Problem]:
    """A problem for each name that several Skills claim, given the Skills of each name."""
    for rivals in (each for each in claims if len(each) > 1):
        places = " and ".join(shorten(skill.location) for skill in rivals)
        message = f"{rivals[0].alias}: {places} claim the same name."
        names, paths = zip(*((skill.alias, skill.path) for skill in rivals), strict=True)
        remedy = "Rename or remove all but one."
        yield Problem(ProblemKind.NAME_COLLISION, message, remedy, names, paths)


def misnamed(path: str, content: bytes) -> Iterator[Fault]:
    """A fault if a file that is no SKILL.md has a Skill's frontmatter, and not a web page's."""
    fields = parse_skill(content).fields
    if "description" in fields and "title" not in fields:
        remedy = f"Save it as {SKILL_FILE}, in capitals, in a folder of its own."
        yield Fault("never_loaded", f"a host loads only <name>/{SKILL_FILE}.", remedy, path=path)


def _read_skill(folder: Folder, path: str) -> SkillFile:
    content = folder.read(path)
    if b"\0" in content:
        raise OSError(0, "It is binary or UTF-16. Save it as UTF-8")
    text = without_bom(content).decode(errors="replace")
    document = parse_skill(text)
    location = path.removesuffix(f"/{SKILL_FILE}")
    root, name = posixpath.split(location.removesuffix(".md"))
    if location == folder.top and not root.endswith("/skills"):
        root, name = location, document.text("name") or name
    skill = Skill(identity_of(name), name, "project", root, location, name, file=path)
    return SkillFile(skill._replace(**document.facts), text, document)
