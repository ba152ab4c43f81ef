"""`ak skills doctor`."""

import pytest

from agentkit import diagnose, diagnose_folder, find_host, list_hosts, permissions_of, scan_folder

HEALTHY = {
    "sql-tuning": "Speed up slow database queries with indexes and query plans.",
    "css-layout": "Fix page layout with flexbox, grid and responsive breakpoints.",
    "translate": "Translate interface strings into other languages.",
}


@pytest.fixture(autouse=True)
def root(ak):
    for name, description in HEALTHY.items():
        ak.skill(name, description)
    return ak.claude_home / "skills"


def codes(**options):
    return [problem.code for problem in diagnose(**options).problems]


def test_a_healthy_catalog_passes(ak):
    run = ak("skills", "doctor", "--strict")
    assert (run.exit_code, run.stderr) == (0, "")
    assert run.stdout.startswith("Checked 3 Skills: 0 errors, 0 warnings, 0 notes.")


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("name: ship", ["description_missing"]),
        ("name: ship\ndescription: [Ship", ["frontmatter_unreadable"]),
        ("name: ship\ndescription: Ship it. Triggers: deploy", ["frontmatter_not_portable"]),
        ("name: other\ndescription: Ship it.", ["frontmatter_not_portable"]),
        ("description: Ship it.", ["frontmatter_not_portable"]),
        ("name: ship\ndescription: [ship, it]", ["frontmatter_not_portable"]),
        (f"name: ship\ndescription: x\ncompatibility: {'x' * 501}", ["frontmatter_not_portable"]),
        (f"name: ship\ndescription: {'x' * 1024}", []),
        (f"name: ship\ndescription: {'x' * 1025}", ["description_too_long"]),
        (f"name: ship\ndescription: {'x' * 1537}", ["description_cut", "description_too_long"]),
        ("name: ship\ndescription: Ship it.\nmodel: fast", ["field_not_standard"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_frontmatter(ak, root, head, expected, newline):
    ak.write(root / "ship/SKILL.md", f"---\n{head}\n---\nShip it.\n".replace("\n", newline))
    assert codes() == expected


def test_a_missing_file_is_found_but_the_projects_own_script_is_not(ak):
    body = "Read [the guide](guide.md) and references/here.md. Run scripts/build.sh."
    folder = ak.skill("ship", "Ship it.", body)
    ak.write(folder / "references/here.md", "")
    assert [each.message for each in diagnose().problems] == ["ship: refers to guide.md."]
    ak.write(folder / "scripts/other.sh", "")
    assert "scripts/build.sh" in diagnose().problems[1].message


def test_only_a_copy_that_differs_is_shadowed(ak):
    ak.skill("translate", HEALTHY["translate"], root=".claude/skills")
    assert codes() == []
    ak.skill("translate", "Translate legal contracts.", root=".claude/skills")
    (problem,) = diagnose().problems
    assert problem.message == (
        "translate: ~/.claude/skills/translate hides a different Skill in "
        "./.claude/skills/translate."
    )


def test_two_kits_that_claim_one_name_collide(ak):
    for kit in ("web", "mobile"):
        ak.write(f"kits/{kit}/kit.yaml", f"name: {kit}\n")
        ak.skill("ship", f"Ship for {kit}.", root=f"kits/{kit}/skills")
    assert codes() == ["name_collision"]


def test_links_and_files_that_cannot_be_read(ak, root):
    (root / "gone").symlink_to("../nowhere")
    (root / "outside").symlink_to(ak.skill("outside", "Lies elsewhere.", root="elsewhere"))
    ak.write(root / "wide/SKILL.md", "---".encode("utf-16"))
    for name in ("linked", "unlinked"):
        ak.skill(name, f"Is {name}.", root=ak.home / ".agents/skills")
    (root / "linked").symlink_to("../../.agents/skills/linked")
    assert codes() == ["unloadable", "dangling_link", "not_installed"]


def test_twins_compete_and_siblings_do_not(ak):
    for cloud in ("aws", "azure"):
        ak.skill(f"{cloud}-costs", f"Cut the monthly bill of {cloud} accounts.")
    assert codes() == []
    for name in ("scribe", "herald"):
        ak.skill(name, "Write release notes from merged pull requests.")
    (problem,) = diagnose().problems
    assert (problem.code, problem.skills) == ("competing", ("herald", "scribe"))


def test_a_fork_stands_in_for_its_original_so_the_two_do_not_compete(ak):
    about = "Write release notes from merged pull requests."
    ak.skill("ak-release-notes", about)
    ak.skill("release-notes", about, frontmatter="metadata: {fork-of: ak-release-notes}")
    assert codes() == []


def test_an_overrun_names_the_skills_that_lose_their_description(ak, monkeypatch):
    for number in range(12):
        ak.skill(f"topic-{number:02}", f"Covers w{number}." + f" More on x{number}." * 50)
    ak.skill("manual", "Called by name.", frontmatter="disable-model-invocation: true")
    ak.write(ak.claude_home / "settings.json", '{"skillOverrides": {"translate": "name-only"}}')
    found = diagnose()
    assert (found.count("warning"), found.listing.budget, found.listing.skills) == (0, 30_000, 15)

    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", str(found.listing.characters - 1000))
    overrun = diagnose().problems[0]
    assert (overrun.code, overrun.skills) == ("listing_overrun", ("topic-10", "topic-11"))
    assert "topic-10, topic-11." in overrun.message


def test_findings_come_worst_first_with_a_remedy_and_an_exit_status_for_ci(ak, root):
    ak.skill("ship", "Ship it.", "Read references/\x1b[2J.md or [this](gone%1b.md).")
    assert ak("skills", "doctor").exit_code == 0
    assert ak("skills", "doctor", "--strict").exit_code == 1
    ak.write(root / "zeta/SKILL.md", "No frontmatter.\n")
    run = ak("skills", "doctor", "--json")
    assert (run.exit_code, run.stderr) == (1, "")
    assert [(each["severity"], each["skills"]) for each in run.data["findings"]] == [
        ("error", ["zeta"]),
        ("warning", ["ship"]),
    ]
    text = ak("skills", "doctor").stdout
    assert text.count("Fix: ") == 2
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_folder_narrows_the_report_and_never_passes_for_being_empty(ak, root):
    ak.write(root / "broken/SKILL.md", "No frontmatter.\n")
    ak.skill("ship", "Ship it.", root=".claude/skills")
    assert ak("skills", "doctor", ".").exit_code == 0
    run = ak("skills", "doctor", "nowhere", "--json")
    assert (run.exit_code, run.error["error_code"]) == (5, "doctor.no_skills")


def test_skills_in_subfolders_and_a_description_cut_by_a_comment_are_found(ak):
    root = ak.claude_home / "skills"
    ak.write(root / "fix/SKILL.md", "---\nname: fix\ndescription: Fix bug #12 fast\n---\nGo.\n")
    ak.write(root / "fix/examples/one/SKILL.md", "An example, not a Skill.\n")
    ak.write(root / "clone/skills/pdf/SKILL.md", "---\ndescription: Read PDFs.\n---\nGo.\n")
    deep, cut = diagnose().problems
    assert (deep.code, deep.paths) == ("too_deep", (str(root / "clone/skills/pdf/SKILL.md"),))
    assert cut.message == 'fix: YAML takes what follows "Fix bug" for a comment.'


@pytest.mark.posix("Windows allows no colon in a name")
def test_a_dangling_link_is_known_whatever_its_path_holds(ak):
    ak.skill("fine", "Bake bread.")
    link = ak.folder / "a: b/.claude/skills/gone"
    link.parent.mkdir(parents=True)
    link.symlink_to("nowhere")
    (found,) = diagnose(ak.folder / "a: b").problems
    assert (found.code, found.paths) == ("dangling_link", (str(link),))


def test_a_folder_is_checked_wherever_its_skills_lie(ak):
    ak.skill("ship", "Ship it.", root=".claude/skills")
    ak.skill("bundle", "Bundle the site.", root="packages/web/.claude/skills")
    assert ak("skills", "doctor", ".", "--strict").exit_code == 0
    assert ak("skills", "doctor", "packages/web", "--json").data["skills"] == 1
    ak.write("skills/broken/SKILL.md", "---\nname: [\n---\n")
    assert ak("skills", "doctor", ".", "--strict").exit_code == 1


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("disable_model_invocation: true", "`disable-model-invocation`"),
        ("user-invokable: false", "`user-invocable`"),
        ("trigger: on deploys", "`when_to_use`"),
        ("when-to-use: on deploys", "`when_to_use`"),
        ("allowedTools: Read", "`allowed-tools`"),
        ("allowed-tools: Bash(git add) read_file", "such as Read"),
        ("disable-model-invocation: please", "true or false"),
    ],
)
def test_a_field_that_the_host_ignores_is_a_warning_with_the_likely_one(ak, line, meant):
    ak.skill("ship", "Ship it.", frontmatter=line)
    problem = diagnose().problems[0]
    assert (problem.code, problem.severity) == ("field_ignored", "warning")
    assert meant in problem.remedy


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("\n", "", ["frontmatter_unreadable"]),
        ("\ufeff", "", []),
        ("", "Prefer `if !` tests to `-ne` checks", ["runs_by_accident"]),
        ("", "Status: !`git status`. Use `vec!` and `!`.", []),
        ("", '```sh\nfile="$1"\n```', ["argument_like"]),
        ("", "<!-- Made by scripts/make-stubs.js\nfrom references/a.md -->", []),
        ("", "Run ${OTHER_TOOL_SKILL_DIR}/scripts/go.sh", []),
        ("", "Run ${CLAUDE_SKILL_DIR}/scripts/go.sh", ["reference_missing"]),
        ("", "See [it](../translate/SKILL.md) or /Users/username/a", []),
        ("", "See [it](../gone/SKILL.md) or /Users/kim/a", ["reference_missing", "local_path"]),
        ("", "See the `translate` Skill's references/terms.md", []),
    ],
)
def test_the_text(ak, root, before, body, expected):
    ak.write(root / "ship/SKILL.md", f"{before}---\nname: ship\ndescription: Ship.\n---\n{body}\n")
    ak.write(root / "ship/scripts/other.sh", "")
    ak.write(root / "translate/references/terms.md", "")
    assert codes() == expected


def test_files_that_the_host_never_loads(ak, root):
    text = "---\ndescription: Build it.\n---\n"
    ak.write(root / "build.md", text)
    ak.write(root / "README.md", "My Skills.\n")
    assert codes() == ["never_loaded"]
    ak.write("skills/build.md", text)
    ak.skill("pack", "Pack it.", root="extra")
    ak.write(".claude-plugin/plugin.json", '{"name": "p", "skills": ["./extra/pack/SKILL.md"]}')
    assert codes(under=".") == ["never_loaded"] * 2


@pytest.mark.parametrize(
    ("one", "other", "compete"),
    [
        (
            "Review code changes for bugs, security problems and style before they are merged.",
            "Checks a pull request for bugs, style and security issues, and suggests fixes.",
            True,
        ),
        (
            "Review Python code for bugs, security problems and style.",
            "Checks Rust code for style, bugs and security issues.",
            False,
        ),
        ("Save the working context to disk.", "Restore the working context from disk.", False),
        (
            "Official Acme tool. Mails invoices and receipts.",
            "Official Acme tool. Books flights and hotels.",
            False,
        ),
        ("根据工时生成客户发票。", "根据工时生成客户发票。", True),
    ],
)
def test_rivals_need_not_share_their_wording(ak, one, other, compete):
    ak.skill("code-review", one)
    ak.skill("pr-check", other)
    assert codes() in ((["competing"], ["overlapping"]) if compete else ([],))


def test_copies_of_one_description_cost_a_finding_each(ak):
    for number in range(40):
        ak.skill(f"copy-{number}", "Write release notes from merged pull requests.")
    assert codes() == ["competing"] * 39


def test_a_call_of_a_forked_skill_by_its_old_name_is_reported(ak):
    ak.skill("ak-plan", "Plan the work.")
    ak.skill("plan", "Plan the work.", "Was /ak-plan.", frontmatter="metadata: {fork-of: ak-plan}")
    ak.skill("ship", "Ship it.", "Keep a plan; see /ak-planner and docs/ak-plan.")
    assert codes() == []
    ak.skill("cook", "Build a feature.", "First run /ak-plan.")
    (problem,) = diagnose().problems
    assert (problem.code, problem.skills) == ("fork_bypassed", ("cook", "plan"))


def test_command_files_are_checked_but_need_no_frontmatter(ak):
    ak.write(".claude/commands/plain.md", "Do it.\n")
    ak.write(".claude/commands/hint.md", "---\nargument-hint: [a] [b]\n---\nDo it.\n")
    assert (diagnose().skills, codes()) == (5, ["command_undescribed", "command_bare"])
    for name in ("plain", "hint"):
        (ak.project / f".claude/commands/{name}.md").unlink()
    ak.write(
        ".claude/commands/ops/bad.md", "---\ndescription: Bad.\nallowed_tools: Read\n---\nDo it.\n"
    )
    assert [each.skills for each in diagnose().problems] == [("ops:bad",)]


@pytest.mark.parametrize("runtime", [host.name for host in list_hosts()])
def test_each_host_has_its_own_skills_checked(ak, runtime):
    ak.skill("ship", "Ship it.", "[a](gone.md)", root=find_host(runtime).user_skills())
    run = ak("skills", "doctor", "--runtime", runtime, "--json")
    assert [each["code"] for each in run.data["findings"]] == ["reference_missing"]


def test_a_folders_skill_is_known_to_run_commands(ak):
    ak.skill("ship", "Ship it.", "Status: !`git status`", root="skills")
    (file,), _ = diagnose_folder(scan_folder(ak.project), find_host())
    assert permissions_of(file.skill) == ("execute", True)


@pytest.mark.parametrize(("owner", "missing"), [("charts", False), ("another", True)])
def test_a_file_of_an_installed_skill_that_the_text_names_is_not_missing(ak, owner, missing):
    ak.write(ak.skill("charts", "Draw charts.") / "references/colours.md", "Blue.\n")
    ak.skill("report", "Write a report.", f"Read `references/colours.md` of the {owner} Skill.\n")
    assert ("reference_missing" in ak("skills", "doctor", "--json").stdout) == missing
