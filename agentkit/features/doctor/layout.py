"""Finding every Skill and command in a folder, however it is laid out."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.identity import identity_of
from agentkit.core.catalog.permissions import allowed_tools
from agentkit.core.files import StrPath, is_within, read_regular, shorten
from agentkit.core.plugins import guard
from agentkit.features.doctor.content import SkillFile
from agentkit.features.doctor.problems import Problem
from agentkit.sdk.folder import LARGEST_FILE, Folder
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import SKILL_FILE, Skill
from agentkit.sdk.text import without_bom

# Below these lie other people's Skills, and those that tests break on purpose.
_SAMPLES = re.compile(r"/(node_modules|site-packages|_*fixtures_*|testdata)/.+/")
_MAYBE_A_SKILL = re.compile(r"(?i)/skill\.md$|/skills/[^/]+\.md$")


def scan_folder(top: StrPath, skip: Container[str] = ()) -> Folder:
    """A folder on disk, less the absolute paths in `skip`. No link is followed.

    Of a repository, its submodules and the worktrees inside it are left out too.
    """
    real = os.path.realpath(top)
    pending, files, links = [real], [], {}
    in_git = os.path.lexists(f"{real}/.git")
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in (e for e in entries if e.name != ".git" and e.path not in skip):
                if entry.is_symlink():
                    links[entry.path] = os.readlink(entry.path)
                elif entry.is_dir():
                    other = in_git and os.access(f"{entry.path}/.git", os.F_OK)
                    if not other and os.access(entry.path, os.R_OK | os.X_OK):
                        pending.append(entry.path)
                elif entry.is_file():
                    files.append(entry.path)
    return Folder(real, files, links, lambda path: read_regular(path, LARGEST_FILE))


def find_files(folder: Folder, host: Host, under: str) -> tuple[list[SkillFile], list[Problem]]:
    """The Skills and commands in or below `under`, and what is wrong with where they lie."""
    with guard("host", host.name):
        named, told = host.read_layout(folder)
        faults = list(told)
    own = [path for path in folder.paths if not _SAMPLES.search(path, len(under))]
    paths = {*named, *(path for path in own if path.endswith(f"/{SKILL_FILE}"))}
    paths = {path for path in paths if is_within(path, under)}
    for link in (path for path in own if path in folder.links and is_within(path, under)):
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
                faults += misnamed(path, folder.read(path))
    kept = (
        f for f in faults if is_within(f.path, under) and not _SAMPLES.search(f.path, len(under))
    )
    return files, [Problem.of(fault, shorten(fault.path)) for fault in kept]


def misnamed(path: str, content: bytes) -> Iterator[Fault]:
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
    elif target in folder.files:
        yield from [link] * link.endswith(".md")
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
    skill = Skill(identity_of(name), name, "project", root, location, name, file=path)._replace(
        exposure=document.exposure,
        model_only=document.model_only,
        name=document.text("name"),
        description=document.description,
        tools=allowed_tools(document),
    )
    return SkillFile(skill, text, document)
