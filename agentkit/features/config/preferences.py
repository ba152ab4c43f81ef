"""Setting and removing one preference: checked first, backed up, and written in one step."""

import difflib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from agentkit.core import plugins
from agentkit.core.config import consent
from agentkit.core.config.consent import DEFAULT_CONSUMERS, DecisionPolicy
from agentkit.core.config.credentials import env_file
from agentkit.core.config.document import ConfigDocument, Key
from agentkit.core.config.schema import CREDENTIAL_NAME, SECTIONS, VERSION, Decisions, Value
from agentkit.core.config.sources import (
    MAX_BYTES,
    Scope,
    Source,
    project_source,
    user_source,
    writing,
)
from agentkit.core.config.switches import DEFAULTS
from agentkit.core.files import agentkit_home, shorten
from agentkit.core.records import describe
from agentkit.sdk.errors import AkError, Notice
from agentkit.sdk.files import read_regular, write_atomic
from agentkit.sdk.system import StrPath

CONSUMERS: Key = (Decisions.name, "consumers")
PROVIDER: Key = (Decisions.name, "provider")
MODEL: Key = (Decisions.name, "model")

_BOOLEAN = "true or false"
_ANY_CONSUMER = "semantic_decision.consumers.<name>"
KEYS = {
    "semantic_decision.provider": "an installed provider",
    "semantic_decision.model": "one of the provider's models",
    "semantic_decision.enabled": _BOOLEAN,
    "semantic_decision.endpoint": "your own server's URL",
    "semantic_decision.timeout_ms": "100 to 30000",
    _ANY_CONSUMER: _BOOLEAN,
    "skill_routing.cloud_discovery": _BOOLEAN,
    "skill_learning.enabled": _BOOLEAN,
    **{f"features.{name}": _BOOLEAN for name in DEFAULTS},
}
"""What each key takes, in words."""


def _parse_key(text: str) -> Key:
    key = tuple(text.split("."))
    if _pattern(key) in KEYS:
        return key
    close = [known for known in KEYS if known.endswith(f".{text}")]
    close += difflib.get_close_matches(text[:128], KEYS, 1, 0.8)
    remedy = f"Did you mean {close[0]}?" if close else "See `ak config prefs set --help`."
    if CREDENTIAL_NAME.search(text):
        remedy = f"Credentials go in the environment or in {shorten(env_file())}, never in config."
    # What is not shaped like a key could be a pasted credential, and is not repeated.
    name = text if re.fullmatch(r"[A-Za-z_.-]{1,64}", text) else "by that name"
    raise AkError("config.unknown_key", f"There is no preference {name}.", remedy=remedy)


def _parse_value(key: Key, text: str, scope: Scope) -> Value:
    value: Value = text
    if KEYS[_pattern(key)] == _BOOLEAN:
        if text not in ("true", "false"):
            raise _invalid(f"{_pattern(key)}: should be {_BOOLEAN}")
        value = text == "true"
    elif key[-1] == "timeout_ms" and text.isdecimal() and len(text) < 10:
        value = int(text)
    section = SECTIONS[key[0]]
    if scope == "project" and (key[1] not in section.narrowing or value is not False):
        raise AkError(
            "config.project_cannot_widen",
            "A project can only turn off decisions, a consumer, cloud discovery or learning.",
            remedy="Set this one with --scope user.",
        )
    try:
        section.model_validate({} if isinstance(value, bool) else {key[1]: value})
    except ValidationError as error:
        raise _invalid(describe(error, key[0])) from None
    return value


def _invalid(problem: str) -> AkError:
    return AkError("config.invalid_value", f"{problem}.")


def misfits(
    provider: str | None = None,
    model: str | None = None,
    endpoint: str | None = None,
    consumers: Collection[str] = (),
) -> Iterator[tuple[Key, str]]:
    """The settings that the installed plugins cannot serve, with what they could."""
    if consumers:
        names = plugins.load(plugins.CONSUMERS).by_name
        for name in consumers:
            if name not in names:
                yield (*CONSUMERS, name), f"no such consumer is installed ({_choices(names)})"
    if not provider:
        return
    installed = plugins.load(plugins.PROVIDERS).by_name
    if (chosen := installed.get(provider)) is None:
        yield PROVIDER, f"no such provider is installed ({_choices(installed)})"
        return
    if model and chosen.models and model not in chosen.models:
        yield MODEL, f"not a model of {provider} ({_choices(chosen.models)})"
    if endpoint and not chosen.uses_endpoint:
        yield (Decisions.name, "endpoint"), f"ignored, as {provider} calls its own service"


def provider_warnings(policy: DecisionPolicy) -> list[Notice]:
    """Warnings if the provider is gone, or a setting was made for another provider."""
    found = misfits(policy.provider, policy.model, policy.endpoint)
    return [Notice("config.misfit", f"{'.'.join(key)}: {problem}.") for key, problem in found]


def _choices(names: Collection[str]) -> str:
    return f"choose from {', '.join(names)}" if names else "there are none"


def _pattern(key: Key) -> str:
    return _ANY_CONSUMER if key[:-1] == CONSUMERS else ".".join(key)


@dataclass(frozen=True)
class PreferenceChange:
    """What was done to a config file."""

    action: Literal["set", "unset"]
    key: str
    value: Value | None
    scope: Scope
    config_path: Path
    backup_path: Path | None
    """None if the file is new, or did not need to change."""
    found: bool
    """False if there was no such key to remove."""
    policy: DecisionPolicy | None
    """What holds afterwards, if the key was one of shadow decisions and the policy is valid."""
    warnings: tuple[Notice, ...]


def set_preference(
    key: str, value: str, scope: Scope = "user", cwd: StrPath | None = None
) -> PreferenceChange:
    """Set a dotted key to a value as one would type it. A refusal writes nothing."""
    path = _parse_key(key)
    return _change(path, _parse_value(path, value, scope), _source(scope, cwd), cwd)


def unset_preference(
    key: str, scope: Scope = "user", cwd: StrPath | None = None
) -> PreferenceChange:
    """Remove a dotted key. If it is not there, nothing is written."""
    return _change(_parse_key(key), None, _source(scope, cwd), cwd)


def _change(key: Key, value: Value | None, source: Source, cwd: StrPath | None) -> PreferenceChange:
    backup = None
    # A first try without the lock: a refusal, or nothing to do, must not even create that.
    if (text := _edited(source, key, value)) is not None:
        with writing(source.path):
            if (text := _edited(source, key, value)) is not None:
                backup = _replace(source, text)
    action: Literal["set", "unset"] = "unset" if value is None else "set"
    found, path = action == "set" or text is not None, Path(source.path)
    dotted = ".".join(key)
    return PreferenceChange(
        action, dotted, value, source.scope, path, backup, found, *_outcome(key, cwd)
    )


def _source(scope: Scope, cwd: StrPath | None) -> Source:
    if scope == "user":
        return user_source()
    source = project_source(cwd)
    if source.is_the_users:
        message = f"{shorten(source.path)} is your own config, not a project's."
        raise AkError("config.not_a_project", message, remedy="Run this in a project's folder.")
    return source


def _require_fit(document: ConfigDocument, key: Key, value: Value) -> None:
    """Refuse a consumer, a provider or a model that the installed plugins do not have."""
    if key == MODEL:
        found = misfits(str(document.get(PROVIDER) or ""), str(value))
    elif key == PROVIDER:
        found = misfits(str(value))
    else:
        found = misfits(consumers=key[2:])
    for place, problem in found:
        if place == key:
            raise _invalid(f"{'.'.join(key[:2])}: {problem}")


def _entries(document: ConfigDocument, key: Key, value: Value) -> dict[Key, Value]:
    """A first entry changes what the list means, yet a `false` must affect no other consumer."""
    others: dict[Key, Value] = {}
    if key[:-1] == CONSUMERS and not value:
        scope, listed = document.source.scope, document.get(CONSUMERS)
        if scope == "user" and listed is None:
            others = {(*CONSUMERS, name): True for name in DEFAULT_CONSUMERS}
        elif scope == "project" and listed == {}:
            others = {(*CONSUMERS, name): False for name in plugins.load(plugins.CONSUMERS).by_name}
    return others | {key: value}


def _edited(source: Source, key: Key, value: Value | None) -> str | None:
    """The file's text with the key set, or removed for None. None if nothing would change."""
    from agentkit.features.config import editing  # ruamel is slow to import, and most only read

    source.target()
    old = source.text()
    text = old = f"version: {VERSION}\n" if old is None else old
    document = ConfigDocument(source, text)
    try:
        if value is not None:
            _require_fit(document, key, value)
            for each, setting in _entries(document, key, value).items():
                text = editing.with_value(text, each, setting)
        elif document.has(key):
            text = editing.without(text, key)
        elif key[:-1] == CONSUMERS:
            # An entry may outlive its plugin, but an absent one with an unknown name is a slip.
            _require_fit(document, key, False)
    except editing.UneditableError as cause:
        message = f"Cannot change that key in {shorten(source.path)}: {cause}."
        raise AkError("config.uneditable", message, remedy="Edit it by hand.") from None
    return None if text == old else text


def _replace(source: Source, text: str) -> Path | None:
    """Write the file, and return the backup of the old one if there was one."""
    target, backup = Path(source.target()), None
    if target.exists():
        stem = "config" if source.scope == "user" else "project-config"
        name = f"{stem}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.yaml"
        backup = Path(agentkit_home(), "backups", "config", name)
        write_atomic(backup, read_regular(target, MAX_BYTES))
    if source.scope == "project":
        # The config is meant to be committed; a stray `.env` beside it is not.
        target.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError), open(target.with_name(".gitignore"), "xb") as file:
            file.write(b".env\n")
    write_atomic(target, text.encode())
    return backup


def _outcome(key: Key, cwd: StrPath | None) -> tuple[DecisionPolicy | None, tuple[Notice, ...]]:
    """The policy afterwards, and what still keeps it from working."""
    try:
        if key[0] != Decisions.name:
            return None, consent.cloud_policy(cwd).warnings if "cloud_discovery" in key else ()
        policy = consent.decision_policy(cwd)
    except AkError as error:
        message = f"{error.message} Until that is corrected, nothing is sent."
        return None, (Notice(error.code, message),)
    return policy, (*policy.warnings, *provider_warnings(policy))
