"""The user's own answers: reading files of labels, and joining them to cases by id."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from agentkit.core.records import describe
from agentkit.features.shadow import sheet
from agentkit.features.shadow.cases import ComparedCase, label_id, spelt
from agentkit.features.shadow.request import YES_AND_NO
from agentkit.features.shadow.results import Decision, Record
from agentkit.sdk.errors import AkError
from agentkit.sdk.inputs import numbered, read_input
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line

_INVALID = "report.invalid_labels"
_MAX_BYTES = 256 << 20
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_APOSTROPHE = "If a spreadsheet made a date or a number of it, type an apostrophe before it."


class LabelKey(NamedTuple):
    """Which case a label is for."""

    consumer: str
    """Empty for any."""
    id: str
    question: str


class Label(NamedTuple):
    """One answer in a file of labels."""

    key: LabelKey
    answer: str
    place: str
    """Such as `Row 7 of labels.csv`."""
    exact_id: bool
    """False if a spreadsheet may have read the id as a number, and saved it otherwise."""


class _LabelledLine(Record, defer_build=True):
    """A line of a labels file. Other fields are ignored, so a file of requests will do."""

    id: str | int | None = None
    consumer: str = ""
    expected: Decision | None = None


class Labels:
    """The labels of CSV or JSON Lines files. They take the place of those in a result."""

    def __init__(self, sources: Iterable[StrPath]) -> None:
        self._labels: defaultdict[LabelKey, list[Label]] = defaultdict(list)
        for source in [os.fspath(each) for each in sources]:
            if source.lower().endswith(_WORKBOOKS):
                remedy = "In your spreadsheet, save it as CSV UTF-8."
                raise AkError(_INVALID, f"{source} is a workbook.", remedy=remedy)
            text = read_input(source, _MAX_BYTES, _INVALID)
            read = _json_labels if text.lstrip().startswith("{") else _csv_labels
            for label in read(text, source):
                self._labels[label.key].append(label)
        self.is_empty = not self._labels
        self.unused = {key: labels[0].place for key, labels in self._labels.items()}
        """The labels that have met no case yet, with their places."""

    def join(self, case: ComparedCase, options: Callable[[], Sequence[str]]) -> ComparedCase:
        """The case with its label, if it has one. That must be one of the `options`."""
        labels = self._find(case, label_id(case))
        if not labels:
            self._refuse_changed_id(case)
            return case
        first, known = labels[0], options()
        answer = _option_of(first, known)
        for label in labels:
            self.unused.pop(label.key, None)
            if _option_of(label, known) != answer:
                raise AkError(_INVALID, f"{label.place} contradicts {_lowered(first.place)}.")
        return case._replace(expected=answer)

    def _find(self, case: ComparedCase, id: str) -> list[Label]:
        keys = LabelKey(case.consumer, id, case.question), LabelKey("", id, case.question)
        return self._labels.get(keys[0]) or self._labels.get(keys[1], [])

    def _refuse_changed_id(self, case: ComparedCase) -> None:
        """A label for `1.1` may have been given to `1.10`, and would count for another request."""
        with suppress(ValueError):
            as_saved = f"{float(label_id(case)):.15G}"
            for label in self._find(case, as_saved):
                if not label.exact_id:
                    message = f"{label.place}: a spreadsheet may have made the id {as_saved} of "
                    remedy = "Give the id that is meant, with an apostrophe before it."
                    raise AkError(_INVALID, f"{message}{one_line(label_id(case))}.", remedy=remedy)


def _option_of(label: Label, options: Sequence[str]) -> str:
    """The option that a label names, in any letter case, since a spreadsheet writes `TRUE`."""
    if label.answer in options:
        return label.answer
    typed = label.answer.casefold()
    yes_or_no = set(options) == {"true", "false"}
    if yes_or_no and typed in YES_AND_NO:
        return spelt(YES_AND_NO[typed])
    alike = [option for option in options if option.casefold() == typed]
    if len(alike) == 1:
        return alike[0]
    allowed = one_line(", ".join(("yes", "no") if yes_or_no else options), 200)
    message = f'{label.place}: "{one_line(label.answer, 40)}" should be one of {allowed}.'
    remedy = f"Leave a cell empty to skip its case. {_APOSTROPHE}"
    raise AkError(_INVALID, message, remedy=remedy)


def _lowered(place: str) -> str:
    return place[0].lower() + place[1:]


def _json_labels(text: str, source: str) -> Iterator[Label]:
    for line, record in numbered(io.StringIO(text, None)):
        place = f"Line {line} of {source}"
        try:
            row = _LabelledLine.model_validate_json(record)
        except ValidationError as error:
            raise AkError(_INVALID, f"{place}: {describe(error)}.") from None
        for question, answer in (row.expected or {}).items():
            key = LabelKey(row.consumer, str(row.id), question)
            yield Label(key, spelt(answer), place, exact_id=True)


def _csv_labels(text: str, source: str) -> Iterator[Label]:
    rows = _csv_rows(text, source)
    headers = ([name.strip().lower() for name in cells] for _, cells in rows)
    header = next(filter({"id", "question", "expected"}.issubset, headers), None)
    if header is None:
        raise AkError(_INVALID, f"{source} needs the columns id, question and expected.")
    for number, cells in rows:
        place = f"Row {number} of {source}"
        row = defaultdict(str, zip(header, cells, strict=False))
        if (
            row["schema_version"].strip().isdecimal()
            and float(row["schema_version"]) > sheet.VERSION
        ):
            raise AkError(_INVALID, f"{place} is of a later release.", remedy="Upgrade ak.")
        if answer := _unmarked(row["expected"]).strip():
            key = LabelKey(*(_unmarked(row[name]) for name in LabelKey._fields))
            yield Label(key, answer, place, exact_id=row["id"].lstrip().startswith("'"))


def _unmarked(cell: str) -> str:
    """What follows the apostrophe that marks a cell as text, or else the cell without padding."""
    return cell.lstrip()[1:] if cell.lstrip().startswith("'") else cell.strip()


def _csv_rows(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered as a spreadsheet shows them."""
    # Spreadsheets save with the separator of their user's country, and titles above the header.
    heading = next((line for line in text.lower().splitlines() if "expected" in line), "")
    rows = csv.reader(io.StringIO(text, None), delimiter=max(",;\t", key=heading.count))
    try:
        yield from enumerate(rows, 1)
    except csv.Error:
        raise AkError(_INVALID, f"Line {rows.line_num} of {source} is not CSV.") from None
