"""claude-plugin/skills/improve-skill, followed as an agent would follow it."""

import re
import shutil
from pathlib import Path

from agentkit import diagnose
from agentkit.testing.transcripts import Transcript

EXAMPLE = Path(__file__).parents[2] / "claude-plugin/skills/improve-skill"


def test_its_commands_drive_the_whole_loop(ak):
    shutil.copytree(EXAMPLE, ak.claude_home / "skills/improve-skill")
    installed = ak.skill("checks", "Run the linter and the tests.", "Run npm test.\n") / "SKILL.md"
    assert diagnose().problems == ()
    session = Transcript(ak.project).prompt("check the branch").skill("checks")
    session.reject("no, use pnpm instead of npm")
    known = {"skill": "checks", "id": session.save(ak.claude_home), "dir": str(ak.folder / "draft")}

    states = []
    for command in re.findall(r"```sh\nak (.*)\n```", (EXAMPLE / "SKILL.md").read_text()):
        run = ak(*re.sub(r"<(\w+)>", lambda name: known[name[1]], command).split())
        assert run.exit_code == 0, run.stderr
        if "draft" in command:
            ak.write(
                ak.folder / "draft/files/SKILL.md", installed.read_text().replace("npm", "pnpm")
            )
        for name, pattern in (("candidate", r"Candidate (\w+)"), ("token", r"(sha256:\w{64})")):
            if found := re.findall(pattern, run.stdout):
                known[name] = found[-1]
        states.append("pnpm" in installed.read_text())
    assert states == [False] * 4 + [True, False]
