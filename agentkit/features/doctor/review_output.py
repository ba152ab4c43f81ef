"""Findings and permission changes, as text."""

from collections.abc import Sequence

from agentkit.core.catalog.grants import PermissionChange
from agentkit.features.doctor.changes import Finding
from agentkit.sdk.output import Heading, wrap


def describe_findings(findings: Sequence[Finding]) -> list[str]:
    return section("To review", [f"{finding.path}: {finding.detail}" for finding in findings])


def describe_permissions(delta: Sequence[PermissionChange]) -> list[str]:
    return section("Permissions", [f"{change.field}: {change}" for change in delta])


def section(title: str, entries: Sequence[str]) -> list[str]:
    """A heading and its entries; nothing if there are none."""
    lines = [line for entry in entries for line in wrap(entry, "  ", "    ")]
    return [Heading(title), *lines] if lines else []
