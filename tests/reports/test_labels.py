"""Labels, confidence, two runs side by side, and the sheet of cases to label."""

import csv
import json
import random

import pytest

from agentkit import AkError, build_report, run_batch
from tests.decision.lab import Lab, example
from tests.reports.test_report import completed, only_question


def write(ak, lines, name="results.jsonl"):
    return ak.write(name, "\n".join(map(json.dumps, lines)))


def case(id, rules, answer, label=None, **options):
    expected = None if label is None else {"q": label}
    return completed({"q": (rules, answer)}, **options) | {"id": id, "expected": expected}


@pytest.mark.parametrize("answers", [1, 5])
def test_the_statistics_are_those_of_statsmodels(ak, answers):
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.inter_rater import cohens_kappa
    from statsmodels.stats.proportion import proportion_confint

    chance, lines, leads = random.Random(1), [], [(-1, 1), (-2, -1)]
    for request in range(80):
        skill = chance.choice([0.6, 0.95])
        pairs = {f"c{n}": (chance.random() < 0.7, chance.random() < skill) for n in range(answers)}
        lines.append(completed(pairs, topic="t") | {"expected": dict.fromkeys(pairs, True)})
        leads += [(request, model - rules) for rules, model in pairs.values()]
    found = only_question(write(ak, lines))

    requests, differences = map(list, zip(*leads, strict=True))
    clustered = {"groups": [each + 2 for each in requests], "use_correction": False}
    fit = OLS(differences, [1] * len(leads)).fit(cov_type="cluster", cov_kwds=clustered)
    assert found.against_labels.interval == pytest.approx(fit.conf_int()[0])
    assert found.against_labels.difference == sum(differences) / found.compared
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
        ("id,question,expected\n7,q,maybe", "Line 2 of the labels: should be one of a, b"),
        ("id,question,expected\n7,q,a\n7,q,b", "Lines 2 and 3"),
        ("id,answer\n7,a", "columns id, question and expected"),
        ('{"id": 7, "expected": "a"}', "Line 1 of the labels: expected"),
    ],
)
def test_a_mistaken_label_is_named(ak, labels, cause):
    with pytest.raises(AkError, match=cause):
        build_report(write(ak, [case("7", "a", "b")]), labels=ak.write("labels", labels))


def test_the_sheet_holds_no_formula_and_comes_back_as_labels(ak):
    ids = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1", "'quoted", 'a","=1', "plain"]
    lines = [case(id, "=a", "-b", top=0.9 - n / 100) for n, id in enumerate(ids)]
    path = write(ak, [*lines, case("agreed", "a", "a"), case("known", "a", "b", "a")])
    ak("eval", "report", path, "--csv", "sheet.csv")
    with open("sheet.csv") as sheet:
        header, *rows = csv.reader(sheet)
    assert [row[0].removeprefix("'") for row in rows] == ids
    assert all(cell[0].isalnum() or cell[0] == "'" for row in rows for cell in row[:-1])

    with open("sheet.csv", "w") as sheet:
        csv.writer(sheet).writerows([header, *([*row[:-1], row[4]] for row in rows)])
    assert only_question(path, labels="sheet.csv").against_labels.challenger == len(ids)
    before = ak.files()
    assert (ak("eval", "report", path, "--csv", "sheet.csv").exit_code, ak.files()) == (6, before)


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
