"""`ak skills kit`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import typer

from agentkit.core.cli.app import PlanOnly, PlanToken, Runtime
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.records import plain
from agentkit.features.doctor import describe_findings
from agentkit.features.improve.kit_folders import InstallTarget
from agentkit.features.improve.kit_install import Installation, apply_kit
from agentkit.features.improve.kit_status import (
    Kits,
    KitStatus,
    kit_status,
)
from agentkit.features.improve.kits import USER_WIDE
from agentkit.features.improve.next_steps import flags
from agentkit.features.improve.origins import Scope
from agentkit.sdk.output import Heading, out, pasteable, table, wrap
from agentkit.sdk.text import plural

UpdatedKits = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Where the kits are, to notice updates. Default: ./kits."),
]


def status(kits_dir: UpdatedKits = None, runtime: Runtime = DEFAULT_HOST) -> None:
    """Show your personal kits, and where their Skills are installed."""
    kits = kit_status(kits_dir=kits_dir, runtime=runtime)
    out.result("skills.kit.status", plain(kits), _describe_kits(kits))


def _describe_kits(kits: Kits) -> Iterator[str]:
    if not kits.kits:
        yield "No personal kit yet. `ak skills evolution apply` makes one when it is needed."
    for kit in kits.kits:
        yield Heading(f"{kit.personal_kit} in {shorten(kits.root / kit.name)}")
        yield from wrap(kit.error, "  ") if kit.error else _describe_kit(kit)


class _Row(NamedTuple):
    """One copy of a changed Skill, or a change that has none yet."""

    alias: str
    kind: str
    owner: str
    installed_in: str
    state: Literal["current", "pending"]


def _describe_kit(kit: KitStatus) -> Iterator[str]:
    rows = sorted(_rows(kit))
    yield from table(("SKILL", "KIND", "BELONGS TO", "INSTALLED IN", "STATE"), rows)
    for warning in kit.warnings:
        yield from wrap(warning.message)
    if any(row.state == "pending" for row in rows):
        yield f"Next, in each project that has one pending: ak skills kit apply {kit.name}"


def _rows(kit: KitStatus) -> Iterator[_Row]:
    for skill in kit.skills:
        kind = f"fork of {skill.original}" if skill.kind == "fork" else skill.kind
        owner = "all projects" if skill.origin == USER_WIDE else shorten(skill.origin or "?")
        copies = [copy for copy in kit.scopes if copy.overlay_dir == skill.overlay_dir]
        for copy in copies:
            root = shorten(copy.folder.parent)
            yield _Row(skill.alias, kind, owner, root, "current" if copy.current else "pending")
        if not copies:
            yield _Row(skill.alias, kind, owner, "-", "pending")
    for copy in kit.scopes:
        if not copy.overlay_dir:
            yield _Row(copy.alias, "to take out", "-", shorten(copy.folder.parent), "pending")


_DONE = {
    "install": "Installed",
    "update": "Updated",
    "remove": "Took out",
    "restore": "Restored",
    "none": "Up to date:",
}


def apply(
    name: Annotated[str, typer.Argument(help="The personal kit, such as `mine`.")],
    scope: Annotated[
        Scope | None,
        typer.Option(help="Touch only these Skills. `project` also takes user-wide changes."),
    ] = None,
    runtime: Runtime = DEFAULT_HOST,
    plan: PlanToken = None,
    dry_run: PlanOnly = False,
    kits_dir: UpdatedKits = None,
) -> None:
    """Install a personal kit for the host.

    Each changed Skill is copied to where it belongs: this project's into this project, and a
    user-wide one among the user's Skills. An unedited copy that is already there is taken over,
    and comes back once the kit no longer holds that Skill. Run it after every `evolution apply`
    and `evolution rollback` that changes the kit.
    """
    done = apply_kit(
        name, scope=scope, plan=plan, kits_dir=kits_dir, dry_run=dry_run, runtime=runtime
    )
    out.warn(*done.plan.warnings)
    command = ["ak", "skills", "kit", "apply", name, *flags(scope=scope, runtime=runtime)]
    out.result("skills.kit.apply", plain(done), describe_installation(done, command))


def describe_installation(done: Installation, command: list[str]) -> Iterator[str]:
    """What was done, or the plan and how to approve it by adding to `command`."""
    if done.plan.dry_run:
        yield Heading(f"Plan for {done.personal_kit}. Nothing was written.")
    for target in done.plan.targets:
        yield describe_target(target, dry_run=done.plan.dry_run)
    if not done.plan.targets:
        yield "Nothing to install here. `ak skills kit status` shows where each change belongs."
    if done.plan.dry_run and done.findings:
        yield from describe_findings(done.findings)
        yield "To approve:"
        yield from pasteable([*command, "--plan", done.plan_token])


def describe_target(target: InstallTarget, *, dry_run: bool) -> str:
    verb = _DONE[target.action]
    if dry_run and target.action != "none":
        verb = f"Would {target.action}"
    files = f" ({plural(len(target.changes), 'file')})" if target.changes else ""
    return f"{verb} {shorten(target.folder)}{files}"
