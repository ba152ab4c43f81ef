"""`ak features`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agentkit.core.config.features import Switch, list_switches, variable
from agentkit.sdk.output import out, table

_EFFECTS = {
    "skill_overlays": "Offers `ak skills kit`",
    "skill_store": "Nothing: this build has no skill store",
    "skillx": "Lets commands reach SkillX",
}


def list_features() -> None:
    """List the feature switches. Improving a Skill and applying the result need none turned on."""
    switches = list_switches()
    warnings = dict.fromkeys(each.problem for each in switches if each.problem)
    data = {
        "features": [_feature(each) for each in switches],
        "warnings": [warning.to_json() for warning in warnings],
    }
    out.result("features.list", data, _lines(switches))
    out.warn(*warnings)


def _feature(switch: Switch) -> dict[str, object]:
    feature: dict[str, object] = {
        "name": switch.name,
        "enabled": switch.enabled,
        "source": switch.source,
        "variable": variable(switch.name),
        "description": _EFFECTS[switch.name],
    }
    if switch.name == "skill_store":
        # Callers read this as "Skills here are copies from a store", which none ever is.
        feature["scopes"] = {"global": False, "project": False}
    return feature


def _lines(switches: Sequence[Switch]) -> Iterator[str]:
    rows = [
        [each.name, "on" if each.enabled else "off", each.source, _EFFECTS[each.name]]
        for each in switches
    ]
    return table(["FEATURE", "STATE", "SET BY", "WHEN ON"], rows)
