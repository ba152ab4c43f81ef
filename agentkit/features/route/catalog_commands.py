"""`ak skills list` and `ak skills show`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from agentkit.core.catalog.permissions import permissions_of
from agentkit.core.catalog.places import CLAUDE_CODE
from agentkit.core.catalog.skill import Skill
from agentkit.core.cli.options import KitsDir, Runtime
from agentkit.core.locations import shorten
from agentkit.features.route.document import skill_json
from agentkit.features.route.route_output import how_to_use, load_router, warn_briefly
from agentkit.sdk.output import Heading, out, width, wrap
from agentkit.sdk.text import one_line, plural

_EXPOSURES = {
    "AUTO": "AUTO: inferred from a request",
    "EXPLICIT": "EXPLICIT: only you can invoke it",
    "INTERNAL": "INTERNAL: you cannot invoke it",
}
_LONG_ALIAS = 32
_LABEL = "  {:<10}"


def list_skills(runtime: Runtime = CLAUDE_CODE, kits_dir: KitsDir = None) -> None:
    """List the Skills visible from here. Of several copies, the one that wins is listed."""
    catalog = load_router(runtime, kits_dir).catalog
    warn_briefly(catalog.warnings)
    if out.json:
        skills = [skill_json(skill, runtime) for skill in catalog.skills]
        warnings = [warning.to_json() for warning in catalog.warnings]
        out.envelope("skills.list", {"skills": skills, "warnings": warnings})
    elif catalog.skills:
        out.lines(_listing(catalog.skills))


def show(
    skill: Annotated[str, typer.Argument(help="An alias, an identity or kit/alias.")],
    runtime: Runtime = CLAUDE_CODE,
    kits_dir: KitsDir = None,
) -> None:
    """Show one Skill: where it is, what it may do, and the other copies of it."""
    catalog = load_router(runtime, kits_dir).catalog
    found = catalog.find(skill)
    others = [
        copy.location
        for copy in catalog.skills + catalog.hidden
        if copy.alias.lower() == found.alias.lower() and copy.location != found.location
    ]
    others = list(dict.fromkeys(others))
    data = skill_json(found, runtime) | {"allowedTools": found.tools, "otherCopies": others}
    out.result("skills.show", data, _details(found, runtime, kits_dir, others))


def _listing(skills: Sequence[Skill]) -> Iterator[str]:
    # One very long alias must not push every description off the screen.
    column = min(max(len("SKILL"), *(len(skill.alias) for skill in skills)), _LONG_ALIAS)
    yield Heading(f"{'SKILL':<{column}}  FROM     DESCRIPTION")
    for skill in skills:
        source = skill.scope + ("" if skill.installed else "*")
        start = f"{skill.alias:<{column}}  {source:<7}  "
        mark = "" if skill.exposure == "AUTO" else f"[{skill.exposure.lower()}] "
        yield start + one_line(mark + skill.description, max(width() - len(start), 16))
    note = "" if all(skill.installed for skill in skills) else "; * is available, not installed"
    yield ""
    yield f"{plural(len(skills), 'Skill')}{note}."


def _details(
    skill: Skill, runtime: str, kits_dir: str | None, others: Sequence[str]
) -> Iterator[str]:
    permissions = permissions_of(skill)
    effects = permissions.side_effect_class + "; it ships or runs code" * permissions.executable
    facts = [
        ("identity", skill.identity),
        ("from", shorten(skill.location)),
        ("kit", f"{skill.kit} {skill.version}".strip()),
        ("exposure", _EXPOSURES[skill.exposure]),
        ("effects", effects),
        ("tools", ", ".join(skill.tools)),
        *(("also at", shorten(location)) for location in others),
    ]
    yield Heading(skill.alias)
    yield from wrap(one_line(f"{skill.description} {skill.when_to_use}"), "  ")
    yield ""
    for label, value in facts:
        if value:
            yield from wrap(one_line(value), _LABEL.format(label))
    yield from how_to_use(skill, runtime, kits_dir, _LABEL)
