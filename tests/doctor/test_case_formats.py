"""`ak eval routing` on the test prompts that authors ship."""

import json

import pytest

NOTES, SQL = "write the release notes", "speed up this slow query"
TRIGGERS = [
    {"query": NOTES, "should_trigger": True},
    {"query": SQL, "should_trigger": False},
    {"query": "translate the release notes", "should_trigger": False},
]
GRADER = """type: tool_used\ntool: Skill\ninput_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?%s"'\n"""


@pytest.fixture(autouse=True)
def skills(ak):
    ak.skill("release-notes", "Write release notes and a changelog.", root="skills")
    ak.skill("sql", "Speed up a slow database query.", root="skills")


def rates(ak, *arguments):
    data = ak("eval", "routing", *arguments, "--json").data
    return [(data[key]["cases"], data[key]["of"]) for key in ("top1", "falseOffers")]


def test_a_negative_is_wrong_only_for_its_own_skill(ak):
    content = "\ufeff" + json.dumps(TRIGGERS, indent=1).replace("\n", "\r\n")
    file = ak.write("skills/release-notes/evals/trigger.json", content)
    assert rates(ak, file) == [(1, 1), (1, 2)]
    report = ak("eval", "routing", "skills").stdout
    assert "evals/trigger.json:11: translate the release notes" in report
    assert "expected not release-notes, offered release-notes" in report


def test_a_folder_holds_every_format(ak):
    suite = {"skill_name": "sql", "evals": [{"id": 1, "prompt": SQL, "files": []}]}
    ak.write("evals/evals.json", json.dumps(suite))
    ak.write("evals/release-notes/triggers.json", json.dumps(TRIGGERS[:2]))
    ak.write("evals/results.json", json.dumps({"results": TRIGGERS}))
    ak.write("evals/cases.jsonl", json.dumps({"intent": SQL, "expect": ["sql"]}))
    ak.write("evals/one/prompt.md", f"---\nmax_turns: 3\n---\n{NOTES}\n")
    ak.write("evals/one/graders/fired.md", f"---\n{GRADER % 'release-notes'}---\n")
    grader = f"{GRADER % 'sql'}max: 0".replace("\n", "\n    ")
    ak.write("evals/two/case.yaml", f"execution:\n  prompt: {NOTES}\ngraders:\n  - {grader}\n")
    assert rates(ak, "evals") == [(4, 4), (0, 2)]
    assert rates(ak, "evals/two") == [(0, 0), (0, 1)]


def test_a_set_that_names_no_skill_needs_one(ak):
    ak.skill("mine", "Write release notes.")
    file = ak.write(ak.folder / "set.json", json.dumps(TRIGGERS[:2]))
    run = ak("eval", "routing", file)
    assert (run.exit_code, "--skill" in run.stderr) == (2, True)
    assert rates(ak, file, "--skill", "mine") == [(1, 1), (0, 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"query": "a",]', "line 2"),
        ('{"prompt": 1}', "no cases"),
        ('[{"query": null, "should_trigger": true}]', "intent"),
        ("[]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(ak, content, cause):
    run = ak("eval", "routing", ak.write("skills/sql/evals/evals.json", content))
    assert (run.exit_code, cause in run.stderr) == (2, True)


def test_our_own_lines_are_read_whatever_the_files_name(ak):
    ak.skill("mine", "Write release notes.")
    lines = [{"intent": NOTES, "expect": ["mine"]}, {"intent": "book a table", "expect": []}]
    assert rates(ak, ak.write("mine.json", "\n".join(map(json.dumps, lines)))) == [(1, 1), (0, 1)]


def test_a_shipped_set_may_be_json_lines(ak):
    content = "\ufeff" + "\r\n\r\n".join(map(json.dumps, TRIGGERS))
    file = ak.write("skills/release-notes/evals/trigger.jsonl", content)
    assert rates(ak, file) == [(1, 1), (1, 2)]


@pytest.mark.parametrize(
    "content",
    [
        '{"evals": [{"prompt": "a"},]}',
        "{'evals': [{'prompt': 'a'}]}",
        '{"evals": [',
        '{"evals": [{"prompt": "a"}, "b"]}',
        '[{"query": "a", "should_trigger": true}, {"query": "b"}]',
        '{"evals": [{"prompt": "a"}]}'.encode("utf-16"),
    ],
)
def test_one_unreadable_file_among_good_ones_is_an_error(ak, content):
    ak.write("skills/release-notes/evals/evals.json", json.dumps({"evals": [{"prompt": NOTES}]}))
    ak.write("skills/sql/evals/evals.json", content)
    run = ak("eval", "routing", ".", "--min-top1", "90", "--json")
    assert (run.exit_code, "sql/evals/evals.json" in run.error["error"]) == (2, True)


@pytest.mark.parametrize("value", [0, "no", "False", "0"])
def test_should_trigger_is_false_however_it_is_written(ak, value):
    cases = json.dumps([{"query": NOTES, "should_trigger": value}])
    assert rates(ak, ak.write("skills/sql/evals/trigger.json", cases)) == [(0, 0), (0, 1)]


@pytest.mark.parametrize("value", [None, "maybe", [], 2])
def test_should_trigger_that_says_neither_is_an_error(ak, value):
    cases = json.dumps([{"query": NOTES, "should_trigger": value}])
    run = ak("eval", "routing", ak.write("skills/sql/evals/trigger.json", cases))
    assert (run.exit_code, "should_trigger" in run.stderr) == (2, True)


def test_the_prompts_of_scenarios_are_cases(ak):
    scenarios = f"scenarios:\n- prompt: {SQL}\n- prompt: {NOTES}\n  expect_activation: false\n"
    ak.write("tests/db/sql/eval.yaml", scenarios)
    ak.write("tests/fixtures/sample/eval.yaml", "scenarios: [")
    ak.write("node_modules/some/evals.json", "{")
    assert rates(ak, ".") == [(1, 1), (0, 1)]
