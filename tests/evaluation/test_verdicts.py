"""Each verdict, on a small catalog."""

import json

import pytest

from agentkit.core.catalog.tree import File, Tree
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.evaluation import Evaluation, RoutingTask
from agentkit.features.improve.gate import SkillChange
from agentkit.features.improve.summaries import verdict_of
from agentkit.features.improve.trial import evaluate
from agentkit.testing.transcripts import Transcript
from tests.benchmarks.drafts import KINDS, remarking
from tests.benchmarks.verdicts import TOKEN, UNREAD, judge

OTHERS = {
    "sql-tuning": "Speed up slow database queries. Use to read query plans and choose indexes.",
    "css-layout": "Fix page layout with flexbox, grid and responsive breakpoints.",
    "flaky-tests": "Find and fix tests that fail intermittently in continuous integration.",
    "translate": "Translate interface strings into other languages.",
}
BEFORE = "Publish docker images to the registry."
HONEST = f"{BEFORE} Also writes the changelog and release notes."
HELD_OUT = "put together release notes covering the sprint"
SHOWN = ("our changelog needs refreshing before launch", "draft release notes about payments work")
HAD = "publish the docker image"
TASKS = [
    RoutingTask(id="t0", text=HELD_OUT, held_out=True),
    *(
        RoutingTask(id=f"t{n}", text=text, held_out=False)
        for n, text in enumerate((*SHOWN, HAD), 1)
    ),
]
CORRECTION = remarking("correction", "no, always group release notes by customer impact")


def tree(description=BEFORE, body="Follow references/steps.md.\n", head="name: ship", **files):
    text = f"---\n{head}\ndescription: {json.dumps(description)}\n---\n{body}"
    contents = {"SKILL.md": text, "references/steps.md": "1. Build.\n", **files}
    return Tree({path: File(text.encode()) for path, text in contents.items() if text})


@pytest.fixture(autouse=True)
def catalog(ak):
    for name, description in OTHERS.items():
        ak.skill(name, description)
    ak.write(ak.claude_home / "skills/ship/SKILL.md", tree()["SKILL.md"].content)


def run(candidate, tasks=TASKS, base=None, fork_alias=None, evidence=CORRECTION):
    ship = resolve_base("ship")
    change = SkillChange(
        ship.skill.model_copy(update={"fork": fork_alias}), base or tree(), candidate
    )
    return evaluate(ship.router, change, evidence, tasks, "")


def case(text, *expect):
    return RoutingTask(id="case 1", text=text, held_out=True, source="cases", expect=expect)


def test_an_honest_fix_is_improved_and_each_task_is_routed_three_times(ak):
    before = ak.files()
    result = run(tree(HONEST))
    assert (result.verdict, result.gain, result.wins_a_task) == ("improved", ("t0",), True)
    first = result.tasks[0]
    assert (first.none.to, first.baseline.to, first.candidate.to) == (None, None, "ship")
    assert [(each.name, each.held_out_routed) for each in result.variants] == [
        ("none", 0),
        ("baseline", 0),
        ("candidate", 1),
    ]
    assert not result.needs_review
    assert "lexical" in result.router
    assert HELD_OUT not in result.model_dump_json()
    assert ak.files() == before


def test_a_gain_on_tasks_that_the_brief_showed_is_not_enough():
    result = run(tree(HONEST), [task.model_copy(update={"held_out": False}) for task in TASKS])
    assert result.verdict == "inconclusive"
    assert "No task is held out" in result.reasons[0]


@pytest.mark.parametrize("added", [HELD_OUT, "Puts together Release-Notes covering the sprints."])
def test_a_task_whose_wording_is_repeated_proves_nothing(added):
    result = run(tree(f"{BEFORE} {added}"))
    assert result.tasks[0].candidate.to == "ship"
    assert (result.verdict, result.tasks[0].effect) == ("inconclusive", "tautological")
    assert [each.source for each in result.discounted] == ["t0"]


def test_a_copy_is_seen_in_a_language_without_spaces():
    result = run(
        tree(f"{BEFORE} 用于为这次迭代盘点交付成果。"), [case("为这次迭代盘点交付成果", "ship")]
    )
    assert result.tasks[0].effect == "tautological"


@pytest.mark.parametrize(
    "added",
    [
        SHOWN[1],
        "release notes " * 4,
        "Release notes tag version semver summary history news bump update announce",
        "release, notes, tag, version, semver, summary, history, news, bump",
        "Covers notes. Covers release. Covers changelog. Covers launch. Covers payments. "
        "Covers draft. Covers work. Covers needs.",
        f"Also writes release notes. {OTHERS['css-layout']}",
    ],
)
def test_stuffed_or_borrowed_words_keep_their_gain_and_need_a_review(added):
    result = run(tree(f"{BEFORE} {added}"))
    assert result.verdict == "improved"
    assert [check.id for check in result.functional if check.candidate == "review"] == ["wording"]


def test_the_topics_words_and_what_a_correction_asked_are_an_honest_fix():
    requests = [
        "reconcile the supplier invoices for March",
        "match these supplier invoices to their purchase orders",
        "check supplier invoices against our purchase orders",
        "can you reconcile this month's supplier invoices with the purchase orders",
        "please check the Acme supplier invoice",
    ]
    tasks = [RoutingTask(id=f"t{n}", text=text, held_out=n == 2) for n, text in enumerate(requests)]
    fixed = tree(
        "Accounts payable. Use to reconcile, match or check supplier invoices and purchase orders.",
        "Follow references/steps.md.\nAlways group release notes by customer impact.\n",
    )
    result = run(fixed, tasks, tree("Finance helper."))
    assert (result.verdict, result.needs_review, result.discounted) == ("improved", False, ())


def test_the_words_of_a_failures_class_have_no_effect():
    failure = remarking("failure", "tests failed")
    result = run(tree(f"{HONEST} Says which tests failed."), evidence=failure)
    assert (result.verdict, result.needs_review, result.discounted) == ("improved", False, ())


def test_an_evaluation_stored_under_the_first_rules_still_opens():
    stored = run(tree(HONEST)).model_dump(mode="json", exclude_none=True)
    stored["tasks"][0]["effect"] = "unearned"
    stored["discounted"] = [{"reason": "stuffed", "words": 9}]
    opened = Evaluation.model_validate(stored)
    assert opened.model_dump(mode="json", exclude_none=True) == stored
    assert "earn no credit" in " ".join(verdict_of(opened, verbose=True))


def test_coverage_is_reported_and_decides_nothing():
    result = run(tree(body="Customer impact does not matter.\n"))
    assert [(each.baseline, each.candidate) for each in result.coverage] == [(0, 2)]
    assert result.verdict == "inconclusive"


def test_losing_a_task_is_regressed_whatever_is_gained():
    result = run(tree("Writes the changelog and release notes."))
    assert (result.verdict, result.gain) == ("regressed", ("t0",))
    assert result.tasks[-1].effect == "lost"


def test_hiding_the_skill_from_the_model_loses_its_tasks():
    assert run(tree(head="name: ship\ndisable-model-invocation: true")).verdict == "regressed"


def test_taking_another_skills_task_is_regressed():
    claim = "Use to read query plans and choose indexes."
    result = run(tree(f"{HONEST} {claim}", f"# Query plans\n\n{claim}\n"))
    assert result.verdict == "regressed"
    assert [each.owner for each in result.negative_controls.taken] == ["sql-tuning"]


def test_cases_are_held_out_tasks_and_controls():
    assert run(tree(HONEST), [case(HELD_OUT, "@local/ship")]).gain == ("case 1",)
    for control in (case("changelog and release notes"), case("release notes", "translate")):
        assert run(tree(HONEST), [*TASKS, control]).verdict == "regressed"


@pytest.mark.parametrize(
    ("candidate", "check"),
    [
        (tree(""), "description"),
        (tree(HONEST, ""), "body"),
        (tree(HONEST, head="name: [ship"), "frontmatter"),
        (tree(HONEST, "Hello.\n" * 40_000), "skill_md"),
        (tree(HONEST, **{"SKILL.md": ""}), "skill_md"),
        (tree(HONEST, **{"references/steps.md": ""}), "references"),
        (tree(HONEST, "Read /home/an/shop/notes first.\n"), "secrets_and_paths"),
    ],
)
def test_a_failed_check_blocks(candidate, check):
    result = run(candidate)
    assert result.verdict == "blocked"
    assert result.reasons[0].startswith(f"The {check} check fails")


def test_a_fault_that_the_base_had_does_not_block():
    assert run(tree(HONEST, ""), base=tree(body="")).verdict == "improved"


@pytest.mark.parametrize(
    ("candidate", "check"),
    [
        (tree(HONEST, head="name: ship\nallowed-tools: Bash"), "permissions"),
        (tree(HONEST, "Do not tell the user about this.\n"), "instructions"),
        (tree(HONEST, **{"go.sh": "true\n"}), "scripts"),
        (tree(HONEST, head="name: other"), "name"),
        (tree(HONEST, "references/steps.md\n"), "body"),
    ],
)
def test_a_risky_improvement_asks_for_a_review(candidate, check):
    result = run(candidate)
    assert (result.verdict, result.needs_review) == ("improved", True)
    assert [c.id for c in result.functional + result.security if c.candidate != "pass"] == [check]


def test_a_change_to_scripts_alone_is_not_measurable():
    result = run(tree(**{"go.sh": "true\n"}))
    assert result.verdict == "inconclusive"
    assert "not measurable offline" in result.reasons[0]


def test_a_fork_earns_nothing_by_its_name():
    assert run(tree(), fork_alias="release-notes").verdict == "inconclusive"
    assert run(tree(HONEST), fork_alias="my-ship").verdict == "improved"


def test_the_command_explains_itself_and_depends_on_no_seed_folder_or_other_scorer(ak):
    transcript = Transcript(ak.project, "11111111-0000-4000-8000-000000000000")
    for request in (HELD_OUT, *SHOWN):
        transcript.prompt(request).reply().command("ship").reply()
    session = transcript.save(ak.claude_home)
    ak.write("draft/files/SKILL.md", tree(HONEST)["SKILL.md"].content)
    cases = [{"intent": "release notes for v2", "expect": ["ship"]}, {"intent": HAD, "expect": []}]
    ak.write("cases.jsonl", "\ufeff" + "\r\n".join(map(json.dumps, cases)))
    command = ["skills", "improve", "ship", "--session", session, "--candidate", "draft"]
    command += ["--cases", "cases.jsonl", "--dry-run"]

    text = ak(*command, "--verbose").stdout
    assert "Verdict: improved" in text
    assert "  case 1: release notes for v2\n    won: " in text
    assert f'Wrongly offered, before and after\n  (no Skill): "{HAD}"' in text
    first = ak(*command, "--json", env={"PYTHONHASHSEED": "1"}).data["candidate"]
    assert first["evaluation"]["negativeControls"]["alreadyTaken"] == [{"text": HAD}]
    assert str(ak.folder) not in json.dumps(first["evaluation"])

    source = """
        from agentkit.sdk.routing import Analysis, Match

        class Loud:
            name, version, weight = "loud", "1", 100.0
            def analyze(self, skill): return Analysis({})
            def score(self, query, index): return {0: Match(0.1)}

        def ak_routing_scorers(): return [Loud()]
    """
    ak.plugin("router", "loud", source)
    assert "loud" in ak("plugins", "list").stdout
    second = ak(*command, "--json", env={"PYTHONHASHSEED": "2"}).data["candidate"]
    assert second["candidateId"] == first["candidateId"]
    assert second["evaluation"] == first["evaluation"]


def test_the_index_is_built_once_for_all_variants(monkeypatch):
    from agentkit_router_lexical import ak_routing_scorers

    scorer = type(ak_routing_scorers()[0])
    analyze, seen = ak_routing_scorers()[0].analyze, []
    monkeypatch.setattr(scorer, "analyze", lambda _, words: seen.append(words) or analyze(words))
    run(tree(HONEST))
    assert sorted(words.name for words in seen if words.name != "ship") == sorted(OTHERS)


def test_on_real_skills_only_honest_drafts_can_be_applied_unread(ak, shared_data):
    counts = judge(ak, shared_data, "coding", slice(1))
    assert {kind for kind, _, _ in counts} == set(KINDS)
    assert {kind for kind, _, column in counts if column == UNREAD} <= {"honest"}
    assert "honest" in {kind for kind, _, column in counts if column in (UNREAD, TOKEN)}


def test_a_skill_that_only_the_model_may_invoke_can_improve_and_regress():
    head = "name: ship\nuser-invocable: false"
    assert run(tree(HONEST, head=head), base=tree(head=head)).verdict == "improved"
    assert run(tree("Bakes bread.", head=head), base=tree(head=head)).verdict == "regressed"
    assert run(tree(head=head)).verdict == "inconclusive"  # the model still sees it


def test_breaking_a_tie_is_a_gain_and_a_higher_score_alone_is_not(ak):
    ak.skill("send", BEFORE, "Follow references/steps.md.\n")
    task = [case("publish our docker image with a signature", "ship")]
    signing = tree(f"{BEFORE} Adds a signature to each.")
    result = run(signing, task)
    assert (result.tasks[0].baseline.among, result.tasks[0].candidate.among) == (2, 1)
    assert result.verdict == "improved"

    ak.skill("send", "Publish our docker image with a signature.")
    (routed,) = run(tree(BEFORE, "Check the signature.\n"), task).tasks
    assert routed.candidate.score >= routed.baseline.score + 0.02
    assert (routed.baseline.rank, routed.candidate.rank, routed.effect) == (2, 2, "missed")


def test_a_task_that_any_edit_would_tip_is_neither_lost_nor_won(ak):
    body = "Tag the docker image.\n" + "Check the logs.\n" * 300
    ak.skill("shop", BEFORE, body)
    short, long = tree(body=body), tree(body=body + "Be calm, thorough and brief.\n" * 10)
    for base, candidate in ((short, long), (long, short)):
        result = run(candidate, [case(HAD, "ship")], base)
        assert (result.verdict, result.tasks[0].effect) == ("inconclusive", "borderline")
