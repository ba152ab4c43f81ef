"""One Skill, installed in each of the ways that decide where a change to it lands."""

import json
import os
import stat
from pathlib import Path

import pytest

from agentkit import AkError, apply_candidate, apply_kit
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.proposals import propose_change
from agentkit.features.sessions import Basis, Evidence, Flag, Item
from agentkit.features.sessions.evidence import Citation
from agentkit.sdk.evidence import Kind

KINDS = ("kit", "shared", "plugin", "own")
BEFORE = "Publish builds."
AFTER = (
    "Publish builds. Write the changelog and release notes for a new version from merged pull "
    "requests, and tag the release."
)
REQUESTS = (
    "can you put the release notes together for me?",
    "bring our changelog and release notes up to date",
    "please prepare release notes",
)
NEIGHBOURS = {
    "sql-tuning": "Speed up slow database queries with indexes and query plans.",
    "css-layout": "Fix page layout with flexbox, grid and responsive breakpoints.",
    "flaky-tests": "Find and fix tests that fail intermittently in continuous integration.",
    "translate": "Translate interface strings into other languages.",
}
FILES = {"references/steps.md": "1. Build.\n", "references/old.md": "Old.\n", "run.sh": "true\n"}
EVIDENCE = Evidence(
    skill="ship",
    items=tuple(
        Item(
            id=f"e{n}",
            kind=Kind.INTENDED_OUTCOME,
            basis=Basis.INVOKED_BY_HAND,
            summary=text,
            excerpt=text,
            citation=Citation(session="s", first=n, last=n),
            flags=(Flag.TASK, Flag.HELD_OUT) if n == 1 else (Flag.TASK,),
        )
        for n, text in enumerate(REQUESTS, 1)
    ),
)


class Scene:
    """`ref` names the Skill, `folder` holds it, and `changed` is its alias once changed."""

    def __init__(self, ak, kind):
        self.ak, self.kind, self._drafts = ak, kind, 0
        for name, description in NEIGHBOURS.items():
            ak.skill(name, description)
        self.ref, self.changed, root = getattr(self, f"_{kind}")()
        name = self.ref.rpartition(":")[2]
        self.folder = ak.skill(name, BEFORE, "Follow references/steps.md.\n", root=root)
        for path, text in FILES.items():
            ak.write(self.folder / path, text).chmod(0o750 if path.endswith(".sh") else 0o640)

    def _own(self):
        return "ship", "ship", ".claude/skills"

    def _kit(self):
        self.ak.write("kits/tools/kit.yaml", "name: tools\nversion: 1.0.0\n")
        return "ak-ship", "ak-ship", "kits/tools/skills"

    def _shared(self):
        self.ak.write("kits/core/kit.yaml", "name: core\nversion: 1.0.0\n")
        for kit in ("web", "mobile"):
            self.ak.write(f"kits/{kit}/kit.yaml", f"name: {kit}\nversion: 1.0.0\nextends: core\n")
        return "ak-ship", "ship", "kits/core/skills"

    def _plugin(self):
        copy = self.ak.claude_home / "plugins/cache/acme/ops/1.2.0"
        installed = {"ops@acme": [{"scope": "user", "version": "1.2.0", "installPath": str(copy)}]}
        registry = json.dumps({"version": 2, "plugins": installed})
        self.ak.write(self.ak.claude_home / "plugins/installed_plugins.json", registry)
        return "ops:ship", "my-ship", copy / "skills"

    def _installer(self):
        link = self.ak.claude_home / "skills/ship"
        link.symlink_to("../../.agents/skills/ship")
        return "ship", "my-ship", self.ak.home / ".agents/skills"

    @property
    def installed(self):
        """Where the changed Skill is, once installed."""
        user_wide = self.kind in ("plugin", "installer")
        return (self.ak.home if user_wide else self.ak.project) / ".claude/skills" / self.changed

    def fix(self):
        """A draft that is an honest improvement, and raises no finding of its own."""
        return {"files/SKILL.md": (self.folder / "SKILL.md").read_text().replace(BEFORE, AFTER)}

    def overhaul(self):
        """A draft that uses every kind of operation."""
        return self.fix() | {
            "files/references/new/deep.md": "New.\n",
            "patches/references/steps.md.diff": "@@ -1,0 +2 @@\n+2. Tag.\n",
            "delete.txt": "references/old.md\n",
            "modes.txt": "100644 run.sh\n",
        }

    def draft(self, files):
        self._drafts += 1
        folder = self.ak.folder / f"draft-{self._drafts}"
        for path, text in files.items():
            self.ak.write(folder / path, text)
        return folder

    def record(self, files, ref=None, evidence=EVIDENCE):
        base = resolve_base(ref or self.ref)
        return propose_change(base, self.draft(files), evidence, dry_run=False).candidate

    def apply(self, files, ref=None, **options):
        """Record a draft and apply it with its token. Returns the candidate's id."""
        return approve(self.record(files, ref).candidate_id, **options).candidate_id

    def install(self, name="mine", **options):
        if self.kind != "own":
            token = apply_kit(name, dry_run=True, **options).plan_token
            return apply_kit(name, plan=token, **options)
        return None

    def skills(self):
        """Every file and folder but ak's own records and cache."""
        return snapshot(self.ak, self.ak.agentkit_home / "state")


def approve(name, **options):
    token = apply_candidate(name, **options).approval.plan_token
    return apply_candidate(name, plan=token, confirm=True, **options)


def snapshot(ak, *without):
    """Each file's mode and bytes, and each folder's mode. A folder in `without` leaves no trace."""
    without = [f"{path}{os.sep}" for path in (*without, ak.cache)]
    found = {}
    for top in (ak.home, ak.project):
        for parent, folders, files in os.walk(top):
            for path in (os.path.join(parent, name) for name in folders + files):
                inside = path + os.sep
                if not any(inside.startswith(w) or w.startswith(inside) for w in without):
                    mode = os.lstat(path).st_mode
                    found[path] = (mode, Path(path).read_bytes() if stat.S_ISREG(mode) else None)
    return found


def checkpoint(ak):
    """Returns a function that puts the home and the project back as they are now."""
    saved = snapshot(ak)

    def restore():
        now = snapshot(ak)
        for path, (_, content) in sorted(now.items() - saved.items(), reverse=True):
            os.rmdir(path) if content is None else os.unlink(path)
        for path, (mode, content) in sorted(saved.items() - now.items()):
            os.mkdir(path) if content is None else Path(path).write_bytes(content)
            os.chmod(path, mode)

    return restore


def failure(action, *arguments, **options):
    """The code and exit status with which an action fails."""
    with pytest.raises(AkError) as caught:
        action(*arguments, **options)
    return caught.value.code, caught.value.exit_code


def stored(ak, name, file="candidate.json") -> Path:
    return ak.agentkit_home / "state/skill-evolve/candidates" / name.removeprefix("sha256:") / file
