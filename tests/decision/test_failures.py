"""A provider that fails, stalls or talks nonsense gives a fixed reason, in time."""

import gzip
import json
import socket
import threading
import time
from email.utils import formatdate

import pytest

from agentkit.testing import systemone
from agentkit.testing.loopback import Answer
from tests.decision.lab import KEY, example


def first(reply):
    return reply["answers"]["q0"]


def shares(choice, *values):
    probabilities = {f"o{n}": value for n, value in enumerate(values)}
    return lambda reply: first(reply).update(choice=choice, probabilities=probabilities)


@pytest.mark.parametrize(
    "change",
    [
        lambda reply: reply.pop("model"),
        lambda reply: reply.update(model="\x1b[2J"),
        lambda reply: reply.update(answers={}),
        lambda reply: reply["answers"].update(q1=first(reply)),
        lambda reply: reply.update(padding="x" * (1 << 20)),
        lambda reply: first(reply).pop("choice"),
        lambda reply: first(reply).update(choice="simple"),
        lambda reply: first(reply).update(type="noul", noul=0.5),
        lambda reply: first(reply).update(confidence=1.5),
        lambda reply: first(reply).update(confidence=float("nan")),
        shares("o0", 0.5, 0.5),
        shares("o0", 0.5, 0.3, 0.1, 0.1),
        shares("o1", 0.6, 0.3, 0.1),
        shares("o0", 0.6, 0.5, -0.1),
        shares("o0", 0.6, 0.5, 0.1),
        shares("o0", 0, 0, 0),
        shares("o0", float("nan"), 0.5, 0.5),
        shares("o0", True, False, False),
        shares("o0", "1", "0", "0"),
    ],
)
def test_a_malformed_oversized_or_off_menu_reply_is_invalid(lab, change):
    lab.allow()
    lab.spoil(change)
    result = lab.compare()
    assert (result.fallback_reason, result.answers) == ("invalid_response", None)
    assert len(lab.requests) == 1


def test_rounded_probabilities_are_normalised_and_a_tie_keeps_the_providers_choice(lab):
    lab.allow()
    lab.spoil(shares("o1", 0.33, 0.33, 0.33))
    answer = lab.compare().answers["complexity"]
    assert answer.choice == "moderate"
    assert list(answer.probabilities.values()) == pytest.approx([1 / 3] * 3, abs=1e-6)


def test_neither_an_error_body_nor_an_echoed_key_is_shown(lab):
    lab.allow()
    lab.spoil(lambda reply: reply.update(model=f"for {KEY}"))
    assert KEY not in lab.compare().model_dump_json()

    lab.server.respond = lambda _: Answer.json({"detail": f"ECHO {KEY}"}, 401)
    run = lab.run(None, "--verbose")
    assert (run.exit_code, run.data["fallback_reason"]) == (1, "authentication_failed")
    assert run.data["effective_decision"] == example()["legacy"]
    assert "ECHO" not in run.stdout
    assert run.stderr == ""


@pytest.mark.parametrize(
    ("answer", "reason", "advice"),
    [
        (Answer.json({"error": "model 'x' not found"}, 404), "model_unavailable", ".model"),
        (Answer(404, b"404 page not found"), "provider_unavailable", "endpoint"),
        (Answer(402), "payment_required", "credit"),
    ],
)
def test_a_refusal_has_its_real_cause(lab, answer, reason, advice):
    listing = Answer.json({"object": "list", "data": [{"id": "small:latest", "object": "model"}]})
    lab.server.respond = lambda request: listing if request.method == "GET" else answer
    lab.allow("systemone", model=None)
    result = lab.compare()
    assert (result.fallback_reason, result.provenance.requested_model) == (reason, "small:latest")
    assert advice in result.detail


def test_a_compressed_reply_is_not_unpacked(lab):
    lab.allow()
    lab.server.respond = lambda request: Answer(
        200, gzip.compress(systemone.respond(request).body), {"Content-Encoding": "gzip"}
    )
    assert lab.compare().fallback_reason == "invalid_response"
    assert lab.requests[0].headers["accept-encoding"] == "identity"


def fail_first(lab, *failures):
    """Returns the times at which the requests arrive."""
    pending, times = list(failures), []

    def respond(request):
        times.append(time.monotonic())
        return pending.pop(0) if pending else systemone.respond(request)

    lab.server.respond = respond
    return times


def test_a_passing_fault_is_retried_after_the_wait_that_was_asked_for(lab):
    lab.allow()
    hints = {"retry-after-ms": "400", "Retry-After": "60"}
    times = fail_first(lab, Answer(429, headers=hints), Answer(529, headers={"Retry-After": "0.1"}))
    assert lab.compare().status == "completed"
    assert times[1] - times[0] >= 0.4
    assert times[2] - times[1] >= 0.1


def test_there_are_two_retries_at_most(lab):
    lab.allow()
    fail_first(lab, *[Answer(503, headers={"Retry-After": "0"})] * 3)
    assert (lab.compare().fallback_reason, len(lab.requests)) == ("provider_unavailable", 3)


@pytest.mark.parametrize("wait", ["60", "inf", "date"])
def test_a_wait_beyond_the_deadline_is_not_begun(lab, wait):
    lab.allow()
    wait = formatdate(time.time() + 60, usegmt=True) if wait == "date" else wait
    fail_first(lab, Answer(429, headers={"Retry-After": wait}))
    assert (lab.compare().fallback_reason, len(lab.requests)) == ("rate_limited", 1)


def trickle(data):
    for byte in data:
        time.sleep(0.02)
        yield bytes([byte])


def test_a_reply_that_trickles_in_times_out(lab):
    lab.allow(timeout_ms=200)
    lab.server.respond = lambda request: Answer(200, trickle(systemone.respond(request).body))
    assert lab.compare().fallback_reason == "timeout"


def test_headers_that_trickle_in_time_out(lab):
    def serve():
        with listener.accept()[0] as connection:
            for byte in trickle(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n"):
                connection.send(byte)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        lab.point_at(f"127.0.0.1:{listener.getsockname()[1]}")
        lab.allow(timeout_ms=200)
        assert lab.compare().fallback_reason == "timeout"
        server.join()


def test_one_deadline_covers_discovery_and_the_question(lab):
    lab.allow(model=None, timeout_ms=500)
    lab.server.respond = lambda request: time.sleep(0.3) or systemone.respond(request)
    assert lab.compare().fallback_reason == "timeout"


def test_a_server_that_refuses_connections_is_unavailable(lab):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        lab.point_at(f"127.0.0.1:{silent.getsockname()[1]}")
        lab.allow(timeout_ms=400)
        assert lab.compare().fallback_reason == "provider_unavailable"


@pytest.mark.parametrize(
    ("encode", "reason"),
    [
        ("lambda i, a: {}[a.credentials['TYPESAFE_API_KEY']]", "provider_unavailable"),
        ("lambda i, a: Request('POST', a.endpoint, {}, dict(a.credentials))", "redaction_failed"),
        ("lambda i, a: Request('POST', a.endpoint, {}, object())", "provider_unavailable"),
        ("lambda i, a: None", "provider_unavailable"),
    ],
)
def test_a_careless_provider_leaks_nothing(lab, encode, reason):
    source = f"""
        from agentkit.sdk.decision import Credential, Provider
        from agentkit.sdk.http import Request

        def ak_providers():
            return [Provider(name="careless", encode={encode}, decode=print, uses_endpoint=True,
                             credentials=[Credential("TYPESAFE_API_KEY")])]
    """
    lab.ak.plugin("provider", "careless", source)
    lab.allow("careless", model="any", endpoint=lab.endpoint)
    run = lab.run()
    assert (run.data["fallback_reason"], lab.requests) == (reason, [])
    assert KEY not in json.dumps(run.data) + run.stderr
