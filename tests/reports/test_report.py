"""`ak eval report`."""

import json
import random

import pytest

from agentkit import AkError, build_report


def completed(pairs, *, model="m1", top=0.9, consumer="demo", topic=None):
    """A result line from {question: (the rules' answer, the model's)}."""
    legacy = {question: rules for question, (rules, _) in pairs.items()}
    answers = {
        question: {
            "kind": "yes_no" if isinstance(choice, bool) else "choice",
            "choice": choice,
            "probabilities": {str(rules).lower(): 1 - top, str(choice).lower(): top},
        }
        for question, (rules, choice) in pairs.items()
    }
    return {
        "status": "completed",
        "consumer": consumer,
        "answers": answers,
        "provenance": {"question_count": len(pairs), "provider": "p", "resolved_model": model},
        "legacy_decision": legacy,
        "effective_decision": legacy,
        "topics": dict.fromkeys(pairs, topic) if topic else None,
        "policy_reason": "user_granted",
    }


def failed(status, reason):
    return completed({"q": ("a", "a")}) | {
        "status": status,
        "fallback_reason": reason,
        "answers": None,
    }


@pytest.fixture
def results(ak):
    return lambda lines: ak.write("results.jsonl", "\n".join(map(json.dumps, lines)))


def only_question(path, **options):
    (experiment,) = build_report(path, **options).experiments
    (question,) = experiment.questions
    return question


def test_the_figures_of_a_textbook_table(ak, results):
    cells = {(True, True): 20, (True, False): 5, (False, True): 10, (False, False): 15}
    lines = [completed({"q": pair}) for pair, count in cells.items() for _ in range(count)]
    path = results([*lines, *[failed("unavailable", "timeout")] * 3])
    data = ak("eval", "report", path, "--json").data
    (question,) = data["experiments"][0]["questions"]
    assert (question["compared"], question["agreement"], question["kappa"]) == (50, 0.7, 0.4)
    assert question["interval"] == [0.5625, 0.809]
    assert {"legacy": "false", "model": "true", "count": 10} in question["confusion"]
    assert (data["results"], data["completed"]) == (53, 50)
    assert data["incomplete"] == [
        {"consumer": "demo", "status": "unavailable", "reason": "timeout", "results": 3}
    ]
    text = " ".join(ak("eval", "report", "-", input=path.read_bytes()).stdout.split())
    assert "Agreed on 35 of 50: 70.0% (95% interval 56.2% to 80.9%), kappa 0.40" in text
    assert "rules \\ model true false true 20 5 false 10 15" in text
    assert "does not show which side is correct" in text


def test_the_most_confident_disagreements_come_first(results):
    lines = [completed({"q": ("a", "b")}, top=top) for top in (0.6, 0.95, 0.7, 0.95)]
    lines[1]["line"] = 40
    found = only_question(results([*lines, completed({"q": ("a", "a")}, top=1)]), top=3)
    assert [(each.line, each.margin) for each in found.disagreements] == [
        (4, 0.9),
        (40, 0.9),
        (3, 0.4),
    ]


def test_kappa_is_undefined_where_nothing_varies(results):
    question = only_question(results([completed({"q": ("a", "a")})] * 10))
    assert question.kappa is None
    assert question.interval == pytest.approx((0.7225, 1), abs=1e-4)


def test_models_are_never_pooled(results):
    lines = [completed({"q": ("a", "a")}, model=model) for model in ("m2", "m1", "m2")]
    found = build_report(results(lines)).experiments
    assert [(each.experiment.model, each.completed) for each in found] == [("m1", 1), ("m2", 2)]


def test_answers_that_move_together_are_no_more_evidence_than_one(results):
    verdicts = ["a"] * 7 + ["b"] * 3
    single = only_question(results([completed({"q": ("a", each)}) for each in verdicts]))
    lines = [completed({f"c{n}": ("a", each) for n in range(8)}, topic="t") for each in verdicts]
    pooled = only_question(results(lines))
    assert (pooled.question, pooled.compared) == ("t", 80)
    assert pooled.interval == pytest.approx(single.interval)


def test_the_interval_covers_the_true_share_when_requests_differ(results):
    chance = random.Random(1)
    covered = 0
    for _ in range(100):
        shares = [chance.choice([0.45, 0.95]) for _ in range(40)]
        pairs = [{f"c{n}": (True, chance.random() < share) for n in range(8)} for share in shares]
        low, high = only_question(results(completed(each, topic="t") for each in pairs)).interval
        covered += low <= 0.7 <= high
    assert covered >= 90


def test_with_nothing_completed_there_is_no_agreement_to_report(ak, results):
    run = ak("eval", "report", results([failed("disabled", "not_enabled")]))
    assert "1 result, of which 0 completed." in run.stdout
    assert "not_enabled" in run.stdout
    assert "Agreed" not in run.stdout


def test_a_wide_table_and_odd_names_stay_plain_text(ak, results):
    lines = [completed({"q": (f"skill-{n}", "\x1b[2Jnone")}) for n in range(30)]
    text = ak("eval", "report", results(lines)).stdout
    assert "too wide" in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_file_from_a_windows_editor_or_of_envelopes_reads_the_same(ak, results):
    line = completed({"q": ("a", "b")})
    clean = build_report(results([line]))
    envelope = {"schema_version": 1, "kind": "eval.decision", "data": line}
    assert build_report(ak.write("saved", f"\ufeff{json.dumps(envelope)}\r\n\r\n")) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"status": "compl', "Line 2 is not whole JSON"),
        ("[" * 100_000, "Line 2 is not whole JSON"),
        ('{"consumer": "demo", "state": {"summary": "hunter"}}', "Line 2 is not a result: status"),
        ('{"schema_version": 3}', "Upgrade ak"),
        (json.dumps(completed({"q": ("a", "b")}) | {"answers": {}}), "the same questions"),
        (" " * (5 << 20), "larger than 4 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_and_never_skipped(ak, line, cause):
    path = ak.write("results.jsonl", json.dumps(completed({"q": ("a", "a")})) + "\n" + line)
    with pytest.raises(AkError, match=cause) as caught:
        build_report(path)
    assert "hunter" not in str(caught.value)


def test_a_batch_that_has_not_ended_is_not_passed_off_as_whole(ak, results):
    path = results([completed({"q": ("a", "a")})])
    assert not build_report(path).warnings
    ak.write("results.jsonl.journal", "")
    ak.write("results.jsonl", path.read_text() + '\n{"status": "compl')
    assert build_report(path).completed == 1
    assert "results are missing" in ak("eval", "report", path).stderr
