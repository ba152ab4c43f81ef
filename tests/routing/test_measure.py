import json

import pytest

from agentkit import AkError, Router, measure_routing, read_cases
from agentkit.sdk.routing import Analysis, Match, Phrase
from agentkit.testing.checks.routing import check_expander, check_scorer
from tests.benchmarks import harness, suites

CASES = [
    ("write release notes", ["changelog"]),
    ("review my pull request", ["deploy", "/code-review"]),
    ("pull request review for the release notes", ["changelog"]),
    ("ship it", ["deploy"]),
    ("what is the weather", []),
    ("deploy to staging", []),
]
LINES = "".join(json.dumps({"intent": text, "expect": expect}) + "\n" for text, expect in CASES)


@pytest.fixture
def cases(ak):
    ak.skill("changelog", "Write release notes from the commits.")
    ak.skill("code-review", "Review a pull request for bugs.")
    ak.skill("deploy", "Deploy the app to staging or production.")
    return ak.write("cases.jsonl", LINES)


def test_it_counts_hits_false_offers_and_confusions(ak, cases):
    run = ak("eval", "routing", cases, "--json")
    assert run.exit_code == 0
    assert run.data["top1"] == {"cases": 2, "of": 4, "percent": 50}
    assert run.data["top3"] == {"cases": 3, "of": 4, "percent": 75}
    assert run.data["falseOffers"] == {"cases": 1, "of": 2, "percent": 50}
    assert [sum(r[key] for r in run.data["precision"].values()) for key in ("cases", "of")] == [
        2,
        4,
    ]
    assert run.data["confusions"] == [
        {"expected": "changelog", "offered": "code-review", "cases": 1}
    ]
    assert [miss["line"] for miss in run.data["misses"]] == [3, 4, 6]


def test_a_missed_threshold_fails_after_the_report(ak, cases):
    run = ak("eval", "routing", "-", "--min-top1", "50", "--max-false-offers", "10", input=LINES)
    assert run.exit_code == 1
    assert "line 4: ship it\n  expected deploy, offered nothing" in run.stdout
    assert run.stdout.endswith("\n\nFailed: The false offer rate is 50.0% (1 of 2), above 10%.\n")


def test_a_threshold_that_nothing_measures_is_not_passed(cases):
    only_positives = {1: read_cases(str(cases))[1]}
    measured = measure_routing(Router.load(), only_positives)
    assert measured.shortfalls(min_top1=100, min_top3=100) == ()
    assert "no case measures it" in measured.shortfalls(max_false_offers=100)[0]


def test_a_misspelt_skill_is_an_error_and_not_a_miss(ak, cases):
    run = ak("eval", "routing", "-", "--json", input='\n{"intent": "x", "expect": "deplyo"}')
    assert (run.exit_code, run.error["error_code"]) == (2, "eval.cases_invalid")
    assert run.error["error"] == 'The case on line 2: No Skill is named "deplyo".'


def test_expecting_a_skill_that_is_never_inferred_is_explained(ak, cases):
    ak.skill("deploy", "Deploy.", frontmatter="disable-model-invocation: true")
    (warning,) = measure_routing(Router.load(), read_cases(str(cases))).warnings
    assert (warning.code, warning.message[-7:]) == ("eval.not_inferred", "deploy.")


def test_a_file_as_people_save_it_reads_the_same(ak, cases):
    saved = ak.write("saved.jsonl", "\ufeff" + LINES.replace("\n", " \r\n\r\n"))
    assert list(read_cases(str(saved)).values()) == list(read_cases(str(cases)).values())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "holds no cases"),
        (LINES + "{oops", "line 7: Invalid JSON"),
        ('{"intent": "x", "expected": ["a"]}', "line 1: expect: required"),
        ('{"intent": " ", "expect": []}', "line 1: intent"),
        ('{"intent": "x", "expect": [1]}', "expect.0"),
        (json.dumps({"intent": "é" * 5000, "expect": []}), "8 KiB"),
        ("[" * 100_000, "line 1"),
        (LINES.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(8),
)
def test_a_bad_file_names_the_cause(ak, content, cause):
    with pytest.raises(AkError, match=cause) as caught:
        read_cases(str(ak.write("bad.jsonl", content)))
    assert caught.value.exit_code == 2


def test_the_conformance_checks_catch_careless_routers():
    class Careless:
        name, version, weight = "careless", "1", 1.0

        def analyze(self, skill):
            return Analysis({})

        def score(self, query, index):
            return {0: Match(7.5)}

        def expand(self, intent):
            return [Phrase("word", 0)]

    with pytest.raises(AssertionError, match="not from 0 to 1"):
        check_scorer(Careless())
    with pytest.raises(AssertionError, match="must be above 0"):
        check_expander(Careless())


@pytest.mark.parametrize(
    ("name", "top1", "false_offers"),
    [("coding", 75, 10), ("vendor", 88, 15), ("tools", 35, 10), ("longtask", 94, None)],
)
def test_real_catalogs_are_routed_as_well_as_promised(ak, shared_data, name, top1, false_offers):
    suite = suites.read_suite(shared_data, name)
    harness.write_catalog(ak.claude_home / "skills", suite.catalog)
    router = Router.load(include_internal=True)
    assert measure_routing(router, suite.cases).shortfalls(top1, None, false_offers) == ()
    if name == "coding":
        vietnamese = suites.vietnamese_cases(shared_data)
        assert measure_routing(router, vietnamese).shortfalls(68, None, 8) == ()
