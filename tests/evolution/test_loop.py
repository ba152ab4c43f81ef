"""From a transcript to a changed Skill and back, through the installed command."""

import json
import re
from pathlib import Path

import pytest

from agentkit import Router, apply_candidate, start_draft
from agentkit.testing.sandbox import Sandbox
from agentkit.testing.transcripts import Transcript
from tests.evolution.scene import AFTER, BEFORE, KINDS, REQUESTS, Scene


def skills(ak, *arguments, **options):
    run = ak("skills", *arguments, "--json", **options)
    assert run.exit_code == 0, run.stderr
    return run.data


def selected(ak, request):
    route = skills(ak, "route", request)
    assert route["outcome"] == "selected"
    return Path(route["candidates"][0]["source"]["location"])


def missed_three_times(scene):
    session = Transcript(scene.ak.project, "33333333-0000-4000-8000-000000000000")
    for request in REQUESTS:
        session.prompt(request).reply().command(scene.ref).reply()
    return session.save(scene.ak.claude_home)


@pytest.mark.parametrize("kind", KINDS)
def test_a_missed_request_reaches_the_changed_skill_until_it_is_rolled_back(ak, kind):
    scene, draft = Scene(ak, kind), ak.folder / "draft"
    missed_three_times(scene)
    before = scene.skills()
    assert Router.load().route(REQUESTS[0]).outcome == "NONE"

    start_draft(scene.ref, draft)
    file = draft / "files/SKILL.md"
    file.write_text(file.read_text().replace(BEFORE, AFTER))
    made = skills(ak, "improve", scene.ref, "--session", "latest", "--candidate", draft)
    name = made["candidate"]["candidateId"]
    assert made["candidate"]["evaluation"]["verdict"] == "improved"

    approval = ["--yes"]
    if kind == "shared":
        approval += ["--plan", apply_candidate(name).approval.plan_token]
    for command in skills(ak, "evolution", "apply", name, *approval)["next"]:
        skills(ak, *command.split()[2:])
    changed = scene.installed
    assert selected(ak, REQUESTS[0]) == selected(ak, BEFORE) == changed

    for command in skills(ak, "evolution", "rollback", name)["next"]:
        skills(ak, *command.split()[2:])
    assert scene.skills() == before
    assert selected(ak, BEFORE) == scene.folder


def test_the_everyday_path_on_a_real_transcript(ak, shared_data):
    (real,) = (shared_data / "transcripts").glob("f6833005-*.jsonl")
    start = re.search(rb'"cwd":"[^"]+', content := real.read_bytes())[0]
    moved = content.replace(start, b'"cwd":"' + bytes(ak.project))
    ak.write(Transcript(ak.project, real.stem).path(ak.claude_home), moved)
    skill = ak.skill("test-repo", "Test the CLI.", "Run the steps.\n", root=".claude/skills")
    original = (skill / "SKILL.md").read_text()
    ak.write("draft/files/SKILL.md", original + "Use the script for each step.\n")

    made = skills(ak, "improve", "test-repo", "--session", "latest", "--candidate", "draft")
    assert "correction" in {item["kind"] for item in made["evidence"]}
    assert made["candidate"]["evaluation"]["verdict"] == "inconclusive"
    apply = ("skills", "evolution", "apply", made["candidate"]["candidateId"])
    assert ak(*apply, "--yes", "--json").error["error_code"] == "evolve.approval_required"
    preview = ak(*apply).stdout
    assert "\n+Use the script for each step.\n" in preview
    assert ak(*apply, "--yes", "--plan", preview.split()[-1]).exit_code == 0
    assert (skill / "SKILL.md").read_text() == original + "Use the script for each step.\n"


def test_the_same_inputs_give_the_same_candidate_anywhere(ak):
    records = []
    for seed in ("1", "2"):
        scene = Scene(Sandbox(ak.folder / f"machine-{seed}"), "shared")
        session, draft = missed_three_times(scene), scene.draft(scene.overhaul())
        command = ("improve", scene.ref, "--session", session, "--candidate", draft)
        records.append(skills(scene.ak, *command, env={"PYTHONHASHSEED": seed})["candidate"])
    assert json.dumps(records[0]) == json.dumps(records[1])

    name = records[1]["candidateId"]
    assert skills(scene.ak, "evolution", "show", name) == records[1]
    assert skills(scene.ak, "evolution", "list") == {
        "candidates": records[1:],
        "unverified": [],
        "history": [],
    }
    assert skills(scene.ak, "evolution", "evaluate", name, "--dry-run") == {
        "dryRun": True,
        "evaluation": records[1]["evaluation"],
    }
