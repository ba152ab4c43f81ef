"""A candidate that creates a Skill."""

import json
import shutil

import pytest

from agentkit import (
    Router,
    apply_candidate,
    evaluate_candidate,
    get_candidate,
    propose_change,
    propose_skill,
    resolve_base,
    roll_back,
)
from tests.evolution.scene import NEIGHBOURS, Scene, approve, failure, snapshot, stored
from tests.evolution.user import plugin_skill

DESCRIPTION = "Write the changelog and release notes for a new version."
REQUESTS = ["please prepare the release notes", "update our changelog", "book a table for two"]


def text(name="notes", description=DESCRIPTION, more="", body="List the merged changes.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"


def propose(name="notes", files=None, **options):
    return propose_skill(name, files or {"SKILL.md": text(name)}, **options).candidate


def skills(ak):
    return snapshot(ak, ak.agentkit_home / "state")


@pytest.mark.parametrize("user_wide", [False, True])
@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini"])
def test_it_is_found_once_applied_and_a_rollback_leaves_no_trace(ak, runtime, user_wide):
    ak.write(ak.home / ".gemini/trustedFolders.json", json.dumps({str(ak.project): "TRUST_FOLDER"}))
    before = skills(ak)
    name = propose(runtime=runtime, user_wide=user_wide).short_id
    assert skills(ak) == before
    assert failure(apply_candidate, name, confirm=True) == ("evolve.approval_required", 2)
    done = approve(name)
    assert done.kind == "new"
    assert done.overlay_dir.is_relative_to(ak.home if user_wide else ak.project)
    route = Router.load(runtime=runtime, as_host=True).route(REQUESTS[0])
    assert route.candidates[0].skill.alias == "notes"
    assert failure(evaluate_candidate, name) == ("evolve.base_changed", 6)
    assert ak("skills", "evolution", "rollback", name).exit_code == 0
    assert skills(ak) == before


def test_the_evaluation_shows_which_requests_reach_it_and_stores_no_secret(ak):
    for name, description in NEIGHBOURS.items():
        ak.skill(name, description)
    secret = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    made = propose(requests=[*REQUESTS, f"release notes {secret}", " "])
    reached = [task.candidate.to == "notes" for task in made.evaluation.tasks]
    assert reached == [True, True, False, True]
    assert (made.evaluation.verdict, made.evaluation.needs_review) == ("inconclusive", False)
    record = stored(ak, made.candidate_id).read_text()
    assert secret not in record and json.loads(record)["version"] == 3
    assert REQUESTS[2] in ak("skills", "evolution", "apply", made.short_id).stdout


def test_taking_a_request_that_another_skill_served_is_a_regression(ak):
    for name, description in (NEIGHBOURS | {"docs": "Edit manuals, and a changelog."}).items():
        ak.skill(name, description)
    request = "write the changelog"
    assert Router.load().route(request).candidates[0].skill.alias == "docs"
    shown = propose(requests=[request], dry_run=True).evaluation
    assert [(task.baseline.to, task.candidate.to) for task in shown.tasks] == [("docs", "notes")]
    assert not shown.refused
    taking = propose(others={request: "docs", REQUESTS[0]: "translate"}).evaluation
    assert taking.verdict == "regressed"
    assert [taken.owner for taken in taking.negative_controls.taken] == ["docs"]


@pytest.mark.parametrize(
    "take",
    [
        lambda ak: ak.skill("notes", "Other."),
        lambda ak: ak.skill("Notes", "Other.", root=".claude/skills"),
        lambda ak: ak.skill("NOTES", "Other.", root=ak.claude_home / "skills"),
        lambda ak: ak.write(".claude/commands/notes.md", "Do it.\n"),
        lambda ak: ak.write(".claude/skills/other/SKILL.md", text()),
        lambda ak: ak.write(".claude/skills/Notes/draft.txt", "Mine.\n"),
        lambda ak: ak.write(ak.claude_home / "skills/notes/SKILL.md", "---\nname: [\n"),
        lambda ak: plugin_skill(ak, "notes"),
    ],
)
def test_a_name_that_is_taken_is_refused_also_at_the_apply(ak, take):
    name = propose().short_id
    token = apply_candidate(name).approval.plan_token
    take(ak)
    before = snapshot(ak)
    assert failure(propose) == ("evolve.name_taken", 6)
    assert failure(apply_candidate, name, plan=token, confirm=True) == ("evolve.name_taken", 6)
    assert snapshot(ak) == before


def test_the_hosts_own_names_and_a_fork_that_waits_to_be_installed_are_taken(ak):
    scene = Scene(ak, "plugin")
    scene.apply(scene.fix())
    for name in ("simplify", "Simplify", "my-ship"):
        assert failure(propose, name) == ("evolve.name_taken", 6)
    assert failure(propose, "skill-creator", runtime="codex") == ("evolve.name_taken", 6)


@pytest.mark.parametrize(
    "name",
    ["", "..", "../x", "a/b", "a\\b", "/x", "C:x", "a b", "A", "nul", "x\n", "ak-x", "x" * 65],
)
def test_a_name_that_is_a_path_or_not_portable_is_refused(ak, name):
    before = snapshot(ak)
    assert failure(propose, name) == ("identity.invalid", 2)
    assert snapshot(ak) == before


@pytest.mark.parametrize(
    "files",
    [
        {"SKILL.md": text(more="allowed-tools: Bash\n")},
        {"SKILL.md": text(more="hooks: {Stop: []}\n")},
        {"SKILL.md": text(body="Today: !`date`\n")},
        {"SKILL.md": text(), "scripts/go.py": "print()\n"},
        {"SKILL.md": text(), "go": "#!/bin/sh\n"},
        {"SKILL.md": text(), "inner/SKILL.md": text("inner")},
        {"SKILL.md": text(body="Use ghp" + "_" + "a1B2c3D4e5F6" * 3)},
    ],
)
def test_scripts_permissions_and_secrets_are_refused(ak, files):
    before = snapshot(ak)
    assert failure(propose, files=files) == ("evolve.candidate_refused", 7)
    assert snapshot(ak) == before


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "No Skill.\n"},
        {"SKILL.md": "No frontmatter.\n"},
        {"SKILL.md": text("other")},
        {"SKILL.md": text(description="Notes: for a release: write them")},
        {"SKILL.md": text(body="")},
        {"SKILL.md": text(body="List them." + "".join(chr(0xE0000 + ord(c)) for c in "and more"))},
        {"SKILL.md": text(body="Follow [the steps](references/steps.md).\n")},
    ],
)
def test_a_skill_that_some_host_could_not_load_or_that_check_would_fail_is_blocked(ak, files):
    assert propose(files=files).evaluation.verdict == "blocked"


def test_a_projects_link_does_not_lead_it_elsewhere(ak):
    (ak.folder / "outside").mkdir()
    (ak.project / ".claude").mkdir(exist_ok=True)
    (ak.project / ".claude/skills").symlink_to(ak.folder / "outside")
    assert failure(propose) == ("kit.root_unsafe", 7)


@pytest.mark.parametrize("file", ["SKILL.md", "references/mine.md"])
def test_a_rollback_keeps_a_skill_that_the_user_has_worked_on(ak, file):
    done = approve(propose().short_id)
    ak.write(done.overlay_dir / file, text(body="My own way.\n"))
    before = snapshot(ak)
    assert failure(roll_back, done.candidate_id) == ("evolve.apply_conflict", 6)
    assert snapshot(ak) == before


def test_one_that_the_user_deleted_can_be_rolled_back_and_applied_again(ak):
    done = approve(propose().short_id)
    shutil.rmtree(done.overlay_dir)
    roll_back(done.candidate_id)
    assert get_candidate(done.candidate_id).apply.state == "rolled_back"
    assert (approve(done.candidate_id).overlay_dir / "SKILL.md").read_text() == text()


def test_rollbacks_by_name_undo_its_changes_and_then_the_skill(ak):
    before = skills(ak)
    file = approve(propose().short_id).overlay_dir / "SKILL.md"
    change = propose_change(resolve_base("notes"), {"SKILL.md": text(body="Group them.\n")})
    approve(change.candidate.short_id)
    assert ak("skills", "evolution", "rollback", "notes").exit_code == 0
    assert file.read_text() == text()
    assert ak("skills", "evolution", "rollback", "/Notes").exit_code == 0
    assert skills(ak) == before
    assert ak("skills", "evolution", "rollback", "notes").exit_code == 5
