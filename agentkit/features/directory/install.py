"""`skills install`: put a kit's Skill, or a reviewed entry, where the host will load it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentkit.core.catalog.catalog import Catalog, load_catalog
from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.identity import KIT_PREFIX, canonical_alias, is_alias
from agentkit.core.catalog.skill import SKILL_FILE
from agentkit.core.catalog.tree import Tree, TreeError, read_tree
from agentkit.core.locations import StrPath, shorten
from agentkit.features.directory.inspection import Inspection, inspect_skill
from agentkit.features.doctor import Finding, review
from agentkit.features.improve import Scope, commit, exclusive, host_roots, plan_token, tree_writes
from agentkit.sdk.errors import AkError, Exit


@dataclass(frozen=True)
class InstalledSkill:
    """What was installed, or would be."""

    status: Literal["planned", "installed", "unchanged"]
    folder: Path
    tree: Tree
    findings: tuple[Finding, ...]
    token: str
    """Approves exactly this content, in exactly this folder."""
    inspection: Inspection | None
    """`None` for a local Skill, which needs no approval."""


def install_skill(
    reference: str,
    *,
    scope: Scope = "project",
    plan: str | None = None,
    dry_run: bool = False,
    source: str | None = None,
    kits_dir: StrPath | None = None,
) -> InstalledSkill:
    """Install `kit/skill` from this machine, or a directory's entry by its id.

    An entry needs the `plan` token of a dry run. Nothing is ever overwritten or shadowed.
    """
    root = _root(scope)
    catalog = load_catalog(kits_dir=kits_dir)
    if source is None and _is_local(catalog, reference):
        skill = catalog.find(reference)
        inspection, alias, tree = None, skill.bare_name, read_tree(Path(skill.location))
    elif plan or dry_run:
        inspection = inspect_skill(reference, source=source)
        alias, tree = _offered(inspection)
    else:
        raise _approval_required()
    folder = root / alias
    findings = inspection.findings if inspection else review(None, tree)
    with exclusive(writing=not dry_run):
        if _holds(folder, tree):
            return InstalledSkill("unchanged", folder, tree, findings, "", inspection)
        _check_free(folder, catalog)
        writes = tree_writes(folder, {}, tree)
        token = plan_token(reference, writes)
        if plan and plan != token:
            raise _stale()
        if not dry_run:
            commit(writes)
    status: Literal["planned", "installed"] = "planned" if dry_run else "installed"
    return InstalledSkill(status, folder, tree, findings, token, inspection)


def _root(scope: Scope) -> Path:
    roots = [root for root, its_scope in host_roots().items() if its_scope == scope]
    if not roots:
        message = "This folder is not in a project."
        raise AkError("validation_failed", message, Exit.USAGE, "Use --scope global.")
    return roots[-1]


def _is_local(catalog: Catalog, reference: str) -> bool:
    """`kit/skill`, or a name that a local Skill waits under. Neither is sent anywhere."""
    if "/" in reference:
        return not reference.startswith("@")
    waiting = {s.alias.lower() for s in (*catalog.skills, *catalog.hidden) if not s.installed}
    return reference.lower() in waiting


def _offered(inspection: Inspection) -> tuple[str, Tree]:
    """The folder's name is the stranger's choice, so it is checked like one."""
    skill_id, tree = inspection.entry.listing.id, inspection.tree
    if tree is None:
        message = f"{inspection.directory} withholds the content of {skill_id}."
        raise AkError("cloud.content_withheld", message, Exit.NOT_FOUND)
    name = canonical_alias(parse_skill(tree[SKILL_FILE].content).text("name"))
    alias = name if is_alias(name) and name[0].isalnum() else skill_id.lower()
    if alias.startswith(KIT_PREFIX):
        message = f'{skill_id} calls itself "{alias}", but only kits may use "{KIT_PREFIX}".'
        raise AkError("identity.reserved_alias", message, Exit.REFUSED)
    return alias, tree


def _holds(folder: Path, tree: Tree) -> bool:
    try:
        return not folder.is_symlink() and read_tree(folder).digest == tree.digest
    except TreeError:
        return False


def _check_free(folder: Path, catalog: Catalog) -> None:
    """Another root's Skill of that name would hide the new one, or be hidden by it."""
    name = folder.name.lower()
    taken = [s.location for s in (*catalog.skills, *catalog.hidden) if s.command.lower() == name]
    if os.path.lexists(folder):
        taken.insert(0, str(folder))
    if taken:
        raise AkError(
            "skill.alias_collision",
            f'The name "{folder.name}" is taken by {shorten(taken[0])}. Nothing was written.',
            Exit.CONFLICT,
            "Remove or rename that Skill first.",
        )


def _approval_required() -> AkError:
    return AkError(
        "install.approval_required",
        "No local Skill is available under that name, and a directory's entry needs a review.",
        Exit.USAGE,
        "Run the command with --dry-run, read the plan, then pass its token with --plan.",
    )


def _stale() -> AkError:
    return AkError(
        "install.plan_changed",
        "The token is not that of this content and folder. Nothing was written.",
        Exit.CONFLICT,
        "Run the command with --dry-run again, and read the new plan.",
    )
