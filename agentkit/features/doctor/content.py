"""Problems within one Skill: its frontmatter, its description and its text."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from agentkit.core.plugins import guard
from agentkit.features.doctor.problems import Problem, SkillFile
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import MAX_DESCRIPTION

# The Agent Skills specification, which the strictest hosts hold a Skill to.
_MAX_COMPATIBILITY = 500
_STANDARD_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_STANDARD_NAME = r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*"
_HOME = r"/Users/(?!\w*(?:user|name)|you|me/|example)[a-z]\w+/"
# Fields that people borrow from other kinds of file, with the one that does that job in a Skill.
_BORROWED = {"trigger": "when_to_use", "triggers": "when_to_use", "tools": "allowed-tools"}


def content_problems(file: SkillFile, host: Host, longest_entry: int) -> Iterator[Problem]:
    """`longest_entry` is how much of a description the host lists."""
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
    if home := re.search(_HOME, document.body):
        remedy = "Use ~ or a relative path."
        faults.append(Fault("local_path", f"refers to {home[0]}.", remedy, home[0]))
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
