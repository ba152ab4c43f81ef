"""What earlier releases stored must open whole. Add samples here; never change or remove one."""

import json
import shutil
from pathlib import Path

import pytest

from agentkit import apply_kit, kit_status, list_candidates, roll_back
from agentkit.core.records import plain
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.drafts import read_draft
from agentkit.features.improve.origins import Receipt
from agentkit.features.improve.plans import Rollback
from agentkit.features.improve.store import load, state_path
from agentkit.features.improve.transaction import Journal
from tests.evolution.scene import stored

SAMPLES = Path(__file__).with_name("samples") / "v1"

pytestmark = pytest.mark.posix("the releases that wrote these files did not run on Windows")


def written(path):
    return {key: value for key, value in json.loads(path.read_text()).items() if key != "seal"}


@pytest.fixture(autouse=True)
def home(ak):
    shutil.copytree(SAMPLES / "home", ak.agentkit_home)


def test_candidates_and_their_rollback_records_open_whole(ak):
    listing = list_candidates()
    assert listing.unverified == ()
    assert sorted(each.apply.kind for each in listing.candidates) == ["fork", "in_place", "overlay"]
    for candidate in listing.candidates:
        record = written(stored(ak, candidate.candidate_id))
        del record["setting"]
        assert plain(candidate) == record
        undo = stored(ak, candidate.candidate_id, "rollback.json")
        assert plain(load(undo, Rollback)) == written(undo)


def test_a_personal_kit_opens_installs_and_rolls_back(ak):
    (kit,) = kit_status().kits
    assert (kit.status, kit.overlays, kit.forks, len(kit.warnings)) == ("resolved", 1, 1, 2)
    receipts = sorted(state_path("installed").iterdir())
    assert len(receipts) == 2
    assert [plain(load(path, Receipt)) for path in receipts] == list(map(written, receipts))
    manifest = ak.agentkit_home / "kits/personal/mine/personal-kit.yaml"  # its project is gone
    manifest.write_text(manifest.read_text().replace("kind:", f"origin: {ak.project}\n    kind:"))
    apply_kit("mine", plan=apply_kit("mine", dry_run=True).plan_token)
    steps = ak.project / ".claude/skills/ship/references/steps.md"
    assert steps.read_text() == "1. Build.\n2. Tag.\n"

    for candidate in list_candidates().candidates:
        if candidate.apply.personal_kit:
            roll_back(candidate.candidate_id)
    assert not (ak.agentkit_home / "kits").exists()


def test_a_draft_opens(ak):
    ak.skill("translate", "Translate strings.")
    assert [op.path for op in read_draft(SAMPLES / "draft", resolve_base("translate")).ops] == [
        "glossary.md"
    ]


def test_a_journal_opens_whole():
    assert plain(load(SAMPLES / "journal.json", Journal)) == written(SAMPLES / "journal.json")
