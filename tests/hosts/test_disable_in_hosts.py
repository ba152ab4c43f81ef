"""Each real host stops listing a disabled Skill, and lists it again once it is enabled."""

import json

from agentkit import find_host
from tests.hosts.layouts import link, skill
from tests.hosts.test_catalog import claudes_names, codexs_entries, geminis_names


def check(ak, host, names_in, names, cwd=None):
    def listed():
        return set(names_in(host.ask("hi", cwd=cwd)))

    def switch(verb):
        words = ["--runtime", host.name, "--project", cwd or ak.project, "--", *names]
        run = ak("skills", verb, *words, cwd=ak.folder)
        assert (run.exit_code, run.stderr) == (0, "")

    before = listed()
    assert before > set(names)
    switch("disable")
    assert listed() == before - set(names)
    switch("enable")
    assert listed() == before


def usual_skills(ak, host):
    """Lay out a user's and a project's Skills, and return the names of all but one."""
    user = ak.home / find_host(host.name).user_skills()
    skill(ak, user / "kept")
    skill(ak, user / "-rf")
    skill(ak, ak.project / find_host(host.name).project_skills / "việt")
    link(user / "linked", skill(ak, ak.folder / "dotfiles/linked"))
    return ["-rf", "việt", "linked"]


def test_claude_code(ak, claude):
    skill(ak, ak.claude_home / "skills/folder", name="label")
    skill(ak, ak.project / "web/.claude/skills/of-web")
    ak.write(ak.claude_home / "commands/git/push.md", "A command.")
    ak.write(".claude/commands/local.md", "A command.")
    names = [*usual_skills(ak, claude), "folder", "git:push", "local", "of-web"]
    check(ak, claude, claudes_names, names, ak.write("web/src/a", "").parent)


def test_codex(ak, codex):
    market = ak.folder / "market"
    entry = {"name": "ops", "source": {"source": "local", "path": "./ops"}}
    listing = {"name": "acme", "plugins": [entry]}
    ak.write(market / ".agents/plugins/marketplace.json", json.dumps(listing))
    ak.write(market / "ops/.codex-plugin/plugin.json", '{"name": "ops", "version": "1.0.0"}')
    skill(ak, market / "ops/skills/run")
    script = f"codex plugin marketplace add {market} && codex plugin add ops@acme"
    assert codex.run("sh", "-c", script).exit_code == 0
    names = [*usual_skills(ak, codex), "ops:run", "skill-creator"]
    check(ak, codex, lambda run: dict(codexs_entries(run)), names)


def test_gemini(ak, gemini):
    extension = ak.home / ".gemini/extensions/ops"
    ak.write(extension / "gemini-extension.json", '{"name": "ops", "version": "1.0.0"}')
    skill(ak, extension / "skills/folder", name="Of-Extension")
    gemini.settings.write_text("// A comment.\n" + gemini.settings.read_text())
    check(ak, gemini, geminis_names, [*usual_skills(ak, gemini), "Of-Extension"])
