"""Looking at the config: what is wrong in it, what it adds up to, and what it lets out."""

import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import JsonValue

from agentkit.core import plugins
from agentkit.core.config.consent import (
    CloudPolicy,
    Consent,
    DecisionPolicy,
    cloud_policy,
    decision_policy,
)
from agentkit.core.config.credentials import env_file, read_credentials
from agentkit.core.config.document import Document, Finding, UnreadableError, resembles
from agentkit.core.config.schema import CREDENTIAL_NAME, SECTIONS, Decisions, Features
from agentkit.core.config.sources import Source, project_source, project_sources, user_source
from agentkit.core.config.switches import Switch, switch
from agentkit.core.files import StrPath, absolute, is_within, shorten, user_home
from agentkit.core.redaction import load_redactor
from agentkit.features.config.preferences import misfits, provider_warnings
from agentkit.sdk.errors import AkError, Notice

T = TypeVar("T")


@dataclass(frozen=True)
class Checked:
    """One file's findings, in the order of their lines."""

    path: Path
    findings: tuple[Finding, ...]

    @property
    def valid(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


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


def validate_config(file: StrPath | None = None, cwd: StrPath | None = None) -> list[Checked]:
    """Check one file, or all that apply in `cwd`."""
    if file is None:
        applying = [user_source(), *project_sources(cwd)]
        return [_check(each) for each in applying if os.path.lexists(each.path)]
    path = absolute(file)
    if not os.path.exists(path):
        raise AkError("config.not_found", f"There is no file {shorten(path)}.")
    project = project_source(Path(path).parent.parent)
    in_project = Path(path).match(".agentkit/config.yaml") and not project.is_the_users
    return [_check(project if in_project else Source("user", path))]


def resolve_preferences(cwd: StrPath | None = None) -> Resolved:
    """The project's values over the user's, less what a project has no say in.

    Of the folders above the project, only the restrictions count.
    """
    user, project = user_source(), _nearest_project(cwd)
    documents = [Document.read(source) for source in (user, *reversed(project_sources(cwd)))]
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


def _check(source: Source) -> Checked:
    try:
        document = Document.read(source)
    except UnreadableError as error:
        return Checked(Path(source.path), (error.finding,))
    except AkError as error:
        return Checked(Path(source.path), (Finding("error", 1, "", str(error).rstrip(".")),))
    findings = [finding for model in SECTIONS.values() for finding in document.findings(model)]
    with suppress(AkError):  # an invalid section has its findings already
        section = document.section(Decisions)
        found = misfits(section.provider, section.model, section.endpoint, section.consumers or ())
        findings += [document.finding(key, problem, "warning") for key, problem in found]
    if isinstance(switches := document.get((Features.name,)), Mapping):
        for name in switches.keys() - Features.model_fields.keys():
            key = (Features.name, str(name))
            findings.append(document.finding(key, "ignored, as there is no such switch", "warning"))
    return Checked(Path(source.path), tuple(sorted(findings, key=lambda each: each.line)))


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


@dataclass(frozen=True)
class CredentialStatus:
    """Whether a credential is set. Its value is never held."""

    name: str
    provider: str
    required: bool
    origin: Literal["environment", "file"] | None


@dataclass(frozen=True)
class Status:
    """An invalid policy allows nothing, and stands here as the reason why it is invalid."""

    decisions: DecisionPolicy | Notice
    consumers: Mapping[str, Consent]
    """Of each installed consumer; none if the policy is invalid."""
    cloud: CloudPolicy | Notice
    skillx: Switch
    credentials: tuple[CredentialStatus, ...]
    env_file: Path
    warnings: tuple[Notice, ...]

    @property
    def cloud_allowed(self) -> bool:
        return isinstance(self.cloud, CloudPolicy) and self.cloud.allowed and self.skillx.enabled


def config_status(cwd: StrPath | None = None) -> Status:
    """Sends nothing and writes nothing."""
    providers, consumers = plugins.load(plugins.PROVIDERS), plugins.load(plugins.CONSUMERS)
    warnings = [*_env_file_warnings(cwd), *providers.warnings, *consumers.warnings]
    decisions, consents = _attempt(lambda: decision_policy(cwd)), {}
    if isinstance(decisions, DecisionPolicy):
        consents = {name: decisions.consent(name) for name in consumers.by_name}
        warnings += [*decisions.warnings, *provider_warnings(decisions)]
    if isinstance(redaction := _attempt(load_redactor), Notice):
        message = f"Every comparison and search would fail. {redaction.message}"
        warnings.append(Notice(redaction.code, message))
    if isinstance(cloud := _attempt(lambda: cloud_policy(cwd)), CloudPolicy):
        warnings += cloud.warnings
    if isinstance(credentials := _attempt(lambda: _credentials(providers)), Notice):
        warnings.append(credentials)
        credentials = ()
    skillx, dotenv = switch("skillx"), Path(env_file())
    warnings += [skillx.problem] if skillx.problem else []
    return Status(decisions, consents, cloud, skillx, credentials, dotenv, tuple(warnings))


def _credentials(providers: plugins.Loaded[Any]) -> tuple[CredentialStatus, ...]:
    wanted = [(each, name) for name, its in providers.by_name.items() for each in its.credentials]
    found = read_credentials(each.name for each, _ in wanted)
    origins: dict[str, Literal["environment", "file"]] = {
        name: "environment" if os.environ.get(name, "").strip() else "file" for name in found
    }
    return tuple(
        CredentialStatus(each.name, provider, each.required, origins.get(each.name))
        for each, provider in wanted
    )


def _attempt(read: Callable[[], T]) -> T | Notice:
    try:
        return read()
    except AkError as error:
        return Notice(error.code, str(error))


def _env_file_warnings(cwd: StrPath | None) -> list[Notice]:
    """A credential in the wrong place, or within others' reach, is worth a word."""
    own, notices = env_file(), []
    if os.path.isfile(own) and os.stat(own).st_mode & 0o044:
        message = f"Others can read {shorten(own)}. Run `chmod 600` on it."
        notices.append(Notice("config.env_exposed", message))
    stray = os.path.join(os.path.dirname(project_source(cwd).path), ".env")
    if os.path.exists(stray) and os.path.realpath(stray) != os.path.realpath(own):
        message = f"{shorten(stray)} is never read. Credentials belong in {shorten(own)}."
        notices.append(Notice("config.env_ignored", message))
    return notices
