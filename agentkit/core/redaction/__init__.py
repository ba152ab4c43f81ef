"""Redaction: apply the installed rules, scan again, and fail closed."""

from agentkit.core.redaction.installed import load_redactor
from agentkit.core.redaction.redactor import Finding, Redacted, RedactionError, Redactor

__all__ = ["Finding", "Redacted", "RedactionError", "Redactor", "load_redactor"]
