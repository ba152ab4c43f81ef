"""The keys that `ak config prefs` writes, and the values that each takes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator

from pydantic import ValidationError

from agentkit.core import plugins
from agentkit.core.config.consent import DecisionPolicy
from agentkit.core.config.credentials import CREDENTIAL_NAME, env_file
from agentkit.core.config.document import Key
from agentkit.core.config.features import DEFAULTS
from agentkit.core.config.schema import SECTIONS, Decisions, Value
from agentkit.core.config.sources import Scope
from agentkit.core.locations import shorten
from agentkit.core.records import describe
from agentkit.sdk.errors import AkError, Notice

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
    **{f"features.{name}": _BOOLEAN for name in DEFAULTS},
}
"""What each key takes, in words."""


def parse_key(text: str) -> Key:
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


def parse_value(key: Key, text: str, scope: Scope) -> Value:
    value: Value = text
    if KEYS[_pattern(key)] == _BOOLEAN:
        if text not in ("true", "false"):
            raise invalid_value(f"{_pattern(key)}: should be {_BOOLEAN}")
        value = text == "true"
    elif key[-1] == "timeout_ms" and text.isdecimal() and len(text) < 10:
        value = int(text)
    section = SECTIONS[key[0]]
    if scope == "project" and (key[1] not in section.narrowing or value is not False):
        raise AkError(
            "config.project_cannot_widen",
            "A project can only turn off shadow decisions, a consumer or cloud discovery.",
            remedy="Set this one with --scope user.",
        )
    if isinstance(value, bool):
        return value
    try:
        section.model_validate({key[1]: value})
    except ValidationError as error:
        raise invalid_value(describe(error, key[0])) from None
    return value


def invalid_value(problem: str) -> AkError:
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
