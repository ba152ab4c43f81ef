"""Redaction rules for what identifies a person, a machine or a private code base."""

from agentkit.sdk.redaction import RedactionRule
from agentkit_redactor_personal import code, details, network, numbers, paths, streets


def ak_redaction_rules() -> list[RedactionRule]:
    modules = (network, numbers, details, streets, paths, code)
    return [rule for module in modules for rule in module.RULES]
