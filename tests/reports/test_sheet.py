"""The sheet of cases to label: what it shows, and what comes back from a spreadsheet."""

import csv
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from agentkit import AkError, Shadow, build_report
from tests.decision.lab import Lab, example
from tests.reports.test_labels import case, write
from tests.reports.test_report import only_question


def rows_of(name="sheet.csv"):
    with open(name, encoding="utf-8-sig", newline="") as sheet:
        return list(csv.DictReader(sheet))


def save(rows, name="sheet.csv"):
    with open(name, "w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, rows[0], quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)


def sheet(ak, path, *flags):
    return ak("eval", "report", path, "--csv", "-", *flags).stdout


@pytest.mark.posix("needs a resource limit")
def test_a_full_disk_leaves_no_sheet_to_block_the_next_try(ak):
    path = write(ak, [case(str(n), "a", "b") for n in range(500)])
    limited = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); "
        "runpy.run_module('agentkit', run_name='__main__')"
    )
    command = [sys.executable, "-Bc", limited, "eval", "report", path, "--csv", "sheet.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert [each.name for each in Path().iterdir() if each.is_file()] == [path.name]
    assert ak("eval", "report", path, "--csv", "sheet.csv").exit_code == 0
    assert len(rows_of()) == 500


def test_it_is_the_same_whichever_side_gave_which_answer_and_however_surely(ak):
    lines = [case(str(n), "a", "b", top=0.5 + n / 100) for n in range(40)]
    swapped = [case(str(n), "b", "a", top=0.99 - n / 100) for n in range(40)]
    for line in swapped:
        answer = line["answers"]["q"]
        answer["probabilities"] = dict(sorted(answer["probabilities"].items()))
    text = sheet(ak, write(ak, lines))
    assert text == sheet(ak, write(ak, swapped[::-1]))
    ids = [int(row["id"].removeprefix("'")) for row in csv.DictReader(text.splitlines())]
    assert sorted(ids) == list(range(40)) not in (ids, ids[::-1])


def test_it_holds_no_formula_comes_back_as_labels_and_is_never_overwritten(ak):
    ids = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1", "'quoted", 'a","=1', "plain", "end "]
    lines = [case(id, "=a", "-b") for id in ids]
    path = write(ak, [*lines, case("agreed", "a", "a"), case("known", "a", "b", "a")])
    ak("eval", "report", path, "--csv", "sheet.csv")
    rows = rows_of()
    assert {row["id"].removeprefix("'") for row in rows} == set(ids)
    cells = [cell for row in rows for cell in row.values() if cell]
    assert all(cell[0].isalnum() or cell[0] == "'" for cell in cells)

    save([row | {"expected": "'-b"} for row in rows])
    assert only_question(path, labels="sheet.csv").against_labels.challenger == len(ids)
    before = ak.files()
    assert (ak("eval", "report", path, "--csv", "sheet.csv").exit_code, ak.files()) == (6, before)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_every_id_and_label_comes_back_from_libreoffice(ak, tmp_path):
    ids = ["00001", "1", "1.10", "1.1", "1234567890123456789", "1234567890123456788", "1E5"]
    ids += ["TRUE", "2024-01-05", "1-5", "12:30", "50%", "=1+1", "'q", "phiếu-7", "a,b;c"]
    answers = [(True, False, "yes"), (False, True, "true"), ("1-5", "6-9", "1-5")]
    answers += [("007", "7", "'007"), ("thấp", "cao", "thấp")]
    given = {id: answers[n % len(answers)] for n, id in enumerate(ids)}
    path = write(ak, [case(id, rules, model) for id, (rules, model, _) in given.items()])
    ak("eval", "report", path, "--csv", "sheet.csv")
    save([row | {"expected": given[row["id"][1:]][2]} for row in rows_of()])

    def labels(file):
        found = only_question(path, top=len(ids), labels=file)
        return {each.id: each.expected for each in found.disagreements}

    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}", "--headless"]
    # Comma, quotation mark, UTF-8; quoted cells are not text, and dates and numbers are detected.
    options = "Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true"
    for step in (
        [f"--infilter={options}", "--convert-to", "xlsx", "sheet.csv"],
        ["--convert-to", f"csv:{options}", "--outdir", "saved", "sheet.xlsx"],
    ):
        subprocess.run([*office, *step], check=True, capture_output=True, timeout=120)
    assert "TRUE" in [row["expected"] for row in rows_of("saved/sheet.csv")]
    assert labels("saved/sheet.csv") == labels("sheet.csv")
    assert set(labels("saved/sheet.csv").values()) == {"true", "1-5", "007", "thấp"}


@pytest.mark.parametrize(("id", "saved"), [("1.10", "1.1"), ("00001", "1")])
def test_an_id_that_a_spreadsheet_changed_never_labels_another_request(ak, id, saved):
    path = write(ak, [case(id, "a", "b"), case(saved, "a", "b")])
    with pytest.raises(AkError, match="Row 2 of"):
        build_report(path, labels=ak.write("old.csv", f"id,question,expected\n{saved},q,a"))
    marked = ak.write("new.csv", f"id,question,expected\n'{saved},q,a")
    assert only_question(path, labels=marked).against_labels.count == 1


def test_a_batch_shows_each_case_from_its_requests_as_it_was_sent(ak, loopback):
    Lab(ak, loopback).allow("openai-compatible")
    request = example("domain-routing", summary="Write to ann@shop.test about it")
    write(ak, [example(), request | {"id": "mail"}], "requests.jsonl")
    ak("eval", "decision", "--batch", "requests.jsonl", "--output", "results.jsonl")
    flags = ["--requests", "requests.jsonl", "--agreements", "5"]
    ak("eval", "report", "results.jsonl", "--csv", "sheet.csv", *flags)
    (row,) = [each for each in rows_of() if each["id"] == "'mail"]
    assert "summary: Write to [redacted-email] about it" in row["case"]
    assert row["asked"]
    for each in request["state"]["catalog"]:
        assert each["id"] in row["options"]


@pytest.mark.parametrize("keep", [False, True])
def test_shadow_keeps_the_redacted_state_only_if_asked(ak, loopback, keep):
    Lab(ak, loopback).allow()
    with Shadow("out.jsonl", keep_state=keep) as shadow:
        shadow.observe(**example(summary="Totals drift for ann@shop.test"))
    stored = Path("out.jsonl").read_text()
    assert ("Totals" in stored, "ann@" in stored) == (keep, False)
    assert json.loads(stored)["schema_version"] == (2 if keep else 1)
    (row,) = csv.DictReader(sheet(ak, "out.jsonl", "--agreements", "1").splitlines())
    assert ("Totals drift for [redacted-email]" in row["case"]) == keep
    assert all(option in row["options"] for option in ("simple", "moderate", "complex"))


def test_without_consent_no_state_is_kept(ak):
    with Shadow("out.jsonl", keep_state=True) as shadow:
        shadow.observe(**example(summary="Totals drift"))
    assert "Totals" not in Path("out.jsonl").read_text()


def test_a_label_never_lands_on_another_request_that_reused_its_id(ak, loopback):
    """As when a program numbers its requests from 1 each time that it starts."""
    Lab(ak, loopback).allow()
    for summary in ("Totals drift", "A typo", "Totals drift"):
        with Shadow("out.jsonl", keep_state=True) as shadow:
            shadow.observe(**example(summary=summary), id=1)
    ak("eval", "report", "out.jsonl", "--csv", "sheet.csv", "--agreements", "9")
    rows = {"A typo" in row["case"]: row for row in rows_of()}
    assert len(rows) == 2
    for is_typo, results in ((True, 1), (False, 2)):
        save([rows[is_typo] | {"expected": "simple"}])
        assert only_question("out.jsonl", labels="sheet.csv").against_labels.count == results
    assert rows[False]["id"] == "'1"
    assert [each.code for each in build_report("out.jsonl").warnings] == ["report.ids_reused"]


def test_kept_states_are_held_in_memory_only_for_a_sheet(ak):
    kept = {"state": {"subject": "x" * 8000}, "options": {"q": ["a", "b"]}}
    path = write(ak, [case(str(n), "a", "b") | {"kept": kept} for n in range(500)])
    build_report(path)  # so that imports are not counted
    tracemalloc.start()
    try:
        build_report(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4
