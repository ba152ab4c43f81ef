"""What may leave the machine from a folder, why, and which credentials are set."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from agentkit.core import plugins
from agentkit.core.config.consent import (
    CloudPolicy,
    Consent,
    DecisionPolicy,
    cloud_policy,
    decision_policy,
)
from agentkit.core.config.credentials import env_file, read_credentials
from agentkit.core.config.sources import project_source
from agentkit.core.config.switches import Switch, switch
from agentkit.core.files import shorten
from agentkit.core.redaction import load_redactor
from agentkit.features.config.preferences import provider_warnings
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.system import HAS_MODE_BITS, StrPath, others_can_read

T = TypeVar("T")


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
    decisions = _attempt(lambda: decision_policy(cwd))
    consents = {}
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
    skillx = switch("skillx")
    if skillx.problem:
        warnings.append(skillx.problem)
    dotenv = Path(env_file())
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
    own = env_file()
    notices = []
    if os.path.isfile(own) and others_can_read(own):
        remedy = "Run `chmod 600` on it." if HAS_MODE_BITS else "Remove them on its Security tab."
        message = f"Others can read {shorten(own)}. {remedy}"
        notices.append(Notice("config.env_exposed", message))
    stray = os.path.join(os.path.dirname(project_source(cwd).path), ".env")
    if os.path.exists(stray) and os.path.realpath(stray) != os.path.realpath(own):
        message = f"{shorten(stray)} is never read. Credentials belong in {shorten(own)}."
        notices.append(Notice("config.env_ignored", message))
    return notices
