"""Labels, confidence, two runs side by side, and what is refused as a label."""

import json
import random

import pytest

from agentkit import AkError, build_report, parse_request, run_batch
from tests.decision.lab import INSTALLED, Lab, example
from tests.reports.test_report import completed, only_question


def write(ak, lines, name="results.jsonl"):
    return ak.write(name, "\n".join(map(json.dumps, lines)))


def case(id, rules, answer, label=None, **options):
    expected = None if label is None else {"q": label}
    return completed({"q": (rules, answer)}, **options) | {"id": id, "expected": expected}


@pytest.mark.parametrize("answers", [1, 5])
@pytest.mark.posix("numpy crashes Wine")
def test_the_statistics_are_those_of_statsmodels(ak, answers):
    from statsmodels.stats.inter_rater import cohens_kappa
    from statsmodels.stats.proportion import proportion_confint

    chance, lines, leads = random.Random(1), [], []
    for _ in range(80):
        skill = chance.choice([0.6, 0.95])
        pairs = {f"c{n}": (chance.random() < 0.7, chance.random() < skill) for n in range(answers)}
        lines.append(completed(pairs, topic="t") | {"expected": dict.fromkeys(pairs, True)})
        leads += [model - rules for rules, model in pairs.values()]
    found = only_question(write(ak, lines))

    assert found.against_labels.difference == pytest.approx(sum(leads) / found.compared)
    table = [[found.confusion[row, column] for column in found.labels] for row in found.labels]
    assert found.kappa == pytest.approx(cohens_kappa(table).kappa)
    if answers == 1:
        wilson = proportion_confint(found.agreed, found.compared, method="wilson")
        assert found.interval == pytest.approx(wilson)


def test_labels_say_which_side_matched_and_at_what_confidence(ak):
    lines = [case(f"sure-{n}", "a", "b", "b", top=0.96) for n in range(20)]
    lines += [case("unsure", "a", "b", "a", top=0.6), case("same", "a", "a", top=1)]
    path = write(ak, lines)
    question = ak("eval", "report", path, "--json").data["experiments"][0]["questions"][0]
    matched = question["against_labels"]
    assert (matched["count"], matched["baseline"], matched["challenger"]) == (21, 1, 20)
    bands = {each["at_least"]: each for each in question["by_confidence"]}
    assert [bands[least]["answers"] for least in (0.5, 0.7, 0.95, 0.99)] == [22, 21, 21, 1]
    assert (bands[0.7]["agreed"], bands[0.7]["against_labels"]["baseline"]) == (1, 0)
    assert question["disagreements"][0]["id"] == "sure-0"
    assert "The model matched your labels more often." in ak("eval", "report", path).stdout


@pytest.mark.parametrize(
    "labels",
    [
        "id,question,expected\n7,q,true\n8,q,\ngone,q,false",
        "sep=;\nMy labels, so far\nid;question;expected\n7;q;true\ngone;q;false",
        "\ufeff\r\nID;Note;Question;Expected\r\n7;a, b;q; TRUE\r\n;;;\r\ngone;;q;FALSE\r\n",
        '\ufeff{"id": 7, "expected": {"q": true}}\r\n\r\n{"id": "gone", "expected": {"q": true}}',
        '{"id": 7, "expected": {"q": true}}\u3000\n\xa0\n{"id": "gone", "expected": {"q": true}}',
    ],
)
def test_labels_are_joined_by_id_however_they_were_saved(ak, labels):
    path = write(ak, [case("7", False, True, False), case("8", False, True)])
    report = build_report(path, labels=ak.write("labels", labels))
    (question,) = report.experiments[0].questions
    assert (question.against_labels.count, question.against_labels.challenger) == (1, 1)
    assert (question.unlabelled_disagreements, report.warnings[0].code) == (
        1,
        "report.labels_unused",
    )


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("id,question,expected\n7,q,maybe", 'Row 2 of .*labels: "maybe" should be one of a, b'),
        ("id,question,expected\n7,q,a\n7,q,b", "Row 3 of .* contradicts row 2"),
        ("id,answer\n7,a", "columns id, question and expected"),
        ('{"id": 7, "expected": "a"}', "Line 1 of .*labels: expected"),
        ("id,question,schema_version,expected\n7,q,3,a", "Upgrade ak"),
    ],
)
def test_a_mistaken_label_is_named(ak, labels, cause):
    with pytest.raises(AkError, match=cause):
        build_report(write(ak, [case("7", "a", "b")]), labels=ak.write("labels", labels))


@pytest.mark.parametrize("typed", ["biling", "?", "5-Jan"])
def test_a_label_that_is_no_option_is_an_error_without_probabilities_too(ak, typed):
    lines = [case("7", "billing", "1-5"), case("8", "billing", "other")]
    for line in lines:
        del line["answers"]["q"]["probabilities"]
    labels = ak.write("labels.csv", f"id,question,expected\n7,q,other\n8,q,{typed}")
    run = ak("eval", "report", write(ak, lines), "--labels", labels)
    assert (run.exit_code, "Row 3 of" in run.stderr) == (1, True)


def test_an_option_that_neither_side_ever_gave_is_known_from_the_consumer(ak):
    line = completed({"complexity": ("simple", "moderate")}, consumer="fix-complexity")
    del line["answers"]["complexity"]["probabilities"]
    line |= {"id": "7", "profile_version": INSTALLED.named("fix-complexity").version}
    labels = ak.write("labels.csv", "id,question,expected\n7,complexity,Complex")
    assert only_question(write(ak, [line]), labels=labels).disagreements[0].expected == "complex"


@pytest.mark.parametrize(("typed", "meant"), [("yes", True), (" No", False), ("Y", True)])
def test_yes_and_no_are_labels(ak, typed, meant):
    labels = ak.write("labels.csv", f"id,question,expected\n7,q,{typed}")
    found = only_question(write(ak, [case("7", False, True)]), labels=labels)
    assert found.against_labels.challenger == meant
    request = example("e2e-classification") | {"expected": {"flaky": typed.strip()}}
    assert parse_request(request).expected == {"flaky": meant}


def test_a_sheet_that_was_not_saved_is_not_passed_over_in_silence(ak):
    labels = ak.write("labels.csv", "id,question,expected\n7,q,")
    report = build_report(write(ak, [case("7", "a", "b")]), labels=labels)
    assert [each.code for each in report.warnings] == ["report.no_labels"]


def test_a_sheet_of_the_last_release_is_still_read(ak):
    header = '"id","consumer","question","rules","model","margin","line","expected"'
    labels = ak.write("old.csv", f"""{header}\n"'-7","demo","q","a","b","0.8","1","b"\n""")
    found = only_question(write(ak, [case("-7", "a", "b")]), labels=labels)
    assert found.against_labels.challenger == 1


def test_two_runs_are_paired_by_request_in_any_order(ak):
    def run(name, answers):
        lines = [case(None, "a", answer, "b", model=name) for answer in answers]
        return [line | {"request_digest": str(n)} for n, line in enumerate(lines)]

    first = write(ak, run("small", "aaab"), "first")
    second = write(ak, run("large", "bbabb")[::-1], "second")
    (pairing,) = build_report(first, second=second).side_by_side
    assert (pairing.first.model, pairing.second.model, pairing.same_answer) == ("small", "large", 2)
    labelled = pairing.against_labels
    assert (labelled.count, labelled.baseline, labelled.challenger) == (4, 1, 3)
    assert (pairing.against_rules.baseline, pairing.against_rules.challenger) == (3, 1)
    assert "Run 1 is small, and run 2 is large." in ak("eval", "report", first, second).stdout


def test_ids_and_labels_are_never_sent_and_cost_no_answer_when_added_later(ak, loopback):
    lab = Lab(ak, loopback)
    lab.allow()
    run_batch([example()], "first")
    labelled = example() | {"id": 41, "expected": {"complexity": "complex"}}
    assert run_batch([labelled], "first").resumed == 1
    write(ak, [labelled], "in")
    ak("eval", "decision", "--batch", "in", "--output", "second", "--model", "jev-preview")
    plain, other = lab.requests
    assert other.json == plain.json | {"model": "jev-preview"}
    assert only_question("first").against_labels.count == 1
    assert build_report("first", second="second").side_by_side[0].second.model == "jev-preview"
    with pytest.raises(AkError, match="Line 2: Its id is also that of line 1"):
        run_batch([labelled, labelled], "third")


@pytest.mark.parametrize("name", ["sheet.xlsx", "Sheet.ODS"])
def test_a_workbook_is_refused_with_the_format_to_save_it_in(ak, name):
    with pytest.raises(AkError, match="CSV UTF-8"):
        build_report(write(ak, [case("7", "a", "b")]), labels=ak.write(name, b"PK\3\4\0\xff"))
