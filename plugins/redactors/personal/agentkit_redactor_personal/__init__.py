"""Redaction rules for what identifies a person, a machine or a private code base."""

from agentkit.sdk.redaction import RedactionRule
from agentkit_redactor_personal import code, network, numbers, paths


def ak_redaction_rules() -> list[RedactionRule]:
    return [*network.RULES, *numbers.RULES, *paths.RULES, *code.RULES]
