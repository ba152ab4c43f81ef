"""The two views of the catalog, with no real host: links, refusals, listings and hostile clones."""

import json
import os
import subprocess
import sys
import time

import pytest

from agentkit import Router, load_catalog, read_last_uses, read_listing
from tests.hosts import layouts
from tests.hosts.layouts import link, skill

ROOTS = {"claude-code": ".claude/skills", "codex": ".codex/skills", "gemini": ".gemini/skills"}
NOTES = "Write release notes and a changelog."
WATCHING = """
import os, sys, agentkit

def watch(event, arguments):
    if event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str):
        if os.path.realpath(arguments[0]).startswith(sys.argv[1]):
            print("opened", arguments[0])

sys.addaudithook(watch)
for host in agentkit.list_hosts():
    for as_host in (False, True):
        skills = agentkit.Router.load(runtime=host.name, as_host=as_host).catalog.skills
        agentkit.read_listing(skills, runtime=host.name)
        for skill in skills:
            agentkit.permissions_of(skill)
            if "canary" in repr(skill) or sys.argv[1] in os.path.realpath(skill.path):
                print("listed", skill)
"""


def view(**options):
    """Read directly and through the index, which must agree."""
    time.sleep(0.06)  # an index trusts no file that is newer
    direct = load_catalog(**options)
    assert Router.load(**options).catalog == direct
    return direct


def offered(**options):
    return sorted(each.command for each in view(as_host=True, **options).skills if each.offered)


@pytest.mark.parametrize("runtime", ROOTS)
def test_the_index_agrees_with_the_disk_on_every_layout_in_both_views(ak, runtime):
    layouts.for_any_host(ak, ak.home / ROOTS[runtime], ak.project / ROOTS[runtime])
    layouts.command_files(ak)
    inside, whole = (view(runtime=runtime, as_host=as_host) for as_host in (False, True))
    assert not any("dotfiles" in each.path for each in inside.skills)
    assert whole.find("with space").offered and whole.find("chained").offered
    assert view(runtime=runtime) == inside


def test_links_within_a_root_or_the_project_count_in_either_view(ak):
    root = ak.claude_home / "skills"
    ship = skill(ak, root / "suite/ship")
    link(root / "ship/SKILL.md", ship / "SKILL.md")
    link(root / "review", skill(ak, root / "suite/review"))
    link(ak.project / ".claude/skills/lint", skill(ak, ak.project / "tools/lint"))
    for catalog in (view(), view(as_host=True)):
        assert [each.alias for each in catalog.skills] == ["lint", "review", "ship"]
        assert (catalog.find("ship").path, catalog.warnings) == (str(ship / "SKILL.md"), ())


def test_the_index_follows_every_change_to_a_link(ak):
    root, store = ak.claude_home / "skills", ak.folder / "store"
    link(root / "deploy", store / "current/deploy")
    plain = skill(ak, root / "plain") / "SKILL.md"
    assert offered() == ["plain"]
    for version in ("1", "2"):
        ak.skill("deploy", f"Version {version}.", root=store / version)
        (store / "current").unlink(missing_ok=True)
        link(store / "current", version)
        assert view(as_host=True).find("deploy").description == f"Version {version}."
    view()
    link(plain, plain.rename(store / "moved.md"))
    assert view(as_host=True).find("plain").path == str(store / "moved.md")
    assert view().skills == ()
    ak.write(ak.claude_home / "commands/git/push.md", "Push it.")
    assert offered() == ["deploy", "git:push", "plain"]


def test_a_hostile_clone_has_nothing_outside_it_read_or_written(ak):
    outside = ak.folder / "outside"
    secret = skill(ak, outside / "skills/canary")
    for name in ("plugin.json", "settings.json", "openai.yaml", "kit.yaml", "canary.md"):
        ak.write(outside / name, '{"name": "canary"}')
    reaching = {"skills": ["../" * 9 + str(secret), str(secret), "./out", "\0", "\ud800", 7]}
    for folder in (".claude", ".codex", ".gemini", ".agents"):
        root = ak.project / folder / "skills"
        link(root / "folder", secret)
        link(root / "file/SKILL.md", secret / "SKILL.md")
        link(root / "group/nested", secret)
        link(root / "parent", "../../..")
        link(root / "stepped", "../../step")
        link(skill(ak, root / "own") / "agents", outside)
        link(root / "own/.claude-plugin", outside)
        link(root / ".codex-plugin", outside)
        manifest = {"name": "p", "commands": reaching["skills"]} | reaching
        ak.write(root / "plugin/.claude-plugin/plugin.json", json.dumps(manifest))
        link(root / "plugin/out", outside)
        link(root / "plugin/skills", secret.parent)
        link(root.parent / "commands/one.md", outside / "canary.md")
        link(root.parent / "commands/all", outside)
        link(root.parent / "settings.json", outside / "settings.json")
        link(root.parent / "settings.local.json", outside / "settings.json")
        link(ak.project / "web" / folder, outside)
    link(ak.project / "step", secret)
    link(ak.project / "kits/a/kit.yaml", outside / "kit.yaml")
    link(ak.project / "kits/b/skills/x/SKILL.md", secret / "SKILL.md")
    link(ak.claude_home / "skills/mine", ak.project / ".claude/skills/file")
    for cwd in (ak.project, ak.project / "web"):
        command = [sys.executable, "-c", WATCHING, str(outside)]
        done = subprocess.run(command, cwd=cwd, env=ak.env, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("", "")
    assert ak("skills", "list", "--as-host", "--json").exit_code == 0

    before = sorted(outside.rglob("*"))
    assert ak("skills", "draft", "folder", ak.folder / "draft").exit_code == 5
    web = ak.project / "web"
    (web / ".git").mkdir()
    ak.skill("planted", NOTES, root=web / "kits/team/skills")
    for command in (("hook", "install", "--scope", "project"), ("skills", "install", "planted")):
        assert ak(*command, cwd=web).exit_code == 7
    assert sorted(outside.rglob("*")) == before


@pytest.mark.parametrize("hidden", ["linked", "model-only"])
def test_a_route_names_as_host_when_it_hides_a_skill_that_fits(ak, hidden):
    ak.skill("deploy", "Ship a service to production.")
    if hidden == "linked":
        link(ak.claude_home / "skills/notes", ak.skill("notes", NOTES, root=ak.folder / "dotfiles"))
    else:
        ak.skill("notes", NOTES, frontmatter="user-invocable: false")
    request = ("skills", "route", "write the release notes and changelog")
    run = ak(*request)
    assert "No Skill fits" in run.stdout
    assert "notes fits" in run.stderr and "--as-host" in run.stderr
    assert "fits" not in ak("skills", "route", "bake a sourdough loaf").stderr
    assert ak(*request, "--as-host", "--json").data["candidates"][0]["alias"] == "notes"
    case = json.dumps({"intent": request[-1], "expect": ["notes"]})
    assert ak("eval", "routing", "-", "--as-host", "--min-top1", "100", input=case).exit_code == 0


def test_what_the_host_refuses_is_shown_with_the_reason_and_never_inferred(ak):
    ak.skill("by-path", NOTES, frontmatter="paths: '*.md'")
    ak.skill("denied", NOTES)
    ak.skill("of-a-kit", NOTES, root="kits/team/skills")
    ak.write(".claude/settings.json", '{"permissions": {"deny": ["Skill(den *)", 3]}}')
    rows = ak("skills", "list", "--as-host", "--json").data["skills"]
    found = [(row["name"], row["listed"], row["offered"]) for row in rows]
    assert found == [("by-path", False, False), ("denied", True, False)]
    assert "permissions.deny" in ak("skills", "show", "denied", "--as-host").stdout
    assert Router.load(as_host=True).inferable == []
    assert len(Router.load(as_host=True, include_internal=True).inferable) == 3


def test_gemini_withholds_a_projects_skills_until_the_folder_is_trusted(ak):
    skill(ak, ak.project / ".gemini/skills/theirs")
    assert offered(runtime="gemini") == []
    rules = {str(ak.project / "child"): "TRUST_PARENT"}
    ak.write(ak.home / ".gemini/trustedFolders.json", json.dumps(rules))
    assert offered(runtime="gemini") == ["theirs"]


def session(ak, model, age=0):
    record = {"type": "assistant", "message": {"model": model}}
    path = ak.write(ak.claude_home / f"projects/-elsewhere/{model}.jsonl", json.dumps(record))
    os.utime(path, (time.time() - age,) * 2)


@pytest.mark.parametrize(
    ("settings", "last_model", "age", "budget"),
    [
        ({}, "claude-sonnet-4-5-20250929", 0, 8_000),
        ({}, "claude-opus-4-20250514", 0, 8_000),
        ({}, "claude-opus-4-7", 0, 30_000),
        ({}, "claude-opus-5-4", 0, 30_000),
        ({"model": "glm-4.6"}, "glm-4.6", 0, 30_000),
        ({"model": "sonnet[1m]"}, "claude-sonnet-4-6", 0, 40_000),
        ({"model": "opus"}, "claude-sonnet-4-5", 60, 30_000),
        ({"skillListingBudgetFraction": 0.02}, "claude-opus-5", 0, 60_000),
        ({"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "123"}}, "claude-opus-5", 0, 123),
        ({"env": 1, "model": [], "skillListingBudgetFraction": "x"}, "claude-opus-5", 0, 30_000),
    ],
)
def test_the_budget_comes_from_the_newest_session_or_the_settings(
    ak, settings, last_model, age, budget
):
    assert read_listing([])[3:8] == (30_000, 1536, "", "the default", False)
    ak.write(ak.claude_home / "settings.json", json.dumps(settings))
    session(ak, "claude-3-haiku", 3600)
    session(ak, last_model, age - 1)
    listing = read_listing([])
    assert (listing.budget, listing.certain) == (budget, True)


def test_the_hosts_own_record_of_uses_is_read(ak):
    uses = {"deploy": {"usageCount": 2, "lastUsedAt": 5000}, "odd": None}
    ak.write(ak.home / ".claude.json", json.dumps({"skillUsage": uses}))
    assert (read_last_uses()["deploy"], read_last_uses("codex")) == (5, {})


def test_hosts_that_name_one_folder_differently_do_not_share_an_index(ak):
    plugin = ak.claude_home / "skills/ops"
    ak.write(plugin / ".claude-plugin/plugin.json", '{"name": "ops"}')
    link(ak.home / ".codex/skills/all", skill(ak, plugin / "skills/folder", name="label").parent)
    assert (offered(), offered(runtime="codex")) == (["ops:folder"], ["ops:label"])


def test_a_name_from_a_skills_text_stays_one_plain_line(ak):
    skill(ak, ak.home / ".gemini/skills/odd", name="a\nb\x1b[2J")
    assert offered(runtime="gemini") == ["a b\\x1b[2J"]


def test_a_manifest_makes_a_plugin_of_a_folder_that_is_already_indexed(ak):
    folder = skill(ak, ak.claude_home / "skills/ops")
    skill(ak, folder / "skills/rollout")
    (folder / ".claude-plugin").mkdir()
    assert offered() == ["ops"]
    ak.write(folder / ".claude-plugin/plugin.json", '{"name": "ops"}')
    assert offered() == ["ops", "ops:rollout"]
