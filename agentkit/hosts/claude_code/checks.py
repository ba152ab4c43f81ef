"""The mistakes in a Skill, or in a repository's layout, that are particular to Claude Code."""

import json
import os
import re
from collections.abc import Iterator, Mapping

from agentkit.sdk.folder import Folder
from agentkit.sdk.hosts import Fault, dig

_MANIFESTS = ("/.claude-plugin/plugin.json", "/.claude-plugin/marketplace.json")
_KEYS = ("skills", "commands")
_BOOLEAN = "true false yes no on off 1 0"
_VALUES = {"disable-model-invocation": _BOOLEAN, "user-invocable": _BOOLEAN}
_VALUES |= {"shell": "bash powershell", "context": "fork inline"}
_CODE_SPAN = re.compile(r"(?<!`)`[^`\n]+`")


def skill_faults(text: str, fields: Mapping[str, str]) -> Iterator[Fault]:
    if re.match(r"\s+---\s", text) and fields:
        message = "there is space before the first ---, so Claude Code ignores the frontmatter."
        yield Fault("frontmatter_unreadable", message, "Make --- the file's first line.")
    for field, values in _VALUES.items():
        if fields.get(field) and fields[field].lower() not in values.split():
            remedy = f"Use {' or '.join(values.split()[:2])}."
            yield Fault("field_ignored", f"`{field}` has an unknown value.", remedy, f"\n{field}")
    tools = re.sub(r"\([^)]*\)", "", fields.get("allowed-tools", ""))
    if unknown := re.search(r"(?<![^\s,])(?!mcp__)[a-z][\w/.-]*", tools):
        message = f"Claude Code has no tool named {unknown[0]}, so that grants nothing."
        remedy = "Name tools as Claude Code does, such as Read or Bash(git *)."
        yield Fault("field_ignored", message, remedy, "\nallowed-tools")
    for line in re.findall(r"(?m)^.* !`.*", text) if " !`" in text else ():
        # The span's closing backtick would open a command, which the next backtick closes.
        if span := next((s for s in _CODE_SPAN.findall(line) if s.endswith(" !`")), None):
            message = f"some versions of Claude Code run what follows {span} as a command."
            yield Fault("runs_by_accident", message, "Put a space after the `!`.", span)
    shell = "$" in text and re.search(r'="?\$\d\b(?!\.\d)', text)
    if shell and "argument-hint" not in fields:
        message = f"Claude Code replaces the {shell[0][-2:]} in its shell code with an argument."
        yield Fault("argument_replaced", message, "Put a backslash before the $.", shell[0])
    for field, pattern in (("description", r"<[A-Za-z][\w-]*>"), ("name", "claude|anthropic")):
        if found := re.search(pattern, fields.get(field, "")):
            message = f'claude.ai refuses an upload whose {field} holds "{found[0]}".'
            yield Fault("field_not_standard", message, "Reword it, if you upload it.", f"\n{field}")


def read_layout(folder: Folder) -> tuple[list[str], list[Fault]]:
    """The files of the Skills and commands that it would load, and the faults on the way there."""
    faults: list[Fault] = []
    projects = {path.rpartition("/.claude/")[0] for path in folder.paths if "/.claude/" in path}
    places = {key: {folder.resolve(f"{top}/.claude/{key}") for top in projects} for key in _KEYS}
    for manifest in (path for path in folder.paths if path.endswith(_MANIFESTS)):
        for key, path in _named_paths(folder, manifest, faults):
            places[key].add(folder.resolve(path))
    skills = {os.path.dirname(path) for path in folder.paths if path.endswith("/SKILL.md")}
    loaded = {each for each in skills if places["skills"] & {each, os.path.dirname(each)}}
    for skill in skills - loaded - {*map(folder.resolve, folder.links)}:
        nearest = next((p for p in _parents(skill) if p in skills or p in places["skills"]), "")
        if nearest.endswith("/skills"):
            remedy = "Move its folder directly into skills/, or name it in the plugin's manifest."
            message = "Claude Code looks for no Skill in a subfolder."
            faults.append(Fault("too_deep", message, remedy, path=f"{skill}/SKILL.md"))
    prose = (path for path in folder.paths if path.endswith(".md"))
    commands = [path for path in prose if places["commands"] & {path, *_parents(path)}]
    return [*(f"{each}/SKILL.md" for each in loaded), *commands], faults


def _named_paths(folder: Folder, manifest: str, faults: list[Fault]) -> Iterator[tuple[str, str]]:
    """Each place of `skills` or `commands` in the plugins that a manifest describes."""
    try:
        content = json.loads(folder.read(manifest))
    except (OSError, ValueError, RecursionError) as error:
        message = f"it is invalid JSON (line {getattr(error, 'lineno', 1)})."
        faults.append(Fault("unloadable", message, "Correct it.", path=manifest))
        return
    top, is_market = manifest.rpartition("/.claude-plugin/")[0], manifest.endswith(_MANIFESTS[1])
    for plugin in dig(content, list, "plugins") if is_market else [content]:
        if dig(plugin, dict, "source"):  # it is fetched from elsewhere
            continue
        source = dig(plugin, str, "source") or "./"
        base = "" if source.startswith(".") else dig(content, str, "metadata", "pluginRoot")
        home = os.path.join(top, base, source)
        named = [("skills", source, home)]
        for key in _KEYS:
            yield key, f"{home}/{key}"
            listed = dig(plugin, list, key) or [dig(plugin, str, key)]
            named += [(key, str(each), f"{home}/{each}") for each in listed if each]
        for key, written, path in named:
            yield key, path
            if folder.lacks(path) or (key == "skills" and written.endswith("SKILL.md")):
                message, remedy = f"nothing loads from {written}.", "Name a folder that exists."
                faults.append(Fault("never_loaded", message, remedy, f'"{written}"', manifest))


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
