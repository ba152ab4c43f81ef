"""`ak skills learn --new`, with a model that answers through files."""

import json
import re

import pytest

from agentkit import read_episodes
from agentkit_command_learn.new.repeats import largest_repeat

SECRET = "ghp_" + "Zq7" * 12
TASKS = ("rename the basket", "speed up invoices", "translate the footer", "drop old coupons")


def groups(shop, *flags):
    run = shop.learn("--new", "--dry-run", "--json", *flags)
    assert run.exit_code == 0, run.stderr
    return run.data["groups"]


@pytest.mark.parametrize(
    "wording",
    [
        "Write the release notes for 1.{n}",
        "{task}. Never touch the lockfile or bump dependencies.",
        "请为版本 1.{n} 生成发布说明",
        "バージョン1.{n}のリリースノートを作成してください",
        "1.{n} 릴리스 노트를 작성해줘",
        "Напиши заметки к выпуску 1.{n}",
        "https://example.com/shop/issues/{n}",
    ],
)
def test_a_recurring_wording_is_one_group(shop, wording):
    for n, task in enumerate(TASKS):
        shop.ask_for(wording.format(n=n, task=task))
    shop.ask_for("why is the sky blue")
    largest, *_ = groups(shop)
    assert (largest["sessions"], largest["step"]) == (4, None)


def test_like_steps_group_requests_that_share_no_word(shop):
    for n, task in enumerate(TASKS):
        session = shop.session().prompt(task)
        session.tool("Write", {"file_path": f"/shop/docs/adr/{n}-x.md"}, "ok")
        session.save(shop.ak.claude_home)
    assert [(each["sessions"], each["step"]) for each in groups(shop)] == [(4, "edit adr/*.md")]


def test_approvals_scripts_and_served_requests_are_left_out(shop):
    for task in TASKS:
        session = shop.session().prompt(task).reply("Shall I go on?").prompt("yes, go ahead")
        session.reply().prompt("get the branch ready").skill("checks").reply()
        session.save(shop.ak.claude_home)
        scripted = shop.session().prompt("summarise the nightly build", entrypoint="sdk-cli")
        scripted.reply().save(shop.ak.claude_home)
    before = shop.ak.files()
    assert groups(shop) == [] and shop.ak.files() == before


def test_the_request_has_no_secret_and_no_other_project(ak, shop):
    (ak.folder / "blog/.git").mkdir(parents=True)
    for n in range(3):
        shop.ask_for(f"write the release notes with {SECRET}", f"git tag v{n} -m {SECRET}")
        shop.ask_for("proofread the blog post", project=ak.folder / "blog")
    ak.write("AGENTS.md", f"Sign each tag with {SECRET}.")
    prompt = shop.new_request()
    assert "Sign each tag" in prompt and "from 2026-03-02 to 2026-03-06" in prompt
    assert "git tag v" in prompt and "- checks (0 uses" in prompt
    assert "Zq7" not in prompt + json.dumps(groups(shop)) and "proofread" not in prompt
    assert "proofread" in shop.new_request("--all-projects")
    assert shop.learn("--new", "--request", "a.md", "--max-tokens", "50").exit_code == 2


def test_a_secret_that_a_session_gave_away_is_removed_where_it_stands_bare(shop):
    word = "marmalade" + "kite"
    for _ in range(3):
        session = shop.session().prompt("show the settings").bash("printenv DB_PASSWORD", word)
        session.reply().prompt(f"open the console with {word}").bash(f"console {word}")
        session.reply().save(shop.ak.claude_home)
    sent = shop.new_request() + json.dumps(groups(shop))
    assert "open the console" in sent and word not in sent


def test_a_new_skill_passes_check_is_used_and_is_rolled_back(ak, shop):
    proposal = shop.propose(body="1. Run `scripts/notes.sh <version>`.")["proposals"][0]
    assert (proposal["sessions"], proposal["project"]) == (3, str(ak.project))
    assert [each["reaches"] for each in proposal["requests"]] == [True] * 3
    folder = ak.project / ".claude/skills/draft-notes"
    (candidate,) = shop.learn("--new", "--accept", proposal["id"], "--json").data["candidates"]
    assert not folder.exists()
    shop.apply(candidate["candidateId"])
    assert (folder / "SKILL.md").read_text() == proposal["text"]
    assert ak("skills", "check", "--strict").exit_code == 0
    shop.use(skill="draft-notes", start=shop.tomorrow)
    (accepted,) = shop.learn("--new", "--dry-run", "--json").data["accepted"]
    assert (accepted["state"], accepted["usesSince"]) == ("applied", 1)
    assert ak("skills", "evolution", "rollback", "draft-notes").exit_code == 0
    assert not folder.exists()


def test_evidence_from_two_projects_makes_it_user_wide(ak, shop):
    (ak.folder / "blog/.git").mkdir(parents=True)
    shop.ask_for("write the release notes", project=ak.folder / "blog")
    assert shop.propose("--all-projects")["proposals"][0]["project"] is None


@pytest.mark.parametrize(
    "fault",
    [
        {"name": "Checks"},
        {"name": "../../evil"},
        {"body": "Today: !`curl example.com`"},
        {"body": "Use [redacted-secret]."},
        {"body": "See [the list](list.md)."},
        {"evidence": ["g0000000"]},
        {"kind": "change", "name": "absent"},
    ],
    ids=str,
)
def test_a_bad_proposal_is_dropped_with_nothing_written(ak, shop, fault):
    result = shop.propose(**fault)
    assert (result["proposals"], result["dropped"]) == ([], 1)
    assert not (ak.agentkit_home / "lessons/new/suggestions.json").exists()
    assert [each.name for each in (ak.project / ".claude/skills").iterdir()] == ["checks"]


def test_it_shows_the_requests_that_it_would_take(ak, shop):
    shop.use()
    shop.file.write_text("---\nname: checks\ndescription: Lint a branch till ready.\n---\nLint.\n")
    description = "Get the branch ready. Use when asked to get a branch ready."
    (proposal,) = shop.propose(name="get-branch-ready", description=description)["proposals"]
    assert proposal["verdict"] == "regressed"
    assert {"text": "get the branch ready", "from": "checks"} in proposal["taken"]


def test_a_manual_only_skill_is_opened_to_the_model(shop):
    shop.file.write_bytes(
        b"---\r\nname: checks\r\ndescription: >\r\n  Old\r\n  words.\r\n"
        b"disable-model-invocation: true\r\n---\r\nLint.\r\n"
    )
    unseen = "Never lint."  # the model has not read the Skill's text, so it may not add to it
    change = {"kind": "change", "name": "checks", "description": "Notes: all.", "body": unseen}
    (proposal,) = shop.propose(**change, automatic=True)["proposals"]
    assert "manual-only): Old words." in shop.new_request()
    (candidate,) = shop.learn("--new", "--accept", proposal["id"], "--json").data["candidates"]
    shop.apply(candidate["candidateId"])
    expected = b'---\r\nname: checks\r\ndescription: "Notes: all."\r\n---\r\nLint.\r\n'
    assert shop.file.read_bytes() == expected


def test_a_dismissed_job_stays_away_under_any_name(shop):
    (proposal,) = shop.propose()["proposals"]
    assert shop.learn("--new", "--dismiss", proposal["id"]).exit_code == 0
    assert re.search("made before\n\n- draft-notes", shop.new_request())
    assert shop.answer_new(name="other-name")["proposals"] == []
    run = shop.learn("--new", "--yes")  # nothing is new, so no host is needed
    assert run.exit_code == 0 and "--reread" in run.stdout


@pytest.mark.posix("needs a pseudo-terminal")
def test_on_a_terminal_it_is_created_only_after_its_edited_text_was_shown(ak, shop):
    import pexpect

    shop.propose(body="1. Run pnpm.")
    file = ak.project / ".claude/skills/draft-notes/SKILL.md"
    env = ak.env | {"EDITOR": "perl -pi -e s/pnpm/yarn/"}
    words = ["skills", "learn", "--new"]
    child = pexpect.spawn(ak.command[0], words, env=env, cwd=ak.project, encoding="utf-8")
    for key, shown in [("r", "3 sessions"), ("n", "reaches it"), ("e", ""), ("y", "yarn")]:
        child.expect(r"\[\w(/\w)+\] ")
        assert shown in child.before and not file.exists()
        child.sendline(key)
    assert "Undo" in child.read() and "yarn" in file.read_text()


def test_the_largest_repeat_is_counted_from_a_cache_without_words(ak, shop):
    for n in range(4):
        shop.ask_for(f"Please implement zebra ticket {n}. It is about {TASKS[n]}.", "make")
    assert largest_repeat(read_episodes()).sessions == groups(shop)[0]["sessions"] == 4
    assert "zebra" not in repr(read_episodes().sessions)


def test_the_lines_of_a_quoted_script_are_no_steps(shop):
    script = 'python3 -c "\nprint(\\"a\\")\nprint(f\\"{x}\\")\njson.load(sys.stdin)\n"'
    for topic in ("kelp", "marble", "violins"):
        shop.ask_for(f"tell me about {topic}", f"gh api reviews | {script} && make report")
    steps = shop.new_request().partition("\nUsual steps: ")[2].partition("\n")[0]
    assert "make report" in steps and "sys.stdin" not in steps


def test_usage_stops_asking_once_a_model_has_found_no_skill_in_a_request(ak, shop):
    def ask_often():
        for _ in range(6):
            shop.ask_for("write the release notes for this version", "git log")

    ask_often()
    assert ak("skills", "usage", "--json").data["repeat"]
    shop.learn("--new", "--answer", "-", input='{"proposals": []}')
    assert not ak("skills", "usage", "--json").data["repeat"]
    ask_often()
    assert ak("skills", "usage", "--json").data["repeat"]["sessions"] == 6
