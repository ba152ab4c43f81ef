"""Redaction rules for credentials: by vendor prefix, by shape, by label and by randomness."""

from agentkit.sdk.redaction import RedactionRule
from agentkit_redactor_secrets import (
    calls,
    commands,
    fields,
    manifests,
    nearby,
    prefixes,
    sentences,
    shapes,
    tables,
)


def ak_redaction_rules() -> list[RedactionRule]:
    modules = (prefixes, shapes, sentences, fields, commands, nearby, tables, manifests, calls)
    return [rule for module in modules for rule in module.RULES]
