"""Chat servers as they really answer, and options that redaction would make alike."""

import json

import pytest

from agentkit import build_report, check_plugins, run_batch
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer
from tests.decision.lab import example

RIGHT, DRAFT = '{"q0": "B"}', '{"q0": "A"}'


@pytest.mark.parametrize(
    ("field", "status", "message"),
    [
        (
            "temperature",
            400,
            "Unsupported value: 'temperature' does not support 0 with this model.",
        ),
        ("logprobs", 403, "You are not allowed to request logprobs from this model"),
        ("top_logprobs", 422, "top_logprobs: Extra inputs are not permitted"),
        ("response_format", 400, "This response_format type is unavailable now"),
    ],
)
def test_a_refused_field_is_left_out_for_the_rest_of_the_run(lab, field, status, message):
    lab.allow("openai-compatible")
    refusal = Answer.json({"error": {"message": message}}, status)
    answer = Answer.json({"choices": [{"message": {"content": RIGHT}}]})
    lab.server.respond = lambda sent: refusal if field in sent.json else answer
    summary = run_batch([example(changed_files=n) for n in range(1, 6)], "out", concurrency=1)
    assert summary.statuses == {"completed": 5}
    assert [field in sent.json for sent in lab.requests] == [True] + [False] * 5


@pytest.mark.parametrize(("message", "tries"), [("Bad key", 1), ("No logprobs for you", 2)])
def test_a_refusal_that_stays_is_what_its_status_says(lab, message, tries):
    lab.allow("openai-compatible")
    lab.server.respond = lambda _: Answer.json({"error": {"message": message}}, 403)
    assert (lab.compare().fallback_reason, len(lab.requests)) == ("authentication_failed", tries)


@pytest.mark.parametrize(
    ("message", "choice"),
    [
        ({"content": "", "reasoning_content": RIGHT}, "moderate"),
        ({"content": None, "reasoning": f"Perhaps {DRAFT}. No: {RIGHT}"}, "moderate"),
        ({"content": RIGHT, "reasoning_content": DRAFT}, "moderate"),
        ({"content": f"<think>{DRAFT}</think>\n\n{RIGHT}"}, "moderate"),
        ({"content": f"{DRAFT}</think>```json\n{RIGHT}\n```"}, "moderate"),
        ({"content": f"Here it is:\n```\n{RIGHT}\n```\nIn {{short}}, that."}, "moderate"),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": RIGHT}]}, "moderate"),
        ({"content": f"<think>{DRAFT}"}, None),
        ({"content": f"<think>{DRAFT}</think>I cannot tell."}, None),
        ({"content": "I cannot tell.", "reasoning_content": DRAFT}, None),
    ],
)
def test_the_answer_is_found_and_a_draft_is_never_taken_for_it(lab, message, choice):
    lab.allow("openai-compatible")
    lab.server.respond = lambda _: Answer.json({"choices": [{"message": message}]})
    result = lab.compare()
    assert (result.answers and result.answers["complexity"].choice) == choice
    assert result.fallback_reason == (None if choice else "invalid_response")


def test_thinking_until_the_tokens_run_out_has_its_own_reason(lab):
    lab.allow("openai-compatible")
    choice = {"message": {"content": "", "reasoning_content": DRAFT}, "finish_reason": "length"}
    lab.server.respond = lambda _: Answer.json({"choices": [choice]})
    run_batch([example()], "out")
    assert build_report("out").incomplete[0].reason == "answer_cut_off"


@pytest.mark.parametrize(
    ("finish", "refusal", "reason"),
    [
        ("content_filter", None, "invalid_response"),
        ("abort", None, "invalid_response"),
        ("stop", "I cannot help with that.", "invalid_response"),
        ("MAX_TOKENS", None, "answer_cut_off"),
    ],
)
def test_the_thoughts_of_a_model_that_never_answered_are_no_answer(lab, finish, refusal, reason):
    lab.allow("openai-compatible")
    message = {"content": None, "reasoning": f"Perhaps {DRAFT}, but", "refusal": refusal}
    choice = {"message": message, "finish_reason": finish}
    lab.server.respond = lambda _: Answer.json({"choices": [choice]})
    assert lab.compare().fallback_reason == reason


def test_plain_http_to_another_machine_is_refused_with_a_way_out(ak):
    run = ak("config", "prefs", "set", "semantic_decision.endpoint", "http://192.168.1.20:11434")
    assert run.exit_code != 0
    assert "ssh -N -L" in " ".join(run.stderr.split())


@pytest.mark.parametrize(
    ("first", "second"),
    [("About billing.example.com", "About shop.example.com"), ("To a@shop.test", "To b@shop.test")],
)
def test_options_that_redaction_makes_alike_are_refused(lab, first, second):
    definition = {
        "description": "Which site?",
        "state": {"subject": "text"},
        "questions": {"site": {"ask": "Which site?", "options": {"a": first, "b": second}}},
    }
    lab.ak.write(lab.ak.agentkit_home / "consumers/site.yaml", json.dumps(definition))
    lab.allow(consumers={"site": True})
    lab.server.respond = systemone.respond
    assert any(each.problems for each in check_plugins("files"))
    request = {"consumer": "site", "state": {"subject": "Hello"}, "legacy": {"site": "a"}}
    for flags in ([], ["--validate-only"]):
        assert lab.run(request, *flags).data["fallback_reason"] == "redaction_failed"
    assert not lab.requests
