"""Ways to lay Skills out, for comparing what `ak` finds with what a real host lists."""

import json
from pathlib import Path

ODD_NAMES = ["with space", "co:lon", ".dot", "việt", "a(b)", "a,b", "UPPER", "_under", "9nine"]
FRONTMATTERS = {
    "explicit": "disable-model-invocation: true",
    "model-only": "user-invocable: false",
    "by-path": 'paths: "*.py"',
    "any-path": 'paths: "**"',
    "no-path": "paths: []",
    "when": "when_to_use: Whenever it rains.",
    "hint": "argument-hint: [a] [b]",
}
TEXTS = {
    "no-frontmatter": "# A heading\n\nA paragraph.",
    "long-heading": "# " + "word " * 60,
    "no-description": "---\nname: no-description\n---\n\n## Second level\n\nA paragraph.",
    "no-name": "---\ndescription: It has no name.\n---\n",
    "empty": "",
    "colon": "---\nname: colon\ndescription: Ship it. Triggers: deploy\n---\n",
    "bom": "\ufeff---\nname: bom\ndescription: It has a mark.\n---\n",
    "crlf": "---\r\nname: crlf\r\ndescription: From Windows.\r\n---\r\n",
    "blank-line": "\n---\nname: late\ndescription: Late.\ndisable-model-invocation: true\n---\n",
    "lines": "---\nname: lines\ndescription: |\n  one  two\n  three 🙂\nwhen_to_use: |\n  a\n---\n",
    "unclosed": "---\nname: unclosed\ndescription: It never ends.\n",
    "long-description": f"---\nname: long-description\ndescription: {'y' * 1600}\n---\n",
    "number": "---\nname: 404\ndescription: 12\n---\n",
}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def skill(ak, folder, frontmatter="", body="", name=None):
    head = f"name: {json.dumps(name or Path(folder).name, ensure_ascii=False)}"
    text = f"---\n{head}\ndescription: A Skill.\n{frontmatter}\n---\n{body}"
    return ak.write(folder / "SKILL.md", text).parent


def for_any_host(ak, user, project):
    """Over fifty layouts, in a host's own two roots and in `.agents/skills`."""
    outside = ak.folder / "dotfiles"
    for name in ["plain", "both", "Case", "x" * 70, "node_modules", *ODD_NAMES]:
        skill(ak, user / name)
    for name in ("of-project", "both", "case"):
        skill(ak, project / name)
    for name, frontmatter in FRONTMATTERS.items():
        skill(ak, user / name, frontmatter)
    for name, text in TEXTS.items():
        ak.write(user / name / "SKILL.md", text)
    for path in ("group/nested", "plain/inner", "g/a/b/c/d/sixth", "g/a/b/c/d/e/seventh"):
        skill(ak, user / path)
    skill(ak, user / "synced/by-hand")
    skill(ak, user / "large", body="x " * 200_000)
    skill(ak, user / "huge", body="x " * 1_000_000)
    skill(ak, user / "folder", name="other-name")
    skill(ak, user / "twin-1", name="twin")
    skill(ak, user / "twin-2", name="twin")
    skill(ak, ak.home / ".agents/skills/users-shared")
    skill(ak, ak.project / ".agents/skills/projects-shared")
    policy = "policy:\n  allow_implicit_invocation: false\n"
    ak.write(skill(ak, user / "policy") / "agents/openai.yaml", policy)
    ak.write(user / "lower-case/skill.md", "---\nname: lower-case\ndescription: A Skill.\n---\n")
    ak.write(user / "loose.md", "---\nname: loose\ndescription: A Skill.\n---\n")

    link(user / "linked", skill(ak, outside / "target"))
    link(user / "linked-file/SKILL.md", skill(ak, outside / "linked-file") / "SKILL.md")
    link(outside / "step", skill(ak, outside / "store/chained"))
    link(user / "chained", outside / "step")
    link(user / "linked-group", skill(ak, outside / "group/in-linked-group").parent)
    link(user / "second-name", user / "plain")
    link(user / "a-first-name", skill(ak, user / "z-real-name"))
    link(project / "from-tools", "../../tools/from-tools")
    skill(ak, ak.project / "tools/from-tools")
    link(user / "dangling", "nowhere")
    link(user / "loop", "loop")


def add_with_skills_cli(ak, host, agent):
    """What `npx skills add` makes: files in `.agents/skills`, and a link for each agent."""
    for name, flags in (("added-here", []), ("added-everywhere", ["--global"])):
        source = skill(ak, ak.folder / name / "skills" / name).parents[1]
        agents = ["--agent", agent, "--agent", "cursor", "--agent", "windsurf"]
        run = host.run("skills", "add", source, "--yes", *agents, *flags)
        assert run.exit_code == 0, run.stdout + run.stderr


def command_files(ak):
    user, project = ak.claude_home / "commands", ak.project / ".claude/commands"
    text = "---\ndescription: A command.\n{}\n---\nDo it."
    for name in ("go", "sub/inner", "sub/deep/er", "plain", ".hidden", "sp ace", "of-project"):
        ak.write(user / f"{name}.md", text.format(""))
    for path in (project / "local.md", project / "go.md", user / "notes.txt", user / "up.MD"):
        ak.write(path, text.format(""))
    for name in ("whole/SKILL", "whole/beside", "whole/below/it"):
        ak.write(user / f"{name}.md", text.format(""))
    ak.write(user / "bare.md", "# Its heading\ntext")
    ak.write(user / "named.md", text.format("name: renamed"))
    ak.write(user / "typed.md", text.format("disable-model-invocation: true"))
    ak.write(user / "pathed.md", text.format('paths: "*.py"'))
    link(user / "linked-command.md", ak.write(ak.folder / "dotfiles/l.md", text.format("")))
    link(user / "linked-folder", ak.write(ak.folder / "dotfiles/ld/m.md", text.format("")).parent)


def marketplace(ak):
    """A local marketplace for Claude Code, and the names of its plugins."""
    top = ak.folder / "market"
    entries = [{"name": name, "source": f"./{name}"} for name in ("ops", "custom", "solo", "off")]
    entries.append({"name": "docs", "source": "./", "strict": False, "skills": ["./skills/pdf"]})
    listing = {"name": "acme", "owner": {"name": "Acme"}, "plugins": entries}
    ak.write(top / ".claude-plugin/marketplace.json", json.dumps(listing))
    custom = {"skills": "./extra", "commands": ["./c/one.md", "./cs"]}
    for name, more in {"ops": {}, "custom": custom, "solo": {}, "off": {}}.items():
        ak.write(top / name / ".claude-plugin/plugin.json", json.dumps({"name": name} | more))
    for path in ("ops/skills/run", "ops/skills/with space", "ops/skills/deep/down", "off/skills/x"):
        skill(ak, top / path)
    for path in ("skills/pdf", "skills/art", "custom/extra/added", "custom/skills/default"):
        skill(ak, top / path)
    skill(ak, top / "ops/skills/folder", name="label")
    skill(ak, top / "ops/skills/pathed", 'paths: "*.py"')
    skill(ak, top / "solo", name="solo-name")
    link(top / "ops/skills/within", skill(ak, top / "ops/other/within"))
    link(top / "ops/skills/beyond", skill(ak, ak.folder / "dotfiles/beyond"))
    for path in ("ops/commands/sub/x", "custom/c/one", "custom/cs/two", "custom/commands/three"):
        ak.write(top / f"{path}.md", "---\ndescription: A command.\n---\n")
    for path in ("ops/commands/bare.md", "ops/skills/bare-skill/SKILL.md"):
        ak.write(top / path, "# No description")
    ak.write(top / "ops/commands/named.md", "---\nname: other\ndescription: A command.\n---\n")
    return top, [entry["name"] for entry in entries]
