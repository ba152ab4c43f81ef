"""A home and a project as the second build of 0.1.0 wrote them, with the version 2 formats.

Changes were applied to the project's `checks`, its kit's `deploy` and the plugin's `ops:ship`, and
the personal kit was installed. A second change to `deploy` is only recorded. `notes` has two
drafts, one of them left by `ak skills edit`.
"""

import json

import pytest

import agentkit
from tests.evolution.released import approve, unpack
from tests.evolution.user import apply, install, installed, mode

pytestmark = pytest.mark.posix("the releases that wrote these files did not run on Windows")


@pytest.fixture(autouse=True)
def _sample(ak):
    unpack(ak, "home-0.1.0-formats-2.json")


def test_the_candidates_and_the_kit_open_unchanged(ak):
    before = ak.files()
    listing = agentkit.list_candidates()
    assert (len(listing.candidates), listing.unverified) == (4, ())
    (kit,) = agentkit.kit_status().kits
    assert (kit.status, kit.warnings) == ("resolved", ())
    assert {skill.alias for skill in kit.skills} == {"deploy", "my-ship"}
    assert all(copy.current for copy in kit.scopes)
    assert ak.files() == before


def test_the_recorded_candidate_applies_and_every_change_rolls_back(ak):
    old = agentkit.list_candidates().candidates
    new = [approve(each.candidate_id) for each in old if each.apply.state == "not_applied"]
    install()
    assert installed(ak.project)["deploy"].endswith("Staging first.\nThen production.\n")
    assert mode(ak.project / ".claude/skills/deploy/go.sh") == 0o755
    for name in [*new, *(each.candidate_id for each in old if each.apply.state == "applied")]:
        agentkit.roll_back(name)
    install()
    assert list(installed(ak.home)) == ["notes"]
    assert [text[-14:] for text in installed(ak.project).values()] == ["Run npm test.\n"]


@pytest.mark.parametrize(
    ("folder", "line"),
    [("draft", "Name the owners.\n"), ("home/.agentkit/drafts/*", "List the actions.\n")],
)
def test_its_drafts_apply(ak, folder, line):
    (files,) = ak.folder.glob(f"{folder}/files")
    apply(ak, "notes", files)
    assert installed(ak.home)["notes"].endswith(line)


def test_the_examples_still_route(ak):
    (best, *_) = ak("skills", "route", "jot down the standup", "--json").data["candidates"]
    assert best["alias"] == "notes"


def test_the_hook_and_its_muted_skill_are_found(ak):
    assert "checks" in json.dumps(ak("hook", "status", "--json").data["muted"])
    assert ak("hook", "uninstall").exit_code == 0
    assert b"hook prompt" not in ak.files().get("home/.claude/settings.json", (0, b""))[1]


def test_the_consumer_its_results_and_their_labels_open(ak):
    assert ak("eval", "decision", "--batch", "requests.jsonl", "--validate-only").exit_code == 0
    report = ak("eval", "report", "results.jsonl", "--labels", "labels.csv", "--json").data
    (question,) = report["experiments"][0]["questions"]
    labels = {each["id"]: each["expected"] for each in question["disagreements"]}
    assert (report["completed"], labels) == (3, {"T-1": "true", "T-2": "false"})
