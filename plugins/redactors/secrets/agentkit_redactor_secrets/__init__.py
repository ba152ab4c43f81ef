"""Redaction rules for credentials: by vendor prefix, by shape, by label and by randomness."""

from agentkit.sdk.redaction import RedactionRule
from agentkit_redactor_secrets import labels, nearby, prefixes, shapes, tables


def ak_redaction_rules() -> list[RedactionRule]:
    return [*prefixes.RULES, *shapes.RULES, *labels.RULES, *nearby.RULES, *tables.RULES]
