"""Which Skills are found, under which names, and which copy wins."""

import json
import os
import sys

import pytest

from agentkit import AkError, Router, load_catalog, permissions_of


def catalog(**options):
    """Read directly and through the index, which must agree."""
    direct = load_catalog(**options)
    assert Router.load(**options).catalog == direct
    return direct


def aliases(**options):
    return [skill.alias for skill in catalog(**options).skills]


def codes(**options):
    return [warning.code for warning in catalog(**options).warnings]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_roots_win_in_order_of_precedence(ak, monkeypatch):
    monkeypatch.setenv("AGENTKIT_SKILL_PATH", str(ak.folder / "listed"))
    roots = [
        ak.claude_home / "skills",
        ak.project / ".claude/skills",
        ak.project / ".agents/skills",
        ak.home / ".agents/skills",
        ak.folder / "listed",
        ak.claude_home / "plugins/ak-engineer/skills",
        ak.project / "kits/engineer/skills",
    ]
    copies = [ak.skill("ak-plan", "Plan work.", root=root) for root in roots]
    installed = []
    for copy in copies:
        (winner,) = catalog().skills
        assert (winner.location, winner.identity) == (str(copy), "@agentkit/plan")
        installed.append(winner.installed)
        (copy / "SKILL.md").unlink()
    assert installed == [True, True, False, False, False, True, False]


def test_shadowing_warns_only_when_exposure_differs(ak):
    ak.skill("deploy", "Mine.")
    ak.skill("Deploy", "Theirs.", root=".claude/skills")
    assert codes() == []
    ak.skill("Deploy", "Theirs.", root=".claude/skills", frontmatter="user-invocable: false")
    assert codes() == ["catalog.shadowed"]


def test_project_roots_are_read_up_to_the_repository_root_only(ak):
    for name, folder in {"top": ".", "near": "a", "aside": "c", "above": ".."}.items():
        ak.skill(name, "A Skill.", root=f"{folder}/.claude/skills")
    (ak.project / "a/b").mkdir()
    assert aliases(cwd=ak.project / "a/b") == ["near", "top"]


def test_a_root_reached_twice_is_read_once(ak, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(ak.project / ".claude"))
    ak.skill("one", "A Skill.", root=".claude/skills")
    assert (aliases(), catalog().hidden) == (["one"], ())


def test_our_home_variable_beats_the_hosts(ak, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "AGENTKIT_CLAUDE_HOME"):
        ak.skill(name, "A Skill.", root=ak.folder / name / "skills")
        monkeypatch.setenv(name, str(ak.folder / name))
        assert aliases() == [name]


def test_a_link_into_a_shared_root_installs_that_skill(ak):
    ak.skill("linked", "A Skill.", root=ak.home / ".agents/skills")
    assert not catalog().skills[0].installed
    link(ak.claude_home / "skills/linked", "../../.agents/skills/linked")
    assert (catalog().skills[0].command, codes()) == ("linked", [])


def test_a_copy_that_the_host_cannot_load_does_not_hide_a_linked_one(ak):
    ak.skill("deploy", "Not linked.", root=".agents/skills")
    linked = ak.skill("deploy", "Linked.", root=ak.home / ".agents/skills")
    link(ak.claude_home / "skills/deploy", linked)
    assert catalog().find("deploy").location == str(linked)


def test_a_working_directory_that_holds_the_home_has_its_own_skills(ak):
    ak.skill("above", "A Skill.", root=ak.folder / ".claude/skills")
    assert aliases(cwd=ak.folder) == ["above"]


def test_no_settings_or_manifest_is_read_through_a_clones_link(ak):
    ak.skill("mine", "A Skill.")
    outside = ak.write(ak.folder / "outside/plugin.json", '{"skillOverrides": {"mine": "off"}}')
    link(ak.project / ".claude/settings.json", outside)
    ak.skill("inner", "A Skill.", root=".claude/skills/plug/skills")
    link(ak.project / ".claude/skills/plug/.claude-plugin", outside.parent)
    assert [(skill.alias, skill.exposure) for skill in catalog().skills] == [("mine", "AUTO")]
    assert codes() == ["catalog.root_unreadable"] * 2
    link(ak.claude_home / "settings.json", outside)
    assert catalog().skills[0].exposure == "INTERNAL"


def test_downloads_from_the_account_count_and_lose_every_clash(ak):
    ak.skill("pdf", "Downloaded.", root=ak.claude_home / "skills/synced/1f0e_77ab")
    ak.skill("deploy", "Downloaded.", root=ak.claude_home / "skills/synced")
    ak.skill("deploy", "The project's.", root=".claude/skills")
    found = [(skill.command, skill.scope) for skill in catalog().skills]
    assert (found, codes()) == ([("deploy", "project"), ("pdf", "synced")], [])


def test_a_plugin_cloned_among_the_skills_counts_until_it_is_turned_off(ak):
    ak.skill("draw", "A Skill.", root=ak.claude_home / "skills/art/skills")
    assert aliases() == []
    ak.write(ak.claude_home / "skills/art/.claude-plugin/plugin.json", '{"name": "art"}')
    assert aliases() == ["art:draw"]
    ak.write(ak.claude_home / "settings.json", '{"enabledPlugins": {"art@skills-dir": false}}')
    assert aliases() == []


def test_no_link_is_followed_out_of_the_roots(ak):
    outside = ak.skill("outside", "A Skill.", root=ak.folder / "elsewhere")
    link(ak.claude_home / "skills/folder", outside)
    link(ak.claude_home / "skills/file/SKILL.md", outside / "SKILL.md")
    link(ak.claude_home / "skills/dangling", "nowhere")
    link(ak.project / "kits/linked", outside.parent)
    link(ak.project / "kits/kit/skills", outside.parent)
    assert codes() == ["catalog.entry_skipped"] * 5 + ["catalog.empty"]
    assert any("--as-host" in warning.message for warning in catalog().warnings)


def test_a_users_root_may_be_a_link_but_a_projects_may_not_lead_out(ak):
    outside = ak.skill("outside", "A Skill.", root=ak.folder / "dotfiles/skills").parent
    link(ak.project / ".claude", outside.parent)
    link(ak.project / "kits", ak.folder)
    assert codes() == ["catalog.root_unreadable"] * 2 + ["catalog.empty"]
    link(ak.claude_home / "skills", outside)
    assert aliases() == ["outside"]


BOMB = "---\na: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(b"\x89PNG\0\0", "catalog.entry_skipped", id="binary"),
        pytest.param("---\nname: x\n---".encode("utf-16"), "catalog.entry_skipped", id="utf-16"),
        pytest.param(b"x" * (256 * 1024 + 1), "catalog.entry_skipped", id="oversized"),
        pytest.param(os.mkfifo, "catalog.entry_skipped", id="fifo"),
        pytest.param(os.mkdir, "catalog.entry_skipped", id="folder"),
        pytest.param(BOMB + "---\n", "skill.exposure_unreadable", id="alias bomb"),
        pytest.param("---\na: &a [*a]\n---\n", "skill.exposure_unreadable", id="cycle"),
        pytest.param(f"---\na: {'[' * 30000}\n---\n", "skill.exposure_unreadable", id="deep"),
    ],
)
def test_one_bad_skill_costs_one_warning(ak, content, code):
    ak.skill("good", "Write release notes and a changelog.")
    file = ak.write(ak.claude_home / "skills/bad/SKILL.md", "" if callable(content) else content)
    if callable(content):
        file.unlink()
        content(file)
    run = ak("skills", "route", "write the release notes and changelog", "--json")
    assert (run.exit_code, run.data["candidates"][0]["alias"]) == (0, "good")
    assert [warning["code"] for warning in run.data["warnings"]] == [code]


@pytest.mark.parametrize("mode", [0, 0o100, 0o400])
@pytest.mark.parametrize("locked", ["skills", "skills/one", "skills/one/SKILL.md"])
@pytest.mark.posix("chmod makes nothing unreadable on Windows")
def test_what_cannot_be_read_costs_a_warning_until_it_can(ak, locked, mode):
    if os.geteuid() == 0:
        if sys.platform != "linux":
            pytest.skip("root can read everything")
        ak.command[:0] = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    ak.skill("one", "A Skill.")
    ak.skill("other", "A Skill.", root=".claude/skills")
    (ak.claude_home / locked).chmod(mode)
    data = ak("skills", "list", "--json").data
    found = [skill["alias"] for skill in data["skills"]]
    readable = (locked, mode) in (("skills/one", 0o100), ("skills/one/SKILL.md", 0o400))
    assert (found, len(data["warnings"])) == ((["one", "other"], 0) if readable else (["other"], 1))
    (ak.claude_home / locked).chmod(0o700)
    assert len(ak("skills", "list", "--json").data["skills"]) == 2


def test_a_file_of_exactly_256_kib_is_read_and_a_misspelt_one_is_named(ak):
    ak.write(ak.claude_home / "skills/large/SKILL.md", "x " * 128 * 1024)
    assert aliases() == ["large"]
    ak.write(ak.claude_home / "skills/larger/SKILL.md", "x" * (256 * 1024 + 1))
    assert "Larger than 256 KiB" in ak("skills", "show", "larger").stderr
    misspelt = ak.write(ak.claude_home / "skills/lower/skill.md", "Text.")
    if not misspelt.with_name("SKILL.md").exists():
        assert "named skill.md" in catalog().warnings[-1].message


@pytest.fixture
def kits(ak):
    for kit, name in [("core", "plan"), ("core", "fix"), ("eng", "cook"), ("ads", "fix")]:
        ak.skill(f"ak-{name}", f"From {kit}.", root=f"kits/{kit}/skills")
    ak.skill("ak-unlisted", "Not exported.", root="kits/eng/skills")
    exports = "exports: {skills: [{name: ak-cook, path: skills/ak-cook/}]}"
    ak.write("kits/eng/kit.yaml", f"\ufeffversion: 2.10\r\nextends: core\r\n{exports}\r\n")
    ak.write("kits/ads/kit.yaml", "extends: core\noverrides: {skills: [{name: ak-fix}]}")


def test_kits_inherit_and_override(ak, kits):
    found = catalog()
    assert [(skill.alias, skill.kit, skill.kits) for skill in found.skills] == [
        ("ak-cook", "eng", ("eng",)),
        ("ak-fix", "ads", ("ads", "core", "eng")),
        ("ak-plan", "eng", ("core", "eng")),
    ]
    assert (found.find("ak-cook").version, found.warnings) == ("2.10", ())
    assert found.find("eng/ak-fix").description == "From core."
    assert found.find("ads/ak-fix").description == "From ads."
    with pytest.raises(AkError, match="No Skill is named"):
        found.find("ads/ak-plan")


def test_an_inherited_skill_is_one_shared_skill_whatever_its_name(ak):
    ak.skill("deploy", "Deploy.", root="kits/base/skills")
    ak.write("kits/team/kit.yaml", "extends: base")
    (skill,) = catalog().skills
    assert (skill.identity, skill.kits) == ("@base/deploy", ("base", "team"))
    assert catalog().find("team/deploy").location == skill.location


def test_an_export_keeps_its_letter_case_and_may_have_the_old_prefix(ak):
    for name in ("Deploy", "ak-plan"):
        ak.skill(name, "A Skill.", root="kits/team/skills")
    ak.write("kits/team/kit.yaml", "exports: {skills: [Deploy, 'ak:plan']}")
    assert aliases() == ["ak-plan", "Deploy"]


def test_the_kits_flag_beats_the_variable(ak, kits):
    env = {"AGENTKIT_KITS_DIR": "nowhere"}
    assert ak("skills", "show", "ak-cook", env=env).exit_code == 5
    data = ak("skills", "show", "ak-cook", "--kits-dir", "kits", "--json", env=env).data
    assert (data["states"], data["source"]["provider"]) == (["available"], "kit")


@pytest.mark.parametrize(
    "manifest",
    [
        "extends: [unclosed",
        "extends: bad",
        "extends: missing",
        "exports: {skills: 3}",
        "exports: {skills: [{name: x, path: ../../.claude}]}",
        "exports: {skills: [{name: gone}]}",
    ],
)
def test_a_bad_kit_costs_one_warning(ak, kits, manifest):
    ak.write("kits/bad/kit.yaml", manifest)
    assert (len(aliases()), len(codes())) == (3, 1)


def test_an_alias_that_two_skills_claim_needs_an_identity(ak):
    for kit in ("red", "blue"):
        ak.skill("deploy", "Deploy.", root=f"kits/{kit}/skills")
    run = ak("skills", "route", "--explicit", "deploy", "--json")
    assert (run.exit_code, run.data["errors"][0]["code"]) == (1, "skill.alias_collision")
    assert catalog().find("@red/deploy") == catalog().find("red/deploy")


def install_plugins(ak, **plugins):
    cache = ak.claude_home / "plugins/cache/acme"
    registry = {
        f"{name}@acme": [{"installPath": str(cache / name / "2.0"), **entry}]
        for name, entry in plugins.items()
    }
    ak.write(ak.claude_home / "plugins/installed_plugins.json", json.dumps({"plugins": registry}))
    return cache


def test_only_the_live_copies_of_enabled_host_plugins_count(ak):
    here, away = {"projectPath": str(ak.project)}, {"projectPath": str(ak.folder / "away")}
    cache = install_plugins(ak, ops={}, off={}, here=here, away=away, shy={})
    for name in ("ops", "off", "here", "away", "shy", "uninstalled"):
        ak.skill("run", "Current.", root=cache / name / "2.0/skills")
    ak.skill("old", "Lingering.", root=cache / "ops/1.0/skills")
    ak.write(cache / "shy/2.0/.claude-plugin/plugin.json", '{"defaultEnabled": false}')
    ak.write(ak.claude_home / "settings.json", '{"enabledPlugins": {"off@acme": false}}')
    assert aliases() == ["here:run", "ops:run"]
    ak.write(".claude/settings.local.json", '{"enabledPlugins": {"off@acme": true}}')
    assert aliases() == ["here:run", "off:run", "ops:run"]


def test_a_host_plugins_skill_is_named_by_its_frontmatter_and_never_shadowed(ak):
    cache = install_plugins(ak, ops={})
    ak.write(cache / "ops/2.0/extra/folder/SKILL.md", "---\nname: rollout\n---\nRoll out.")
    ak.write(cache / "ops/2.0/.claude-plugin/plugin.json", '{"skills": "./extra"}')
    assert catalog().find("rollout").identity == "@ops/rollout"
    ak.skill("rollout", "Mine.")
    assert catalog().find("rollout").scope == "user"
    assert catalog().find("/ops:rollout").command == "ops:rollout"


def test_a_plugins_own_manifest_gives_the_prefix(ak):
    folder = install_plugins(ak, **{"ops-lite": {}}) / "ops-lite/2.0"
    manifest = {"name": "ops", "skills": ["./deep/down"]}
    ak.write(folder / ".claude-plugin/plugin.json", json.dumps(manifest))
    ak.write(folder / "deep/down/SKILL.md", "---\nname: ops:rollout\n---\nRoll out.")
    assert ([skill.command for skill in catalog().skills], codes()) == (["ops:rollout"], [])


def test_one_odd_entry_in_the_hosts_files_leaves_the_rest_in_force(ak):
    cache = install_plugins(ak, ops={}, off={}, odd={"installPath": None})
    for name in ("ops", "off"):
        ak.skill("run", "A Skill.", root=cache / name / "2.0/skills")
    ak.write(cache / "ops/2.0/.claude-plugin/plugin.json", '{"skills": null}')
    settings = {"enabledPlugins": {"off@acme": False, "odd@acme": None}}
    ak.write(ak.claude_home / "settings.json", json.dumps(settings))
    registry = ak.claude_home / "plugins/installed_plugins.json"
    link(registry, registry.rename(ak.home / "dotfile.json"))
    assert aliases() == ["ops:run"]


@pytest.mark.parametrize("holder", ["marketplaces/acme", "cache/acme/docs/2.0"])
def test_a_marketplaces_own_list_replaces_the_scan(ak, holder):
    cache = install_plugins(ak, docs={})
    for name in ("pdf", "art"):
        ak.skill(name, "A Skill.", root=cache / "docs/2.0/skills")
    listing = {"plugins": [{"name": "docs", "source": "./", "skills": ["./skills/pdf"]}]}
    marketplace = ak.claude_home / "plugins" / holder / ".claude-plugin/marketplace.json"
    ak.write(marketplace, json.dumps(listing))
    assert aliases() == ["docs:pdf"]


@pytest.mark.parametrize("value", ["relative", "{home}/a/../b", "{home}/link"])
def test_an_unsafe_plugins_folder_is_refused(ak, monkeypatch, value):
    link(ak.home / "link", ak.project)
    monkeypatch.setenv("AGENTKIT_PLUGIN_DIR", value.format(home=ak.home))
    assert codes() == ["catalog.root_unreadable", "catalog.empty"]


def test_the_hosts_settings_can_turn_a_skill_off(ak):
    overrides = {"a": "off", "b": "user-invocable-only", "c": "name-only"}
    for name in overrides:
        ak.skill(name, "A Skill.")
    ak.write(ak.claude_home / "settings.json", json.dumps({"skillOverrides": overrides}))
    assert [skill.exposure for skill in catalog().skills] == ["INTERNAL", "EXPLICIT", "AUTO"]
    ak.skill("b", "A Skill.", frontmatter="user-invocable: false")
    assert catalog().find("b").exposure == "INTERNAL"


def test_codex_has_its_own_roots_policy_and_invocation(ak):
    ak.skill("claude-only", "A Skill.")
    shy = ak.skill("shy", "A Skill.", root=".agents/skills")
    ak.write(shy / "agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    (skill,) = ak("skills", "list", "--runtime", "codex", "--json").data["skills"]
    assert (skill["invocation"], skill["exposure"]) == ("$shy", "EXPLICIT")


@pytest.mark.parametrize(
    ("frontmatter", "body", "file", "expected"),
    [
        ("", "Prose! `code`", "references/notes.md", ("none", False)),
        ("allowed-tools: Read, Grep", "", None, ("read", False)),
        ("allowed-tools: [Read, Edit]", "", None, ("write", False)),
        ("allowed-tools: Read Bash(git log:*)", "", None, ("execute", False)),
        ("", "Status: !`git status`", None, ("execute", True)),
        ("", "```!\ndate\n```", None, ("execute", True)),
        ("hooks: {Stop: [{command: x}]}", "", None, ("execute", True)),
        ("", "", "scripts/run", ("execute", True)),
        ("", "", "deep/down/tool.py", ("execute", True)),
    ],
)
def test_permissions_come_from_what_a_skill_declares_and_ships(
    ak, frontmatter, body, file, expected
):
    folder = ak.skill("one", "A Skill.", body, frontmatter=frontmatter)
    if file:
        ak.write(folder / file, "text")
    assert permissions_of(catalog().skills[0]) == expected


@pytest.mark.posix("Windows cannot enter so deep a folder")
def test_a_skill_that_cannot_be_looked_through_is_not_called_harmless(ak, monkeypatch):
    monkeypatch.chdir(ak.skill("one", "A Skill.", frontmatter="allowed-tools: Read"))
    for _ in range(20):  # to a path that is too long to open
        os.mkdir("d" * 250)
        os.chdir("d" * 250)
    os.chdir(ak.project)
    assert permissions_of(catalog().skills[0]) == ("execute", True)


def test_tools_have_the_same_class_under_another_host(ak):
    ak.skill("one", "A Skill.", frontmatter="allowed-tools: Read Edit", root=".agents/skills")
    assert permissions_of(catalog(runtime="codex").skills[0]) == ("write", False)


def test_show_names_the_file_that_it_could_not_read(ak):
    ak.skill("deploy", "Ship a service.")
    ak.write(ak.claude_home / "settings.json", '{"skillOverrides": {"deploy": "off"},}')
    assert "settings.json" in ak("skills", "show", "deploy").stderr
    (ak.claude_home / "settings.json").unlink()
    ak.skill("ship", "Ship it.", root="kits/team/skills")
    ak.write("kits/team/kit.yaml", "exports:\n\tskills: []")
    assert "kit.yaml: invalid YAML (line 2)" in ak("skills", "show", "team/ship").stderr
