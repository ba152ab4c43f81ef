"""`ak skills draft`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

from agentkit.core.cli.options import KitsDir, Project
from agentkit.core.locations import shorten
from agentkit.core.records import plain
from agentkit.features.improve.start import Draft, start_draft
from agentkit.sdk.output import out, pasteable, wrap
from agentkit.sdk.text import plural


def draft(
    skill: Annotated[str, typer.Argument(help="The Skill to change.")],
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    project: Project = None,
    kits_dir: KitsDir = None,
) -> None:
    """Start a draft of a Skill, to edit in place.

    The Skill's files are copied to DIR/files. Those that you leave as they are compile to
    nothing. The Skill itself is not changed.
    """
    started = start_draft(skill, folder, project=project, kits_dir=kits_dir)
    out.warn(*started.warnings)
    options = ["--candidate", folder]  # as typed, since a shell leaves a quoted `~` alone
    options += ["--project", project] if project else []
    options += ["--kits-dir", kits_dir] if kits_dir else []
    out.result("skills.draft", plain(started), _describe(started, options))


def _describe(started: Draft, options: list[str]) -> Iterator[str]:
    folder = shorten(started.dir)
    yield f"Copied {plural(len(started.files), 'file')} of {started.skill.alias} to {folder}/files."
    yield from wrap(
        f"Edit or add files there. To delete one, list it in {folder}/delete.txt. Then run:"
    )
    words = [started.skill.ref, "--session", "latest", *options]
    yield from pasteable(["ak", "skills", "improve", *words])
