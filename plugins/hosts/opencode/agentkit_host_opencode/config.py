"""OpenCode's settings: the files and variables that hold them, and how they add up."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from agentkit.sdk.hosts import Disk, dig
from agentkit.sdk.settings import parse_jsonc
from agentkit.sdk.skills import Scope

Settings = dict[str, Any]
FILE_NAMES = ("opencode.json", "opencode.jsonc")


class Layer(NamedTuple):
    """The settings of one file or variable."""

    path: str
    """Empty for a variable."""
    settings: Settings
    project: str = ""
    """The top of the project that it belongs to; empty if it is the user's."""


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on", "y")


def in_home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def user_folder() -> str:
    """It follows the XDG convention on every system, Windows included."""
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or in_home(".config"), "opencode")


def extra_folders() -> list[str]:
    """The user's folders that it reads after the project's, lowest first."""
    named = os.environ.get("OPENCODE_CONFIG_DIR")
    return [in_home(".opencode"), *([os.path.abspath(named)] if named else [])]


def project_folders(disk: Disk) -> tuple[str, ...]:
    """The folders whose `opencode.json` and `.opencode` count, from here up to the top."""
    return () if is_set("OPENCODE_DISABLE_PROJECT_CONFIG") else disk.project


def own_folders(disk: Disk) -> list[tuple[str, Scope]]:
    """The folders that hold its Skills, commands and agents, lowest first."""
    folders: list[tuple[str, Scope]] = [(user_folder(), "user")]
    for folder in project_folders(disk):
        folders.append((os.path.join(folder, ".opencode"), "project"))
    return folders + [(folder, "user") for folder in extra_folders()]


def read_layers(disk: Disk) -> list[Layer]:
    """Every place for settings, whether it exists or not, lowest first."""

    def files(folder: str, names: Iterable[str] = FILE_NAMES, top: str = "") -> Iterator[Layer]:
        for name in names:
            path = os.path.join(folder, name)
            yield Layer(path, dig(disk.read(path, parse_jsonc, within=top), dict), top)

    layers = list(files(user_folder(), ("config.json", *FILE_NAMES)))
    if named := os.environ.get("OPENCODE_CONFIG"):
        folder, name = os.path.split(os.path.abspath(named))
        layers += files(folder, [name])
    project = project_folders(disk)
    for folder in reversed(project):
        layers += files(folder, top=project[-1])
    for folder in project:
        layers += files(os.path.join(folder, ".opencode"), top=project[-1])
    for folder in extra_folders():
        layers += files(folder)
    layers.append(Layer("", _variable("OPENCODE_CONFIG_CONTENT")))
    layers.append(Layer("", {"permission": _variable("OPENCODE_PERMISSION")}))
    return layers


def _variable(name: str) -> Settings:
    try:
        return dig(parse_jsonc(os.environ.get(name) or "{}"), dict)
    except (ValueError, RecursionError):
        return {}


def merge(lower: Settings, higher: Settings) -> Settings:
    """Objects are merged at every depth, and a key keeps its first position."""
    merged = dict(lower)
    for key, value in higher.items():
        if key == "permission" and isinstance(value, str):
            value = {"*": value}
        merged[key] = merge(dig(lower, dict, key), value) if isinstance(value, dict) else value
    return merged


def merged(layers: Iterable[Layer]) -> Settings:
    settings: Settings = {}
    for layer in layers:
        settings = merge(settings, layer.settings)
    return settings
