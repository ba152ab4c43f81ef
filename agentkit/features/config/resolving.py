"""What the written preferences add up to in a folder, for scripts to read."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from agentkit.core.config.document import ConfigDocument, resembles
from agentkit.core.config.schema import CREDENTIAL_NAME, SECTIONS
from agentkit.core.config.sources import Source, project_source, project_sources, user_source
from agentkit.core.files import user_home
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.files import is_within
from agentkit.sdk.system import StrPath


@dataclass(frozen=True)
class Resolved:
    """The written preferences that hold in a folder."""

    prefs: Mapping[str, JsonValue]
    """With keys in camelCase."""
    user: Source
    project: Source | None
    """Of the nearest folder with a config or a repository. Neither file need exist."""
    warnings: tuple[Notice, ...]
    """One for each section that is left out as invalid, so that the others can still be read."""


def resolve_preferences(cwd: StrPath | None = None) -> Resolved:
    """The project's values over the user's, less what a project has no say in.

    Of the folders above the project, only the restrictions count.
    """
    user, project = user_source(), _nearest_project(cwd)
    documents = [ConfigDocument.read(source) for source in (user, *reversed(project_sources(cwd)))]
    prefs: dict[str, JsonValue] = {}
    for document in (each for each in documents if each.source in (user, project)):
        _merge(prefs, {name: value for name, value in document.values.items() if _is_shown(name)})
    warnings = []
    for model in SECTIONS.values():
        try:
            sections = [document.section(model) for document in documents]
        except AkError as error:
            warnings.append(Notice(error.code, error.message))
            continue
        for section in sections:
            if written := section.model_dump(exclude_unset=True, exclude_none=True):
                _merge(prefs, {model.name: written})
    return Resolved(prefs, user, project, tuple(warnings))


def _nearest_project(cwd: StrPath | None) -> Source | None:
    here = Path(os.path.realpath(cwd or os.curdir))
    for folder in (here, *here.parents):
        if is_within(os.path.realpath(user_home()), str(folder)):
            break
        source = project_source(folder)
        found = os.path.exists(source.path) or os.path.lexists(folder / ".git")
        if found and not source.is_the_users:
            return source
    return None


def _is_shown(section: object) -> bool:
    """Whether it is another tool's section, and not one in which such tools keep their keys."""
    ours = any(resembles(str(section), name) for name in SECTIONS)
    return not ours and section not in ("version", "keys", "api")


def _merge(prefs: dict[str, JsonValue], values: Mapping[Any, object]) -> dict[str, JsonValue]:
    """Lay values over `prefs`, in camelCase. Agents read it, so credentials are left out."""
    for key, value in values.items():
        if isinstance(value, int | float) or not CREDENTIAL_NAME.search(str(key)):
            name = re.sub(r"(?<=[^_])_([a-z\d])", lambda gap: gap[1].upper(), str(key))
            prefs[name] = _json(value, prefs.get(name))
    return prefs


def _json(value: object, below: JsonValue = None) -> JsonValue:
    if isinstance(value, Mapping):
        return _merge(below if value and isinstance(below, dict) else {}, value)
    if isinstance(value, list | tuple):
        return list(map(_json, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)
