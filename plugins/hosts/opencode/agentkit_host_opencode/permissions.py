"""The `permission` rules that hide a Skill from OpenCode's model, and changes to them."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import lru_cache
from itertools import takewhile

from agentkit.sdk.hosts import Disk, dig
from agentkit.sdk.settings import SettingChange
from agentkit.sdk.skills import Skill

from . import config
from .config import Layer, Settings

Rule = tuple[str, object]
"""A pattern for Skills' names, and `allow`, `ask` or `deny`."""


@lru_cache(maxsize=1)  # every Skill of one catalog asks
def current_rules(disk: Disk) -> list[Rule]:
    """The rules for the agent that a session starts with, in order."""
    settings = config.merged(config.read_layers(disk))
    name = dig(settings, str, "default_agent") or "build"
    agent = dig(settings, dict, "agent", name)
    for folder, _ in config.own_folders(disk):
        for agents in ("agent", "agents"):
            fields = disk.read(os.path.join(folder, agents, f"{name}.md"), _frontmatter)
            agent = config.merge(agent, dig(fields, dict))
    return [*_rules_of(settings), *_rules_of(agent)]


def _frontmatter(text: str) -> object:
    from agentkit import parse_skill  # slow to import

    return dict(parse_skill(text).fields)


def _rules_of(settings: Settings) -> Iterator[Rule]:
    """`tools` is the older way to switch a whole tool on or off."""
    switches = {
        tool: "deny" if str(value).lower() == "false" else "allow"
        for tool, value in dig(settings, dict, "tools").items()
    }
    for tool, rules in (switches | dig(settings, dict, "permission")).items():
        if _matches("skill", tool):
            yield from rules.items() if isinstance(rules, dict) else [("*", rules)]


def _matches(name: str, pattern: str) -> bool:
    """Only `*` and `?` are special. As in OpenCode, case counts except on Windows."""
    if "*" in pattern or "?" in pattern:
        return fnmatch(name, pattern.replace("[", "[[]"))
    return os.path.normcase(name) == os.path.normcase(pattern)


def is_denied(name: str, rules: Sequence[Rule]) -> bool:
    """The last rule that matches decides."""
    actions = (action for pattern, action in reversed(rules) if _matches(name, pattern))
    return next(actions, None) == "deny"


def deny(disk: Disk, skill: Skill) -> Iterator[SettingChange]:
    if not is_denied(skill.command, current_rules(disk)):
        yield from _add_rule(disk, _file_for(disk, skill), skill.command, "deny")


def allow(disk: Disk, skill: Skill) -> Iterator[SettingChange]:
    """Remove the rules that deny it by name. If a wider one is left, make an exception."""
    keys, target = ("permission", "skill", skill.command), _file_for(disk, skill)
    wider = [rule for rule in current_rules(disk) if rule != (skill.command, "deny")]
    needs_exception = is_denied(skill.command, wider)
    for layer in config.read_layers(disk):
        is_overwritten = needs_exception and layer.path == target.path
        if layer.path and dig(layer.settings, str, *keys) == "deny" and not is_overwritten:
            yield SettingChange(layer.path, keys)
            copied = {"*": _word_below(disk, layer), skill.command: "deny"}
            if dig(layer.settings, dict, "permission", "skill") == copied:
                yield SettingChange(layer.path, ("permission", "skill", "*"))
    if needs_exception:
        yield from _add_rule(disk, target, skill.command, "allow")


def _add_rule(disk: Disk, file: Layer, name: str, action: str) -> Iterator[SettingChange]:
    # One word in place of an object stands for a single rule, which must be kept.
    if word := dig(file.settings, str, "permission"):
        yield SettingChange(file.path, ["permission"], {"*": word})
    rules = dig(file.settings, dict, "permission").get("skill", _word_below(disk, file))
    if rules and isinstance(rules, str):
        yield SettingChange(file.path, ["permission", "skill"], {"*": rules})
    keys = ["permission", "skill", name]
    replaces = dig(file.settings, str, *keys) if action == "deny" else ""
    yield SettingChange(file.path, keys, action, replaces)


def _word_below(disk: Disk, file: Layer) -> str:
    """The one word that lower files give for all Skills. Any rule in this file replaces it."""
    lower = takewhile(lambda layer: layer.path != file.path, config.read_layers(disk))
    return dig(config.merged(lower), str, "permission", "skill")


def _file_for(disk: Disk, skill: Skill) -> Layer:
    """The project's settings for a project's Skill, else the user's: the highest file in use."""
    project = config.project_folders(disk)
    is_projects = skill.scope != "user" and skill.root != disk.resolve(disk.shared[-1])
    if project and is_projects:
        folders = [project[-1], os.path.join(project[-1], ".opencode")]
    else:
        folders = [config.user_folder()]
    paths = [os.path.join(folder, name) for folder in folders for name in config.FILE_NAMES]
    chosen = next(filter(disk.exists, reversed(paths)), paths[0])
    return next(layer for layer in config.read_layers(disk) if layer.path == chosen)
