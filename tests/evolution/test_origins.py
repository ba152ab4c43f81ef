"""A change belongs where its Skill does."""

import shutil
import subprocess

import pytest

from agentkit import AkError, kit_status, list_candidates, roll_back
from tests.evolution.user import (
    append,
    apply,
    change,
    draft,
    install,
    installed,
    kit_skill,
    move_project,
    plugin_skill,
    record,
    repository,
)


@pytest.fixture
def other(ak):
    return repository(ak, "other")


@pytest.mark.parametrize("scope", [None, "project", "global"])
def test_a_kit_installs_no_other_projects_skill(ak, other, monkeypatch, scope):
    kit_skill(ak, ak.project, "secret-deploy", "Client A.\n")
    kit_skill(ak, other, "invoice", "Client B.\n")
    change(ak, "secret-deploy", "More.\n")
    monkeypatch.chdir(other)
    change(ak, "invoice", "More.\n")
    warnings = install(scope=scope).plan.warnings
    assert list(installed(other)) == ([] if scope == "global" else ["invoice"])
    assert [w.code for w in warnings] == ["kit.project_only"] * (scope == "global")
    assert installed(ak.home) == installed(ak.project) == {}


@pytest.mark.parametrize("name", ["deploy", "ak-deploy"])
@pytest.mark.parametrize("root", ["kits/team/skills", ".agents/skills"])
def test_namesakes_of_two_projects_are_two_skills(ak, other, monkeypatch, root, name):
    made = {}
    for project in (ak.project, other):
        monkeypatch.chdir(project)
        if root.startswith("kits"):
            ak.write(project / "kits/team/kit.yaml", "name: team\n")
        ak.skill(name, "Deploy.", f"Of {project.name}.\n", root=project / root)
        assert (draft(ak, name) / "SKILL.md").read_text().endswith(f"-\nOf {project.name}.\n")
        made[project] = change(ak, name, f"For {project.name}.\n")
        install()
    assert made[other].alias == made[ak.project].alias
    for project in (ak.project, other):
        monkeypatch.chdir(project)
        assert not install().plan.changed
        (text,) = installed(project).values()
        assert text.endswith(f"Of {project.name}.\nFor {project.name}.\n")
        assert (draft(ak, name) / "SKILL.md").read_text() == text
    assert [copy.current for copy in kit_status().kits[0].scopes] == [True, True]
    roll_back(made[ak.project].candidate_id)
    assert not install().plan.changed
    monkeypatch.chdir(ak.project)
    install()
    assert (len(installed(ak.project)), len(installed(other))) == (0, 1)


def test_the_same_edit_to_equal_skills_makes_a_candidate_for_each_project(ak, other, monkeypatch):
    for project in (ak.project, other):
        monkeypatch.chdir(project)
        kit_skill(ak, project, "deploy", "The same.\n")
        change(ak, "deploy", "More.\n")
        install()
        assert installed(project)["deploy"].endswith("The same.\nMore.\n")
    assert [event.project for event in list_candidates().history] == [ak.project, other]


def test_a_draft_is_not_taken_for_one_of_another_projects_namesake(ak, other, monkeypatch):
    kit_skill(ak, ak.project, "deploy", "Client A.\n")
    kit_skill(ak, other, "deploy", "Client B.\n")
    ak.write((files := draft(ak, "deploy")) / "hosts.md", "Client A's hosts.\n")
    monkeypatch.chdir(other)
    with pytest.raises(AkError, match="another project's deploy"):
        record(ak, "deploy", files)


@pytest.mark.parametrize("source", ["plugin", "installer", "kits"])
def test_a_user_wide_skills_change_is_installed_user_wide(ak, other, monkeypatch, source):
    if source == "plugin":
        plugin_skill(ak)
    elif source == "installer":
        ak.skill("ship", "Publish builds.", root=ak.home / ".agents/skills")
    else:
        kit_skill(ak, ak.home, "ship", "")
        monkeypatch.setenv("AGENTKIT_KITS_DIR", str(ak.home / "kits"))
    alias = change(ak, "ship", "Mine.\n").alias
    install()
    assert (list(installed(ak.home)), installed(ak.project)) == ([alias], {})
    monkeypatch.chdir(other)
    assert (draft(ak, "ship") / "SKILL.md").read_text().endswith("Mine.\n")


def test_a_project_that_was_asked_to_take_a_user_wide_change_keeps_it(ak):
    plugin_skill(ak)
    change(ak, "ops:ship", "One.\n")
    install(scope="project")
    change(ak, "ops:ship", "Two.\n")
    install()
    assert installed(ak.project)["my-ship"].endswith("One.\nTwo.\n")
    assert installed(ak.home) == {}


@pytest.mark.parametrize("how", ["installed", "enabled"])
def test_a_plugin_of_one_project_is_forked_into_that_project(ak, how):
    plugin_skill(
        ak, **{"scope": "project", "projectPath": str(ak.project)} if how == "installed" else {}
    )
    ak.write(".claude/settings.json", '{"enabledPlugins": {"ops@acme": true}}')
    if how == "enabled":
        ak.write(ak.claude_home / "settings.json", '{"enabledPlugins": {"ops@acme": false}}')
    change(ak, "ops:ship", "Mine.\n")
    install()
    assert (list(installed(ak.project)), installed(ak.home)) == (["my-ship"], {})


def git(*commands):
    for words in commands:
        user = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *user, *words.split()], check=True, capture_output=True)


def test_a_new_worktree_of_a_bare_repository_takes_no_change_away(ak, monkeypatch):
    kit_skill(ak, ak.project, "deploy", "")
    git("init", "add -A", "commit -m a", "clone --bare . ../r.git", "-C ../r.git worktree add ../z")
    monkeypatch.chdir(ak.folder / "z")
    change(ak, "deploy", "More.\n")
    git("worktree add ../a")
    install()
    assert list(installed(ak.folder / "z")) == ["deploy"]


def test_another_repository_in_a_projects_folder_gets_none_of_its_changes(ak, monkeypatch):
    def clone(client):
        kit_skill(ak, ak.project, "deploy", f"Client {client}.\n")
        monkeypatch.chdir(ak.project)
        git("init", f"remote add origin git@example.com:{client}/app.git")

    clone("a")
    change(ak, "deploy", "More.\n")
    git("remote set-url origin https://me:pw@example.com/a/app/")  # the same one
    install()
    git("remote set-url origin https://example.com/renamed/app")  # known by its copy
    assert not install().plan.warnings
    moved = move_project(ak)
    clone("b")
    assert (draft(ak, "deploy") / "SKILL.md").read_text().endswith("Client b.\n")
    assert [w.code for w in install().plan.warnings] == ["kit.origin_lost"]
    assert installed(ak.project) == {}
    monkeypatch.chdir(moved)
    assert not install().plan.warnings
    assert installed(moved)["deploy"].endswith("Client a.\nMore.\n")


def test_a_worktree_shares_its_repositorys_changes(ak, monkeypatch):
    kit_skill(ak, ak.project, "deploy", "")
    git("init", "add -A", "commit -m a", "worktree add ../branch")
    monkeypatch.chdir(ak.folder / "branch")
    change(ak, "deploy", "More.\n")
    install()
    monkeypatch.chdir(ak.project)
    install()
    assert installed(ak.project) == installed(ak.folder / "branch") != {}


def test_a_change_whose_project_is_gone_goes_nowhere_until_it_is_given_one(ak, other, monkeypatch):
    for project in (ak.project, other):
        kit_skill(ak, project, "deploy", "")
    change(ak, "deploy", "Client A.\n")
    monkeypatch.chdir(other)
    shutil.rmtree(ak.project)
    assert [w.code for w in install().plan.warnings] == ["kit.origin_lost"]
    assert installed(other) == {}
    manifest = ak.agentkit_home / "kits/personal/mine/personal-kit.yaml"
    manifest.write_text(manifest.read_text().replace(str(ak.project), str(other)))
    install()
    assert list(installed(other)) == ["deploy"]


def test_the_history_says_when_each_change_was_applied_and_rolled_back(ak):
    folder = ak.skill("notes", "Write notes.")
    append((files := draft(ak, "notes")) / "SKILL.md", "More.\n")
    name = apply(ak, "notes", files).candidate_id
    in_force = list_candidates().in_force
    roll_back(name)
    first, second = list_candidates().history
    assert (in_force, list_candidates().in_force) == ((first,), ())
    assert (first.action, second.action, first.at <= second.at) == ("applied", "rolled_back", True)
    assert (first.names, first.folder, first.project) == (("notes",), folder, None)


@pytest.mark.parametrize("root", ["~/.codex/skills", ".agents/skills"])
def test_a_codex_skill_is_changed_in_place(ak, root):
    folder = ak.skill("lint", "Lint.", root=root.replace("~", str(ak.home)))
    name = change(ak, "lint", "More.\n", runtime="codex").candidate_id
    assert (folder / "SKILL.md").read_text().endswith("More.\n")
    roll_back(name)
    assert "More" not in (folder / "SKILL.md").read_text()


def test_an_installers_skill_is_forked_for_the_host_that_was_named(ak):
    ak.skill("lint", "Lint.", root=".agents/skills")
    ak.write("skills-lock.json", '{"version": 1, "skills": {"lint": {}}}')
    (command,) = change(ak, "lint", "More.\n", runtime="codex").next
    assert ak(*command.split()[1:]).exit_code == 0
    assert installed(ak.project, ".agents/skills")["my-lint"].endswith("More.\n")
    assert not (ak.project / ".claude").exists()
