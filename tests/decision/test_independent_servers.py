"""Our client against someone else's server, and our stand-in against the official client."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from jevcompat.mock import FAULTS, MockConfig, make_server
from typesafe_sdk import TypeSafeClient

from agentkit import show_request
from tests.decision.lab import INSTALLED, KEY, example

# Every other fault leaves the answers usable, or concerns requests that we never make.
REASONS = {
    "wrong-route": "provider_unavailable",
    "reject-jev-latest": "model_unavailable",
    "auth-x-api-key": "authentication_failed",
    **dict.fromkeys(
        [
            "xssi-200",
            "first-question-only",
            "extra-answer",
            "boolean-type",
            "noul-range",
            "choice-sum",
            "choice-second",
            "score-keys-1-based",
            "score-sum",
            "confidence-over",
        ],
        "invalid_response",
    ),
}


@contextmanager
def mock(lab, **settings):
    """The server behind `jevcompat mock`."""
    with make_server(MockConfig(**{"key": KEY, **settings})) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        lab.point_at(f"127.0.0.1:{server.server_port}")
        lab.setenv(SYSTEMONE_API_KEY=KEY)
        try:
            yield
        finally:
            server.shutdown()


@pytest.mark.parametrize("provider", ["typesafe", "systemone"])
def test_every_consumer_completes_against_a_busy_mock(lab, provider):
    with mock(lab, busy_every=3):
        lab.allow(provider)
        results = [lab.compare(example(name)) for name in INSTALLED.by_name]
    assert {result.status for result in results} == {"completed"}
    kinds = {answer.kind for result in results for answer in result.answers.values()}
    assert kinds == {"choice", "yes_no", "score"}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_ends_in_an_answer_or_its_reason(lab, fault):
    consumers = ("fix-complexity", "ui-regression")  # between them, all three kinds of question
    with mock(lab, faults=frozenset([fault])):
        for provider in ("typesafe", "systemone"):
            lab.allow(provider)
            results = [lab.compare(example(name)) for name in consumers]
            reasons = {result.fallback_reason for result in results} - {None}
            assert reasons == {REASONS.get(fault)} - {None}


@pytest.mark.parametrize("fault", ["text-errors", "auth-plain", "auth-invalid-403-text"])
def test_a_wrong_key_fails_authentication_whatever_the_body(lab, fault):
    with mock(lab, key="another", faults=frozenset([fault])):
        lab.allow()
        assert lab.compare().fallback_reason == "authentication_failed"


def test_a_local_server_needs_no_key_no_model_and_no_list(lab):
    with mock(lab, key=None, faults=frozenset(["models-404", "auth-rejects-header"])):
        lab.allow("systemone", model=None)
        lab.setenv(SYSTEMONE_API_KEY="")
        assert lab.compare().status == "completed"


def test_the_official_client_accepts_the_stand_in_as_users_start_it(ak):
    command = [sys.executable, "-m", "agentkit.testing.systemone", "0"]
    questions = {
        "area": {"type": "choice", "criteria": {"ui": "Footer layout", "none": None}},
        "size": {"type": "score", "criteria": ["One file", "A redesign"]},
        "risky": {"type": "noul", "instructions": "Could data be lost?"},
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if "//" in word)
            client = TypeSafeClient(api_key="k", base_url=url.rstrip("."), compression=False)
            answers = client.system_one(state="The footer overlaps", questions=questions).answers
            assert client.models.list().models[0].name == "word-overlap"
        finally:
            server.terminate()
    assert (answers["area"].choice, answers["size"].score, answers["risky"].noul) == (
        "ui",
        0.5,
        0.5,
    )


def test_the_official_openai_client_takes_our_request_and_the_stand_ins_reply(lab):
    from openai import OpenAI

    lab.allow("openai-compatible")
    client = OpenAI(base_url=f"{lab.endpoint}/v1", api_key="k", _strict_response_validation=True)
    (choice,) = client.chat.completions.create(**show_request(example()).body).choices
    assert choice.message.content == '{"q0": "A"}'
    assert [each.token for each in choice.logprobs.content[1].top_logprobs] == ["A", "B", "C"]
    assert [model.id for model in client.models.list()] == ["word-overlap"]
