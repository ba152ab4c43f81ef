"""Build a practice project, with made-up Claude Code sessions, for docs/improving.md.

Usage: python practice.py <new folder>
"""

import shutil
import sys
from pathlib import Path

from agentkit.testing.transcripts import Transcript

OWN_SKILL = """\
---
name: run-checks
description: Run this project's linter and tests. Use before a commit.
---

1. Run `npm run lint`.
2. Run `npm test`, and report each failure.
"""
MISSED_REQUESTS = (
    "the worker has a memory leak",
    "find the memory leak in checkout",
    "track down why the importer leaks memory",
)


def build(folder: Path) -> None:
    project, claude_home = folder / "shop", folder / "claude"
    (project / ".git").mkdir(parents=True)
    shutil.copytree(Path(__file__).parent / "kits", project / "kits")
    own = project / ".claude/skills/run-checks"
    own.mkdir(parents=True)
    (own / "SKILL.md").write_bytes(OWN_SKILL.encode())

    # Three times the agent did not pick the Skill, and the user had to call it by name.
    missed = Transcript(project, "11111111-0000-4000-8000-000000000000")
    for request in MISSED_REQUESTS:
        missed.prompt(request).reply().command("slow-endpoint").reply()
    missed.save(claude_home)

    # Here the agent picked the Skill, followed it, and was corrected.
    corrected = Transcript(project, "22222222-0000-4000-8000-000000000000")
    corrected.prompt("make sure that the branch is ready to commit").skill("run-checks")
    corrected.reject("no, use pnpm instead of npm").bash("pnpm test", "Tests: 12 passed, 12 total")
    corrected.save(claude_home)


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve())
