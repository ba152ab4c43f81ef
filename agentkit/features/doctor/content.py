"""Problems within one Skill: its frontmatter, its description and its text."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from agentkit.core.plugins import guard
from agentkit.features.doctor.problems import Problem, SkillFile
from agentkit.features.doctor.quoting import quoted, quoting_edit
from agentkit.features.doctor.references import local_paths
from agentkit.sdk.files import with_slashes
from agentkit.sdk.hosts import Fault, Host
from agentkit.sdk.skills import MAX_DESCRIPTION

# The Agent Skills specification, which the strictest hosts hold a Skill to.
_MAX_NAME, _MAX_COMPATIBILITY = 64, 500
_STANDARD_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_STANDARD_NAME = rf"(?=.{{1,{_MAX_NAME}}}$)[a-z0-9]+(-[a-z0-9]+)*"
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
        faults += _undescribed(file) if skill.is_command_file else _against_the_standard(file)
    faults += local_paths(document.body)
    return (Problem.of(f._replace(path=skill.path), skill.alias, skill.alias) for f in faults)


def _cut_short(file: SkillFile, host: Host, longest_entry: int) -> Iterator[Fault]:
    described = file.document.text("description")
    listed = len(f"{described} {file.document.text('when_to_use')}".strip())
    if listed > longest_entry > 0:
        message = f"of its {listed:,} characters, {host.title} lists the first {longest_entry:,}."
        remedy = "Put the triggers first and shorten the rest."
        yield Fault("description_cut", message, remedy, "\ndescription")
    # In `description: Fix issue #12 and close it`, YAML reads only "Fix issue".
    cut = described and re.search(r"(?m)^description: ([^\r\n]+?)( +#[^\r\n]*)", file.text)
    if cut and cut[1] == described:
        message = f'YAML takes what follows "{described[-40:]}" for a comment.'
        # After `# `, it may really be a comment.
        is_text = cut[2].lstrip(" ")[1:2].strip()
        edit = (cut[0], f"description: {quoted((cut[1] + cut[2]).rstrip())}") if is_text else None
        remedy = "Put the description in quotes."
        yield Fault("description_cut", message, remedy, "\ndescription:", edit=edit)


def _undescribed(file: SkillFile) -> Iterator[Fault]:
    """A command needs no frontmatter. One that has some, or that others install, needs this."""
    if not file.document.text("description"):
        is_ones_own = file.skill.scope != "plugin" and re.search(
            r"/\.\w+/commands\b", with_slashes(file.skill.root)
        )
        code = "command_bare" if is_ones_own and not file.document.fields else "command_undescribed"
        message = "the menu of commands shows its first line instead of a description."
        yield Fault(code, message, "Add a `description` that says what it does.")


def _unknown_fields(file: SkillFile, host: Host) -> Iterator[Fault]:
    fields, extra = file.document.fields, []
    for key in (key for key in fields if key not in _STANDARD_FIELDS):
        meant = key not in host.fields and _likely_field(key, (*_STANDARD_FIELDS, *host.fields))
        if meant and meant not in fields and meant != "version":  # which is only a label
            message = f"{host.title} ignores `{key}`."
            remedy, written = f"You probably mean `{meant}`.", f"\n{key}:"
            # A borrowed field may be there for another tool.
            edit = None if key in _BORROWED else (written, f"\n{meant}:")
            is_default = (meant, fields[key]) == ("user-invocable", "true")
            code = "field_not_standard" if is_default else "field_ignored"
            yield Fault(code, message, remedy, written, edit=edit)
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
        message = f"{document.repaired}, which only some hosts repair."
        yield Fault(code, message, remedy, edit=quoting_edit(file))
    # A Skill at the top of a repository is installed under its own name, whatever the clone's.
    folder = name if name and skill.location == skill.root else os.path.basename(skill.location)
    # The standard asks more of a name, but the hosts load any that is there and short enough.
    of_name = f"mild_{code}" if 0 < len(name) <= _MAX_NAME else code
    if name != folder and document.fields:
        message = f'`name` is "{name}", not the folder\'s name.' if name else "there is no `name`."
        remedy = "Set `name` to the folder's name, or rename the folder."
        yield Fault(of_name, message, remedy, "\nname")
    elif name and not re.fullmatch(_STANDARD_NAME, name):
        remedy = "Rename it and its folder: up to 64 of a-z, 0-9 and single inner hyphens."
        yield Fault(of_name, "the name is not in the standard's form.", remedy, "\nname")
    if not isinstance(document.fields.get("description", ""), str):
        yield Fault(code, "`description` is not text.", "Put it in quotes.", "\ndescription")
    if document.fields.get("metadata") and not document.metadata:
        remedy = "Write it as indented `key: value` lines."
        yield Fault(code, "`metadata` is no map of keys to values.", remedy, "\nmetadata")
    if "compatibility" in document.fields and not document.text("compatibility"):
        yield Fault(
            code, "`compatibility` is empty.", "Fill it in, or remove it.", "\ncompatibility"
        )
    if (size := len(document.text("compatibility"))) > _MAX_COMPATIBILITY:
        remedy = f"Shorten it to {_MAX_COMPATIBILITY}."
        yield Fault(code, f"`compatibility` has {size:,} characters.", remedy, "\ncompatibility")
