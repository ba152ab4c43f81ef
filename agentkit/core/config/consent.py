"""What may leave the machine: the user grants it, and every enclosing project can narrow it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal

from agentkit.core import plugins
from agentkit.core.config.document import ConfigDocument, SectionT, resembles
from agentkit.core.config.schema import Decisions, Learning, Routing
from agentkit.core.config.sources import project_sources, user_source
from agentkit.core.files import shorten
from agentkit.sdk.errors import Notice
from agentkit.sdk.system import StrPath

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
class Policy:
    """Whether a feature may send anything from one folder, and the file that decides so."""

    reason: PolicyReason
    decided_by: Path
    warnings: tuple[Notice, ...]

    _subject: ClassVar[str]
    _opt_in: ClassVar[str]

    @property
    def allowed(self) -> bool:
        return self.reason == "user_granted"

    @property
    def why(self) -> str:
        file = shorten(self.decided_by)
        if self.reason == "project_disabled":
            return f"{self._subject} turned off for this project by {file}."
        if self.reason == "user_disabled":
            return f"{self._subject} not enabled in {file}. To opt in, {self._opt_in}."
        return f"{self._subject} allowed by {file}."


class CloudPolicy(Policy):
    """The policy for cloud discovery. The `skillx` switch must be on as well."""

    _subject = "Cloud discovery is"
    _opt_in = "run `ak config prefs set skill_routing.cloud_discovery true`"


class LearningPolicy(Policy):
    """The policy for showing a folder's sessions to a model."""

    _subject = "Learning from sessions is"
    _opt_in = "run `ak config prefs unset skill_learning.enabled`"


@dataclass(frozen=True)
class DecisionPolicy(Policy):
    """The policy for shadow decisions."""

    _subject = "Shadow decisions are"
    _opt_in = "set semantic_decision.provider, .model and .enabled with `ak config prefs set`"

    provider: str | None
    model: str | None
    endpoint: str | None
    timeout_ms: int
    granted: frozenset[str]
    """The consumers that the user allows, once the feature is on."""
    withheld: Mapping[str, Path]
    """Those of them that a project turns off, with the file that does."""

    @property
    def enabled(self) -> bool:
        return self.allowed

    @property
    def consumers(self) -> tuple[str, ...]:
        """Those that may run here, once the feature is on."""
        return tuple(sorted(self.granted.difference(self.withheld)))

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


def decision_policy(cwd: StrPath | None = None, *folders: StrPath | None) -> DecisionPolicy:
    """What holds in `cwd` and in all the `folders` at once. Reads no credential.

    Raises AkError if the policy is invalid in any file that applies.
    """
    policy, user, projects = _read(Decisions, "enabled", cwd, *folders)
    listed = dict.fromkeys(DEFAULT_CONSUMERS, True) if user.consumers is None else user.consumers
    granted = frozenset(name for name, allowed in listed.items() if allowed)
    withheld = {
        name: path
        for path, project in projects.items()
        for name in granted
        if _turns_off(project, name)
    }
    return DecisionPolicy(
        **vars(policy),
        provider=user.provider,
        model=user.model,
        endpoint=user.endpoint,
        timeout_ms=user.timeout_ms,
        granted=granted,
        withheld=withheld,
    )


def cloud_policy(cwd: StrPath | None = None) -> CloudPolicy:
    """Raises AkError if the policy is invalid in any file that applies."""
    policy, _, _ = _read(Routing, "cloud_discovery", cwd)
    return CloudPolicy(**vars(policy))


def learning_policy(cwd: StrPath | None = None, *folders: StrPath) -> LearningPolicy:
    """Whether a model may be shown the sessions of `cwd` and of all the `folders`.

    Raises AkError if the policy is invalid in any file that applies.
    """
    policy, _, _ = _read(Learning, "enabled", cwd, *folders)
    return LearningPolicy(**vars(policy))


def _read(
    model: type[SectionT], key: str, *folders: StrPath | None
) -> tuple[Policy, SectionT, dict[Path, SectionT]]:
    """What the files make of the `key` that turns a feature on, and their sections for it."""
    own = ConfigDocument.read(user_source())
    sources = dict.fromkeys(source for folder in folders for source in project_sources(folder))
    documents = list(map(ConfigDocument.read, sources))
    user = own.section(model)
    projects = {Path(each.source.path): each.section(model) for each in documents}
    warnings = tuple(warning for each in documents for warning in each.warnings(model))
    policy = Policy("user_granted", Path(own.source.path), warnings)
    if not getattr(user, key):
        policy = replace(policy, reason="user_disabled")
    elif vetoes := [path for path, each in projects.items() if getattr(each, key) is False]:
        policy = Policy("project_disabled", vetoes[0], warnings)
    return policy, user, projects


def _turns_off(project: Decisions, consumer: str) -> bool:
    """As at user scope, `consumers: {}` permits nothing. A misspelt name still restricts."""
    listed = project.consumers
    if listed is None:
        return False
    if not listed or consumer in listed:
        return True
    alike = {name for name in listed if resembles(name, consumer)}
    return bool(alike and alike.difference(plugins.load(plugins.CONSUMERS).by_name))
