"""Run `ak` on a made-up history, which lives in a scratch home meanwhile.

Usage: python history.py                  a lesson, from the answer recorded in answer.json
       python history.py usage [options]  the report of `ak skills usage`
"""

import json
import os
import subprocess
import sys
import tempfile
import uuid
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
STEPS = "1. Run the linter.\n2. Run `npm test`.\n3. Report each failure.\n"
INSTALLED = datetime(2026, 10, 1, tzinfo=UTC).timestamp()
CORRECTIONS = {
    3: "no, use pnpm instead of npm",
    9: "we don't use npm here, use pnpm",
    15: "no, pnpm",
}


def build(box: Sandbox) -> None:
    for name, description in SKILLS.items():
        folder = box.skill(name, description, STEPS if name == "run-checks" else "")
        for path in (folder, folder / "SKILL.md"):
            os.utime(path, (INSTALLED, INSTALLED))
    for day in range(24):
        start = datetime(2026, 11, 2, 9, tzinfo=UTC) + timedelta(days=2 * day)
        name = str(uuid.uuid5(uuid.NAMESPACE_OID, str(day)))
        session = Transcript(box.project, name, start).command("code-review").reply()
        if day % 2:
            session.prompt("get this branch ready").skill("run-checks", STEPS)
            if day in CORRECTIONS:
                session.reject(CORRECTIONS[day])
            elif day > 18:
                session.bash("npm test", "sh: npm: command not found", failed=True)
            session.reply().spend(9_000, 140_000, 1_200)
        else:
            session.spend(48_000, 1_610_000, 7_500)
        if day % 6 == 4:
            session.prompt("write up what we ship this week").skill("release-notes").reply()
            session.spend(21_000, 230_000, 4_000)
        if day % 8 == 7:
            session.prompt("save my work").unknown_skill("commit").reply()
        session.save(box.claude_home)


def recorded_answer(box: Sandbox) -> Path:
    """The answer, as a file. It was recorded with sessions in place of the episodes' ids."""
    request = box("skills", "learn", "run-checks", "--request", "request.md", "--json").data
    ids = {episode["session"][:8]: episode["id"] for episode in request["episodes"]}
    answer = json.loads(Path(__file__).with_name("answer.json").read_bytes())
    for cite in answer["lessons"][0]["cites"]:
        cite["episode"] = ids[cite["episode"]]
    return box.write("answer.json", json.dumps(answer))


def main(box: Sandbox, words: list[str]) -> int:
    build(box)
    if words:
        # `--html FILE` is meant from where the user stands.
        options = [str(Path(w).resolve()) if w.endswith(".html") else w for w in words]
        command = ["usage", *(option for option in options if option != "usage")]
    else:
        print("A made-up history, and a recorded answer: no model is asked.\n", flush=True)
        command = ["learn", "run-checks", "--answer", str(recorded_answer(box)), "--no-interactive"]
    return subprocess.run(
        [*box.command, "skills", *command], cwd=box.project, env=box.env
    ).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Sandbox(Path(folder)), sys.argv[1:]))
