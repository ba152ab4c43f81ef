"""The loop as a user runs it, through the documented API alone."""

import itertools
import json
import os
from pathlib import Path

from agentkit import apply_candidate, apply_kit, improve_skill, start_draft
from agentkit.testing.transcripts import Transcript

_numbers = itertools.count(1)


def repository(ak, name):
    (ak.folder / name / ".git").mkdir(parents=True)
    return ak.folder / name


def kit_skill(ak, project, name, body):
    ak.write(project / "kits/team/kit.yaml", "name: team\nversion: 1.0.0\n")
    return ak.skill(name, "Deploy the service.", body, root=project / "kits/team/skills")


def plugin_skill(ak, name="ship", body="Build it.\n", **installation):
    copy = ak.claude_home / "plugins/cache/acme/ops/1.2.0"
    entry = {"scope": "user", "version": "1.2.0", "installPath": str(copy), **installation}
    registry = json.dumps({"version": 2, "plugins": {"ops@acme": [entry]}})
    ak.write(ak.claude_home / "plugins/installed_plugins.json", registry)
    return ak.skill(name, "Publish builds.", body, root=copy / "skills")


def draft(ak, skill, **options):
    """The `files` folder of a new draft."""
    return start_draft(skill, ak.folder / f"draft-{next(_numbers)}", **options).dir / "files"


def append(file, text):
    file.write_bytes(file.read_bytes() + text.encode())


def record(ak, skill, files, **options):
    session = Transcript(Path(os.getcwd()), f"{next(_numbers):08}-0000-4000-8000-000000000000")
    name = session.prompt("hello").reply().save(ak.claude_home)
    made = improve_skill(skill, [name], candidate=files.parent, dry_run=False, **options)
    return made.proposal.candidate


def apply(ak, skill, files, **options):
    name = record(ak, skill, files, **options).candidate_id
    return apply_candidate(name, plan=apply_candidate(name).approval.plan_token, confirm=True)


def change(ak, skill, line, **options):
    files = draft(ak, skill, **options)
    append(files / "SKILL.md", line)
    return apply(ak, skill, files, **options)


def install(**options):
    return apply_kit("mine", plan=apply_kit("mine", dry_run=True, **options).plan_token, **options)


def installed(top, root=".claude/skills"):
    return {file.parent.name: file.read_text() for file in sorted(top.glob(f"{root}/*/SKILL.md"))}


def mode(path):
    return path.stat().st_mode & 0o777


def move_project(ak):
    """Rename the project's folder, and go there. Windows renames no folder that is in use."""
    os.chdir(ak.folder)
    os.chdir(moved := ak.project.rename(ak.folder / "moved"))
    return moved
