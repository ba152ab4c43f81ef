"""Frontmatter as people write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentkit.core.catalog.frontmatter import parse_skill
from tests.benchmarks.harness import read_catalog

FAULTY = "description: Ship it. Triggers: deploy\nargument-hint: [file] [format]\n"


def parse(head):
    return parse_skill(f"---\n{head}\n---\nBody.\n")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("---\n", "--- \t\n"),
        lambda text: "\n" + text,
    ],
)
@pytest.mark.parametrize("head", ["description: Ship it.\n", FAULTY])
def test_how_a_file_was_saved_changes_nothing(save, head):
    text = f"---\n{head}---\nBody.\n"
    assert parse_skill(save(text).encode()) == parse_skill(text)


def test_what_the_host_tolerates_is_read_without_complaint():
    document = parse(f"name: 404\n{FAULTY}keywords:\n\t- yes\n\t- 1.0\nmetadata: {{tags: [ops]}}")
    assert (document.text("name"), document.description) == ("404", "Ship it. Triggers: deploy")
    assert document.text("argument-hint") == "[file] [format]"
    assert document.triggers == ("yes", "1.0", "ops")
    assert (document.problem, document.repaired) == ("", "invalid YAML (line 3)")


def test_a_missing_description_is_the_first_paragraph():
    assert parse_skill("# Title\n\n---\n\nDo the\nthing.\n\nMore.").description == "Do the thing."


@pytest.mark.parametrize("value", ["true", "TRUE", "Yes", "on", "1", '"true"', "true # always"])
@pytest.mark.parametrize("rest", ["", FAULTY, "stray words\n", "a: [unclosed\n"])
def test_every_spelling_that_the_host_accepts_stops_inference(value, rest):
    assert parse(f"{rest}disable-model-invocation: {value}").exposure == "EXPLICIT"
    assert parse(f"disable-model-invocation: {value}\n{rest}").exposure == "EXPLICIT"


@pytest.mark.parametrize(
    ("head", "exposure", "warns"),
    [
        ("", "AUTO", False),
        ("disable-model-invocation: false", "AUTO", False),
        ("user-invocable: False\ndisable-model-invocation: true", "INTERNAL", False),
        ('user-invocable: "false"', "AUTO", False),
        ("user-invocable: no", "AUTO", False),
        ("user-invocable: false\nuser-invocable: false", "AUTO", True),
        ("user-invocable: !!bool false", "AUTO", True),
        ("a: &x false\nuser-invocable: *x", "AUTO", True),
        ("disable-model-invocation: true\ndisable-model-invocation: false", "EXPLICIT", True),
        ("description: a: b\n  disable-model-invocation: true", "EXPLICIT", True),
        ("  description: a: b\n  user-invocable: false", "INTERNAL", False),
        ("a: &x {disable-model-invocation: true}\n<<: *x", "EXPLICIT", False),
        ("disable-model-invocation: >\n  true", "EXPLICIT", False),
        ("description: Note: sets disable-model-invocation: true", "AUTO", False),
        ("- a\n- list", "AUTO", True),
        ("description: [unclosed", "AUTO", True),
    ],
)
def test_exposure(head, exposure, warns):
    document = parse(head)
    assert (document.exposure, bool(document.problem)) == (exposure, warns)


BOMB = "[&a [x,x,x,x,x,x,x,x], &b [*a,*a,*a,*a,*a,*a,*a,*a], &c [*b,*b,*b,*b,*b,*b], [*c,*c,*c,*c]]"


@pytest.mark.parametrize(
    "head",
    [
        pytest.param(f"a: &a {'x' * 30000}\nkeywords: [{'*a,' * 150}]", id="one long value"),
        pytest.param(f"a: b: c\nkeywords: {BOMB}", id="in a repaired entry"),
    ],
)
def test_aliases_cannot_blow_frontmatter_up(head):
    assert len(" ".join(parse(head).triggers)) < len(head)


def test_a_modest_alias_is_expanded():
    assert parse("summary: &s Ship it.\ndescription: *s").description == "Ship it."


def test_unclosed_frontmatter_warns_and_still_errs_on_the_safe_side():
    document = parse_skill("---\ndisable-model-invocation: true\nBody.")
    assert (document.exposure, bool(document.problem)) == ("EXPLICIT", True)


PIECES = [
    *"\n\n\t :-#&*!|>[]{},?'\"%@`\\\x85\x1b\u2028é",
    "key",
    ": ",
    "---",
    "<<",
    "...",
    "\\ud83d",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(NOISE)
def test_no_text_breaks_the_parser(noise):
    words = parse(f"description: {noise}\n{noise}").words("name")
    assert all(isinstance(text, str) for text in (words.description, *words.triggers))


@given(NOISE)
def test_nothing_after_it_undoes_disable_model_invocation(noise):
    assert parse(f"disable-model-invocation: true\nnote: {noise}").exposure == "EXPLICIT"


def test_every_real_skill_has_a_description(shared_data):
    for name, text in read_catalog(shared_data, "pool").items():
        document = parse_skill(text)
        assert (document.problem, bool(document.description)) == ("", True), name
