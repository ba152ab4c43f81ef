"""A one-line change prints a screenful at most, and `--verbose` the rest."""

import pytest

from agentkit import apply_candidate, list_candidates
from agentkit.testing.transcripts import Transcript
from tests.evolution.scene import KINDS, Scene
from tests.evolution.user import draft

PARAGRAPH = "Say what you will do, and why, before you do it. " * 8 + "\n"


def rows(run):
    """Those that it fills on a terminal of 80 columns."""
    assert run.exit_code == 0, run.stderr
    return sum(1 + (len(line) - 1) // 80 if line else 1 for line in run.stdout.splitlines())


@pytest.mark.parametrize("kind", KINDS)
def test_each_step_fits_on_a_screen(ak, kind):
    scene = Scene(ak, kind)
    text = scene.folder / "SKILL.md"
    text.write_text(text.read_text() + PARAGRAPH * 4 + "Run npm test.\n" + PARAGRAPH * 4)
    for number in range(12):
        session = Transcript(ak.project, f"{number:08}-0000-4000-8000-000000000000")
        session.prompt(f"publish build {number}").skill(scene.ref)
        session.reject(f"no, use pnpm for package {number}").save(ak.claude_home)
    copy = draft(ak, scene.ref) / "SKILL.md"
    copy.write_text(copy.read_text().replace("Run npm", "Run pnpm"))

    record = ["skills", "improve", scene.ref, "--session", "all", "--candidate", copy.parents[1]]
    recorded = ak(*record)
    name = list_candidates().candidates[0].short_id
    assert rows(recorded) <= 24 < rows(ak(*record, "--verbose"))
    assert name in recorded.stdout.splitlines()[0]

    apply = ["skills", "evolution", "apply", name]
    preview = ak(*apply)
    assert rows(preview) <= 24
    assert "+Run pnpm test." in preview.stdout and "+Run pnpm test." in recorded.stdout
    assert PARAGRAPH in ak(*apply, "--verbose").stdout
    assert rows(ak(*apply, "--yes", "--plan", apply_candidate(name).approval.plan_token)) <= 4
    assert rows(ak("skills", "evolution", "rollback", name)) <= 4
