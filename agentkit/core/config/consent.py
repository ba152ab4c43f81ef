"""What may leave the machine: the user grants it, and every enclosing project can narrow it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentkit.core import plugins
from agentkit.core.config.document import Document, SectionT, resembles
from agentkit.core.config.schema import Decisions, Routing
from agentkit.core.config.sources import project_sources, user_source
from agentkit.core.files import StrPath, shorten
from agentkit.sdk.errors import Notice

DEFAULT_CONSUMERS = ("domain-routing", "fix-complexity", "orchestration-risk")
"""Allowed while the user lists none. Named here, so that no plugin can grant itself consent."""

Refusal = Literal["not_enabled", "consumer_disabled"]
PolicyReason = Literal["user_disabled", "user_granted", "project_disabled"]


@dataclass(frozen=True)
class Consent:
    """Whether one consumer may be sent to the provider."""

    refusal: Refusal | None
    policy_reason: PolicyReason
    """Of the feature as a whole."""
    project_restriction_applied: bool
    """Whether a project took away any part of the user's grant."""
    decided_by: Path
    why: str

    @property
    def allowed(self) -> bool:
        return self.refusal is None

    @property
    def consent_scope(self) -> Literal["user"] | None:
        return None if self.policy_reason == "user_disabled" else "user"


@dataclass(frozen=True)
class DecisionPolicy:
    """The policy for shadow decisions in one folder."""

    reason: PolicyReason
    decided_by: Path
    provider: str | None
    model: str | None
    endpoint: str | None
    timeout_ms: int
    granted: frozenset[str]
    """The consumers that the user allows, once the feature is on."""
    withheld: Mapping[str, Path]
    """Those of them that a project turns off, with the file that does."""
    warnings: tuple[Notice, ...]

    @property
    def enabled(self) -> bool:
        return self.reason == "user_granted"

    @property
    def consumers(self) -> tuple[str, ...]:
        """Those that may run here, once the feature is on."""
        return tuple(sorted(self.granted.difference(self.withheld)))

    @property
    def why(self) -> str:
        steps = "set semantic_decision.provider, .model and .enabled with `ak config prefs set`"
        return _explain("Shadow decisions are", self.reason, self.decided_by, steps)

    def consent(self, consumer: str) -> Consent:
        if not self.enabled:
            restricted = self.reason == "project_disabled"
            return Consent("not_enabled", self.reason, restricted, self.decided_by, self.why)
        file = self.withheld.get(consumer, self.decided_by)
        if consumer in self.withheld:
            why = f"{consumer} is turned off for this project by {shorten(file)}."
        elif consumer in self.granted:
            why = f"{consumer} is allowed by {shorten(file)}."
        else:
            command = f"ak config prefs set semantic_decision.consumers.{consumer} true"
            why = f"{consumer} is not allowed by {shorten(file)}. To allow it, run `{command}`."
        refusal: Refusal | None = None if consumer in self.consumers else "consumer_disabled"
        return Consent(refusal, self.reason, bool(self.withheld), file, why)


@dataclass(frozen=True)
class CloudPolicy:
    """The policy for cloud discovery in one folder. The `skillx` switch must be on as well."""

    reason: PolicyReason
    decided_by: Path
    warnings: tuple[Notice, ...]

    @property
    def allowed(self) -> bool:
        return self.reason == "user_granted"

    @property
    def why(self) -> str:
        steps = "run `ak config prefs set skill_routing.cloud_discovery true`"
        return _explain("Cloud discovery is", self.reason, self.decided_by, steps)


def decision_policy(cwd: StrPath | None = None, *folders: StrPath | None) -> DecisionPolicy:
    """What holds in `cwd` and in all the `folders` at once. Reads no credential.

    Raises AkError if the policy is invalid in any file that applies.
    """
    file, user, projects, warnings = _sections(Decisions, cwd, *folders)
    vetoes = [path for path, project in projects.items() if project.enabled is False]
    listed = dict.fromkeys(DEFAULT_CONSUMERS, True) if user.consumers is None else user.consumers
    granted = frozenset(name for name, allowed in listed.items() if allowed)
    withheld = {
        name: path
        for path, project in projects.items()
        for name in granted
        if _turns_off(project, name)
    }
    reason, decided_by = _decide(user.enabled, file, vetoes)
    return DecisionPolicy(
        reason=reason,
        decided_by=decided_by,
        provider=user.provider,
        model=user.model,
        endpoint=user.endpoint,
        timeout_ms=user.timeout_ms,
        granted=granted,
        withheld=withheld,
        warnings=warnings,
    )


def cloud_policy(cwd: StrPath | None = None) -> CloudPolicy:
    """Raises AkError if the policy is invalid in any file that applies."""
    file, user, projects, warnings = _sections(Routing, cwd)
    vetoes = [path for path, project in projects.items() if project.cloud_discovery is False]
    return CloudPolicy(*_decide(user.cloud_discovery, file, vetoes), warnings)


def _sections(
    model: type[SectionT], *folders: StrPath | None
) -> tuple[Path, SectionT, dict[Path, SectionT], tuple[Notice, ...]]:
    user = Document.read(user_source())
    sources = dict.fromkeys(source for folder in folders for source in project_sources(folder))
    projects = list(map(Document.read, sources))
    return (
        Path(user.source.path),
        user.section(model),
        {Path(project.source.path): project.section(model) for project in projects},
        tuple(warning for project in projects for warning in project.warnings(model)),
    )


def _turns_off(project: Decisions, consumer: str) -> bool:
    """As at user scope, `consumers: {}` permits nothing. A misspelt name still restricts."""
    listed = project.consumers
    if listed is None:
        return False
    if not listed or consumer in listed:
        return True
    alike = {name for name in listed if resembles(name, consumer)}
    return bool(alike and alike.difference(plugins.load(plugins.CONSUMERS).by_name))


def _decide(granted: bool | None, user: Path, vetoes: list[Path]) -> tuple[PolicyReason, Path]:
    if not granted:
        return "user_disabled", user
    return ("project_disabled", vetoes[0]) if vetoes else ("user_granted", user)


def _explain(subject: str, reason: PolicyReason, file: Path, steps: str) -> str:
    if reason == "user_granted":
        return f"{subject} allowed by {shorten(file)}."
    if reason == "project_disabled":
        return f"{subject} turned off for this project by {shorten(file)}."
    return f"{subject} not enabled in {shorten(file)}. To opt in, {steps}."
