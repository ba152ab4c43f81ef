import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import load_redactor
from agentkit.core.redaction import RedactionError, Redactor
from agentkit.sdk.redaction import EMAIL, SECRET, PatternRule, lines_with
from agentkit.testing.checks.redaction import check_redaction_rule
from tests.benchmarks.credentials import samples
from tests.benchmarks.passwords import typed_passwords

TOKEN = "ghp_" + "a1B2" * 9
TEXT = f"Use {TOKEN}\r\nand tell someone@example.com.\r\n"


def test_redact_prints_the_text_and_lists_the_rules(ak):
    run = ak("redact", ak.write("note.txt", "\ufeff" + TEXT))
    assert run.stdout == "Use [redacted-secret]\r\nand tell [redacted-email].\r\n"
    assert "github-token" in run.stderr
    assert TOKEN not in run.stderr


def test_threads_that_redact_one_text_at_once_all_get_the_same(request):
    interval = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(interval))
    sys.setswitchinterval(1e-6)
    redactor = load_redactor()
    with ThreadPoolExecutor(4) as threads:
        for number in range(40):
            prose = f"Line {number}: log in, pass the key to curl or mysql, then zip it.\n" * 80
            texts = {each.text for each in threads.map(redactor.redact, [prose + TEXT] * 4)}
            assert texts == {f"{prose}Use [redacted-secret]\r\nand tell [redacted-email].\r\n"}


def test_a_long_file_is_redacted_as_if_it_were_read_whole(ak):
    prose = "Nothing of note happened on this line of the log.\n"
    table = "user,password\n" + "someone-with-a-rather-long-name,swordfish\n" * 14000
    text = prose * 9000 + table + "\n" + prose * 4000 + "```\n" + prose * 24000 + "```\n" + TEXT
    redacted = ak("redact", input=text).stdout
    assert "fish" not in redacted
    assert redacted.count(prose) == 13000
    assert redacted.endswith(
        "[redacted-code]\nUse [redacted-secret]\r\nand tell [redacted-email].\r\n"
    )


def test_one_long_line_is_redacted_as_if_it_were_read_whole(ak):
    note, fenced = "Nothing of note, café. " * 20, "hidden words " * 130_000
    line = f"{note}my PIN is 4821. " * 1300 + f"``` {fenced}``` {TOKEN} " + "é" * 600_000
    expected = f"{note}my PIN is [redacted-number]. " * 1300
    expected += "[redacted-code] [redacted-secret] " + "é" * 600_000
    is_as_expected = ak("redact", input=line).stdout == expected  # too long for pytest to compare
    assert is_as_expected


def test_redact_removes_only_the_named_categories(ak):
    assert ak("redact", "--category", "email", "--json", input=TEXT).data == {
        "text": TEXT.replace("someone@example.com", "[redacted-email]"),
        "removed": [{"category": "email", "rule": "email", "count": 1}],
    }


@pytest.mark.parametrize(
    ("arguments", "data", "cause"),
    [
        (["missing"], b"", "Cannot read"),
        ([], b"\xff", "UTF-8"),
        (["--category", "x"], b"", "url"),
        ([], b"log\n" + TEXT.encode("utf-16-le"), "NUL bytes (line 2)"),
        ([], b"log\n" + TEXT.encode("utf-16"), "NUL bytes"),
    ],
)
def test_bad_input_names_its_cause(ak, arguments, data, cause):
    run = ak("redact", *arguments, input=data)
    assert (run.exit_code, run.stdout) == (2, "")
    assert cause in run.stderr


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("raise ImportError", "redaction.unavailable"),
        ("RULE = PatternRule('odd', 'colour', 'x')", "redaction.unavailable"),
        ("RULE = PatternRule('odd', 'secret', '.+', accept=int)", "redaction.rule_failed"),
        (r"RULE = PatternRule('odd', 'secret', r'[^\]](?=\[red|\Z)')", "redaction.unverified"),
    ],
)
def test_a_broken_redactor_stops_everything_and_quotes_nothing(ak, source, code):
    head = "from agentkit.sdk.redaction import PatternRule\n"
    ak.plugin("redactor", "odd", f"{head}{source}\ndef ak_redaction_rules(): return [RULE]")
    run = ak("redact", "--json", input=TEXT)
    assert (run.exit_code, run.stdout, run.error["error_code"]) == (7, "", code)
    assert "odd" in run.stderr
    assert TOKEN not in run.stderr


def test_a_category_without_a_rule_stops_its_use():
    with pytest.raises(RedactionError, match='"phone"'):
        load_redactor(SECRET, "phone")


def test_a_known_value_is_removed_in_each_spelling():
    redactor = Redactor([]).with_literals('plain "words"', "test")
    text = 'test plain "words" plain \\"words\\" plain%20%22words%22'
    assert redactor.redact(text).text == "test" + " [redacted-secret]" * 3


def test_overlapping_findings_become_one_marker_of_the_graver_category():
    redactor = Redactor([PatternRule("a", EMAIL, "abc"), PatternRule("b", SECRET, "cde")])
    assert redactor.redact("abcde!").text == "[redacted-secret]!"


PIECES = [
    TOKEN,
    "a@b.co",
    "/home/a/b",
    "https://",
    "password",
    "10.0.0.1",
    "pin",
    "493817",
    "[redacted-url]",
]
EVERYTHING = load_redactor()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"`\"'/\\:=@. \n(){;x"]), max_size=12).map("".join))
def test_redacted_text_passes_the_second_scan(text):
    redacted = EVERYTHING.redact(text).text
    assert TOKEN not in redacted
    assert EVERYTHING.find(redacted) == ()


def test_ninety_nine_percent_of_generated_credentials_are_removed():
    redactor = load_redactor(SECRET)
    cases = list(samples(random.Random(0), repeats=1))
    missed = [case for case in cases if case.survives_in(redactor.redact(case.text).text)]
    assert len(missed) <= len(cases) / 100


def test_most_typed_passwords_are_removed():
    redactor = load_redactor(SECRET)
    cases = list(typed_passwords(random.Random(0)))
    missed = [case for case in cases if case.survives_in(redactor.redact(case.text).text)]
    assert len(missed) <= len(cases) / 10


def test_credential_rules_alter_at_most_one_percent_of_real_intents(shared_data):
    files = shared_data.glob("routing/*/cases.jsonl")
    intents = [json.loads(line)["intent"] for f in files for line in f.read_bytes().splitlines()]
    find = load_redactor(SECRET).find
    assert sum(bool(find(intent)) for intent in intents) < len(intents) / 100


def test_the_sdk_gives_each_line_with_a_cue_once():
    assert lines_with("key a key\nnone\npin", ("key", "pin")) == [(0, 10), (15, 18)]


@pytest.mark.parametrize("pattern", ["a+@", "a++@", r"\s*+x", r"(?<![a-z])a.*@"])
def test_the_conformance_check_catches_a_quadratic_rule(pattern):
    with pytest.raises(AssertionError, match="grows faster"):
        check_redaction_rule(PatternRule("slow", SECRET, pattern))


@pytest.mark.parametrize("seed", range(3))
def test_text_that_is_full_of_numbers_settles(seed):
    chance = random.Random(seed)
    words = ["pin", "phone:", "code", "card", "and", "port", "\n", ",", "|", "-", "+1", "a@b.co"]
    for _ in range(60):
        pieces = [
            chance.choice(words) if chance.random() < 0.3 else str(chance.randrange(10**size))
            for size in chance.choices([2, 3, 4, 4, 4, 6, 10], k=60)
        ]
        assert EVERYTHING.find(EVERYTHING.redact(" ".join(pieces)).text) == ()
