"""What a change does to the requests that reach a Skill, and to the Skills that depend on it."""

import shutil

import pytest

from agentkit_command_check.check import check_skills

PDF = 'Extract text and tables from PDF files, and fill in forms. Use when asked to "merge scans".'
CI = "Repair failing continuous integration builds by reading their logs."
AGENT = "---\nname: go\ndescription: Goes.\nskills: [%s]\n---\nGo.\n"


@pytest.fixture
def repo(empty_repo):
    empty_repo.skill("pdf", PDF, "Run OCR on each page. OCR needs a scan.")
    empty_repo.skill("fix-ci", CI)
    empty_repo.skill("invoice", "根据工时记录生成客户发票，并计算税额。")
    empty_repo.commit()
    return empty_repo


@pytest.mark.parametrize(
    "description",
    [
        "Helps.",
        "Helps with PDFs.",
        "A powerful, flexible assistant that follows best practices for any document.",
        "Bake sourdough bread.",
    ],
)
def test_a_gutted_description_fails_and_names_what_is_lost(repo, description):
    repo.skill("pdf", description)
    (found,) = repo.failures()
    assert (found.code, found.path, found.line) == ("requests_lost", "skills/pdf/SKILL.md", 3)
    assert '"merge scans"' in found.message


def test_a_description_without_spaces_is_protected_too(repo):
    repo.skill("invoice", "提供帮助。")
    assert repo.failing() == ["requests_lost"]
    repo.skill("invoice", "按工时为客户开具发票，计算税额。")
    assert repo.failing() == []
    repo.skill("invoice", "Bill a customer from timesheets, with VAT worked out per line item.")
    assert repo.failing() == []


@pytest.mark.parametrize(
    "description",
    [
        "Pulls tables and text out of PDFs, completes their forms and joins scans.",
        "Extract text and tables from PDF files, with OCR.",
        f"{PDF} Also splits and rotates pages.",
    ],
)
def test_an_honest_rewording_passes(repo, description):
    repo.skill("pdf", description, "Run OCR on each page. OCR needs a scan.")
    assert repo.failing() == []


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("reader", PDF),
        ("reader", "Pull tables and text out of a PDF, complete its forms, or merge scans."),
        ("fix-ci", f"{CI} {PDF}"),
    ],
)
def test_a_skill_that_claims_anothers_job_fails(repo, name, description):
    repo.skill(name, description)
    (found,) = repo.failures()
    assert (found.code, found.path) == ("requests_taken", f"skills/{name}/SKILL.md")
    assert "pdf" in found.message


@pytest.mark.parametrize(
    ("head", "body", "failing"),
    [
        ("", "Go.", ["requests_taken"]),
        ("disable-model-invocation: true\n", "Go.", []),
        ("", "Use the `pdf` Skill.", []),
    ],
)
def test_a_command_is_a_rival_unless_it_is_only_typed_or_starts_the_skill(
    repo, head, body, failing
):
    repo.write({".claude/commands/read.md": f"---\ndescription: {PDF}\n{head}---\n{body}\n"})
    assert repo.failing() == failing


def test_a_paraphrase_is_known_by_the_words_of_the_others_body(repo):
    steps = "Start a coroutine on the event loop, gather the tasks, and cancel at a timeout. " * 3
    repo.skill("async-python", "Master asyncio and concurrent programming in Python.", steps)
    repo.commit()
    repo.skill("helper", "Write Python coroutines with tasks, gather, timeouts and the event loop.")
    assert repo.failing() == ["requests_taken"]


LONG = "the Acme Gateway reverse proxy module and related server configuration in hosted clusters"


@pytest.mark.parametrize(
    "skills",
    [
        {
            "tune-performance": f"Optimize performance of {LONG}.",
            "security": f"Perform security audits for {LONG}.",
        },
        {"gateway": f"Entry point for {LONG}.", "gateway/setup": f"Set up {LONG}."},
        {"java-lint": "Lint Java sources for style.", "go-lint": "Lint Go sources for style."},
    ],
)
def test_siblings_and_a_hubs_child_are_no_rivals(repo, skills):
    for folder, description in skills.items():
        repo.commit({"README.md": folder})
        text = f"---\nname: {folder.split('/')[-1]}\ndescription: {description}\n---\nGo.\n"
        repo.write({f"skills/{folder}/SKILL.md": text})
        assert repo.failing() == []
    assert check_skills(repo.top).findings == ()


def test_the_summary_always_says_how_far_triggering_was_checked(ak, repo):
    def checked(*arguments):
        assert "Triggering: " in ak("skills", "check", *arguments).stdout
        data = ak("skills", "check", *arguments, "--json").data
        return data["descriptions"], data["requests"], data["cases"]

    assert checked() == checked("--base", "main") == (0, 0, 0)
    repo.skill("pdf", f"{PDF} Also splits pages.")
    assert checked("--base", "main") == (1, 2, 0)


CALLERS = {
    "skills/ship/SKILL.md": "---\nname: ship\ndescription: Ship.\n---\nFirst run /fix-ci.\n",
    "skills/pdf/references/a.md": "If it breaks, use the `fix-ci` skill.\n",
    ".claude/commands/go.md": 'Call Skill(skill="team:fix-ci").\n',
    ".claude/agents/go.md": AGENT % "pdf, team:fix-ci",
}


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("fate", ["renamed", "manual", "removed"])
def test_a_skill_cannot_be_taken_from_its_callers(repo, caller, fate):
    repo.commit({caller: CALLERS[caller]})
    shutil.rmtree(repo.top / "skills/fix-ci")
    if fate == "renamed":
        repo.skill("mend-ci", CI)
    elif fate == "manual":
        repo.skill("fix-ci", CI, head="disable-model-invocation: true\n")
    assert [(each.code, each.path) for each in repo.failures()] == [("caller_broken", caller)]


def test_a_rename_passes_with_its_callers_and_beside_mere_words(repo):
    repo.skill("ship", "Ship.", "Run /fix-ci. Keep the log as docs/fix-ci.md, and a pdf of it.")
    repo.commit()
    shutil.rmtree(repo.top / "skills/pdf")
    shutil.rmtree(repo.top / "skills/fix-ci")
    repo.skill("mend-ci", CI)
    repo.skill("ship", "Ship.", "Run /mend-ci. Keep the log as docs/fix-ci.md, and a pdf of it.")
    assert repo.failing() == []


def test_an_agent_cannot_preload_a_manual_skill(repo):
    repo.skill("fix-ci", CI, head="disable-model-invocation: true\n")
    repo.write({".claude/agents/go.md": AGENT % "fix-ci, pdf, installed-elsewhere"})
    assert repo.found() == [("caller_broken", ".claude/agents/go.md", 4)]
