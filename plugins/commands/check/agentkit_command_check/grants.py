"""Whether an edit lets a Skill do more without asking."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from agentkit import File, SkillFile, find_host, permission_delta

from .findings import CheckFinding, line_of

_TOOL = r"[\w-]+(?:\([^()]*\))?"


def grant_findings(
    before: Mapping[str, File],
    after: Mapping[str, File],
    was: SkillFile | None,
    now: SkillFile,
    place: str,
) -> Iterator[CheckFinding]:
    """An error for each field that grants more, and a line for the reviewer on each other one."""
    granted = was.skill.tools if was else ()
    for change in permission_delta(before, after):
        is_wider = bool(change.added)
        if change.field == "allowed-tools":
            is_wider = not all(_is_harmless(t) or _covers(granted, t) for t in change.added)
        elif change.field == "disallowed-tools":
            is_wider = bool(_tools(change.removed) - _tools(change.added))
        line = line_of(now.text, f"\n{change.field}")
        if line == 1 and change.added:  # a command that runs on load is in no field
            line = line_of(now.text, change.added[0].strip("`"))
        message = f"{change.field}: {change}"
        if is_wider:
            yield CheckFinding.of("permission_widened", "error", place, line, message)
        else:
            yield CheckFinding.of("permission_changed", "review", place, line, message)


def _is_harmless(tool: str) -> bool:
    """Whether it only reads on this machine, or is no tool at all and so grants nothing."""
    host = find_host()  # authors name the default host's tools, whichever host loads the Skill
    if not re.fullmatch(r"[\w./-]+", tool):
        return False
    reads_locally = tool in host.reading_tools and tool not in host.network_tools
    return reads_locally or (tool[0].islower() and not tool.startswith("mcp__"))


def _covers(granted: Sequence[str], tool: str) -> bool:
    """`Bash` covers `Bash(git *)`, which covers `Bash(git log:*)`."""
    wanted = tool.replace(":*)", " *)")
    patterns = (each.replace(":*)", " *)") for each in granted)
    is_one_tool = re.fullmatch(_TOOL, wanted) is not None
    return is_one_tool and any(
        wanted.startswith(f"{each}(") or fnmatchcase(wanted, each) for each in patterns
    )


def _tools(written: Sequence[str]) -> set[str]:
    return set(re.findall(_TOOL, " ".join(written)))
