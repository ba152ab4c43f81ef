"""The installed rules, or an error: redaction never runs with a part missing."""

from __future__ import annotations

from agentkit.core.plugins import REDACTORS, load
from agentkit.core.redaction.redactor import RedactionError, Redactor
from agentkit.sdk.redaction import CATEGORIES, SECRET


def load_redactor(*categories: str) -> Redactor:
    """The rules of these categories; of every category when none is named."""
    installed = load(REDACTORS)
    # What a broken plugin would have removed is unknown, so its category does not matter.
    if installed.failures:
        raise _unavailable(installed.warnings[0].message, "Repair or remove that plugin.")
    for rule in installed.declarations:
        if rule.category not in CATEGORIES:
            raise _unavailable(
                f'The rule "{rule.name}" has an unknown category.',
                "Update or remove the plugin that declares it.",
            )
    needed = categories or CATEGORIES
    rules = [rule for rule in installed.declarations if rule.category in needed]
    for category in needed:
        if not any(rule.category == category for rule in rules):
            plugin = "secrets" if category == SECRET else "personal"
            raise _unavailable(
                f'No installed rule covers the category "{category}".',
                f"Add the agentkit-redactor-{plugin} plugin.",
            )
    return Redactor(rules)


def _unavailable(cause: str, remedy: str) -> RedactionError:
    return RedactionError("redaction.unavailable", f"Nothing can be redacted. {cause}", remedy)
