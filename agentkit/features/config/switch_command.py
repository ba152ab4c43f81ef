"""`ak features list`. Skills call it to probe, so it imports no config parser."""

from agentkit.core.config.switches import Switch, list_switches, variable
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
        "features": list(map(_switch_json, switches)),
        "warnings": [each.to_json() for each in warnings],
    }
    rows = ([s.name, "on" if s.enabled else "off", s.source, _EFFECTS[s.name]] for s in switches)
    out.result("features.list", data, table(["FEATURE", "STATE", "SET BY", "WHEN ON"], rows))
    out.warn(*warnings)


def _switch_json(switch: Switch) -> dict[str, object]:
    name = switch.name
    state = {"name": name, "enabled": switch.enabled, "source": switch.source}
    # Callers read `scopes` as "Skills here are copies from a store", which none ever is.
    store = {"scopes": {"global": False, "project": False}} if name == "skill_store" else {}
    return {**state, "variable": variable(name), "description": _EFFECTS[name], **store}
