"""`ak skills kit`."""

import shutil

import pytest

from agentkit import apply_kit, kit_status, roll_back
from agentkit.core.catalog.tree import read_tree
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.store import state_path
from agentkit.sdk.system import HAS_MODE_BITS
from tests.evolution.scene import AFTER, Scene, approve, failure, snapshot
from tests.evolution.user import move_project


@pytest.fixture
def scene(ak):
    return Scene(ak, "kit")


def test_status_answers_the_probe_and_writes_nothing(ak):
    run = ak("skills", "kit", "status", "--json")
    assert (run.exit_code, run.data["kits"], ak.files()) == (0, [], {})
    off = ak("skills", "kit", "status", "--json", env={"AGENTKIT_SKILL_OVERLAYS": "0"})
    assert off.exit_code == 2


def test_an_unedited_copy_is_taken_over_where_it_wins_and_comes_back(ak, scene):
    copy = shutil.copytree(scene.folder, ak.claude_home / "skills/ak-ship")
    before = scene.skills()
    name = scene.apply(scene.overhaul())
    assert scene.install().plan.scope == "global"
    assert AFTER in (copy / "SKILL.md").read_text()
    assert not (copy / "references/old.md").exists()
    if HAS_MODE_BITS:
        assert {path.stat().st_mode & 0o777 for path in copy.rglob("*.*")} == {0o640, 0o644}
    again = apply_kit("mine").plan
    assert (again.changed, again.lock_generation) == (False, 1)

    second = scene.apply({"delete.txt": "references/new/deep.md", "files/b.md": "b\n"})
    assert [i.current for i in kit_status().kits[0].scopes] == [False]
    scene.install()
    roll_back(second)
    assert roll_back(name).next == ("ak skills kit apply mine",)
    assert scene.install().plan.targets[0].action == "restore"
    assert scene.skills() == before
    assert kit_status().kits == ()


@pytest.mark.posix("Windows keeps no mode bits")
def test_a_script_that_the_kit_does_not_change_can_still_be_run(ak, scene):
    copy = shutil.copytree(scene.folder, ak.claude_home / "skills/ak-ship")
    scene.apply(scene.fix())
    assert scene.install().plan.warnings == ()
    assert (copy / "run.sh").stat().st_mode & 0o777 == 0o750


@pytest.mark.posix("Windows keeps no mode bits")
def test_the_users_chmod_of_an_installed_file_is_kept(ak, scene):
    name, script = scene.apply(scene.fix()), ak.project / ".claude/skills/ak-ship/SKILL.md"
    scene.install()
    script.chmod(0o755)
    assert not apply_kit("mine").plan.changed
    second = scene.apply({"files/b.md": "b\n"})
    scene.install()
    assert script.stat().st_mode & 0o777 == 0o755
    roll_back(second)
    roll_back(name)
    scene.install()
    assert not script.parent.exists()


@pytest.mark.parametrize("kind", ["kit", "shared"])
@pytest.mark.parametrize("updated", [False, True])
def test_an_installed_copy_is_followed_when_its_project_moves(ak, kind, updated):
    scene = Scene(ak, kind)
    name = scene.apply(scene.fix())
    scene.install()
    moved = move_project(ak)
    assert kit_status().kits[0].scopes[0].folder == moved / ".claude/skills" / scene.changed
    if updated:
        second = scene.apply({"files/b.md": "b\n"}, scene.changed)
        assert scene.install().plan.targets[0].action == "update"
        roll_back(second)
    roll_back(name)
    scene.install()
    assert not (moved / ".claude").exists()
    assert list(state_path("installed").iterdir()) == []


def test_a_copy_that_was_taken_over_comes_back_in_a_home_that_moved(ak, monkeypatch, scene):
    shutil.copytree(scene.folder, ak.claude_home / "skills/ak-ship")
    name = scene.apply(scene.overhaul())
    scene.install()
    moved = ak.home.rename(ak.folder / "moved")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(moved))
    roll_back(name)
    scene.install()
    assert read_tree(ak.folder / "moved/.claude/skills/ak-ship") == read_tree(scene.folder)


def test_a_copy_that_was_deleted_is_not_listed(ak, scene):
    scene.apply(scene.fix())
    shutil.rmtree(scene.install().plan.targets[0].folder)
    assert kit_status().kits[0].scopes == ()


def test_a_copy_that_an_installer_renewed_is_taken_over_again(ak, scene):
    scene.apply(scene.fix())
    copy = scene.install().plan.targets[0].folder
    shutil.copytree(scene.folder, copy, dirs_exist_ok=True)
    scene.install()
    assert AFTER in (copy / "SKILL.md").read_text()


def test_an_edit_to_an_installed_file_is_accepted_once_the_kit_has_it(ak, scene):
    first = scene.apply(scene.fix())
    copy = scene.install().plan.targets[0].folder
    ak.write(copy / "references/old.md", "Mine.\n")
    second = scene.apply({"files/references/old.md": "Mine.\n"})
    scene.install()
    roll_back(second)
    roll_back(first)
    scene.install()
    assert not copy.exists()


def test_a_user_wide_namesake_is_left_alone_with_a_warning(ak, scene):
    theirs = ak.skill("ak-ship", "Another.") / "SKILL.md"
    scene.apply(scene.fix())
    assert "kit.shadowed" in [w.code for w in scene.install().plan.warnings]
    assert AFTER in (ak.project / ".claude/skills/ak-ship/SKILL.md").read_text()
    assert AFTER not in theirs.read_text()


@pytest.mark.parametrize("edited", ["SKILL.md", "mine.md"])
def test_an_edited_copy_is_not_taken_over(ak, scene, edited):
    copy = shutil.copytree(scene.folder, ak.project / ".claude/skills/ak-ship")
    scene.apply(scene.fix())
    ak.write(copy / edited, "mine\n")
    before = snapshot(ak)
    assert failure(apply_kit, "mine") == ("kit.alias_taken", 6)
    assert snapshot(ak) == before


def test_an_edit_to_an_installed_file_stops_updates_and_removal(ak, scene):
    name = scene.apply(scene.fix())
    scene.install()
    mine = ak.write(".claude/skills/ak-ship/SKILL.md", "mine\n")
    assert failure(apply_kit, "mine") == ("evolve.apply_conflict", 6)
    roll_back(name)
    assert failure(apply_kit, "mine") == ("evolve.apply_conflict", 6)
    assert mine.read_text() == "mine\n"
    mine.parent.rename(ak.folder / "aside")
    apply_kit("mine")
    assert kit_status().kits == ()


def test_a_users_own_file_in_an_installed_folder_is_kept(ak, scene):
    scene.apply(scene.fix())
    scene.install()
    mine = ak.write(".claude/skills/ak-ship/b.md", "mine\n")
    assert not apply_kit("mine").plan.changed
    scene.apply({"files/b.md": "b\n"})
    assert failure(apply_kit, "mine") == ("evolve.apply_conflict", 6)
    assert mine.read_text() == "mine\n"


def test_a_fork_never_replaces_a_skill_of_its_name(ak):
    scene = Scene(ak, "shared")
    scene.apply(scene.fix())
    ak.skill("ship", "Mine.", root=".claude/skills")
    assert failure(apply_kit, "mine") == ("kit.alias_taken", 6)
    assert resolve_base("ship").landing == "in_place"


def test_a_fork_that_was_rolled_back_keeps_its_alias_and_is_no_base(ak):
    scene = Scene(ak, "shared")
    name = scene.apply(scene.fix())
    scene.install()
    roll_back(name)
    assert failure(resolve_base, "ship") == ("evolve.base_unresolved", 5)
    assert approve(name).alias == "ship"


@pytest.mark.posix("Wine cannot remove a link to a folder")
def test_nothing_is_written_through_a_link(ak, scene):
    scene.apply(scene.fix())
    outside = ak.folder / "outside"
    outside.mkdir()
    (ak.project / ".claude").symlink_to(outside)
    assert failure(apply_kit, "mine") == ("kit.root_unsafe", 7)
    (ak.project / ".claude").unlink()
    (ak.project / ".claude/skills").mkdir(parents=True)
    (ak.project / ".claude/skills/ak-ship").symlink_to(outside)
    assert failure(apply_kit, "mine") == ("kit.alias_taken", 6)
    assert list(outside.iterdir()) == []


def test_a_changed_script_needs_the_token_of_a_dry_run(ak, scene):
    scene.apply({"files/run.sh": "false\n"})
    before = ak.files()
    command = ("skills", "kit", "apply", "mine", "--runtime", "claude-code", "--json")
    plan = ak(*command, "--dry-run", "--kits-dir", "kits").data
    assert (plan["status"], plan["findings"][0]["path"]) == ("needs-review", "ak-ship/run.sh")
    assert failure(apply_kit, "mine") == ("kit.approval_required", 6)
    assert failure(apply_kit, "mine", plan="sha256:0") == ("kit.approval_required", 6)
    assert ak.files() == before
    assert ak(*command, "--plan", plan["planToken"]).data["plan"]["applied"]
    assert (ak.project / ".claude/skills/ak-ship/run.sh").read_text() == "false\n"


@pytest.mark.parametrize(
    "damaged", ["personal-kit.yaml", "foundations/ak-ship/run.sh", "overlays/ak-ship/delete.txt"]
)
def test_a_damaged_kit_is_listed_as_invalid_and_never_installed(ak, scene, damaged):
    scene.apply(scene.fix())
    ak.write(ak.agentkit_home / "kits/personal/mine" / damaged, "[")
    assert [(k.status, k.error_code) for k in kit_status().kits] == [("invalid", "kit.invalid")]
    assert failure(apply_kit, "mine") == ("kit.invalid", 1)
    assert resolve_base("translate").landing == "in_place"


def test_an_unknown_kit_is_not_found():
    assert failure(apply_kit, "mine") == ("kit.not_found", 5)


@pytest.mark.parametrize("word", ["on", "no"])
def test_a_name_that_yaml_takes_for_a_boolean_stays_a_name(ak, scene, word):
    ak.write(f"kits/{word}/kit.yaml", 'version: "1:30"\n')
    ak.skill(word, "Switch things.", root=f"kits/{word}/skills")
    scene.apply({"files/b.md": "b\n"}, word)
    scene.apply(scene.fix())  # writes the manifest again
    (kit,) = kit_status().kits
    assert [skill.alias for skill in kit.skills] == ["ak-ship", word]
    assert (kit.foundations[1].kit, kit.foundations[1].version) == (word, "1:30")


@pytest.mark.parametrize("kind", ["kit", "shared", "plugin", "installer", "plugin in a root"])
def test_status_tells_of_an_update_wherever_the_original_lies(ak, kind):
    scene = Scene(ak, kind.split()[0])
    ref, folder = scene.ref, scene.folder
    if kind == "plugin in a root":
        plugin = ak.claude_home / "skills/docs"
        ak.write(plugin / ".claude-plugin/plugin.json", '{"name": "docs"}')
        ref, folder = "docs:write", ak.skill("write", "Write.", root=plugin / "skills")
    scene.apply({"files/b.md": "b\n"}, ref)
    scene.install()
    assert kit_status().kits[0].warnings == ()
    ak.write(folder / "new.md", "Updated.\n")
    assert [w.code for w in kit_status().kits[0].warnings] == ["kit.foundation_moved"]


def test_a_checkout_with_crlf_is_no_edit_to_a_kit_or_to_its_copy(ak):
    scene = Scene(ak, "kit")
    name = scene.apply(scene.fix())
    scene.install()
    before = kit_status().kits[0].skills
    for folder in (ak.agentkit_home / "kits", scene.installed):
        for file in (path for path in folder.rglob("*") if path.is_file()):
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert kit_status().kits[0].skills == before
    roll_back(name)
    scene.install()
    assert not scene.installed.exists()
