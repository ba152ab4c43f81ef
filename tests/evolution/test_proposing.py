"""A plugin's way to a candidate: edited texts, with no draft's folder and no session."""

from contextlib import suppress

import pytest

from agentkit import (
    AkError,
    apply_candidate,
    get_candidate,
    propose_change,
    resolve_base,
    review_candidate,
    roll_back,
)
from agentkit.sdk.terminal import Terminal
from tests.evolution.scene import KINDS, Scene, approve, failure, snapshot
from tests.evolution.user import repository


class Answering(Terminal):
    """A user who gives these answers in turn."""

    def __init__(self, *answers):
        self.answers = list(answers)

    def ask(self, question, answers, default):
        assert self.answers[0] in answers
        return self.answers.pop(0)


def with_line(base, line):
    return {"SKILL.md": base.files["SKILL.md"].text + line}


@pytest.mark.parametrize("kind", KINDS)
def test_edited_texts_are_shown_applied_installed_and_undone(ak, kind, capsys):
    scene = Scene(ak, kind)
    before = scene.skills()
    base = resolve_base(scene.ref)
    edits = with_line(base, "Tag it.\n") | {"references/old.md": None, "new.md": b"New.\n"}
    name = propose_change(base, edits).candidate.short_id
    assert review_candidate(name, Answering("n")) == "declined"
    assert scene.skills() == before
    assert review_candidate(name, Answering("y")) == "applied"
    shown = capsys.readouterr().out
    assert "+Tag it." in shown and f"rollback {name}" in shown
    assert (scene.installed / "SKILL.md").read_text().endswith("Tag it.\n")
    assert (scene.installed / "new.md").exists()
    assert not (scene.installed / "references/old.md").exists()
    roll_back(name)
    scene.install()
    assert scene.skills() == before


def test_a_change_to_a_text_that_was_since_edited_is_not_applied(ak):
    file = ak.skill("ship", "Publish builds.") / "SKILL.md"
    base = resolve_base("ship")
    file.write_text(file.read_text() + "Later.\n")
    name = propose_change(base, with_line(base, "Tag it.\n")).candidate.short_id
    assert failure(apply_candidate, name) == ("evolve.base_changed", 6)


def test_a_file_keeps_its_line_endings(ak):
    file = ak.skill("ship", "Publish builds.", "Build.\n") / "SKILL.md"
    text = file.read_text()
    file.write_bytes(text.replace("\n", "\r\n").encode())
    approve(propose_change(resolve_base("ship"), {"SKILL.md": text + "Tag.\n"}).candidate.short_id)
    assert file.read_bytes() == (text + "Tag.\n").replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    "edits",
    [
        {},
        {"../other/SKILL.md": "x"},
        {"/etc/x": "x"},
        {"a\\b.md": "x"},
        {"nul.md": "x"},
        {"skill.md": "x"},
        {".env": "x"},
        {".env": None},
        {"absent.md": None},
        {"a.md": "\ud800"},
    ],
)
def test_bad_edits_are_refused_with_nothing_written(ak, edits):
    ak.write(ak.skill("ship", "Publish builds.") / ".env", "A=1\n")
    before = snapshot(ak)
    assert failure(propose_change, resolve_base("ship"), edits) == ("evolve.candidate_invalid", 2)
    assert snapshot(ak) == before


def test_a_blocked_change_is_not_even_offered(ak):
    ak.skill("ship", "Publish builds.")
    name = propose_change(resolve_base("ship"), {"SKILL.md": "Gone.\n"}).candidate.short_id
    assert review_candidate(name, Answering()) == "declined"
    assert review_candidate(name, Answering("e"), can_edit=True) == "edit"


@pytest.mark.parametrize("name", ["ship", "add", "deadbeef"])
def test_a_rollback_by_name_never_reaches_another_projects_namesake(ak, name):
    other = repository(ak, "other")
    files = {}
    for project in (ak.project, other):
        files[project] = ak.skill(name, "Publish.", root=project / ".claude/skills") / "SKILL.md"
        base = resolve_base(name, cwd=project)
        approve(propose_change(base, with_line(base, "Tag it.\n")).candidate.short_id)
    roll_back(name)
    assert failure(roll_back, name) == ("evolve.candidate_not_found", 5)
    assert ["Tag it" in file.read_text() for file in files.values()] == [False, True]


def test_a_rollback_by_name_asks_which_of_two_skills_is_meant(ak):
    for runtime, root in [("claude-code", ".claude/skills"), ("codex", ".agents/skills")]:
        ak.skill("ship", "Publish.", root=root)
        base = resolve_base("ship", runtime=runtime)
        approve(propose_change(base, with_line(base, "Tag it.\n")).candidate.short_id)
    assert failure(roll_back, "ship") == ("skill.alias_collision", 6)


@pytest.mark.parametrize("name", ["ops:ship", "ship", "my-ship"])
def test_a_fork_is_rolled_back_by_any_of_its_names(ak, name):
    scene = Scene(ak, "plugin")
    applied = scene.apply(scene.fix())
    assert roll_back(name).candidate_id == applied


def test_a_change_to_several_files_is_whole_though_one_is_held_open(ak):
    """Windows refuses to replace an open file, and other systems do not mind."""
    scene = Scene(ak, "own")
    name = scene.record(scene.overhaul()).candidate_id
    before = scene.skills()
    with (scene.folder / "SKILL.md").open("rb"), suppress(AkError):
        approve(name)
        roll_back(name)
    assert scene.skills() == before
    assert get_candidate(name).apply.state in ("not_applied", "rolled_back")


def test_the_review_says_what_a_fork_will_not_stand_in_for(ak, capsys):
    scene = Scene(ak, "plugin")
    ak.skill("release", "Cut a release.", "First use the ops:ship skill.\n")
    base = resolve_base(scene.ref)
    (warning,) = base.warnings
    review_candidate(scene.record(scene.fix()).short_id, Answering("n"))
    assert warning.message in " ".join(capsys.readouterr().out.split())


def test_a_rollback_by_name_stays_in_its_own_worktree(ak):
    worktree = ak.folder / "worktree"
    ak.write(worktree / ".git", f"gitdir: {ak.project / '.git/worktrees/w'}\n")
    ak.write(ak.project / ".git/worktrees/w/commondir", "../..\n")
    ak.write(ak.project / ".git/worktrees/w/gitdir", f"{worktree / '.git'}\n")
    files = []
    for checkout in (ak.project, worktree):
        files.append(ak.skill("ship", "Publish.", root=checkout / ".claude/skills") / "SKILL.md")
        base = resolve_base("ship", cwd=checkout)
        assert base.project == ak.project
        approve(propose_change(base, with_line(base, "Tag it.\n")).candidate.short_id)
    roll_back("ship")
    assert ["Tag it" in file.read_text() for file in files] == [False, True]
