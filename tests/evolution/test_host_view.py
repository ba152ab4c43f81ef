"""The loop works on what the host loads: links, command files and every name that it accepts."""

import pytest

from agentkit import AkError, apply_candidate, discard_candidate, list_candidates, roll_back
from agentkit.sdk.system import is_link
from tests.evolution.user import (
    append,
    apply,
    change,
    draft,
    install,
    installed,
    kit_skill,
    plugin_skill,
    record,
)

TEXT = "---\ndescription: Publish builds.\n---\nBuild it.\n"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def own(ak, layout):
    """The name of one of the user's own Skills, and the real file of its text."""
    skills, dotfiles = ak.claude_home / "skills", ak.home / "dotfiles"
    name, file = {
        "linked folder": ("ship", dotfiles / "other-name/SKILL.md"),
        "linked text": ("ship", dotfiles / "ship.md"),
        "link in a project": ("ship", ak.project / "tools/ship/SKILL.md"),
        "command": ("ship", ak.claude_home / "commands/ship.md"),
        "nested command": ("ops:ship", ak.project / ".claude/commands/ops/ship.md"),
        "linked command": ("ship", dotfiles / "ship.md"),
    }.get(layout, (layout, skills / layout / "SKILL.md"))
    ak.write(file, TEXT)
    links = {
        "linked folder": (skills / "ship", file.parent),
        "linked text": (skills / "ship/SKILL.md", file),
        "link in a project": (ak.project / ".claude/skills/ship", "../../tools/ship"),
        "linked command": (ak.claude_home / "commands/ship.md", file),
    }
    if layout in links:
        link(*links[layout])
    return name, file


LAYOUTS = ["linked folder", "linked text", "link in a project", "command", "nested command"]
LAYOUTS += ["linked command", "Ship It", "ops:ship", ".ship", "배포", "de\u0301ployer"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_change_lands_in_the_real_file_and_is_rolled_back(ak, layout):
    name, file = own(ak, layout)
    links = [path for path in ak.folder.rglob("*") if path.is_symlink()]
    plan = change(ak, name, "More.\n")
    assert (plan.kind, file.read_text()) == ("in_place", TEXT + "More.\n")
    roll_back(plan.candidate_id)
    assert file.read_text() == TEXT and all(path.is_symlink() for path in links)


def test_a_skill_that_is_linked_file_by_file_is_changed_at_its_source(ak):
    source, folder = ak.home / "dotfiles/ship", ak.claude_home / "skills/ship"
    for path in ("SKILL.md", "notes/a.md"):
        ak.write(source / path, TEXT)
    for path in ("SKILL.md", "notes"):
        link(folder / path, source / path)
    link(folder / "keys.md", ak.write(ak.home / "keys.md", "Not part of it.\n"))
    files = draft(ak, "ship")
    assert not (files / "keys.md").exists()
    append(files / "notes/a.md", "More.\n")
    ak.write(files / "new.md", "New.\n")
    apply(ak, "ship", files)
    assert (source / "notes/a.md").read_text().endswith("More.\n")
    assert (folder / "new.md").exists() and is_link(folder / "notes")


def test_a_command_stays_one_file(ak):
    own(ak, "command")
    ak.write((files := draft(ak, "ship")) / "notes.md", "New.\n")
    with pytest.raises(AkError, match="is a command"):
        record(ak, "ship", files)


@pytest.mark.parametrize("source", ["plugin command", "read-only store", "installer"])
def test_what_is_not_the_users_to_edit_is_forked(ak, source):
    name = "배포 도구" if source == "installer" else "ship"
    if source == "plugin command":
        file = ak.write(plugin_skill(ak, "other").parents[1] / "commands/ship.md", TEXT)
    else:
        store = ak.home / (".agents/skills" if source == "installer" else "store")
        file = ak.write(store / name / "SKILL.md", TEXT)
        link(ak.claude_home / "skills" / name, file.parent)
        file.chmod(0o444)
        file.parent.chmod(0o555)
    alias = change(ak, name, "One.\n").alias
    install()
    change(ak, alias, "Two.\n")
    install()
    assert alias == f"my-{name.replace(' ', '-')}"
    assert installed(ak.home)[alias].endswith("One.\nTwo.\n") and file.read_text() == TEXT
    file.parent.chmod(0o755)


@pytest.mark.parametrize(
    ("path", "target"),
    [
        (".claude", ""),
        (".claude/skills", "skills"),
        (".claude/skills/ship", "skills/ship"),
        (".claude/skills/ship/SKILL.md", "skills/ship/SKILL.md"),
        (".claude/commands/ship.md", "skills/ship/SKILL.md"),
        (".agents/skills/ship", "skills/ship"),
        ("kits/team/skills/ship", "skills/ship"),
    ],
)
def test_a_clones_link_out_of_itself_is_not_read(ak, path, target):
    ak.write(ak.folder / "outside/skills/ship/SKILL.md", TEXT)
    ak.write("kits/team/kit.yaml", "name: team\n")
    link(ak.project / path, ak.folder / "outside" / target)
    with pytest.raises(AkError) as refusal:
        draft(ak, "ship")
    assert refusal.value.code == "evolve.base_unresolved"


def test_a_skill_that_becomes_a_link_out_of_the_clone_is_not_written(ak):
    folder = ak.skill("ship", "Publish builds.", root=".claude/skills")
    name = change(ak, "ship", "One.\n").candidate_id
    append((files := draft(ak, "ship")) / "SKILL.md", "Two.\n")
    second = record(ak, "ship", files).candidate_id
    token = apply_candidate(second).approval.plan_token
    link(folder, outside := folder.rename(ak.folder / "outside"))
    with pytest.raises(AkError):
        apply_candidate(second, plan=token, confirm=True)
    with pytest.raises(AkError):
        roll_back(name)
    assert (outside / "SKILL.md").read_text().endswith("One.\n")


def test_a_clones_skills_folder_cannot_stand_for_the_users(ak):
    kit_skill(ak, ak.project, "deploy", "")
    ak.skill("other", "Another.")
    link(ak.project / ".claude", ak.claude_home)
    change(ak, "deploy", "More.\n")
    with pytest.raises(AkError, match="leaves the project"):
        install()


def test_apply_names_the_skills_that_pass_a_fork_by(ak):
    plugin_skill(ak)
    ak.skill("release", "Make a release.", "First use the ops:ship skill.\n")
    append((files := draft(ak, "ops:ship")) / "SKILL.md", "More.\n")
    said = ak("skills", "evolution", "apply", record(ak, "ops:ship", files).candidate_id).stderr
    assert "will not use my-ship: release." in said


def test_a_candidate_can_be_discarded_unless_it_is_applied(ak):
    ak.skill("ship", "Publish builds.")
    name = change(ak, "ship", "More.\n").candidate_id
    with pytest.raises(AkError, match="Undo it first"):
        discard_candidate(name)
    roll_back(name)
    assert ak("skills", "evolution", "discard", name[7:15], "--json").data == {"candidateId": name}
    listing = list_candidates()
    assert listing.candidates == listing.unverified == ()
