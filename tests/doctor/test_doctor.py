"""`ak skills doctor`."""

import json

import pytest

from agentkit import diagnose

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
    assert "scripts/build.sh" in diagnose().problems[0].message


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
    assert codes() == ["unloadable", "dangling_link", "not_installed", "not_checked"]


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


def test_the_listing_counts_what_the_host_shows_against_the_budget_in_force(ak, monkeypatch):
    size = sum(len(f"- {name}: {description}\n") for name, description in HEALTHY.items())
    ak.skill("manual", "Called by name.", frontmatter="disable-model-invocation: true")
    listing = diagnose().listing
    assert (listing.skills, listing.characters, listing.budget) == (3, size, 8000)
    assert diagnose(context_tokens=1_000_000).listing.budget == 40_000

    settings = {"skillListingBudgetFraction": 0.02, "skillOverrides": {"translate": "name-only"}}
    ak.write(ak.claude_home / "settings.json", json.dumps(settings))
    listing = diagnose().listing
    assert (listing.characters, listing.budget) == (size - len(HEALTHY["translate"]) - 2, 16_000)

    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "120")
    found = diagnose()
    assert (found.problems[0].code, found.listing.described) == ("listing_overrun", 2)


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


def test_a_dangling_link_is_known_whatever_its_path_holds(ak):
    ak.skill("fine", "Bake bread.")
    link = ak.folder / "a: b/.claude/skills/gone"
    link.parent.mkdir(parents=True)
    link.symlink_to("nowhere")
    (found,) = diagnose(ak.folder / "a: b").problems
    assert (found.code, found.paths) == ("dangling_link", (str(link),))
