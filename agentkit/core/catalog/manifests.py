"""The files that say which Skills a kit or a host plugin has, and which the user turned off."""

from __future__ import annotations

from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, OnErrorOmit, ValidationError

from agentkit.core.catalog.walk import Walk
from agentkit.core.records import describe
from agentkit.core.yamltext import load_yaml

T = TypeVar("T")


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [] if value is None else [value]


Listed = Annotated[list[T], BeforeValidator(_as_list)]
"""A list, its only item, or nothing."""


class Manifest(BaseModel):
    """These files belong to other programs, so keys that we do not use are ignored.

    Where a file speaks of many plugins or Skills, one odd entry is left out and the rest count.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class KitExport(Manifest):
    name: str
    path: str | None = None


class KitSkills(Manifest):
    skills: list[KitExport | str] | None = None


class Kit(Manifest):
    version: str | None = None
    extends: Listed[str] = []
    overrides: KitSkills | None = None
    exports: KitSkills | None = None


class HostSettings(Manifest):
    enabled_plugins: dict[str, OnErrorOmit[bool | list[str]]] = Field({}, alias="enabledPlugins")
    skill_overrides: dict[str, OnErrorOmit[str]] = Field({}, alias="skillOverrides")


class Installation(Manifest):
    install_path: str = Field(alias="installPath")
    project_path: str | None = Field(None, alias="projectPath")
    version: str | None = None


class InstalledPlugins(Manifest):
    plugins: dict[str, Listed[OnErrorOmit[Installation]]] = {}


class HostPlugin(Manifest):
    """A plugin's own manifest, or its entry in a marketplace."""

    name: str = ""
    source: object = None
    skills: Listed[str] = []
    default_enabled: bool | None = Field(None, alias="defaultEnabled")


class Marketplace(Manifest):
    plugins: list[OnErrorOmit[HostPlugin]] = []


class CodexPolicy(Manifest):
    allow_implicit_invocation: bool = True


class CodexSkill(Manifest):
    policy: CodexPolicy | None = None


M = TypeVar("M", bound=Manifest)


def read_manifest(walk: Walk, path: str, model: type[M], *, follow: bool = False) -> M | None:
    """The file's content; an empty model if it is absent; None, and a warning, if it is bad."""
    try:
        text = walk.read(path, follow=follow)
        if path.endswith(".json"):
            return model.model_validate_json(text.strip() or "{}")
        return model.model_validate(load_yaml(text, decimals_as_text=True) or {})
    except OSError as error:
        why = error.strerror
    except ValidationError as error:
        why = describe(error)
    except UnicodeDecodeError:
        why = "it is not UTF-8 text"
    except ValueError as error:
        why = str(error)
    walk.unreadable(path, f"{why}.")
    return None
