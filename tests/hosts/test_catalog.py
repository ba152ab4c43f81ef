"""The host's view against the real hosts: what `ak` says they list is what their requests hold."""

import json
import re
import time

import pytest

from agentkit import find_host, load_catalog, read_listing
from tests.benchmarks import harness
from tests.hosts import layouts
from tests.hosts.layouts import link, skill

CLAUDES_OWN = {
    *("dataviz", "update-config", "keybindings-help", "code-review", "simplify", "loop", "run"),
    *("fewer-permission-prompts", "claude-api", "workflow-authoring", "plugin-authoring"),
    *("init", "security-review"),
}


def listed(ak, host, **options):
    """The names that `ak` says the model is given."""
    run = ak("skills", "list", "--as-host", "--runtime", host.name, "--json", **options)
    return sorted(row["name"] for row in run.data["skills"] if row["listed"])


def claudes_entries(run):
    """Each entry of the list in the request, by name."""
    text = run.sent().partition("available for use with the Skill tool:\n")[2]
    entries = re.split(r"\n\n|\n</system-reminder>", text)[0].split("\n- ")[1:]
    return {re.match(r"(.+?)( \(.*?\))?(: |$)", entry)[1]: entry for entry in entries}


def claudes_names(run):
    return sorted(claudes_entries(run).keys() - CLAUDES_OWN)


def codexs_entries(run):
    return re.findall(r"(?m)^- (.+?): (.*?) ?\(file: ", run.sent())


def geminis_names(run):
    found = re.findall(r"(?s)<name>(.*?)</name>.*?<location>(.*?)</location>", run.sent())
    return sorted(name for name, location in found if "/builtin/" not in location)


def update(path, **changes):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


def test_claude_code_declares_what_comes_with_it(claude):
    run = claude.ask("hi", flags=["--output-format", "stream-json", "--verbose"])
    start = json.loads(run.stdout.splitlines()[0])
    own = {*start["skills"], *start["slash_commands"], *claudes_entries(run)}
    assert {"init", "simplify", "code-review"} <= own <= find_host("claude-code").bundled


def test_codex_declares_what_comes_with_it(ak, codex):
    codex.ask("hi")
    own = {path.parent.name for path in ak.home.glob(".codex/skills/.system/*/SKILL.md")}
    assert own == find_host("codex").bundled


def test_gemini_declares_what_comes_with_it(gemini):
    own = re.findall(r"<name>(.*?)</name>", gemini.ask("hi").sent().partition("<skill>")[2])
    assert set(own) == find_host("gemini").bundled


def test_claude_code_lists_the_same_skills_with_entries_of_the_same_size(ak, claude, monkeypatch):
    user, project = ak.claude_home / "skills", ak.project / ".claude/skills"
    layouts.for_any_host(ak, user, project)
    layouts.add_with_skills_cli(ak, claude, "claude-code")
    layouts.command_files(ak)
    market, plugins = layouts.marketplace(ak)
    installs = "".join(f" && claude plugin install {name}@acme" for name in plugins)
    script = f"claude plugin marketplace add {market}{installs} && claude plugin disable off@acme"
    assert claude.run("sh", "-c", script).exit_code == 0
    skill(ak, market / "ops/skills/added-since")
    for folder in (user / "art", skill(ak, user / "skill-and-plugin"), project / "untrusted"):
        ak.write(folder / ".claude-plugin/plugin.json", json.dumps({"name": folder.name}))
        skill(ak, folder / "skills/held")
    skill(ak, ak.claude_home / "plugins/ak-kit/skills/of-a-kit")
    added = ak.folder / "added"
    skill(ak, added / ".claude/skills/from-added")
    ak.write(added / ".claude/commands/added-command.md", "A command.")
    overrides = {name: name for name in ("off", "user-invocable-only", "name-only")}
    for name in (*overrides, "denied", "denied-too"):
        skill(ak, user / name)
    update(
        ak.claude_home / "settings.json",
        skillOverrides=overrides | {"local": "off", "ops:run": "off"},
        permissions={"deny": ["Skill(denied)"]},
    )

    uses = claude.use("denied"), claude.use("denied-too"), claude.use("by-path")
    run = claude.ask("hi", *uses, flags=["--add-dir", added])
    assert listed(ak, claude, env={"AGENTKIT_ADD_DIR": str(added)}) == claudes_names(run)
    monkeypatch.setenv("AGENTKIT_ADD_DIR", str(added))
    catalog = load_catalog(as_host=True)
    for number, name in enumerate(["denied", "denied-too", "by-path"], 1):
        assert catalog.find(name).offered == (f"Launching skill: {name}\n" in run.sent(number))
    entries = {name: text for name, text in claudes_entries(run).items() if name not in CLAUDES_OWN}
    sizes = [(name, len(f"- {text}".encode("utf-16-le")) // 2) for name, text in entries.items()]
    assert read_listing(catalog.skills).sizes == dict(sizes)
    # The plugins that lie among the Skills come last, in an order that the file system decides.
    assert list(read_listing(catalog.skills).sizes.items())[:-2] == sizes[:-2]


def test_claude_code_in_a_subfolder_reads_only_the_tops_local_settings(ak, claude):
    for name in ("shared-off", "local-off", "here-off", "here-local-off"):
        skill(ak, ak.project / ".claude/skills" / name)
    for file, name in {
        ".claude/settings.json": "shared-off",
        ".claude/settings.local.json": "local-off",
        "web/.claude/settings.json": "here-off",
        "web/.claude/settings.local.json": "here-local-off",
    }.items():
        ak.write(file, json.dumps({"skillOverrides": {name: "off"}}))
    skill(ak, ak.project / "web/.claude/skills/of-web")
    ak.write(".claude/commands/above.md", "A command.")
    (ak.project / "web/src").mkdir()
    for cwd in (ak.project, ak.project / "web", ak.project / "web/src"):
        assert listed(ak, claude, cwd=cwd) == claudes_names(claude.ask("hi", cwd=cwd))


@pytest.mark.parametrize("size", [20, 150, 400])
def test_the_descriptions_that_claude_code_keeps_are_foreseen(ak, claude, shared_data, size):
    catalog = harness.resized(harness.read_catalog(shared_data, "pool"), size)
    harness.write_catalog(ak.claude_home / "skills", catalog)
    now, day = time.time() * 1000, 86_400_000
    uses = {
        name: {"usageCount": count, "lastUsedAt": int(now - age * day)}
        for name, count, age in zip(sorted(catalog)[::-4], (9, 2, 30), (30, 0, 300), strict=False)
    }
    update(ak.home / ".claude.json", skillUsage=uses)
    for model, budget in (("default", 30_000), ("claude-sonnet-4-5", 8_000)):
        entries = claudes_entries(claude.ask("hi", flags=["--model", model]))
        skills = load_catalog(as_host=True).skills
        ours = {each.command for each in skills}
        kept = {name for name, entry in entries.items() if ": " in entry} & ours
        listing = read_listing(skills)
        assert (listing.described, listing.budget, listing.certain) == (kept, budget, True)
        report = ak("skills", "doctor", "--json").data["listing"]
        assert set(report["undescribed"]) == (entries.keys() & ours) - kept
        newest = max(ak.claude_home.glob("projects/*/*.jsonl"), key=lambda p: p.stat().st_mtime)
        assert read_listing((), transcript=str(newest)).described & ours == kept


@pytest.mark.parametrize("folders", [None, "./a", ["./a", "./b"]])
def test_codex_lists_the_same_skills(ak, codex, folders):
    user = ak.home / ".codex/skills"
    layouts.for_any_host(ak, user, ak.project / ".codex/skills")
    layouts.add_with_skills_cli(ak, codex, "codex")
    ak.write(user / "art/.claude-plugin/plugin.json", '{"name": "arts"}')
    skill(ak, user / "art/skills/draw")
    ak.write(ak.folder / "clone/.codex-plugin/plugin.json", '{"name": "cloned"}')
    link(ak.home / ".agents/skills/all", skill(ak, ak.folder / "clone/skills/plan").parent)
    market = ak.folder / "market"
    entry = {"name": "ops", "source": {"source": "local", "path": "./ops"}}
    listing = {"name": "acme", "plugins": [entry]}
    ak.write(market / ".agents/plugins/marketplace.json", json.dumps(listing))
    manifest = {"name": "ops", "version": "1.0.0"} | ({"skills": folders} if folders else {})
    ak.write(market / "ops/.codex-plugin/plugin.json", json.dumps(manifest))
    for folder in ("skills/run", "a/one", "b/two"):
        skill(ak, market / "ops" / folder)
    script = f"codex plugin marketplace add {market} && codex plugin add ops@acme"
    assert codex.run("sh", "-c", script).exit_code == 0
    skill(ak, user / "turned-off", name="off-by-name")
    with codex.config.open("a") as config:
        for rule in (f'path = "{skill(ak, user / "off")}/SKILL.md"', 'name = "off-by-name"'):
            config.write(f"[[skills.config]]\n{rule}\nenabled = false\n")
    skill(ak, ak.project / "web/.agents/skills/of-web")

    for cwd in (ak.project, ak.project / "web"):
        entries = codexs_entries(codex.ask("hi", cwd=cwd))
        assert listed(ak, codex, cwd=cwd) == sorted(name for name, _ in entries)


def test_codex_shows_descriptions_only_when_told_to(ak, codex):
    ak.skill("notes", "Write release notes.", root=".agents/skills")
    for setting in ("", "[features]\nomit_skill_descriptions = false\n"):
        codex.config.write_text(codex.config.read_text() + setting)
        described = {name for name, text in codexs_entries(codex.ask("hi")) if text}
        skills = load_catalog(runtime="codex", as_host=True).skills
        assert read_listing(skills, runtime="codex").described == described
        assert ("notes" in described) == bool(setting)


@pytest.mark.parametrize("trust", ["trusted", "untrusted"])
def test_a_trusted_project_decides_whether_codex_shows_descriptions(ak, codex, trust):
    ak.skill("notes", "Write release notes.", root=".agents/skills")
    ak.skill("mine", "Do my job.", root=ak.home / ".agents/skills")
    codex.config.write_text(codex.config.read_text().replace('"trusted"', f'"{trust}"'))
    ak.write(".codex/config.toml", "features = { omit_skill_descriptions = false }\n")
    ak.write("web/.codex/config.toml", "[features]\nomit_skill_descriptions = true\n")
    for cwd in (ak.project, ak.project / "web"):
        described = {name for name, text in codexs_entries(codex.ask("hi", cwd=cwd)) if text}
        skills = load_catalog(cwd, runtime="codex", as_host=True).skills
        assert read_listing(skills, cwd, runtime="codex").described == described
        assert ("mine" in described) == (trust == "trusted" and cwd == ak.project)


def test_claude_code_loads_the_plugins_that_a_variable_names(ak, claude):
    for path in ("one", "many/two", "many/off"):
        manifest = json.dumps({"name": path[-3:]})
        ak.write(ak.folder / path / ".claude-plugin/plugin.json", manifest)
        skill(ak, ak.folder / path / "skills/run")
    skill(ak, ak.home / "bare/skills/run")
    skill(ak, ak.project / "relative/skills/run")
    env = {"CLAUDE_CODE_PLUGIN_DIRS": f"{ak.folder}/one:{ak.folder}/many:~/bare:relative"}
    file = ak.write(ak.claude_home / "settings.json", '{"enabledPlugins": {"off@inline": false}}')
    names = ["bare:run", "one:run", "two:run"]
    assert listed(ak, claude, env=env) == claudes_names(claude.ask("hi", env=env)) == names
    ak.write(".claude/settings.json", json.dumps({"env": env}))
    assert listed(ak, claude) == claudes_names(claude.ask("hi")) == []
    update(file, env=env)
    assert listed(ak, claude) == claudes_names(claude.ask("hi")) == names


def test_gemini_reads_the_trusted_folders_where_a_variable_says(ak, gemini):
    skill(ak, ak.project / ".gemini/skills/local")
    moved = (ak.home / ".gemini/trustedFolders.json").rename(ak.folder / "trusted.json")
    env = {"GEMINI_CLI_TRUSTED_FOLDERS_PATH": str(moved)}
    assert listed(ak, gemini) == []
    assert listed(ak, gemini, env=env) == geminis_names(gemini.ask("hi", env=env)) == ["local"]


def test_gemini_lists_the_same_skills(ak, gemini):
    user = ak.home / ".gemini/skills"
    layouts.for_any_host(ak, user, ak.project / ".gemini/skills")
    layouts.add_with_skills_cli(ak, gemini, "gemini-cli")
    extensions = ak.home / ".gemini/extensions"
    for name in ("on", "off"):
        manifest = json.dumps({"name": name, "version": "1.0.0"})
        ak.write(extensions / name / "gemini-extension.json", manifest)
        skill(ak, extensions / name / "skills" / f"extension-{name}")
    update(extensions / "extension-enablement.json", off={"overrides": [f"!{ak.folder}/*"]})
    skill(ak, user / "turned-off", name="Disabled")
    update(gemini.settings, skills={"disabled": ["disabled"]})
    gemini.settings.write_text("// A comment.\n" + gemini.settings.read_text())
    skill(ak, ak.project / "web/.gemini/skills/of-web")

    for cwd in (ak.project, ak.project / "web"):
        assert listed(ak, gemini, cwd=cwd) == geminis_names(gemini.ask("hi", cwd=cwd))
