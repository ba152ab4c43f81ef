"""Bad requests, `--validate-only`, `--example` and `--help`."""

import json
import random
import sys

import pytest

from agentkit import AkError, parse_request, validate
from agentkit.core.plugins import PROVIDERS, load
from tests.decision.lab import INSTALLED, example, routing_request

VALUE = "PRIVATE"


def parse(request):
    return parse_request(request if isinstance(request, str) else json.dumps(request), INSTALLED)


def domains(count):
    catalog = [{"id": f"area-{n}", "description": f"Area {n}"} for n in range(count)]
    return {**example("domain-routing", catalog=catalog), "legacy": {"domain": "none"}}


@pytest.mark.parametrize(
    ("request_", "place"),
    [
        ({**example(), "consumer": VALUE}, "consumer:"),
        ({**example(), "consumer": [VALUE]}, "consumer:"),
        ({**example(), "extra": VALUE}, "extra: unknown field"),
        ({"consumer": "fix-complexity", "state": VALUE}, "legacy: required"),
        ({**example(), "state": VALUE}, "state:"),
        (example(summary=VALUE + "é" * 1000), "state.summary:"),
        (example(summary=VALUE + "\ud800"), "state: a text holds half"),
        (example(changed_files=VALUE), "state.changed_files:"),
        (example(changed_files="3"), "state.changed_files:"),
        (example(changed_files=float("nan")), "state.changed_files:"),
        (example(extra=VALUE), "state.extra:"),
        ({**example(), "id": [VALUE]}, "id: should be"),
        ({**example(), "expected": {"complexity": VALUE}}, "expected.complexity: should be"),
        ({**example(), "legacy": VALUE}, "legacy:"),
        ({**example(), "legacy": {}}, "legacy.complexity: required"),
        ({**example(), "legacy": {"complexity": VALUE}}, "one of simple, moderate, complex"),
        ({**example(), "legacy": {"complexity": [VALUE]}}, "legacy.complexity:"),
        ({**example(), "legacy": {"complexity": "simple", "other": VALUE}}, "legacy.other:"),
        (domains(16), "state.catalog: should hold at most 15."),
        (example("domain-routing", catalog=[{"id": "a"}]), "catalog.0.description: required."),
        (routing_request([("a", "A"), ("b", "B")], [f"/s001 {VALUE}"]), "state.cases:"),
        (json.dumps(example()) + VALUE, "Extra data"),
        (json.dumps(example())[:-1] + f', "legacy": "{VALUE}"}}', "legacy: given twice"),
        (json.dumps(example()).ljust(32769), "32 KiB"),
        (f'["{VALUE}"]', "should be an object"),
        ("[" * 30000, "nested too deeply" if sys.version_info < (3, 14) else "not one JSON"),
        ("", "not one JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_by_place_and_never_by_value(request_, place):
    with pytest.raises(AkError) as refusal:
        parse(request_)
    assert place in refusal.value.message
    assert VALUE not in str(refusal.value)


def test_requests_at_the_limits_are_taken():
    assert len(parse(domains(15)).questions["domain"].options) == 16
    assert parse(json.dumps(example(summary="é" * 1000)).ljust(32768)).state.summary == "é" * 1000


def test_any_change_to_an_example_is_taken_or_refused_cleanly():
    chance = random.Random(1)
    junk = [None, True, -1, 1.5, 10**30, "", "\0", VALUE, [], [[]], {}, {"id": None}]
    providers, refused = load(PROVIDERS), 0
    for _ in range(600):
        request = parent = example(chance.choice(list(INSTALLED.by_name)))
        while True:
            key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not parent[key] or not isinstance(parent[key], dict | list) or chance.random() < 0.2:
                break
            parent = parent[key]
        parent[key] = chance.choice(junk)
        try:
            assert validate(parse(request), providers).status == "validated"
        except AkError as error:
            assert error.code == "decision.invalid_request"
            refused += 1
    assert 300 < refused < 600


def test_a_bad_request_sends_nothing_and_comes_with_a_remedy(lab):
    lab.allow()
    run = lab.run(example(changed_files=VALUE))
    assert (run.exit_code, run.stdout, lab.requests) == (1, "", [])
    assert "--example fix-complexity" in run.error["remediation"]["steps"][0]


def test_validation_reads_no_setting_and_writes_and_sends_nothing(lab):
    lab.ak.write(lab.ak.agentkit_home / "config.yaml", "[not yaml")
    lab.ak.write(lab.ak.agentkit_home / ".env", b"\xff")
    printed = lab.ak("eval", "decision", "--example", "orchestration-risk").stdout
    file = lab.ak.write("saved on Windows.json", "\ufeff" + printed.replace("\n", "\r\n"))
    before = lab.ak.files()

    run = lab.ak("eval", "decision", file, "--validate-only", "--json")

    assert (run.exit_code, json.loads(run.stdout)["kind"]) == (0, "eval.decision")
    assert (run.data["status"], run.data["policy_reason"]) == ("validated", "offline_validation")
    assert (lab.ak.files(), lab.requests) == (before, [])


@pytest.mark.parametrize("description", ["Plan the work, then do it. " * 38, "计划工作" * 70])
def test_state_that_a_model_would_cut_is_refused(lab, description):
    request = routing_request([(f"skill-{n}", description) for n in range(90)], ["Plan it"])
    run = lab.run(request, "--validate-only")
    assert (run.exit_code, run.data["fallback_reason"]) == (1, "request_too_large")
    assert "clef-flash" in run.data["detail"]

    lab.allow("cloudflare", model="clef-flash")
    assert (lab.compare(request).fallback_reason, lab.requests) == ("request_too_large", [])
    lab.allow("cloudflare", model="clef")
    assert lab.compare(request).status == "completed"


def test_help_shows_every_installed_schema_and_what_not_to_send(ak):
    shown = " ".join(ak("eval", "decision", "--help").stdout.split())
    assert not [name for name in INSTALLED.by_name if f"{name} (up to" not in shown]
    for words in (
        "state.summary: text of 1..2000 bytes",
        "state.changed_files: integer 0..100000",
        "state.catalog: list of 1..15",
        "state.catalog[].when_to_use?:",
        "legacy.risk: one of R0, R1, R2, R3",
        "never source files",
        "second line of defence",
        "not which answer is correct",
    ):
        assert words in shown


@pytest.mark.parametrize("flags", [[], ["a.json", "--output", "b"], ["--batch", "a.jsonl"]])
def test_flags_that_do_not_go_together_are_a_usage_error(ak, flags):
    assert ak("eval", "decision", *flags).exit_code == 2


def test_a_request_too_large_to_read_has_a_remedy_too(ak):
    run = ak("eval", "decision", "-", "--json", input=" " * 200_000)
    assert (run.exit_code, run.stdout) == (1, "")
    assert run.error["remediation"]["steps"]


@pytest.mark.parametrize("words", ["eval triage -", "test optimize --base main"])
def test_a_command_that_a_consumer_replaces_points_to_this_one(ak, words):
    assert "`ak eval decision`" in ak(*words.split()).stderr
