"""Editing JSON and TOML in place, whatever their layout."""

import json
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit.core.settings import jsontext, tomltext
from agentkit.sdk.settings import END, parse_jsonc

TEXTS = st.text('a"\\{}[],: \n/*#é', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", ' // KEPT, "}]\n', "/* KEPT, */", "\r\n// KEPT\r\n"])
quick = settings(max_examples=100, derandomize=True, deadline=None)


@quick
@given(st.lists(VALUES, min_size=1, max_size=3), VALUES, st.sampled_from([None, 2, "\t"]))
def test_an_edit_changes_one_value_and_its_undoing_restores_the_text(items, other, indent):
    text = json.dumps({"other": other, "items": items}, indent=indent)
    longer = jsontext.put(text, ["items", END], other)
    assert json.loads(longer) == {"other": other, "items": [*items, other]}
    assert jsontext.remove(longer, ["items", len(items)]) == text


@quick
@given(st.lists(st.tuples(GAPS, TEXTS, GAPS), min_size=1, max_size=3), st.data())
def test_no_comment_is_lost_wherever_it_stands(parts, data):
    inside = ",".join(before + json.dumps(item) + after for before, item, after in parts)
    inside += data.draw(st.just("") | GAPS.map(",{}".format))  # a trailing comma
    text, items = f'{{"items": [{inside}]}}', [item for _, item, _ in parts]
    position = data.draw(st.integers(0, len(items) - 1))
    edits = {
        jsontext.put(text, ["items", END], "new"): [*items, "new"],
        jsontext.remove(text, ["items", position]): items[:position] + items[position + 1 :],
    }
    for edited, expected in edits.items():
        assert parse_jsonc(edited).get("items", []) == expected
        assert edited.count("KEPT") == text.count("KEPT")


LINES = [
    "# A comment.",
    "",
    "[other]\nn = nan",
    '[[skills.config]]\nname = "theirs" # Why.\nenabled = false',
    "[long]\ntext = '''\n[[skills.config]]\nenabled = false\n'''",
]


@quick
@given(
    st.lists(st.sampled_from(LINES), unique=True),
    TEXTS,
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_a_toml_table_is_added_last_and_removed_without_a_trace(lines, path, newline, ends):
    text = ("\n".join(lines) + "\n" * ends).replace("\n", newline)
    rule = {"path": path, "enabled": False}
    longer = tomltext.put(text, ["skills", "config", END], rule)
    rules = tomllib.loads(longer)["skills"]["config"]
    assert longer.startswith(text) and rules[-1] == rule
    assert tomltext.remove(longer, ["skills", "config", len(rules) - 1]) == text
