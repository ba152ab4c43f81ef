"""Whether the report names a winner, however the cases were labelled and wherever that stopped."""

import random

import pytest

from agentkit import build_report
from agentkit.features.shadow.confidence_sequence import Observation, interval
from tests.benchmarks.labelling import SCENARIOS, label_until_decided
from tests.reports.test_labels import case, write
from tests.reports.test_report import completed, only_question


@pytest.mark.parametrize(
    ("ones", "halves", "zeros", "low", "high"),
    [
        (8, 0, 0, 0.517, 1.0),
        (30, 5, 15, 0.4435, 0.828),
        (2, 1, 9, 0.018, 0.6085),
        (60, 20, 160, 0.2025, 0.3865),
        (50, 0, 50, 0.3415, 0.6585),
    ],
)
def test_the_interval_is_that_of_its_authors_library(ones, halves, zeros, low, high):
    """The ends are those of `dKelly_cs(x, breaks=2000, running_intersection=False)` in confseq.

    That searches a grid and widens by one step, so it is up to two steps off.
    """
    seen = {Observation(1): ones, Observation(0.5): halves, Observation(0): zeros}
    assert interval(seen) == pytest.approx((low, high), abs=0.001)


@pytest.mark.parametrize("name", ["level", "overconfident"])
def test_stopping_at_the_first_winner_rarely_names_a_wrong_one(name):
    """The benchmark has every scenario, with more cases."""
    scenario = SCENARIOS[name]
    runs = [label_until_decided(scenario, seed, disagreements=40, every=8) for seed in range(1000)]
    wrong = [run for run in runs if run.winner not in (None, scenario.winner)]
    assert len(wrong) <= 50
    assert sum(run.covered for run in runs) >= 950
    assert scenario.winner is None or any(run.winner for run in runs)


@pytest.fixture
def overconfident(ak):
    """Of 1,000 the rules get 911 and the model 828, but the model is right when it is surest."""
    kinds = [("a", 0.99, "a")] * 760 + [("a", 0.8, "b")] * 21
    kinds += [("b", 0.97, "b")] * 68 + [("b", 0.75, "a")] * 151
    random.Random(1).shuffle(kinds)
    lines = [case(str(n), "a", model, top=top) for n, (model, top, _) in enumerate(kinds)]
    for line in lines:
        line["answers"]["q"]["probabilities"].setdefault("b", 0)
    return write(ak, lines), {str(n): truth for n, (*_, truth) in enumerate(kinds)}


def labelled(ak, truth, cases, name="labels.csv"):
    rows = [f"{each.id},q,{truth[each.id]}" for each in cases]
    return ak.write(name, "\n".join(["id,question,expected", *rows]))


def test_the_sheet_leads_to_the_true_winner_and_says_how_far_that_is(ak, overconfident):
    path, truth = overconfident
    order = build_report(path, to_label=True).to_label
    found = [
        only_question(path, labels=labelled(ak, truth, order[:rows])).against_labels
        for rows in (10, 20, 30, 40, 80, 160, 219)
    ]
    assert all(each.winner != "challenger" for each in found)
    assert all(each.interval[0] <= -0.083 <= each.interval[1] for each in found)
    assert (found[-1].winner, found[-1].difference) == ("baseline", pytest.approx(-0.083))
    assert any(each.more_labels for each in found)


def test_the_number_of_labels_still_needed_is_enough_if_they_go_on_alike(ak):
    def verdict(wins, losses):
        order = build_report(path, to_label=True).to_label
        truth = dict(zip([each.id for each in order], "b" * wins + "a" * losses, strict=False))
        return only_question(path, labels=labelled(ak, truth, order[: len(truth)])).against_labels

    path = write(ak, [case(str(n), "a", "b") for n in range(200)])
    needed = 12 + verdict(9, 3).more_labels
    assert verdict(needed - needed // 4, needed // 4).winner == "challenger"
    assert verdict(needed * 9 // 16, needed * 3 // 16).winner is None
    assert verdict(6, 6).more_labels is None


@pytest.mark.parametrize("rows", [8, 12, 40, 68, 100])
def test_labels_of_the_models_surest_cases_name_no_winner(ak, overconfident, rows):
    path, truth = overconfident
    surest = only_question(path, top=rows).disagreements
    labels = labelled(ak, truth, surest)
    found = only_question(path, labels=labels).against_labels
    assert (found.winner, found.typical) == (None, False)
    assert found.interval[0] < -0.083 < found.interval[1]

    more = labelled(ak, truth, build_report(path, labels=labels, to_label=True).to_label, "more")
    flags = ["--labels", labels, "--labels", more, "--json"]
    (question,) = ak("eval", "report", path, *flags).data["experiments"][0]["questions"]
    assert question["against_labels"]["winner"] == "baseline"


def test_the_surest_of_a_few_cases_name_no_winner_either(ak):
    lines = [case(str(n), "a", "b", "b" if n < 9 else None, top=0.99 - n / 99) for n in range(12)]
    assert only_question(write(ak, lines)).against_labels.winner is None


@pytest.mark.parametrize("prefix", "abc")
def test_the_five_cases_that_the_report_shows_give_the_model_no_head_start(ak, prefix):
    ids = [f"{prefix}{n}" for n in range(100)]
    path = write(ak, [case(id, "a", "b", top=0.99 - n / 300) for n, id in enumerate(ids)])
    shown, sheet = only_question(path).disagreements, build_report(path, to_label=True).to_label
    labels = labelled(ak, dict.fromkeys(ids, "b"), [*shown, *sheet[:5]])
    found = only_question(path, labels=labels).against_labels
    assert (found.winner, found.typical) == (None, False)
    assert 0 < found.more_labels <= 3


def test_labels_of_one_answer_alone_name_no_winner(ak):
    lines = [case(str(n), "a", "bc"[n % 2], "b" if n % 2 == 0 else None) for n in range(60)]
    found = only_question(write(ak, lines)).against_labels
    assert (found.winner, found.typical) == (None, False)


def test_one_request_is_one_piece_of_evidence(ak):
    pairs = {f"c{n}": (False, True) for n in range(30)}
    pooled = completed(pairs, topic="t") | {"expected": dict.fromkeys(pairs, True)}
    assert only_question(write(ak, [pooled])).against_labels.winner is None
    repeats = [case(str(n % 3), "a", "b", "b" if n % 3 else None) for n in range(90)]
    assert only_question(write(ak, repeats)).against_labels.winner is None


def test_with_agreements_it_gives_each_accuracy_and_that_of_the_mix(ak, overconfident):
    path, truth = overconfident
    differing = labelled(ak, truth, build_report(path, to_label=True).to_label)
    assert only_question(path, labels=differing).accuracy is None

    some = labelled(ak, truth, build_report(path, to_label=True, agreements=60).to_label[:200])
    found = only_question(path, labels=some).accuracy
    assert found.rules.interval[0] < 0.911 < found.rules.interval[1]
    assert found.rules.accuracy == pytest.approx(0.911, abs=0.05)

    everything = labelled(ak, truth, build_report(path, to_label=True, agreements=999).to_label)
    found = only_question(path, labels=everything).accuracy
    assert (found.rules.accuracy, found.model.accuracy) == (0.911, 0.828)
    (best,) = [mix for mix in found.mixes if mix.at_least == found.best_threshold]
    assert (best.at_least, best.accuracy, best.model_share) == (0.8, 0.979, 0.849)
    assert found.chosen_on_these_labels
    fixed = only_question(path, labels=everything, threshold=0.9).accuracy
    assert ([mix.gain for mix in fixed.mixes], fixed.chosen_on_these_labels) == ([0.068], False)
    assert "--threshold 0.8" in " ".join(
        ak("eval", "report", path, "--labels", everything).stdout.split()
    )


@pytest.mark.parametrize("truth", ["a", "b"])
def test_no_threshold_is_called_best_if_one_side_alone_does_as_well(ak, truth):
    path = write(ak, [case(str(n), "a", "b", truth, top=0.6 + n / 50) for n in range(20)])
    found = only_question(path).accuracy
    assert (found.best_threshold, found.chosen_on_these_labels) == (None, False)
    assert "--threshold" not in ak("eval", "report", path).stdout
