"""What depends on something that a change takes away: a Skill, or a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agentkit import SkillFile, parse_skill
from agentkit.sdk.folder import Folder

from .change import Change
from .findings import CheckFinding, line_of, relative
from .host_files import HostFiles, referred_to

# A name counts after a host's mark or a plugin's name, in a call of the tool, or beside "skill".
_CALL = (
    r"""(?:(?<![\w/.~})>*-])[/$](?:[\w-]+:)?|(?<![\w/-])[\w-]+:|skill\W{1,4}(?:skill\W{1,4})?(?<=[("'`*]))"""
    r"NAME(?![\w/-]|\.\w)|(?<![\w/.-])NAME[`*\"']{0,2} skill\b"
)
# One that is no plain word, or is set as code, also counts after a verb of calling.
_AFTER_A_VERB = (
    r"\b(?:run|use|call|invoke|load|delegate|hand)\w*\b[^.\n]{0,40}?(?<![\w/.-])NAME(?![\w/-]|\.\w)"
)
# The user can still be told to type a Skill that the model may not invoke.
_FOR_THE_USER = r"(?i)\b(?:tell|ask|suggest|recommend|remind|offer|user)s?\b"


def broken_callers(change: Change, host_files: HostFiles) -> Iterator[CheckFinding]:
    """Each call or preload of a Skill that the change removes, renames or makes manual-only."""
    if not (fates := _fates(change)):
        return
    folder = change.folder
    for file in (*change.untouched, *change.new):
        contents = change.new_contents[file.skill.path]
        for name, path in contents.paths.items():
            if name.endswith(".md") and contents.is_read(name, file.text):
                yield from _calls(folder, path, file.skill.alias, fates)
    for path, agent, preloaded in _agents(folder, host_files):
        for name in fates.keys() & preloaded:
            yield _preload(folder, path, f"the agent {agent} preloads {name}, {fates[name]}")
        others = {name: fate for name, fate in fates.items() if name not in preloaded}
        yield from _calls(folder, path, f"the agent {agent}", others)
    for path in sorted(host_files.instructions):
        yield from _calls(folder, path, relative(folder, path), fates)


def missed_files(change: Change, host_files: HostFiles) -> Iterator[CheckFinding]:
    """Each page, agent or hook that still names a file which the change deletes."""
    folder = change.folder
    if change.commit.changed <= {*folder.paths}:
        return
    pages = {*host_files.hosts, *host_files.instructions}
    for contents in change.new_contents.values():
        pages.update(
            path
            for name, path in contents.paths.items()
            if name.endswith(".md") and contents.is_read(name, "")
        )
    for page in sorted(pages):
        for path in sorted(set(filter(folder.lacks, referred_to(folder, page, change.commit)))):
            line = line_of(folder.read(page).decode(errors="replace"), path.rpartition("/")[2])
            message = f"refers to {relative(folder, path)}, which is deleted"
            yield CheckFinding.of(
                "reference_missing", "warning", relative(folder, page), line, message
            )


def unusable_preloads(
    folder: Folder, files: Iterable[SkillFile], host_files: HostFiles
) -> Iterator[CheckFinding]:
    """Each agent that preloads a manual-only Skill. One that is not here may be installed."""
    usable, known = set[str](), set[str]()
    for skill, _, _ in files:
        known.update((skill.alias, skill.name))
        usable.update((skill.alias, skill.name) if skill.is_inferable(True) else ())
    for path, agent, preloaded in _agents(folder, host_files):
        for name in sorted(preloaded - usable):
            why = "which is manual-only" if name in known else "which is not in this repository"
            finding = _preload(folder, path, f"the agent {agent} preloads {name}, {why}")
            yield finding._replace(severity="warning" if name in known else "note", mistake=why)


def _fates(change: Change) -> dict[str, str]:
    """What became of each name by which the model could use a Skill, and no longer can."""
    now = {was.skill.path: file.skill for was, file in change.pairs if was}
    fates = {}
    for skill, _, _ in change.old:
        if not (later := now.get(skill.path)):
            fates[skill.alias] = "which is removed"
        elif later.alias != skill.alias:
            fates[skill.alias] = f"which is now named {later.alias}"
        elif skill.is_inferable(True) and not later.is_inferable(True):
            fates[skill.alias] = "which is now manual-only"
    for skill, _, _ in (*change.untouched, *change.new) if fates else ():
        if skill.is_inferable(True):
            fates.pop(skill.alias, None)
            fates.pop(skill.name, None)
    return fates


def _calls(folder: Folder, path: str, caller: str, fates: dict[str, str]) -> Iterator[CheckFinding]:
    text = ""
    with suppress(OSError):
        text = folder.read(path).decode(errors="replace")
    for name in (each for each in fates if each in text and each != caller):
        marked = f"`{name}`" if name.isalnum() else re.escape(name)
        pattern = (
            f"{_CALL.replace('NAME', re.escape(name))}|{_AFTER_A_VERB.replace('NAME', marked)}"
        )
        can_be_typed = fates[name].endswith("manual-only")
        for number, line in enumerate(text.split("\n"), 1):
            is_call = name in line and re.search(pattern, line[:2000], re.IGNORECASE)
            if is_call and not (can_be_typed and re.search(_FOR_THE_USER, line)):
                message, place = f"{caller} calls {name}, {fates[name]}", relative(folder, path)
                finding = CheckFinding.of("caller_broken", "error", place, number, message)
                yield finding._replace(mistake=name)
                break


def _agents(folder: Folder, host_files: HostFiles) -> Iterator[tuple[str, str, set[str]]]:
    """Each agent's path and name, and the Skills that it preloads, without their plugins' names."""
    for path, hosts in host_files.hosts.items():
        folders = [f"/{host.agents_folder}/" for host in hosts if host.agents_folder]
        if path.endswith(".md") and any(each in path[len(folder.top) :] for each in folders):
            with suppress(OSError):
                written = parse_skill(folder.read(path)).text("skills")
                names = {each.rpartition(":")[2] for each in re.findall(r"[^\s,]+", written)}
                yield path, path.rpartition("/")[2].removesuffix(".md"), names


def _preload(folder: Folder, path: str, message: str) -> CheckFinding:
    line = line_of(folder.read(path).decode(errors="replace"), "\nskills")
    return CheckFinding.of("caller_broken", "error", relative(folder, path), line, message)
