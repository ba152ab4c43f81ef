"""Recording candidates, and reading them back."""

import json
import shutil

import pytest

from agentkit import apply_candidate, evaluate_candidate, get_candidate, list_candidates, roll_back
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.proposals import propose_change
from agentkit.features.sessions import Basis
from agentkit.features.sessions.evidence import Citation
from tests.evolution.scene import AFTER, EVIDENCE, Scene, failure, stored

CORRUPT = ("store.corrupt", 1)


@pytest.fixture
def scene(ak):
    return Scene(ak, "own")


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_record_is_three_private_files_and_an_identical_one_is_left(ak, scene):
    base, draft, before = resolve_base("ship"), scene.draft(scene.fix()), ak.files()
    preview = propose_change(base, draft, EVIDENCE, dry_run=True)
    assert (preview.status, ak.files()) == ("preview", before)

    first = propose_change(base, draft, EVIDENCE, dry_run=False)
    assert (first.status, first.candidate) == ("recorded", preview.candidate)
    folder = stored(ak, first.candidate.candidate_id).parent
    files = {path.name: path.stat() for path in folder.iterdir()}
    assert {name: status.st_mode & 0o777 for name, status in files.items()} == dict.fromkeys(
        ["candidate.json", "evidence.json", "overlay.json"], 0o600
    )
    assert folder.stat().st_mode & 0o777 == 0o700
    assert propose_change(base, draft, EVIDENCE, dry_run=False).status == "already_recorded"
    assert all((folder / name).stat().st_ino == status.st_ino for name, status in files.items())
    assert get_candidate(first.candidate.candidate_id) == first.candidate


def test_the_id_pins_the_evidence_the_skill_the_base_and_both_overlays(ak):
    scene = Scene(ak, "kit")
    shutil.copytree(scene.folder, scene.folder.with_name("ak-twin"))
    note = {"files/note.md": "a\n"}
    fewer = EVIDENCE.model_copy(update={"items": EVIDENCE.items[:1]})
    made = [
        scene.record(note),
        scene.record(note, evidence=fewer),
        scene.record(note, "ak-twin"),
        scene.record({"files/note.md": "b\n"}),
    ]
    assert scene.record(note, "/AK-ship").candidate_id == made[0].candidate_id
    name = scene.apply({"files/extra.md": "x\n"})
    made.append(scene.record(note))
    roll_back(name)
    ak.write(scene.folder / "extra.md", "x\n")
    made.append(scene.record(note))
    assert made[-1].base.tree_digest == made[-2].base.tree_digest
    assert len({candidate.candidate_id for candidate in made}) == 6


def test_a_candidate_is_named_by_its_id_or_eight_digits_of_it(ak, scene):
    name = scene.record(scene.fix()).candidate_id
    for ref in (name, name[7:], name[7:15].upper(), name[:15]):
        assert get_candidate(ref).candidate_id == name
    for ref in (name[7:14], "../../x1234", ""):
        assert failure(get_candidate, ref) == ("validation_failed", 2)
    assert failure(get_candidate, "0" * 8) == ("evolve.candidate_not_found", 5)
    twin = stored(ak, name[:15] + "0" * 56).parent
    shutil.copytree(stored(ak, name).parent, twin)
    assert failure(get_candidate, name[:15]) == ("evolve.candidate_not_found", 5)
    assert failure(get_candidate, twin.name) == CORRUPT


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("candidate.json", '"improved"', '"inconclusive"'),
        ("candidate.json", "not_applied", "applied"),
        ("candidate.json", ".claude", ".ssh"),
        ("candidate.json", '"seal"', '"other"'),
        ("candidate.json", "}", ""),
        ("candidate.json", "{", "[" * 10**5),
        ("candidate.json", None, None),
        ("overlay.json", "SKILL.md", "../SKILL.md"),
        ("overlay.json", None, None),
        ("evidence.json", "changelog", "history"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_tampered_record_is_corrupt(ak, scene, file, old, new):
    name = scene.record(scene.fix()).candidate_id
    sound = scene.record({"files/note.md": "a\n"})
    path, before = stored(ak, name, file), scene.skills()
    path.write_text(path.read_text().replace(old, new)) if old else path.unlink()
    for action in (get_candidate, evaluate_candidate, roll_back):
        assert failure(action, name) == CORRUPT
    assert failure(apply_candidate, name, confirm=True) == CORRUPT
    assert failure(scene.record, scene.fix()) == CORRUPT
    listing = list_candidates()
    assert listing.candidates == (sound,)
    assert [each.candidate_id for each in listing.unverified] == [name]
    assert scene.skills() == before


def test_a_tampered_rollback_record_restores_nothing(ak, scene):
    other = scene.apply({"files/note.md": "a\n"})
    name = scene.apply(scene.fix())
    path = stored(ak, name, "rollback.json")
    for text in (
        path.read_text().replace("SKILL.md", "run.sh"),
        stored(ak, other, "rollback.json").read_text(),
    ):
        path.write_text(text)
        assert failure(roll_back, name) == CORRUPT
    assert AFTER in (scene.folder / "SKILL.md").read_text()


def test_evaluate_sees_the_skills_of_today_and_the_recorded_cases(ak, scene):
    case = {"id": "c1", "intent": "tag the release of the new version", "expect": ["ship"]}
    cases = ak.write("cases.jsonl", json.dumps(case))
    draft = scene.draft(scene.fix())
    made = propose_change(
        resolve_base("ship"), draft, EVIDENCE, cases=cases, dry_run=False
    ).candidate
    cases.unlink()
    assert evaluate_candidate(made.candidate_id) == made.evaluation
    ak.skill("release-notes", "Write the release notes and changelog for a version.")
    fresh = evaluate_candidate(made.candidate_id, dry_run=True)
    assert fresh != get_candidate(made.candidate_id).evaluation == made.evaluation
    assert evaluate_candidate(made.candidate_id) == get_candidate(made.candidate_id).evaluation


def test_an_evaluation_keeps_its_index_unless_it_is_a_dry_run(ak, scene):
    name = scene.record(scene.fix()).candidate_id
    for dry_run in (True, False):
        evaluate_candidate(name, dry_run=dry_run)
        assert any(ak.cache.glob("routing/index-*")) is not dry_run


def test_a_hard_link_does_not_carry_a_change_out_of_the_skill(ak, scene):
    outside = ak.folder / "outside.md"
    outside.hardlink_to(scene.folder / "SKILL.md")
    scene.apply(scene.fix())
    assert AFTER not in outside.read_text()


def test_a_refused_draft_is_not_recorded(scene):
    token = "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    assert failure(scene.record, {"files/a.md": token}) == ("evolve.candidate_refused", 7)
    assert list_candidates().candidates == ()


def test_a_diff_cannot_drive_the_terminal(ak, scene):
    name = scene.record({"files/a.md": "safe\x1b[2K\rhidden\u202e\n"}).candidate_id
    assert "+safe\\x1b[2K\\rhidden\\u202e\n" in ak("skills", "evolution", "show", name).stdout


@pytest.mark.parametrize(
    ("basis", "sessions", "expected"),
    [
        (Basis.FOLLOW_UP, "aa", ("preference", "low")),
        (Basis.FOLLOW_UP, "aaa", ("preference", "medium")),
        (Basis.INVOKED_BY_HAND, "aaa", ("systematic", "medium")),
        (Basis.FOLLOW_UP, "aab", ("systematic", "high")),
    ],
)
def test_the_evidence_decides_classification_and_confidence(scene, basis, sessions, expected):
    items = tuple(
        item.model_copy(update={"basis": basis, "citation": Citation(session=id, first=1, last=1)})
        for item, id in zip(EVIDENCE.items, sessions, strict=False)
    )
    made = scene.record(scene.fix(), evidence=EVIDENCE.model_copy(update={"items": items}))
    assert (made.classification, made.confidence) == expected


def test_nothing_is_applied_while_a_redactor_is_broken(ak, scene):
    name = scene.record(scene.fix()).candidate_id
    ak.plugin("redactor", "broken", "raise ImportError")
    run = ak("skills", "evolution", "apply", name, "--yes", "--json")
    assert (run.exit_code, run.error["error_code"]) == (7, "evolve.redaction_failed")
    assert AFTER not in (scene.folder / "SKILL.md").read_text()
