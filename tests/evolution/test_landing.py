"""Where a change lands, what it builds on, and taking it back."""

import shutil

import pytest

from agentkit import apply_candidate, evaluate_candidate, get_candidate, kit_status, roll_back
from agentkit.core.catalog.tree import read_tree
from agentkit.features.improve.base import resolve_base
from agentkit.sdk.system import HAS_MODE_BITS
from tests.evolution.scene import AFTER, EVIDENCE, KINDS, Scene, approve, failure, snapshot
from tests.evolution.user import move_project

NOTE = {"files/references/note.md": "A note.\n"}


@pytest.mark.parametrize(
    ("kind", "landing"),
    list(zip((*KINDS, "installer"), ("overlay", "fork", "fork", "in_place", "fork"), strict=True)),
)
def test_every_operation_lands_and_every_byte_and_mode_comes_back(ak, kind, landing):
    scene = Scene(ak, kind)
    before, original = scene.skills(), read_tree(scene.folder)
    candidate = scene.record(scene.overhaul())
    assert scene.skills() == before

    plan = approve(candidate.candidate_id)
    scene.install()
    assert (plan.kind, plan.alias, plan.created) == (landing, scene.changed, kind != "own")
    assert get_candidate(plan.candidate_id).apply.state == "applied"
    installed = read_tree(scene.installed)
    assert list(installed) == [
        "SKILL.md",
        "references/new/deep.md",
        "references/steps.md",
        "run.sh",
    ]
    assert f"name: {scene.changed}\n" in installed["SKILL.md"].text
    assert AFTER in installed["SKILL.md"].text
    assert installed["references/steps.md"].text == "1. Build.\n2. Tag.\n"
    assert (read_tree(scene.folder) == original) == (kind != "own")
    if landing != "fork" and HAS_MODE_BITS:
        assert installed.digest == candidate.overlay.composition_digest

    roll_back(plan.candidate_id)
    scene.install()
    assert scene.skills() == before
    assert get_candidate(plan.candidate_id).apply.state == "rolled_back"
    assert roll_back(plan.candidate_id).changes == ()
    assert approve(plan.candidate_id).status == "applied"


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_second_candidate_builds_on_the_first(ak, kind, installed):
    scene = Scene(ak, kind)
    before = scene.skills()
    first = scene.apply(scene.fix())
    if installed:
        scene.install()
    between, base = scene.skills(), resolve_base(scene.ref)
    assert AFTER in base.tree["SKILL.md"].text
    assert bool(base.digests.prior_overlay_digest) == (kind != "own")
    for ref in (scene.changed, f"@local/{scene.changed}" if kind != "kit" else "@agentkit/ship"):
        assert resolve_base(ref).digests == base.digests

    second = scene.apply({"files/SKILL.md": base.tree["SKILL.md"].text + "More.\n"}, scene.changed)
    text = resolve_base(scene.ref).tree["SKILL.md"].text
    assert AFTER in text and text.endswith("More.\n")
    assert failure(roll_back, first) == ("evolve.apply_conflict", 6)
    roll_back(second)
    assert scene.skills() == between
    roll_back(first)
    if installed:
        scene.install()
    assert scene.skills() == before


def test_changes_to_two_skills_of_one_kit_roll_back_in_any_order(ak):
    scene = Scene(ak, "kit")
    ak.skill("ak-other", "Something else.", root="kits/tools/skills")
    before = scene.skills()
    first, second = scene.apply(scene.fix()), scene.apply(NOTE, "ak-other")
    roll_back(first)
    assert [skill.alias for skill in kit_status().kits[0].skills] == ["ak-other"]
    roll_back(second)
    assert scene.skills() == before


def test_a_comment_in_the_manifest_is_kept(ak):
    scene = Scene(ak, "kit")
    first = scene.apply(scene.fix())
    manifest = ak.agentkit_home / "kits/personal/mine/personal-kit.yaml"
    manifest.write_text("# my words\n" + manifest.read_text())
    roll_back(scene.apply(NOTE))
    roll_back(first)
    assert manifest.read_text().startswith("# my words\n")


def test_into_names_the_kit_and_later_changes_follow_it(ak):
    scene = Scene(ak, "kit")
    scene.apply(scene.fix(), into="work")
    name = scene.record(NOTE).candidate_id
    assert failure(apply_candidate, name, into="mine") == ("evolve.apply_conflict", 6)
    assert approve(name).personal_kit == "local/work"


@pytest.mark.parametrize(("kind", "into"), [("kit", "../up"), ("kit", "My Kit"), ("own", "mine")])
def test_into_is_checked(ak, kind, into):
    scene = Scene(ak, kind)
    name = scene.record(scene.fix()).candidate_id
    assert failure(apply_candidate, name, into=into, confirm=True) == ("validation_failed", 2)


def test_a_change_lands_where_it_was_recorded_from_any_folder(ak, monkeypatch):
    scene = Scene(ak, "own")
    name = scene.record(scene.fix()).candidate_id
    twin = shutil.copytree(ak.project, ak.folder / "twin")
    monkeypatch.chdir(twin)
    approve(name)
    assert AFTER in (scene.folder / "SKILL.md").read_text()
    assert AFTER not in (twin / ".claude/skills/ship/SKILL.md").read_text()


def test_a_namesake_that_now_wins_is_not_changed(ak):
    scene = Scene(ak, "own")
    name = scene.record(scene.fix()).candidate_id
    shutil.copytree(scene.folder, ak.claude_home / "skills/ship")
    assert failure(apply_candidate, name, confirm=True) == ("evolve.base_changed", 6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_base_that_moved_or_went_is_refused(ak, kind):
    scene = Scene(ak, kind)
    name = scene.record(scene.fix()).candidate_id
    ak.write(scene.folder / "references/old.md", "Edited.\n")
    before = scene.skills()
    assert failure(apply_candidate, name, confirm=True) == ("evolve.base_changed", 6)
    assert failure(evaluate_candidate, name) == ("evolve.base_changed", 6)
    assert scene.skills() == before
    shutil.rmtree(scene.folder)
    assert failure(apply_candidate, name, confirm=True) == ("evolve.base_unresolved", 5)


def test_a_kit_outlives_an_update_of_its_foundation(ak):
    scene = Scene(ak, "plugin")
    scene.apply(scene.fix())
    ak.write(scene.folder / "references/old.md", "Updated.\n")
    assert [w.code for w in resolve_base(scene.ref).warnings] == ["kit.foundation_moved"]
    assert kit_status().kits[0].warnings == resolve_base(scene.ref).warnings
    shutil.rmtree(scene.folder)
    assert scene.install().plan.changed
    assert AFTER in resolve_base(scene.ref).tree["SKILL.md"].text


def edit(path):
    path.write_text("mine\n")


def link_folder(path):
    path.parent.rename(moved := path.parents[4] / "moved")
    path.parent.symlink_to(moved)


@pytest.mark.parametrize("change", [edit, link_folder, lambda path: path.unlink()])
@pytest.mark.parametrize("kind", ["own", "kit"])
def test_rollback_changes_nothing_if_a_file_was_edited(ak, kind, change):
    scene = Scene(ak, kind)
    plan = approve(scene.record(scene.overhaul()).candidate_id)
    if kind == "kit":  # a file of a new overlay is restored by removing it, so change it again
        plan = approve(scene.record({"files/references/steps.md": "3\n"}).candidate_id)
    change(plan.overlay_dir / ("files" if kind == "kit" else "") / "references/steps.md")
    before = snapshot(ak)
    assert failure(roll_back, plan.candidate_id) == ("evolve.apply_conflict", 6)
    assert snapshot(ak) == before


def test_rollback_skips_restored_files_and_keeps_unrelated_edits(ak):
    scene = Scene(ak, "own")
    original = (scene.folder / "SKILL.md").read_bytes()
    name = scene.apply(scene.overhaul())
    ak.write(scene.folder / "SKILL.md", original)
    mine = ak.write(scene.folder / "references/new/mine.md", "mine\n")
    assert "SKILL.md" not in [change.path.name for change in roll_back(name).changes]
    assert list(mine.parent.iterdir()) == [mine]


def test_an_overlay_edited_by_hand_is_built_on_needs_the_token_and_comes_back(ak):
    scene = Scene(ak, "kit")
    plan = approve(scene.record(NOTE).candidate_id)
    ak.write(plan.overlay_dir / "patches/references/steps.md.diff", "@@ -1,0 +2 @@\n+By hand.\n")
    assert failure(roll_back, plan.candidate_id) == ("evolve.apply_conflict", 6)
    before = scene.skills()
    name = scene.record(scene.fix()).candidate_id
    assert apply_candidate(name).approval.reasons == (
        "it rewrites an overlay that was edited by hand",
    )
    approve(name)
    assert "By hand." in resolve_base(scene.ref).tree["references/steps.md"].text
    roll_back(name)
    assert scene.skills() == before


def test_a_clear_improvement_needs_only_a_yes(ak):
    scene = Scene(ak, "own")
    name = scene.record(scene.fix()).candidate_id
    assert failure(roll_back, name) == ("evolve.apply_conflict", 6)
    before = ak.files()
    preview = apply_candidate(name)
    assert (preview.status, preview.approval.required) == ("preview", ("--yes",))
    assert ak.files() == before
    assert failure(apply_candidate, name, plan="x", confirm=True) == ("evolve.approval_required", 2)
    assert apply_candidate(name, confirm=True).status == "applied"
    assert failure(apply_candidate, name, confirm=True) == ("evolve.apply_conflict", 6)


@pytest.mark.parametrize(
    ("kind", "extra", "update", "reason"),
    [
        ("own", None, {}, "the verdict is inconclusive"),
        ("own", {"files/run.sh": "false\n"}, {}, "the gate has 1 finding"),
        ("shared", {}, {}, "the gate has 1 finding"),
        ("own", {}, {"items": EVIDENCE.items[:2]}, "the evidence is thin"),
        ("own", {}, {"conflicts": "e1"}, "the evidence conflicts"),
    ],
)
def test_any_doubt_needs_the_token(ak, kind, extra, update, reason):
    scene = Scene(ak, kind)
    if "conflicts" in update:
        update = {
            "conflicts": [{"kind": "mixed_outcomes", "evidence": ["e1", "e2"], "summary": ""}]
        }
    evidence = EVIDENCE.model_validate(dict(EVIDENCE) | update)
    name = scene.record(NOTE if extra is None else scene.fix() | extra, None, evidence).candidate_id
    assert reason in apply_candidate(name).approval.reasons
    assert failure(apply_candidate, name, confirm=True) == ("evolve.approval_required", 2)
    assert approve(name).status == "applied"


def test_coming_closer_without_a_win_needs_the_token(ak):
    scene = Scene(ak, "own")
    ak.skill("release-notes", "Put the release notes together.")
    name = scene.record(scene.fix()).candidate_id
    assert apply_candidate(name).approval.reasons == ("no held-out task is won outright",)


def test_the_token_binds_the_candidate_and_the_state_of_the_kit(ak):
    scene = Scene(ak, "kit")
    ak.skill("ak-other", "Something else.", root="kits/tools/skills")
    name, other = scene.record(NOTE).candidate_id, scene.record(NOTE, "ak-other").candidate_id
    token = apply_candidate(name).approval.plan_token
    refused = ("evolve.approval_required", 2)
    assert failure(apply_candidate, other, plan=token, confirm=True) == refused
    assert failure(apply_candidate, name, plan=token, into="work", confirm=True) == refused
    approve(other)
    assert failure(apply_candidate, name, plan=token, confirm=True) == refused


def test_a_blocked_candidate_is_refused_even_with_its_token(ak):
    scene = Scene(ak, "shared")
    name = scene.record({"delete.txt": "SKILL.md"}).candidate_id
    assert apply_candidate(name).approval.refused
    assert failure(approve, name) == ("evolve.apply_refused", 6)


def test_an_installed_copy_is_the_kits_until_it_is_edited(ak):
    Scene(ak, "kit")
    copy = ak.claude_home / "skills/lint"
    shutil.copytree(ak.skill("lint", "Lint.", root="kits/tools/skills"), copy)
    assert resolve_base("lint").landing == "overlay"
    ak.skill("lint", "My own.")
    assert (resolve_base("lint").landing, resolve_base("lint").folder) == ("in_place", copy)


@pytest.mark.parametrize(
    "draft", [NOTE, {"delete.txt": "references/old.md"}, {"files/run.sh": "x"}]
)
def test_a_rollback_follows_a_project_that_was_moved(ak, monkeypatch, draft):
    scene = Scene(ak, "own")
    original = read_tree(scene.folder)
    name = scene.apply(draft)
    moved = move_project(ak)
    monkeypatch.chdir(ak.home)
    assert failure(roll_back, name) == ("evolve.apply_conflict", 6)
    monkeypatch.chdir(moved)
    roll_back(name)
    assert read_tree(".claude/skills/ship") == original


def test_a_rollback_leaves_the_namesake_of_a_skill_that_is_gone(ak):
    scene = Scene(ak, "own")
    name = scene.apply(NOTE)
    shutil.rmtree(scene.folder)
    ak.skill("ship", "Another.")
    assert failure(roll_back, name) == ("evolve.apply_conflict", 6)
