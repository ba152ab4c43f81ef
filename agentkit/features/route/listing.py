"""`ak skills list` and `ak skills show`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from agentkit.core.catalog.permissions import permissions_of
from agentkit.core.cli.app import AsHost, KitsDir, Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.features.route.output import (
    how_to_use,
    load_router,
    skill_json,
    warn_briefly,
)
from agentkit.sdk.output import Heading, out, width, wrap
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line, plural

_EXPOSURES = {
    "AUTO": "AUTO: inferred from a request",
    "EXPLICIT": "EXPLICIT: only you can invoke it",
    "INTERNAL": "INTERNAL: you cannot invoke it",
}
_LONG_ALIAS = 32
_LABEL = "  {:<10}"


def list_skills(
    as_host: AsHost = False, runtime: Runtime = DEFAULT_HOST, kits_dir: KitsDir = None
) -> None:
    """List the Skills visible from here. Of several copies, the one that wins is listed."""
    catalog = load_router(runtime, kits_dir, as_host=as_host).catalog
    warn_briefly(catalog.warnings)
    skills = [skill for skill in catalog.skills if skill.installed or not as_host]
    if out.json:
        rows = [_row(skill, runtime, as_host) for skill in skills]
        warnings = [warning.to_json() for warning in catalog.warnings]
        out.envelope("skills.list", {"skills": rows, "warnings": warnings})
    elif skills:
        out.lines(_listing(skills, as_host))


def show(
    skill: Annotated[str, typer.Argument(help="An alias, an identity or kit/alias.")],
    as_host: AsHost = False,
    runtime: Runtime = DEFAULT_HOST,
    kits_dir: KitsDir = None,
) -> None:
    """Show one Skill: where it is, what it may do, and the other copies of it."""
    catalog = load_router(runtime, kits_dir, as_host=as_host).catalog
    found = catalog.find(skill)
    others = [
        copy.location
        for copy in catalog.skills + catalog.hidden
        if copy.alias.lower() == found.alias.lower() and copy.location != found.location
    ]
    others = list(dict.fromkeys(others))
    # Settings that cannot be read, or its own frontmatter, may hide what it really does.
    unread = "catalog.root_unreadable"
    warnings = [w for w in catalog.warnings if w.code == unread or found.path in w.message]
    data = _row(found, runtime, as_host) | {"allowedTools": found.tools, "otherCopies": others}
    if warnings:
        data["warnings"] = [warning.to_json() for warning in warnings]
    out.result("skills.show", data, _details(found, runtime, kits_dir, others))
    out.warn(*warnings)


def _row(skill: Skill, runtime: str, as_host: bool) -> dict[str, object]:
    seen = {
        "name": skill.command or None,
        "listed": skill.listed,
        "offered": skill.offered,
        "withheld": skill.withheld or None,
    }
    return skill_json(skill, runtime) | (seen if as_host else {})


def _listing(skills: Sequence[Skill], as_host: bool) -> Iterator[str]:
    names = [one_line(skill.command if as_host else skill.alias) for skill in skills]
    # One very long name must not push every description off the screen.
    column = min(max(len("SKILL"), *map(len, names)), _LONG_ALIAS)
    yield Heading(f"{'SKILL':<{column}}  FROM     DESCRIPTION")
    for name, skill in zip(names, skills, strict=True):
        source = skill.scope + ("" if skill.installed else "*")
        start = f"{name:<{column}}  {source:<7}  "
        mark = "" if skill.exposure == "AUTO" else f"[{skill.exposure.lower()}] "
        text = (
            f"[withheld] {skill.withheld}"
            if as_host and skill.withheld
            else mark + skill.description
        )
        yield start + one_line(text, max(width() - len(start), 16))
    note = "" if all(skill.installed for skill in skills) else "; * is available, not installed"
    if as_host:
        note = f"; the model is offered {sum(skill.offered for skill in skills):,}"
    yield ""
    yield f"{plural(len(skills), 'Skill')}{note}."


def _details(
    skill: Skill, runtime: str, kits_dir: str | None, others: Sequence[str]
) -> Iterator[str]:
    permissions = permissions_of(skill)
    effects: str = permissions.side_effect_class
    if permissions.executable:
        effects += "; it ships or runs code"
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
