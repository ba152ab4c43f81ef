import pytest

from agentkit import improve_skill
from agentkit.testing.transcripts import Transcript

TEXT = "Run `git add cli/package.json`.\nThen `gh pr diff`."


@pytest.fixture
def ship(ak):
    return ak.skill("ship", "Release the package.", TEXT, root=".claude/skills")


@pytest.fixture
def skill(ak):
    """The user's own Skill `rollout`, among two others."""
    ak.skill("charts", "Draw charts and plots from tabular data.")
    ak.skill("invoices", "Create and send invoices to customers.")
    folder = ak.skill("rollout", "Deploy a service to staging or production with a canary release.")
    ak.write(folder / "scripts/push.sh", "true\n")
    return folder


@pytest.fixture
def session(ak):
    return Transcript(ak.project)


@pytest.fixture
def used(ak):
    """A session in which the agent has just used `rollout`."""
    return Transcript(ak.project).prompt("Put the new build live").skill("rollout").reply()


@pytest.fixture
def examine(ak, skill):
    """Save transcripts, and gather their evidence about `rollout`."""

    def run(*transcripts, name="rollout", **options):
        return improve_skill(name, [each.save(ak.claude_home) for each in transcripts], **options)

    return run
