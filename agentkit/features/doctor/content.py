"""Problems within one Skill: its frontmatter, its description and the files that it refers to."""

import os
import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from agentkit.core.catalog.frontmatter import Document
from agentkit.core.plugins import guard
from agentkit.features.doctor.problems import Problem
from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import MAX_DESCRIPTION, Skill

# The Agent Skills specification, which the strictest hosts hold a Skill to.
_MAX_COMPATIBILITY = 500
_STANDARD_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_STANDARD_NAME = r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*"
_MOST_MISSING = 50
_HOME = r"/Users/(?!\w*(?:user|name)|you|me/|example)[a-z]\w+/"
# Fields that people borrow from other kinds of file, with the one that does that job in a Skill.
_BORROWED = {"trigger": "when_to_use", "triggers": "when_to_use", "tools": "allowed-tools"}

_FILE = r"(?:[\w.-]{1,255}/){0,8}[\w-][\w.-]{0,255}\.[A-Za-z]\w{0,7}(?![\w/*{<-]|\.\w)"
# Each pattern opens with plain text, which the engine finds many times faster than a choice.
_FENCED = r"\n[ \t]*(`{3,}(?!.*`)|~{3,}).*(?:\n(?![ \t]*\1[`~]*\s*?\n).*)*+\n?.*"
_COMMENT = r"<!--(?:[^-<]++|-(?!->)|<(?!!--))*+-->"
_CODE_SPAN = r"`[^`\n]*`"
_TARGET = r"(?:<([^<>\n]{1,512})>|([^\s()<>]{1,512}))"
_LINKS = rf"\]\( ?{_TARGET}", rf"\n {{0,3}}\[[^\]^\n]{{1,200}}\]: {_TARGET}"
_FROM_SKILL_DIR = rf'(?:\$\{{?(?:[A-Z]+_)?SKILL_DIR\}}?|\{{baseDir\}})"?/({_FILE})'
# The slash after `scripts` or `./scripts`, but not after `web/scripts`; and the rest of the path.
_AFTER = r"(?<=(NAME)/)(?:(?<![\w./}>\]-]NAME/)|(?<=\./NAME/)(?<![\w./]\./NAME/))"
_FOLDERS = "|".join(_AFTER.replace("NAME", name) for name in ("references", "scripts", "assets"))
_IN_FOLDER = rf"/(?<=s/)(?:{_FOLDERS})({_FILE})"
_SKILL_NAME = r"\b\w++-[\w-]+|(?<=`)\w+(?=`)"
# URLs, absolute paths and templates such as `{name}.md` are not files of the Skill.
_NOT_A_FILE = r"^[/~]|^www\.|[:*${}\[\]|@]|\.\.\.|\b(?:xxx|(?:file|script)[-_]?name)\."


class SkillFile(NamedTuple):
    """A Skill or command with its text."""

    skill: Skill
    text: str
    document: Document


def content_problems(
    file: SkillFile, host: Host, longest_entry: int, folder: Folder | None = None
) -> Iterator[Problem]:
    """`longest_entry` is how much the host lists. Files are sought in `folder`, or on disk."""
    skill, text, document = file
    fields = {key: document.text(key) for key in document.fields}
    with guard("host", host.name):
        faults = list(host.skill_faults(text, fields))
    if document.problem:
        remedy = "Make it valid YAML between two --- lines, with each key once."
        faults = [Fault("frontmatter_unreadable", f"{document.problem}.", remedy)]
    else:
        faults += [*_cut_short(file, host, longest_entry), *_unknown_fields(file, host)]
        faults += () if skill.is_command_file else _against_the_standard(file)
    faults += () if skill.is_command_file else islice(_missing_files(file, folder), _MOST_MISSING)
    return (Problem.of(f._replace(path=skill.path), skill.alias, skill.alias) for f in faults)


def _cut_short(file: SkillFile, host: Host, longest_entry: int) -> Iterator[Fault]:
    described = file.document.text("description")
    listed = len(f"{described} {file.document.text('when_to_use')}".strip())
    if listed > longest_entry > 0:
        message = f"of its {listed:,} characters, {host.title} lists the first {longest_entry:,}."
        remedy = "Put the triggers first and shorten the rest."
        yield Fault("description_cut", message, remedy, "\ndescription")
    # In `description: Fix issue #12 and close it`, YAML reads only "Fix issue".
    if described and f"description: {described} #" in file.text:
        message = f'YAML takes what follows "{described[-40:]}" for a comment.'
        yield Fault("description_cut", message, "Put the description in quotes.", "\ndescription:")


def _unknown_fields(file: SkillFile, host: Host) -> Iterator[Fault]:
    fields, extra = file.document.fields, []
    for key in (key for key in fields if key not in _STANDARD_FIELDS):
        meant = key not in host.fields and _likely_field(key, (*_STANDARD_FIELDS, *host.fields))
        if meant and meant not in fields:
            message = f"{host.title} ignores `{key}`."
            yield Fault("field_ignored", message, f"You probably mean `{meant}`.", f"\n{key}:")
        else:
            extra.append(key)
    if extra and not file.skill.is_command_file:
        remedy = "For a host that takes only the standard's fields, move them under `metadata`."
        yield Fault("field_not_standard", f"{', '.join(extra)}.", remedy, f"\n{extra[0]}:")


@cache
def _likely_field(key: str, known: tuple[str, ...]) -> str | None:
    spelling = _BORROWED.get(key, key).lower().replace("_", "-")[:64]
    spellings = {field.replace("_", "-"): field for field in known}
    return next(map(spellings.get, get_close_matches(spelling, spellings, 1, 0.92)), None)


def _against_the_standard(file: SkillFile) -> Iterator[Fault]:
    skill, _, document = file
    code, name = "frontmatter_not_portable", document.text("name")
    if not (size := len(document.text("description"))):
        message = "some hosts fall back on the body's opening, and others reject it."
        remedy = "Add a `description` that says what the Skill does and when to use it."
        yield Fault("description_missing", message, remedy)
    elif size > MAX_DESCRIPTION:
        remedy = f"Shorten it to {MAX_DESCRIPTION:,}; move the detail into the body."
        message = f"the description has {size:,} characters."
        yield Fault("description_too_long", message, remedy, "\ndescription")
    if document.repaired:
        remedy = "Put the value in quotes, above all if it holds `: ` or starts with `[`."
        yield Fault(code, f"{document.repaired}, which only some hosts repair.", remedy)
    # A Skill at the top of a repository is installed under its own name, whatever the clone's.
    folder = name if name and skill.location == skill.root else os.path.basename(skill.location)
    if name != folder and document.fields:
        message = f'`name` is "{name}", not the folder\'s name.' if name else "there is no `name`."
        remedy = "Set `name` to the folder's name, or rename the folder."
        yield Fault(code, message, remedy, "\nname")
    elif name and not re.fullmatch(_STANDARD_NAME, name):
        remedy = "Rename it and its folder: up to 64 of a-z, 0-9 and single inner hyphens."
        yield Fault(code, "the name is not in the standard's form.", remedy, "\nname")
    if not isinstance(document.fields.get("description", ""), str):
        yield Fault(code, "`description` is not text.", "Put it in quotes.", "\ndescription")
    if (size := len(document.text("compatibility"))) > _MAX_COMPATIBILITY:
        remedy = f"Shorten it to {_MAX_COMPATIBILITY}."
        yield Fault(code, f"`compatibility` has {size:,} characters.", remedy, "\ncompatibility")


def _missing_files(file: SkillFile, folder: Folder | None) -> Iterator[Fault]:
    location, root, body = file.skill.location, file.skill.root, file.document.body
    lacks = folder.lacks if folder else lambda path: not os.path.exists(path)
    real = folder.resolve(file.skill.path) if folder else file.skill.path
    if home := re.search(_HOME, body):
        yield Fault("local_path", f"refers to {home[0]}.", "Use ~ or a relative path.", home[0])
    for path, certain in references(body, above=2):  # as far as the top of a plugin
        # A bare `scripts/x.sh` may be the project's, unless the Skill has such a folder.
        is_own = certain or not lacks(f"{location}/{path.partition('/')[0]}")
        if is_own and lacks(f"{location}/{path}"):
            # Authors also write a path from where a linked SKILL.md really lies, from the top of
            # their plugin or repository, or from a Skill just named.
            starts = [os.path.dirname(real)]
            if not path.startswith("../"):
                at = body.find(path)
                named = re.compile(_SKILL_NAME).findall(body, max(0, at - 120), at)
                starts += [root.removesuffix("/skills"), *(f"{root}/{name}" for name in named)]
                starts += [folder.top] if folder and not certain else []
            if all(lacks(f"{start}/{path}") for start in starts):
                remedy = "Add the file to the Skill's folder, or correct the reference."
                yield Fault("reference_missing", f"refers to {path}.", remedy, path)


def references(markdown: str, source: str = "SKILL.md", above: int = 0) -> list[tuple[str, bool]]:
    """The paths in the Skill's folder that the Markdown file at `source` refers to, sorted.

    Each comes with False if it is only a mention such as `scripts/build.sh`, or stands in a fenced
    example, and so may be the project's own file. A link may lead so many levels `above` the Skill.
    """
    text = re.sub(_COMMENT, "", f"\n{markdown}\n")
    found = dict.fromkeys(_mentions(text), False)
    if found and text.count("SKILL.md") > 2:  # it is about writing Skills, so those are examples
        found = {}
    certain = re.findall(_FROM_SKILL_DIR, text) if "SKILL_DIR" in text or "{baseDir" in text else []
    if found or "](" in text or "]: " in text:
        prose = re.sub(_FENCED, "", text)
        read = (path for path in _mentions(prose) if path.startswith("references/"))
        certain += [*(found and found.keys() & read), *_links(prose, source)]
    found |= {posixpath.normpath(path): True for path in certain}
    return sorted(item for item in found.items() if item[0].count("../") <= above)


def _mentions(text: str) -> Iterator[str]:
    paths = (f"{''.join(folder)}/{rest}" for *folder, rest in re.findall(_IN_FOLDER, text))
    return (path for path in paths if not re.search(_NOT_A_FILE, path))


def _links(prose: str, source: str) -> Iterator[str]:
    prose = re.sub(_CODE_SPAN, "", prose) if "](" in prose or "]: " in prose else ""
    for bracketed, bare in (found for pattern in _LINKS for found in re.findall(pattern, prose)):
        target = unquote(re.split("[#?]", bracketed or bare)[0])
        if not re.search(_NOT_A_FILE, target) and re.search(r"\.[A-Za-z]\w*$", target):
            yield posixpath.join(posixpath.dirname(source), target)
