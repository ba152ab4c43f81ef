"""The sheet of cases to label. It shows each case and its options, and neither side's answer."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

import orjson
from pydantic import JsonValue

from agentkit.features.shadow.cases import ComparedCase, label_id, random_place
from agentkit.features.shadow.wording import CaseWording
from agentkit.sdk.text import one_line

VERSION = 2
"""The sheets of release 0.1.0 state none."""
_COLUMNS = ("id", "consumer", "question", "schema_version", "case", "asked", "options", "expected")
_MOST_DESCRIBED = 16
_CELL_WIDTH = 32_000
"""Excel cuts a cell at 32,767 characters."""
_AS_TYPED = {"true": "yes", "false": "no"}
"""A spreadsheet would translate `true` into its user's language."""


def cases_to_label(cases: Iterable[ComparedCase], agreements: int) -> list[ComparedCase]:
    """The unlabelled disagreements and so many agreements, each kind in the random order.

    The two kinds are spread evenly, so that a row's place does not tell which it is.
    """
    differing: dict[object, ComparedCase] = {}
    agreeing: dict[object, ComparedCase] = {}
    for case in cases:
        if case.expected is None:
            kind = agreeing if case.legacy == case.model else differing
            kind.setdefault((case.consumer, label_id(case), case.question), case)
    extra = [case for key, case in agreeing.items() if agreements and key not in differing]
    kinds = sorted(differing.values(), key=random_place), sorted(extra, key=random_place)
    places = [
        ((rank + random_place(case)[0][-1] / 256) / len(kind), case)
        for kind in (kinds[0], kinds[1][:agreements])
        for rank, case in enumerate(kind)
    ]
    return [case for _, case in sorted(places, key=lambda place: place[0])]


def sheet_of(rows: Sequence[tuple[ComparedCase, CaseWording]]) -> str:
    """CSV with an empty `expected` column, to be filled in and read back as labels."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for case, wording in rows:
        about = _facts(wording.state), wording.asked, _menu(wording.options)
        shown = [_as_text(one_line(text, _CELL_WIDTH)) for text in about]
        # Always marked as text, since no rule foresees all that is read as a number or a date.
        id, question = f"'{label_id(case)}", f"'{case.question}"
        writer.writerow([id, _as_text(case.consumer), question, VERSION, *shown, ""])
    return sheet.getvalue()


def _facts(state: Mapping[str, JsonValue]) -> str:
    return " | ".join(
        f"{name}: {value if isinstance(value, str) else orjson.dumps(value).decode()}"
        for name, value in state.items()
    )


def _menu(options: Mapping[str, str]) -> str:
    """Each option as it is safe to type."""
    yes_or_no = options.keys() == _AS_TYPED.keys()
    entries = []
    for option, description in options.items():
        typed = _AS_TYPED[option] if yes_or_no else _as_text(option)
        described = description and len(options) <= _MOST_DESCRIBED
        entries.append(f"{typed}: {description}" if described else typed)
    return " | ".join(entries)


def _as_text(cell: str) -> str:
    """A spreadsheet takes what follows an apostrophe for no formula, number or date."""
    return cell if not cell or cell[0].isalpha() or cell[0] == "'" else f"'{cell}"
