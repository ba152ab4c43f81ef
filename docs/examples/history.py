"""Print `ak skills usage` for a made-up history, which lives in a scratch home while it runs.

Usage: python history.py [options of `ak skills usage`]
"""

import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from agentkit.testing.sandbox import Sandbox
from agentkit.testing.transcripts import Transcript

SKILLS = {
    "code-review": "Review a change for bugs. Use before opening a pull request.",
    "release-notes": "Write release notes and a changelog from merged pull requests.",
    "run-checks": "Run the linter and the tests. Use before a commit.",
    "helm-charts": "Write and upgrade Helm charts, with their values and templates.",
    "slide-deck": "Turn an outline into a slide deck with speaker notes.",
}


def build(box: Sandbox) -> None:
    for name, description in SKILLS.items():
        box.skill(name, description, "Run `npm test`.\n" * (name == "run-checks"))
    for day in range(24):
        start = datetime(2026, 11, 2, 9, tzinfo=UTC) + timedelta(days=2 * day)
        session = Transcript(box.project, start=start).command("code-review").reply()
        if day % 2:
            session.prompt("get this branch ready").skill("run-checks", "Run `npm test`.")
            if day % 3 == 0:
                session.reject("no, use pnpm instead of npm")
            elif day > 18:
                session.bash("npm test", "sh: npm: command not found", failed=True)
            session.reply()
        if day % 6 == 4:
            session.prompt("write up what we ship this week").skill("release-notes").reply()
        if day % 8 == 7:
            session.prompt("save my work").unknown_skill("commit").reply()
        session.save(box.claude_home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder))
        build(box)
        # `--html FILE` is meant from where the user stands.
        options = [str(Path(w).resolve()) if w.endswith(".html") else w for w in sys.argv[1:]]
        command = [*box.command, "skills", "usage", *options]
        sys.exit(subprocess.run(command, cwd=box.project, env=box.env).returncode)
