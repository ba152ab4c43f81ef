"""What may leave this machine from a folder, and because of which file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agentkit.core import plugins
from agentkit.core.config.consent import (
    CloudPolicy,
    Consent,
    DecisionPolicy,
    cloud_policy,
    decision_policy,
)
from agentkit.core.config.credentials import Origin, credential_origins, env_file
from agentkit.core.config.features import Switch, switch
from agentkit.core.config.sources import project_source
from agentkit.core.locations import StrPath, shorten
from agentkit.features.config.keys import provider_warnings
from agentkit.sdk.errors import AkError, Notice

T = TypeVar("T")


@dataclass(frozen=True)
class CredentialStatus:
    """Whether a credential is set. Its value is never held."""

    name: str
    provider: str
    required: bool
    origin: Origin | None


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
    warnings = _env_file_warnings(cwd)
    providers, consumers = plugins.load(plugins.PROVIDERS), plugins.load(plugins.CONSUMERS)
    warnings += [*providers.warnings, *consumers.warnings]

    decisions, consents = _attempt(lambda: decision_policy(cwd)), {}
    if isinstance(decisions, DecisionPolicy):
        consents = {each.name: decisions.consent(each.name) for each in consumers.declarations}
        warnings += [*decisions.warnings, *provider_warnings(decisions)]
    cloud = _attempt(lambda: cloud_policy(cwd))
    if isinstance(cloud, CloudPolicy):
        warnings += cloud.warnings

    wanted = [
        (each, provider) for provider in providers.declarations for each in provider.credentials
    ]
    origins = _attempt(lambda: credential_origins(each.name for each, _ in wanted))
    if isinstance(origins, Notice):
        warnings.append(origins)
        origins, wanted = {}, []
    credentials = tuple(
        CredentialStatus(each.name, provider.name, each.required, origins.get(each.name))
        for each, provider in wanted
    )
    skillx = switch("skillx")
    warnings += [skillx.problem] if skillx.problem else []
    return Status(
        decisions, consents, cloud, skillx, credentials, Path(env_file()), tuple(warnings)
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
