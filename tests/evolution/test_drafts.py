"""Starting a draft, and reading it back after the Skill has changed."""

import shlex

import pytest

from agentkit import AkError, start_draft
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.proposals import propose_change
from tests.evolution.scene import EVIDENCE, Scene, failure

INVALID = ("evolve.candidate_invalid", 2)


@pytest.fixture
def scene(ak):
    return Scene(ak, "own")


@pytest.fixture
def draft(scene):
    return start_draft("ship", "~/draft").dir


def changed(draft, skill="ship"):
    candidate = propose_change(resolve_base(skill), str(draft), EVIDENCE, dry_run=True).candidate
    return [(file.path, file.lines_added, file.lines_removed) for file in candidate.diff]


def test_a_new_draft_holds_the_skill_and_changes_nothing_yet(ak, scene, draft):
    assert (ak.home / "draft/files/SKILL.md").read_text() == (scene.folder / "SKILL.md").read_text()
    assert failure(changed, draft) == INVALID
    ak.write(draft / "files/references/old.md", "New.\n")
    assert changed(draft) == [("references/old.md", 1, 1)]
    assert failure(start_draft, "ship", draft) == ("conflict", 6)
    assert failure(start_draft, "ship", scene.folder / "draft") == ("validation_failed", 2)
    assert failure(start_draft, "nothing", "other") == ("evolve.base_unresolved", 5)


def test_the_next_command_names_the_folder_as_a_shell_needs_it(ak, scene):
    folder = ak.home / "my draft"
    assert shlex.split(ak("skills", "draft", "ship", folder).stdout)[-1] == str(folder)


@pytest.mark.parametrize("chosen", ["--session all", "--session 11111111@4 --session 22222222"])
def test_the_next_command_keeps_the_sessions_that_the_user_chose(ak, scene, chosen):
    words = chosen.split() if "@" in chosen else []
    assert chosen in " ".join(shlex.split(ak("skills", "draft", "ship", "d", *words).stdout))


def test_copies_that_were_left_alone_undo_no_later_edit(ak, scene, draft):
    ak.write(scene.folder / "references/steps.md", "Edited later.\n")
    ak.write(scene.folder / "run.sh", "false\n")
    (scene.folder / "references/old.md").unlink()
    ak.write(draft / "files/note.md", "A note.\n")
    ak.write(draft / "modes.txt", "100644 run.sh\n")
    assert changed(draft) == [("note.md", 1, 0), ("run.sh", 0, 0)]


@pytest.mark.parametrize(
    ("entry", "content", "path", "later"),
    [
        ("files/run.sh", "false\n", "run.sh", "mine\n"),
        ("files/run.sh", "false\n", "run.sh", None),
        ("files/new.md", "New.\n", "new.md", "mine\n"),
        ("delete.txt", "run.sh\n", "run.sh", "mine\n"),
    ],
)
def test_an_edit_that_would_undo_a_later_one_is_refused(
    ak, scene, draft, entry, content, path, later
):
    ak.write(draft / entry, content)
    ak.write(scene.folder / path, later) if later else (scene.folder / path).unlink()
    with pytest.raises(AkError, match=f"would undo a change made to {path}"):
        changed(draft)


@pytest.mark.parametrize("name", [" run.sh", "a\u2028b.md"])
@pytest.mark.posix("Windows keeps no mode bits")
def test_a_name_that_a_list_cannot_hold_is_never_taken_for_another(ak, scene, name):
    ak.write(scene.folder / name, "true\n")
    copy = start_draft("ship", "~/draft").dir / "files" / name
    for edit in (lambda: copy.chmod(0o755), copy.unlink):
        edit()
        with pytest.raises(AkError, match="white space"):
            changed(ak.home / "draft")


def test_a_draft_does_not_overwrite_another_skill(ak, draft):
    ak.write(draft / "files/note.md", "A note.\n")
    with pytest.raises(AkError, match="is one of ship, not of translate"):
        changed(draft, "translate")
    ak.write(draft / "origin.json", "[]")
    assert failure(changed, draft) == INVALID


@pytest.mark.parametrize("link", ["files", "files/secret.md", "delete.txt"])
def test_a_draft_cannot_reach_outside_itself(ak, scene, link):
    outside = ak.write(ak.folder / "outside/SKILL.md", "run.sh\n")
    path = ak.folder / "draft" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(outside.parent if link == "files" else outside)
    assert failure(changed, ak.folder / "draft") == INVALID


def test_a_skill_at_the_limit_can_be_drafted_and_may_not_grow(ak, scene, monkeypatch):
    monkeypatch.setattr("agentkit.core.catalog.tree.MAX_FILES", len(resolve_base("ship").tree))
    draft = start_draft("ship", "~/draft").dir
    ak.write(draft / "files/references/old.md", "New.\n")
    assert changed(draft) == [("references/old.md", 1, 1)]
    ak.write(draft / "files/note.md", "One too many.\n")
    assert failure(changed, draft) == INVALID
