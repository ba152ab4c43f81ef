"""Redaction: apply the installed rules, scan again, and fail closed."""

from agentkit.redaction.installed import load_redactor
from agentkit.redaction.redactor import Finding, Redacted, RedactionError, Redactor

__all__ = ["Finding", "Redacted", "RedactionError", "Redactor", "load_redactor"]
