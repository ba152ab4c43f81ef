import json
import re
import shlex
from pathlib import Path

import pytest

from agentkit import Router, read_examples
from agentkit.features.improve.base import resolve_base
from agentkit.sdk.system import others_can_read
from agentkit.testing.transcripts import Transcript

ASKED = "tell our customers what is new this week"
LIKE_IT = "tell customers what is new"
SHIPPED_SKILL = Path(__file__).parents[4] / "claude-plugin/skills/write-examples/SKILL.md"


@pytest.fixture(autouse=True)
def skills(ak):
    ak.skill("changelog", "Write release notes from the commits.")
    ak.skill("deploy", "Deploy the app to staging or production.")


def lines(*cases):
    return "".join(json.dumps({"intent": text, "expect": expect}) + "\n" for text, expect in cases)


def add(ak, *cases, flags=(), **options):
    return ak("skills", "examples", "add", "-", "--json", *flags, input=lines(*cases), **options)


def offered(intent, cwd=None, **options):
    return [each.skill.alias for each in Router.load(cwd, **options).route(intent).candidates]


def test_an_example_is_learnt_listed_and_forgotten_and_no_skill_is_edited(ak):
    before = {path: file for path, file in ak.files().items() if "SKILL.md" in path}
    assert offered(LIKE_IT) == []
    (example,) = add(ak, (ASKED, ["changelog"]), ("hello", [])).data["examples"]
    assert offered(LIKE_IT) == ["changelog"]
    assert offered(LIKE_IT, examples=False) == []
    assert before.items() <= ak.files().items()
    assert f"{example['id']}  {ASKED}" in ak("skills", "examples", "list", "changelog").stdout
    assert add(ak, (ASKED.upper() + "!", ["/changelog"])).data["examples"] == []

    assert ak("skills", "examples", "remove", example["id"]).exit_code == 0
    assert offered(LIKE_IT) == []
    assert ak("skills", "examples", "remove", "changelog").exit_code == 5


@pytest.mark.parametrize(
    ("example", "intent"),
    [
        ("báo cho bà con tuần này có món gì lạ", "bao ba con tuan nay co mon la"),
        ("расскажи клиентам про новинки", "новинки клиентам"),
        ("이번 주 소식을 이웃에게 전해줘", "이웃한테 소식 전하자"),
    ],
)
def test_examples_work_in_any_language(ak, example, intent):
    assert offered(intent) == []
    add(ak, (example, ["changelog"]))
    assert offered(intent) == ["changelog"]


def test_what_is_stored_is_redacted_private_and_versioned(ak):
    token = "ghp_" + "a1B2" * 9
    run = add(ak, (f"announce it with {token} to ana@example.com", ["changelog"]))
    store = ak.home / ".agentkit" / "examples.json"
    assert json.loads(store.read_text())["version"] == 1
    assert not others_can_read(store)
    assert Router.load().route("redacted secret email").ranking == ()
    for data in run.stdout.encode(), *(data for _, data in ak.files().values()):
        assert token.encode() not in data
        assert b"ana@example.com" not in data


def test_a_dry_run_and_a_bad_file_write_nothing(ak):
    before = ak.files()
    assert len(add(ak, (ASKED, ["changelog"]), flags=["--dry-run"]).data["examples"]) == 1
    assert ak.files() == before
    run = add(ak, (ASKED, ["changelog"]), ("ship it", ["deplyo"]))
    assert (run.exit_code, run.error["error_code"]) == (2, "examples.invalid")
    assert "line 2" in run.error["error"]
    assert ak("skills", "examples", "add").exit_code == 2
    assert ak("skills", "examples", "add", "").exit_code == 2
    assert read_examples() == []


def test_a_projects_examples_do_not_reach_its_namesake_elsewhere(ak):
    other = ak.folder / "other"
    for project in ak.project, other:
        ak.skill("announce", "Post a bulletin.", root=project / ".claude" / "skills")
    add(ak, (ASKED, ["announce"]))
    assert (offered(LIKE_IT), offered(LIKE_IT, other)) == (["announce"], [])


def test_a_candidate_is_judged_without_examples(ak):
    add(ak, (ASKED, ["changelog"]))
    assert resolve_base("changelog").router.route(ASKED).outcome == "NONE"


def test_a_fork_has_its_originals_examples(ak):
    add(ak, (ASKED, ["changelog"]))
    ak.skill("notes", "Write release notes.", frontmatter="metadata: {fork-of: changelog}")
    assert offered(LIKE_IT) == ["notes"]


def test_the_examples_of_a_deleted_skill_can_be_removed(ak):
    add(ak, (ASKED, ["changelog"]))
    (ak.claude_home / "skills/changelog/SKILL.md").unlink()
    assert "Removed 1 example." in ak("skills", "examples", "remove", "changelog").stdout


def test_a_case_that_is_an_example_is_never_scored(ak):
    private = ("mail the news to ana@example.com", ["changelog"])
    add(ak, (ASKED, ["changelog"]), private)
    cases = lines((ASKED.title() + ".", ["changelog"]), private, (LIKE_IT, ["changelog"]))
    data = ak("eval", "routing", "-", "--json", input=cases).data
    assert (data["cases"], data["top1"]["cases"]) == (1, 1)
    assert [warning["code"] for warning in data["warnings"]] == ["eval.case_is_example"]


@pytest.mark.parametrize("content", ["{oops", '{"version": 2, "examples": []}'])
def test_a_store_that_cannot_be_read_is_kept_and_costs_a_route_only_a_warning(ak, content):
    store = ak.write(ak.home / ".agentkit" / "examples.json", content)
    assert add(ak, (ASKED, ["changelog"])).error["error_code"] == "examples.unreadable"
    assert store.read_text() == content
    route = Router.load().route("write release notes")
    assert (route.outcome, route.warnings[0].code) == ("selected", "examples.unreadable")


def test_sessions_give_the_requests_on_which_the_model_chose_one_skill(ak):
    session = Transcript(ak.project).prompt(ASKED).skill("changelog")
    session.prompt("yes, go ahead").skill("deploy").command("deploy", "the billing service now")
    session.prompt("tidy the billing module tests").skill("gone").save(ak.claude_home)
    before = ak.files()
    assert ak("skills", "examples", "add", "--from-sessions", "--dry-run").exit_code == 0
    assert ak.files() == before
    data = ak("skills", "examples", "add", "--from-sessions", "--json").data
    assert [(each["skill"], each["text"]) for each in data["examples"]] == [("changelog", ASKED)]


def test_the_shipped_skill_can_be_followed(ak):
    text = SHIPPED_SKILL.read_text().replace("<skill>", "changelog").replace("<file>", "new.jsonl")
    ak.write("new.jsonl", re.search(r"```json\n(.*)", text)[1])
    commands = re.findall(r"(?m)^ak (.*)", text.replace("<request>", LIKE_IT))
    runs = [ak(*shlex.split(command)) for command in commands]
    assert [run.exit_code for run in runs] == [0] * 6
    assert runs[-1].stdout.startswith("changelog")
