"""Uses that no host announces: the agent reads a Skill's SKILL.md, or runs one of its scripts."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentkit.features.sessions.target import without_plugin
from agentkit.sdk.evidence import Action, Event, HostNote, SkillUse, ToolRun, Topic, Via

_SIGN = re.compile(r"skills[/\\]|SKILL\.md")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s;&|()<>'"]+)|([;&|()\n]|>+)""")
_VIEWERS = ("cat", "sed", "head", "nl", "bat", "less", "more", "type", "get-content", "gc")
_WRITERS = ("tee", "set-content", "add-content", "out-file")
_RUNNER = re.compile(
    r"\w*sh(ell)?(\.exe)?|python[\d.]*|py|node|bun|deno|tsx|npx|ruby|uv|run|source|\.|\w+=.*|-.*"
)
# A folder that a host looks in. Any project may keep Skills' sources in one named `skills`.
_IN_SKILL = re.compile(r"(?:^|/)\.(?!\./)[\w-]+/(?:(?!worktrees/).*/)?skills/([^*$]+/[^/*$]+)\Z")
_FRONTMATTER_NAME = re.compile(r"\A---\r?\n(?:.*\n)*?name: *[\"']?([^\"'\r\n]+)")


def with_implied_uses(
    turn: Sequence[Event], used_before: Collection[str], folders: Sequence[str]
) -> list[Event]:
    """The turn, with a `SkillUse` before each run that amounts to one.

    Reading a Skill in order to edit it, or trying a script that was just edited, is no use.
    `folders` are those of the installed Skills, which a link may have put anywhere.
    """
    runs = [e for e in turn if type(e) is ToolRun and _SIGN.search(e.target)]
    implied = [(run, *use) for run in runs for use in _implied(run, folders)]
    if not implied:
        return list(turn)
    edits = [(run.line, path) for run in runs for path in files_written(run)]
    used = {without_plugin(e.name.lower()) for e in turn if type(e) is SkillUse}
    events = list(turn)
    for run, via, folder in implied:
        alone = sum(each[0] is run for each in implied) == 1
        # A host that has its model read the file knows the Skill by the name in it.
        named = _FRONTMATTER_NAME.match(run.output[:2000]) if alone and via is Via.READ else None
        name = named[1].strip() if named else folder
        if via is Via.READ:
            skip = any(path.endswith(f"/{folder}/SKILL.md") for _, path in edits)
        else:
            edited = any(f"/{folder}/" in path and line < run.line for line, path in edits)
            skip = edited or name.lower() in used_before
        if not skip and used.isdisjoint((name.lower(), folder.lower())):
            used |= {name.lower(), folder.lower()}
            text = run.output if alone and via is Via.READ else ""
            at = events.index(run)
            use = SkillUse(run.call_line, name, via=via)
            events[at:at] = [use, HostNote(run.call_line, Topic.SKILL_TEXT, text)]
    return events


def _implied(run: ToolRun, folders: Sequence[str]) -> Iterator[tuple[Via, str]]:
    """Each Skill's folder that a run reads the SKILL.md of, or runs a script in."""
    read = [run.target.replace("\\", "/")] if run.action is Action.READ else []
    for folder, words, written in _commands(run):
        if words[0].lower() in _VIEWERS and not written:
            read += (posixpath.join(folder, word) for word in words[1:])
    for script in filter(None, (_in_skills(path, folders) for path in scripts_run(run))):
        yield Via.SCRIPT, script.removeprefix(".system/").partition("/")[0]
    if not run.failed and run.tool != "Grep":
        for path in (_in_skills(path, folders) for path in read):
            if path.endswith("/SKILL.md"):
                yield Via.READ, path.split("/")[-2]


def _in_skills(path: str, folders: Sequence[str]) -> str:
    """A path from a Skill's own folder on, such as `ship/SKILL.md`. Empty if it is in none."""
    path = posixpath.normpath(path)
    for folder in folders:
        if path.startswith(f"{folder}/"):
            return path.removeprefix(f"{posixpath.dirname(folder)}/")
    found = _IN_SKILL.search(path)
    return found[1] if found else ""


def scripts_run(run: ToolRun) -> Iterator[str]:
    """The files that a shell line starts, itself or through an interpreter."""
    for folder, words, _ in _commands(run):
        program = next((word for word in words if not _RUNNER.fullmatch(word)), "")
        if "/" in program or (program != words[0] and "." in program):
            yield posixpath.join(folder, program)


def files_written(run: ToolRun) -> list[str]:
    """The files that a run changed, as far as its words tell, with forward slashes."""
    if run.failed:
        return []
    if run.action is Action.EDIT:
        return run.target.replace("\\", "/").splitlines()
    return [posixpath.join(folder, p) for folder, _, written in _commands(run) for p in written]


class _Command(NamedTuple):
    folder: str
    """Where a `cd` before it led."""
    words: list[str]
    written: list[str]


def _commands(run: ToolRun) -> list[_Command]:
    return _split(run.target) if run.action is Action.COMMAND else []


@lru_cache(maxsize=256)  # a run is asked about several times
def _split(line: str) -> list[_Command]:
    """The commands of a shell line. Here-documents and what goes to no file are left out."""
    commands = []
    folder, redirected = "", False
    words: list[str] = []
    written: list[str] = []
    line = re.sub(r"\d>\s*\S+|>\s*/dev/null", "", line.partition("<<")[0])
    for *quoted, mark in _WORD.findall(line.replace("\\\n", " ").replace("\\", "/") + "\n"):
        if not mark:
            (written if redirected else words).append("".join(quoted))
        elif words and mark[0] != ">":
            in_place = words[0] in ("sed", "perl") and any(
                re.match(r"-\w*i|--in", w) for w in words
            )
            if words[0] == "cd":
                folder = posixpath.join(folder, words[-1])
            elif in_place or words[0].lower() in _WRITERS:
                commands.append(_Command(folder, words, written + words[1:]))
            else:
                commands.append(_Command(folder, words, written))
            words, written = [], []
        redirected = mark[:1] == ">"
    return commands
