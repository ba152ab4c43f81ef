"""`ak config`."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from agentkit.core.config.consent import Consent, DecisionPolicy, Policy
from agentkit.core.config.schema import VERSION
from agentkit.core.config.sources import Scope, Source
from agentkit.core.files import shorten
from agentkit.core.records import plain
from agentkit.features.config import preferences, status
from agentkit.features.config.preferences import KEYS
from agentkit.features.config.resolving import resolve_preferences
from agentkit.features.config.status import Status
from agentkit.features.config.validation import Checked, validate_config
from agentkit.sdk.errors import Exit, Notice
from agentkit.sdk.output import SCHEMA_VERSION, Heading, out, table, wrap

KeyArgument = Annotated[str, typer.Argument(help="One of the keys below.")]
ScopeOption = Annotated[
    Scope, typer.Option(help="Your own config, or ./.agentkit/config.yaml, which can only narrow.")
]
_VALUE_FIELDS = {bool: "value", int: "value_int", str: "value_string"}


def describe_keys() -> str:
    rows = [f"  {line}" for line in table(["KEY", "VALUE"], KEYS.items())]
    order = "To opt in to shadow decisions, set the provider, the model, then enabled."
    return "\n".join([*rows, "", order])


def set_key(
    key: KeyArgument,
    value: Annotated[str, typer.Argument(help="Never a credential: those go in .env.")],
    scope: ScopeOption = "user",
) -> None:
    """Set one preference. Comments and other sections are kept, and the old file backed up."""
    _print_change(preferences.set_preference(key, value, scope))


def unset_key(key: KeyArgument, scope: ScopeOption = "user") -> None:
    """Remove one preference. This revokes no credential."""
    _print_change(preferences.unset_preference(key, scope))


def resolve() -> None:
    """Print the written preferences that hold here, as JSON with keys in camelCase."""
    resolved = resolve_preferences()
    sources = [_source_json("user", resolved.user), _source_json("project", resolved.project)]
    document = {"schema_version": SCHEMA_VERSION, "prefs": resolved.prefs, "sources": sources}
    if resolved.warnings:
        document["warnings"] = plain(resolved.warnings)
    if out.json:
        out.document(document)
    else:
        out.lines(json.dumps(document, indent=2).splitlines())
    out.warn(*resolved.warnings)


def validate(
    file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this file alone.")
    ] = None,
) -> None:
    """Check the config files that apply here. Exits 1 on an error, 0 on warnings alone."""
    checked = validate_config(file)
    data = {"schema_version": VERSION, "files": plain(checked)}
    out.result("config.prefs.validate", data, _finding_lines(checked))
    if not all(each.valid for each in checked):
        raise SystemExit(Exit.FAILURE)


def show_status() -> None:
    """Show what may leave this machine from here and why, and which credentials are set."""
    found = status.config_status()
    data = {
        "semantic_decision": _decisions_json(found),
        "cloud_discovery": _verdict_json(found.cloud)
        | {"allowed": found.cloud_allowed, "why": _cloud_why(found)},
        "credentials": [plain(each) | {"present": bool(each.origin)} for each in found.credentials],
        "warnings": plain(found.warnings),
    }
    out.result("config.status", data, _status_lines(found))
    out.warn(*found.warnings)


def _source_json(scope: Scope, source: Source | None) -> dict[str, object]:
    """Scripts take the second source for the project's, so it is there even outside one."""
    path = source.path if source else ""
    root = {"root": source.root} if source and scope == "project" else {}
    return {"scope": scope, "path": path, "present": os.path.exists(path), **root}


def _print_change(change: preferences.PreferenceChange) -> None:
    fields = vars(change) | {"policy": None}
    data = plain({name: value for name, value in fields.items() if value is not None})
    if change.value is not None:
        data[_VALUE_FIELDS[type(change.value)]] = data.pop("value")
    if change.backup_path and out.verbose:
        out.note(f"The old file is at {shorten(change.backup_path)}.")
    if change.policy:
        data["allowed_consumers"] = change.policy.consumers if change.policy.enabled else ()
    out.result(f"config.prefs.{change.action}", data, _change_lines(change))
    out.warn(*change.warnings)


def _change_lines(change: preferences.PreferenceChange) -> Iterator[str]:
    file = shorten(change.config_path)
    if change.value is not None:
        value = change.value if isinstance(change.value, str) else json.dumps(change.value)
        yield from wrap(f"Set {change.key} to {value} in {file}.")
    elif change.found:
        yield from wrap(f"Removed {change.key} from {file}.")
    else:
        yield from wrap(f"{change.key} is not set in {file}.")
    if policy := change.policy:
        names = ", ".join(policy.consumers) or "no consumer"
        if policy.enabled:
            yield from wrap(f"Allowed here: {names}.")
        else:
            by = "" if policy.reason == "user_disabled" else f" by {shorten(policy.decided_by)}"
            yield from wrap(f"Shadow decisions are off{by}. Once on, they allow {names}.")


def _finding_lines(checked: Sequence[Checked]) -> Iterator[str]:
    if not checked:
        yield "There is no config file, so the defaults hold."
    for file in checked:
        if not file.findings:
            yield f"{shorten(file.path)} is valid."
        for finding in file.findings:
            yield f"{finding.severity}: {finding.located(str(file.path))}"


def _verdict_json(policy: Policy | Consent | Notice) -> dict[str, object]:
    if isinstance(policy, Notice):
        return {"allowed": False, "error": policy.to_json(), "why": policy.message}
    return {"allowed": policy.allowed, "decided_by": str(policy.decided_by), "why": policy.why}


def _decisions_json(found: Status) -> dict[str, object]:
    data = _verdict_json(found.decisions)
    if isinstance(found.decisions, DecisionPolicy):
        settings = ("provider", "model", "endpoint", "timeout_ms")
        data |= {name: getattr(found.decisions, name) for name in settings}
        consents = found.consumers.items()
        data["consumers"] = [{"name": name} | _verdict_json(each) for name, each in consents]
    return data


def _cloud_why(found: Status) -> str:
    if isinstance(found.cloud, Notice):
        return found.cloud.message
    if found.cloud.allowed and not found.skillx.enabled:
        return f"{found.cloud.why} But the skillx switch is off: see `ak features list`."
    return found.cloud.why


def _status_lines(found: Status) -> Iterator[str]:
    policy = found.decisions
    on = isinstance(policy, DecisionPolicy) and policy.enabled
    unsafe = any(warning.code == "redaction.unavailable" for warning in found.warnings)
    state = "on, but a run would fail for lack of redaction" if unsafe else "on"
    yield Heading(f"Shadow decisions: {state if on else 'off'}")
    yield from wrap(policy.message if isinstance(policy, Notice) else policy.why, "  ")
    if isinstance(policy, DecisionPolicy) and on:
        model = f"model {policy.model}" if policy.model else "no model set"
        timeout = f"timeout {policy.timeout_ms} ms"
        endpoint = f", endpoint {policy.endpoint}" if policy.endpoint else ""
        yield from wrap(f"Provider {policy.provider}, {model}, {timeout}{endpoint}.", "  ")
        yield ""
        rows = [
            [f"  {name}", "yes" if consent.allowed else "no", shorten(consent.decided_by)]
            for name, consent in found.consumers.items()
        ]
        yield from table(["  CONSUMER", "ALLOWED", "DECIDED BY"], rows)
    yield ""
    yield Heading(f"Cloud discovery: {'on' if found.cloud_allowed else 'off'}")
    yield from wrap(_cloud_why(found), "  ")
    if found.credentials:
        yield ""
        yield from table(["CREDENTIAL", "PROVIDER", "STATE"], _credential_rows(found))


def _credential_rows(found: Status) -> Iterator[list[str]]:
    for each in found.credentials:
        where = "the environment" if each.origin == "environment" else shorten(found.env_file)
        absent = "not set" if each.required else "not set (optional)"
        yield [each.name, each.provider, f"set in {where}" if each.origin else absent]
