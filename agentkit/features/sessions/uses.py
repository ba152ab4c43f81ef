"""A turn's uses: whose the announced ones are, and the reads and scripts that amount to one."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import cast

from agentkit.features.sessions.installed import Setting
from agentkit.features.sessions.shell import files_read, files_written, scripts_run
from agentkit.features.sessions.target import OPENING, without_plugin
from agentkit.sdk.evidence import Event, HostNote, SkillUse, ToolRun, Topic, UserWords, Via

_SIGN = re.compile(r"skills[/\\]|SKILL\.md")
# A folder that a host looks in. Any project may keep Skills' sources in one named `skills`.
_IN_SKILL = re.compile(
    r"(?:^|/)(?:\.(?!\./)[\w-]+|\$\{?\w+_HOME\}?)/(?:(?!worktrees/).*/)?skills/([^*$]+/[^/*$]+)\Z"
)
_FRONTMATTER_NAME = re.compile(r"\A---\r?\n(?:.*\n)*?name: *[\"']?([^\"'\r\n]+)")
# An agent that reads more Skills than these in one turn is taking stock of them.
_MOST_READ = 5
# A sentence whose object is a Skill: "review the pdf skill", but not "review it with that skill".
_STUDYING = (
    r"(?:^|[.,!?\n] ?)(?:(?:please|now|can you|could you|let's) )*"
    r"(?:review|audit|survey|list|compare|summari[sz]e|explain|describe|check|improve|update|fix"
    r"|look at|show me|what|which) "
    r"((?:(?!(?:us(?:e|ing)|with|via|per|by|to|following) )\S+ ){0,4}?\S*\bskills?\b\S*)"
)


def with_own_names(turn: Sequence[Event], setting: Setting) -> list[Event]:
    """The turn, with a host's own command named `<host>:<name>` if a Skill now has its name."""
    events = list(turn)
    places = [at for at, event in enumerate(turn) if type(event) is SkillUse]
    notes = (event for event in turn if type(event) is HostNote) if places else ()
    texts = [note.text for note in notes if note.topic is Topic.SKILL_TEXT]
    if len(places) == len(texts):  # or else there is no telling whose each text is
        for at, text in zip(places, texts, strict=True):
            use = cast(SkillUse, turn[at])
            if not use.has_folder and setting.is_taken_over(use.name, text):
                events[at] = use._replace(name=f"{setting.host}:{use.name}")
    return events


def with_implied_uses(
    turn: Sequence[Event], used_before: Collection[str], folders: Collection[str]
) -> list[Event]:
    """The turn, with a `SkillUse` before each run that amounts to one.

    Reading a Skill in order to edit or study it, or trying a script that was just edited, is no
    use. `folders` are those of the installed Skills, which a link may have put anywhere.
    """
    runs = [e for e in turn if type(e) is ToolRun and _SIGN.search(e.target)]
    implied = [(run, *use) for run in runs for use in _implied(run, folders)]
    if not implied:
        return list(turn)
    edits = [(run.line, path) for run in runs for path in files_written(run)]
    studied = _studied(turn, {folder for _, via, folder in implied if via is Via.READ})
    used = {without_plugin(e.name.lower()) for e in turn if type(e) is SkillUse}
    events = list(turn)
    for run, via, folder in implied:
        alone = sum(each[0] is run for each in implied) == 1
        text = run.output if alone and via is Via.READ else ""
        # A host that has its model read the file knows the Skill by the name in it.
        named = _FRONTMATTER_NAME.match(text[:2000])
        name = named[1].strip() if named else folder
        if via is Via.READ:
            skip = folder in studied or any(p.endswith(f"/{folder}/SKILL.md") for _, p in edits)
        else:
            edited = any(f"/{folder}/" in path and line < run.line for line, path in edits)
            skip = edited or name.lower() in used_before
        if not skip and used.isdisjoint((name.lower(), folder.lower())):
            used |= {name.lower(), folder.lower()}
            at = events.index(run)
            use = SkillUse(run.call_line, name, via=via)
            events[at:at] = [use, HostNote(run.call_line, Topic.SKILL_TEXT, text)]
    return events


def _studied(turn: Sequence[Event], read: set[str]) -> set[str]:
    """Those of the Skills that were read which are the turn's subject, and not its means."""
    said = "\n".join(e.text[:OPENING] for e in turn if type(e) is UserWords).lower()
    subject = " ".join(re.findall(_STUDYING, said))
    if len(read) > _MOST_READ or re.search(r"\bskills\b(?![/\\]\w)", subject):
        return read
    return {folder for folder in read if folder.lower() in subject.replace(" ", "-")}


def _implied(run: ToolRun, folders: Collection[str]) -> Iterator[tuple[Via, str]]:
    """Each Skill's folder that a run reads the SKILL.md of, or runs a script in."""
    for script in filter(None, (_in_skills(path, folders) for path in scripts_run(run))):
        yield Via.SCRIPT, script.removeprefix(".system/").partition("/")[0]
    for path in (_in_skills(path, folders) for path in files_read(run)):
        if path.endswith("/SKILL.md"):
            yield Via.READ, path.split("/")[-2]


def _in_skills(path: str, folders: Collection[str]) -> str:
    """A path from a Skill's own folder on, such as `ship/SKILL.md`. Empty if it is in none."""
    folder = path = posixpath.normpath(path)
    while folder := folder.rpartition("/")[0]:
        if os.path.normcase(folder) in folders:
            return path[folder.rfind("/") + 1 :]
    found = _IN_SKILL.search(path)
    return found[1] if found else ""
