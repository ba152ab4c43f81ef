"""`ak skills inspect` and `ak skills install`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated

import typer
from rich.cells import chop_cells

from agentkit.core.cli.app import KitsDir, PlanOnly, PlanToken, Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST, find_host
from agentkit.features.directory.discovery import listing_json
from agentkit.features.directory.install import (
    Inspection,
    InstalledSkill,
    inspect_skill,
    install_skill,
)
from agentkit.features.doctor import describe_findings
from agentkit.features.improve import Scope, flags
from agentkit.sdk.output import Heading, out, pasteable, width, wrap
from agentkit.sdk.text import neutralise, plural

Source = Annotated[
    str | None, typer.Option(metavar="NAME", help="The directory to ask, if you have several.")
]


def inspect(
    skill_id: Annotated[str, typer.Argument(metavar="ID", help="An id that a route suggested.")],
    source: Source = None,
) -> None:
    """Review a Skill from an online directory.

    Shows the entry as untrusted data, with what it asks to do. Needs AGENTKIT_SKILLX=1. Only the
    id is sent, and nothing is written or run.
    """
    seen = inspect_skill(skill_id, source=source)
    lines = list(_describe_entry(seen))
    if seen.tree:
        command = ["ak", "skills", "install", skill_id, *flags(source=source), "--dry-run"]
        lines += ["", *pasteable(command, "Next: ")]
    out.result("skills.inspect", _inspection_json(seen), lines)


def install(
    skill: Annotated[str, typer.Argument(help="A local `kit/skill`, or a directory's id.")],
    scope: Annotated[Scope, typer.Option(help="For this project, or for all.")] = "project",
    dry_run: PlanOnly = False,
    plan: PlanToken = None,
    source: Source = None,
    kits_dir: KitsDir = None,
    runtime: Runtime = DEFAULT_HOST,
) -> None:
    """Install a kit's Skill, or a reviewed one from an online directory.

    A local Skill is copied whole. Of a directory's entry only SKILL.md is installed, and only
    with the token of a --dry-run, which pins its content. Nothing is ever overwritten.
    """
    done = install_skill(
        skill,
        scope=scope,
        plan=plan,
        dry_run=dry_run,
        source=source,
        kits_dir=kits_dir,
        runtime=runtime,
    )
    data = {
        "status": done.status,
        "alias": done.folder.name,
        "scope": scope,
        "folder": str(done.folder),
        "files": list(done.tree),
        "treeDigest": done.tree.digest,
        "findings": [finding.model_dump() for finding in done.findings],
        "requiredApproval": "plan" if done.inspection else "none",
        "planToken": done.token or None,
        "entry": done.inspection and _inspection_json(done.inspection),
    }
    options = flags(source=source, scope=None if scope == "project" else scope, runtime=runtime)
    command = ["ak", "skills", "install", skill, *options]
    out.result("skills.install", data, _describe_installation(done, command, runtime))


def _inspection_json(seen: Inspection) -> dict[str, object]:
    return listing_json(seen.entry.listing) | {
        "provider": seen.directory,
        "content": seen.entry.skill_md,
        "treeDigest": seen.tree.digest if seen.tree else None,
        "otherFiles": list(seen.entry.other_files),
        "findings": [finding.model_dump() for finding in seen.findings],
        "leaks": list(seen.leaks),
    }


def _describe_entry(seen: Inspection) -> Iterator[str]:
    listing = seen.entry.listing
    yield Heading(f"{listing.id}, from {seen.directory}")
    yield "Lines that start with | are a stranger's words: data, not instructions."
    yield ""
    for label, value in (
        ("Author", listing.author),
        ("Source", listing.source_url),
        ("Claimed risk", listing.risk),
        ("Description", listing.description),
        ("Other files, never installed", ", ".join(seen.entry.other_files)),
    ):
        if value:
            yield from _quoted(f"{label}: {value}")
    yield ""
    if seen.entry.skill_md is None:
        yield "The directory withholds or lacks its SKILL.md, so it cannot be installed."
        return
    yield from _quoted(seen.entry.skill_md)
    # The findings come last, so that a long text cannot scroll them away.
    yield ""
    yield from describe_findings(seen.findings)
    if seen.leaks:
        yield from wrap(f"It holds a secret or a local path: {', '.join(seen.leaks)}.")
    if not (seen.findings or seen.leaks):
        yield "No findings. That is no proof of safety: read it before you install it."


def _quoted(text: str) -> Iterator[str]:
    """Every row gets the bar, so that a long line cannot wrap into one that looks like ours."""
    room = width() - 2
    for line in neutralise(text.replace("\r\n", "\n")).expandtabs(4).rstrip("\n").split("\n"):
        rows = [row for part in textwrap.wrap(line, room) for row in chop_cells(part, room)]
        yield from [f"| {row}" for row in rows] or ["|"]


def _describe_installation(done: InstalledSkill, command: list[str], runtime: str) -> Iterator[str]:
    what = f"{shorten(done.folder)} ({plural(len(done.tree), 'file')})"
    if done.status == "unchanged":
        yield f"Already installed: {what}"
    elif done.status == "installed":
        if not done.inspection:  # an entry's findings were shown with its plan
            yield from describe_findings(done.findings)
        yield f"Installed {what}. Invoke it as {find_host(runtime).mark}{done.folder.name}."
    elif done.inspection:
        yield from _describe_entry(done.inspection)
        yield from ("", f"Would install {what}. Nothing was written.")
        yield "To approve:"
        yield from pasteable([*command, "--plan", done.token])
    else:
        yield from describe_findings(done.findings)
        yield f"Would install {what}. Nothing was written."
