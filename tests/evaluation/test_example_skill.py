"""claude-plugin/skills/improve-skill, followed as an agent would follow it."""

import json
import re
import shutil
from pathlib import Path

import pytest

from agentkit import diagnose
from agentkit.testing.transcripts import Transcript

EXAMPLE = Path(__file__).parents[2] / "claude-plugin/skills/improve-skill"
BLOCKS = re.findall(r"(?s)```sh\n(.*?)```", (EXAMPLE / "SKILL.md").read_text(encoding="utf-8"))
CHANGING = [line for line in "".join(BLOCKS).splitlines() if "--new" not in line]
REQUEST, ANSWER, ACCEPT, PREVIEW, APPLY, UNDO, *OWN_CHANGE = CHANGING
PRINTED = {
    "candidate": r"[Cc]andidate ([0-9a-f]{12})",
    "token": r"(sha256:\w{64})",
    "lesson": r"lesson 1 of 1 \((\w+)\)",
}


def write_answer(folder):
    request = (folder / "request.md").read_text(encoding="utf-8")
    episode, line = re.search(r"### Episode (\w+).*\n(\d+) ", request).groups()
    lesson = {
        "kind": "corrected",
        "confidence": "sure",
        "lesson": "Use pnpm.",
        "cites": [{"episode": episode, "line": int(line)}],
        "edit": {"file": "SKILL.md", "find": "npm", "replace": "pnpm"},
    }
    (folder / "answer.json").write_text(json.dumps({"lessons": [lesson]}))


@pytest.mark.parametrize("steps", [[REQUEST, ANSWER, ACCEPT], OWN_CHANGE], ids=["lessons", "draft"])
def test_its_commands_drive_the_whole_loop(ak, steps):
    shutil.copytree(EXAMPLE, ak.claude_home / "skills/improve-skill")
    installed = ak.skill("checks", "Run the linter and the tests.", "Run npm test.\n") / "SKILL.md"
    assert diagnose().problems == ()
    session = Transcript(ak.project).prompt("check the branch").skill("checks")
    session.reject("no, use pnpm instead of npm").save(ak.claude_home)
    known = {"skill": "checks", "dir": str(ak.folder), "draft": str(ak.folder / "draft")}

    states = []
    for command in [*steps, PREVIEW, APPLY, UNDO]:
        run = ak(*(re.sub(r"<(\w+)>", lambda m: known[m[1]], word) for word in command.split()[1:]))
        assert run.exit_code == 0, run.stderr
        if command == REQUEST:
            write_answer(ak.folder)
        if "skills draft" in command:
            changed = installed.read_text().replace("npm", "pnpm")
            ak.write(ak.folder / "draft/files/SKILL.md", changed)
        for name, pattern in PRINTED.items():
            if found := re.findall(pattern, run.stdout):
                known[name] = found[-1]
        states.append("pnpm" in installed.read_text())
    assert states == [False] * 4 + [True, False]
