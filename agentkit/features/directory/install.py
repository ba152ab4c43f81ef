"""Reviewing a directory's entry, and installing that or a kit's Skill where the host loads it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agentkit.core.catalog.catalog import Catalog, load_catalog
from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.catalog.identity import KIT_PREFIX, canonical_alias, is_alias
from agentkit.core.catalog.tree import File, Tree, TreeError, check_path, read_skill, read_tree
from agentkit.core.config.switches import switch
from agentkit.core.files import shorten
from agentkit.core.hosts import DEFAULT_HOST
from agentkit.core.redaction import load_redactor
from agentkit.features.directory.client import DirectoryClient, find_directory, is_id
from agentkit.features.doctor import Finding, review
from agentkit.features.improve import (
    Scope,
    Where,
    check_token,
    commit,
    exclusive,
    plan_token,
    tree_writes,
)
from agentkit.sdk.directory import Entry
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PATH, SECRET
from agentkit.sdk.skills import MAX_SKILL_BYTES, SKILL_FILE, Skill
from agentkit.sdk.system import StrPath, is_link
from agentkit.sdk.text import byte_size


@dataclass(frozen=True)
class Inspection:
    """An entry, all of it untrusted, and what a reader should look at first."""

    directory: str
    entry: Entry
    tree: Tree | None
    """Its SKILL.md alone; `None` where the directory withholds it."""
    findings: tuple[Finding, ...] = ()
    leaks: tuple[str, ...] = ()
    """The redaction rules that find a secret or somebody's local path in it."""


def inspect_skill(skill_id: str, *, source: str | None = None) -> Inspection:
    """Fetch an entry by the id that a route suggested. Only that id is sent."""
    # Naming an entry is the consent to ask for it, once the feature is on.
    if not (allowed := switch("skillx").enabled):
        message = "Online Skill directories are switched off. Nothing was sent."
        raise AkError("cloud.disabled", message, Exit.USAGE, "Set AGENTKIT_SKILLX=1 to use them.")
    redactor = load_redactor(SECRET, PATH)
    # The id becomes part of a URL's path, which the gate does not scan.
    if not is_id(skill_id) or redactor.leaks(skill_id):
        raise AkError(
            "identity.invalid",
            "That is not the id of a catalog entry. Nothing was sent.",
            Exit.USAGE,
            "Use an id that `ak skills route` suggested; @publisher/slug releases are not read.",
        )
    directory = find_directory(source)
    entry = DirectoryClient(directory, allowed, redactor).entry(skill_id)
    if entry.skill_md is None:
        return Inspection(directory.name, entry, None)
    content = entry.skill_md.encode(errors="replace")
    if len(content) > MAX_SKILL_BYTES:
        message = f"Its SKILL.md is larger than {byte_size(MAX_SKILL_BYTES)}."
        raise AkError("cloud.invalid_reply", message)
    tree = Tree({SKILL_FILE: File(content)})
    leaks = tuple(sorted({leak.rule for leak in redactor.leaks(entry.skill_md)}))
    return Inspection(directory.name, entry, tree, review(None, tree), leaks)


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
    runtime: str = DEFAULT_HOST,
) -> InstalledSkill:
    """Install `kit/skill` from this machine, or a directory's entry by its id.

    An entry needs the `plan` token of a dry run. Nothing is ever overwritten or shadowed.
    """
    root = Where(None, runtime=runtime).skill_root(scope)
    catalog = load_catalog(kits_dir=kits_dir, runtime=runtime)
    if source is None and _is_local(catalog, reference):
        skill = catalog.find(reference)
        inspection, alias, tree = None, skill.bare_name, _local(skill, scope)
    elif plan or dry_run:
        inspection = inspect_skill(reference, source=source)
        alias, tree = _offered(inspection)
    else:
        message = "No local Skill of that name waits to be installed, and an entry needs a review."
        remedy = "Run the command with --dry-run, read the plan, then pass its token with --plan."
        raise AkError("install.approval_required", message, Exit.USAGE, remedy)
    check_path(alias)
    folder = root / alias
    findings = inspection.findings if inspection else review(None, tree)
    with exclusive(writing=not dry_run):
        if _holds(folder, tree):
            return InstalledSkill("unchanged", folder, tree, findings, "", inspection)
        _check_free(folder, catalog)
        writes = tree_writes(folder.joinpath, {}, tree)
        token = plan_token(reference, writes)
        preview, code = f"ak skills install {reference} --dry-run", "install.plan_changed"
        check_token(plan, token, needed="", preview=preview, code=code, exit_code=Exit.CONFLICT)
        if not dry_run:
            commit(writes)
    status: Literal["planned", "installed"] = "planned" if dry_run else "installed"
    return InstalledSkill(status, folder, tree, findings, token, inspection)


def _local(skill: Skill, scope: Scope) -> Tree:
    """A local Skill's files. Its private ones never go into a project, and so into git."""
    tree = read_skill(skill)
    if tree.aside:
        message = f"{skill.alias} cannot be copied whole: {tree.aside[0]!r} is no portable file."
        raise TreeError("tree.unsupported_entry", message)
    return tree if scope == "global" else Tree(tree.shareable)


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
        message = f"{inspection.directory} has no SKILL.md to give for {skill_id}."
        raise AkError("cloud.content_withheld", message, Exit.NOT_FOUND)
    name = canonical_alias(parse_skill(tree[SKILL_FILE].content).text("name"))
    alias = name if is_alias(name) and name[0].isalnum() else skill_id.lower()
    if alias.startswith(KIT_PREFIX):
        message = f'{skill_id} calls itself "{alias}", but only kits may use "{KIT_PREFIX}".'
        raise AkError("identity.reserved_alias", message, Exit.REFUSED)
    return alias, tree


def _holds(folder: Path, tree: Tree) -> bool:
    try:
        return not is_link(folder) and read_tree(folder).digest == tree.digest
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
