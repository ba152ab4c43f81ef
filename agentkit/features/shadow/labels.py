"""The user's own answers: a sheet of the cases to label, and joining labels to results by id."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import ValidationError

from agentkit.core.files import StrPath, numbered, read_input
from agentkit.core.records import describe
from agentkit.features.shadow.results import Answer, Decision, Record, StoredResult
from agentkit.sdk.errors import AkError
from agentkit.sdk.text import one_line

DIGEST_ID = "request-"
"""With its digest, the id of a request that has none of its own."""
_INVALID = "report.invalid_labels"
_MAX_BYTES = 256 << 20
_Key = tuple[str, str, str]
"""A consumer (or "" for any), an id and a question."""


class Case(NamedTuple):
    """One question of one request, and its answers. Yes and no are `true` and `false`."""

    line: int
    """Of the request in its batch file; for a result of no batch, its own line."""
    question: str
    legacy: str
    model: str
    margin: float | None
    """The model's probability for its own answer, less that for the rules' answer."""
    id: str | None
    expected: str | None
    confidence: float | None
    """The model's probability for its own answer, or else the confidence that it reported."""
    consumer: str


class _Labelled(Record, defer_build=True):
    """A line of a labels file. Other fields are ignored, so a file of requests will do."""

    id: str | int | None = None
    consumer: str = ""
    expected: Decision | None = None


class Labels:
    """The labels of a CSV or JSON Lines file. They take the place of those in a result."""

    def __init__(self, source: StrPath | None) -> None:
        self._labels: dict[_Key, tuple[str, int]] = {}
        text = read_input(os.fspath(source), _MAX_BYTES, _INVALID) if source else ""
        read = _json_rows if text.lstrip().startswith("{") else _csv_rows
        for line, key, answer in read(text) if source else ():
            earlier, first = self._labels.setdefault(key, (answer, line))
            if earlier != answer:
                raise AkError(_INVALID, f"Lines {first} and {line} of the labels contradict.")
        self.unused = {key: line for key, (_, line) in self._labels.items()}
        """The labels that have met no result yet, with their lines."""

    def cases(self, result: StoredResult, line: int) -> Iterator[Case]:
        """A completed result's questions."""
        id = result.id or (result.request_digest and DIGEST_ID + result.request_digest)
        own = result.expected
        for question, answer in (result.answers or {}).items():
            legacy, model = _spelt(result.legacy_decision[question]), _spelt(answer.choice)
            odds = answer.probabilities
            margin = round(odds.get(model, 0) - odds.get(legacy, 0), 6) if odds else None
            expected = _spelt(own[question]) if own and question in own else None
            if self._labels and id:
                expected = self._find((result.consumer, id, question), answer, legacy) or expected
            sure = odds.get(model) if odds else answer.confidence
            yield Case(line, question, legacy, model, margin, id, expected, sure, result.consumer)

    def _find(self, key: _Key, answer: Answer, legacy: str) -> str | None:
        """A label as its option spells it, since a spreadsheet writes `TRUE`."""
        key = key if key in self._labels else ("", key[1], key[2])
        if key not in self._labels:
            return None
        label, line = self._labels[key]
        self.unused.pop(key, None)
        options = ["true", "false"] if answer.kind == "yes_no" else list(answer.probabilities or ())
        known = options or [legacy, _spelt(answer.choice)]
        alike = [option for option in known if option.lower() == label.lower()]
        if options and not alike:
            allowed = one_line(", ".join(options), 200)
            raise AkError(_INVALID, f"Line {line} of the labels: should be one of {allowed}.")
        return label if label in known or not alike else alike[0]


def _json_rows(text: str) -> Iterator[tuple[int, _Key, str]]:
    for line, record in numbered(io.StringIO(text, None)):
        try:
            row = _Labelled.model_validate_json(record)
        except ValidationError as error:
            raise AkError(_INVALID, f"Line {line} of the labels: {describe(error)}.") from None
        for question, answer in (row.expected or {}).items():
            yield line, (row.consumer, str(row.id), question), _spelt(answer)


def _csv_rows(text: str) -> Iterator[tuple[int, _Key, str]]:
    # Spreadsheets save with the separator of their user's country, and titles above the header.
    heading = next((line for line in text.lower().splitlines() if "expected" in line), "")
    rows = csv.reader(io.StringIO(text, None), delimiter=max(",;\t", key=heading.count))
    try:
        filled = ([cell.strip().removeprefix("'") for cell in row] for row in rows)
        headers = ([name.lower() for name in cells] for cells in filled)
        header = next(filter({"id", "question", "expected"}.issubset, headers), None)
        if header is None:
            raise AkError(_INVALID, "The labels need the columns id, question and expected.")
        for cells in filled:
            row = defaultdict(str, zip(header, cells, strict=False))
            if row["expected"]:
                yield rows.line_num, (row["consumer"], row["id"], row["question"]), row["expected"]
    except csv.Error:
        raise AkError(_INVALID, f"Line {rows.line_num} of the labels is not CSV.") from None


def sheet_of(cases: Iterable[Case]) -> str:
    """CSV with an empty `expected` column, to be filled in and read back as labels."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(["id", "consumer", "question", "rules", "model", "margin", "line", "expected"])
    for case in cases:
        row = case.id, case.consumer, case.question, case.legacy, case.model, case.margin, case.line
        cells = ("" if value is None else str(value) for value in (*row, None))
        # A spreadsheet takes what follows an apostrophe as text, and never as a formula.
        writer.writerow(cell if cell[:1].isalnum() or not cell else f"'{cell}" for cell in cells)
    return sheet.getvalue()


def _spelt(answer: str | bool) -> str:
    """As `probabilities` spells it."""
    return answer if isinstance(answer, str) else str(answer).lower()
