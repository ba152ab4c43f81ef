"""A home and two projects as release 0.1.0 wrote them. Never change the sample.

In `project`, changes were applied to its own `checks`, to its kit's `deploy` and to the user-wide
plugin's `ops:ship`, and in `other` to that kit's `invoice`. `kit apply` was then run in `other`,
and installed all three there. A second change to `deploy` and one to `notes` are only recorded.
"""

import json

import pytest

import agentkit
from tests.evolution.released import approve, unpack
from tests.evolution.user import apply, install, installed, mode

pytestmark = pytest.mark.posix("the releases that wrote these files did not run on Windows")


@pytest.fixture(autouse=True)
def other(ak):
    unpack(ak, "home-0.1.0.json")
    return ak.folder / "other"


def test_the_config_the_projects_the_results_and_the_hook_open(ak):
    before = ak.files()
    assert [project.name for project in agentkit.list_projects()] == ["other", "project"]
    prefs = json.loads(ak("config", "prefs", "resolve", "--json").stdout)["prefs"]
    assert "systemone" in json.dumps(prefs)
    assert "1 completed" in ak("eval", "report", "results.jsonl").stdout
    assert ak("hook", "uninstall").exit_code == 0
    settings = "home/.claude/settings.json"
    assert b"hook prompt" in before[settings][1]
    assert b"hook prompt" not in ak.files().get(settings, (0, b""))[1]


def test_each_change_gets_its_origin_from_its_candidate(ak, other):
    before = ak.files()
    (kit,) = agentkit.kit_status().kits
    assert (kit.status, kit.warnings) == ("resolved", ())
    origins = {skill.alias: skill.origin for skill in kit.skills}
    assert origins == {"deploy": str(ak.project), "invoice": str(other), "my-ship": "user"}
    listing = agentkit.list_candidates()
    assert (len(listing.candidates), listing.unverified) == (6, ())
    assert {event.names[0]: event.project for event in listing.history} == {
        "checks": ak.project,
        "deploy": ak.project,
        "invoice": other,
        "ops:ship": None,
    }
    assert ak.files() == before


def test_kit_apply_takes_out_what_leaked_and_mends_the_scripts(ak, other, monkeypatch):
    monkeypatch.chdir(other)
    assert sorted(installed(other)) == ["deploy", "invoice", "my-ship"]
    assert not any(copy.current for copy in agentkit.kit_status().kits[0].scopes)
    install()
    assert (list(installed(other)), list(installed(ak.home))) == (["invoice"], ["my-ship", "notes"])
    assert mode(other / ".claude/skills/invoice/go.sh") == 0o755
    assert not list(other.rglob(".env"))


def test_recorded_candidates_apply_and_every_change_rolls_back(ak, other, monkeypatch):
    old = agentkit.list_candidates().candidates
    new = [approve(each.candidate_id) for each in old if each.apply.state == "not_applied"]
    install()
    assert installed(ak.project)["deploy"].endswith("Staging first.\nThen production.\n")
    assert installed(ak.home)["notes"].endswith("List the actions.\n")
    for name in [*new, *(each.candidate_id for each in old if each.apply.state == "applied")]:
        agentkit.roll_back(name)
    for project in (ak.project, other):
        monkeypatch.chdir(project)
        install()
    assert (installed(other), list(installed(ak.home))) == ({}, ["notes"])
    assert [text[-14:] for text in installed(ak.project).values()] == ["Run npm test.\n"]
    assert agentkit.kit_status().kits == ()


def test_its_draft_applies(ak):
    apply(ak, "notes", ak.folder / "draft/files")
    assert installed(ak.home)["notes"].endswith("Name the owners.\n")
