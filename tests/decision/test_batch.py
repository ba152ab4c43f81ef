"""Batches: order, concurrency, rate limits and resuming."""

import json
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from agentkit import AkError, Shadow, build_report, compare, read_batch, run_batch
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer
from tests.decision.lab import example

COMMAND = ("eval", "decision", "--batch", "in.jsonl", "--output", "out.jsonl")


def write_batch(lab, size, name="in.jsonl"):
    lines = [json.dumps(example(changed_files=n)) + "\n" for n in range(1, size + 1)]
    return lab.ak.write(name, "".join(lines))


def number(request):
    return request.json["state"]["changed_files"]


def run(lab, **options):
    return run_batch(read_batch("in.jsonl"), lab.ak.project / "out.jsonl", **options)


def results(lab):
    return [json.loads(line) for line in (lab.ak.project / "out.jsonl").read_text().splitlines()]


def test_results_keep_the_input_order_over_a_few_reused_connections(lab):
    def respond(request):
        if request.method == "POST":
            together.wait()
            time.sleep(0.002 * (-number(request) % 4))
        return systemone.respond(request)

    together = threading.Barrier(4, timeout=5)
    lab.server.respond = respond
    lab.allow(model=None)
    write_batch(lab, 40)
    reports = []

    summary = run(lab, concurrency=4, progress=lambda *report: reports.append(report))

    assert summary.statuses == {"completed": 40}
    assert [result["line"] for result in results(lab)] == list(range(1, 41))
    assert len({sent.client_port for sent in lab.requests}) == 4
    assert Counter(sent.method for sent in lab.requests) == {"GET": 1, "POST": 40}
    assert reports[-1] == (40, 40)
    assert [file.name for file in lab.ak.project.glob("out*")] == ["out.jsonl"]


@pytest.mark.parametrize(
    "stop", [pytest.param(signal.SIGINT, marks=pytest.mark.posix("sends Ctrl-C")), signal.SIGTERM]
)
def test_an_interrupted_batch_repeats_only_what_was_in_flight(lab, stop):
    stuck, release = threading.Semaphore(0), threading.Event()

    def respond(request):
        if number(request) in (3, 11, 20):
            stuck.release()
            release.wait(20)
        return systemone.respond(request)

    lab.server.respond = respond
    lab.allow(timeout_ms=30000)
    write_batch(lab, 30)
    command = [*lab.ak.command, *COMMAND, "--concurrency", "3"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert all(stuck.acquire(timeout=20) for _ in range(3))
        with pytest.raises(AkError, match="Another batch"):
            run(lab)
        process.send_signal(stop)
        assert ("same command" in process.stderr.read()) == (stop == signal.SIGINT)
    written = [result["line"] for result in results(lab)]
    journal = lab.ak.project / "out.jsonl.journal"
    if stop == signal.SIGINT:
        assert written == [n for n in range(1, 20) if n not in (3, 11)]
        assert not journal.exists()
    else:
        assert journal.exists()
        with open("out.jsonl", "a") as output:
            output.write('{"schema_version":1,"li')
    release.set()
    lab.requests.clear()

    assert run(lab).resumed == 17

    assert sorted(map(number, lab.requests)) == [3, 11, *range(20, 31)]
    assert [result["line"] for result in results(lab)] == list(range(1, 31))


def test_a_finished_batch_sends_only_the_lines_added_since(lab):
    lab.allow()
    write_batch(lab, 3)
    run(lab)
    write_batch(lab, 5)
    done = lab.ak(*COMMAND)
    assert "5 requests (3 from an earlier run): 5 completed." in done.stdout
    assert sorted(map(number, lab.requests)) == [1, 2, 3, 4, 5]


def test_mending_or_moving_lines_costs_no_answer(lab):
    lab.allow()
    lab.server.respond = lambda sent: Answer(413) if number(sent) < 3 else systemone.respond(sent)
    batch = write_batch(lab, 4)
    run(lab)
    before = [result | {"note": "mine"} for result in results(lab)]
    lab.ak.write("out.jsonl", "\n".join(map(json.dumps, before)))
    lab.requests.clear()
    batch.write_text("".join(json.dumps(example(changed_files=n)) + "\n" for n in (9, 4, 3, 3)))

    assert run(lab).statuses == {"completed": 4}

    assert sorted(map(number, lab.requests)) == [3, 9]
    assert results(lab)[1:3] == [before[3] | {"line": 2}, before[2]]


def test_a_run_that_fails_leaves_the_earlier_results_in_the_output(lab):
    lab.allow()
    lab.server.respond = lambda sent: Answer(422) if number(sent) == 1 else systemone.respond(sent)
    write_batch(lab, 3)
    run(lab)
    lab.server.respond = lambda _: lab.allow(model="jev-preview") or Answer(503)
    with pytest.raises(AkError, match="settings changed"):
        run(lab, retry_unavailable=True)
    assert [result["line"] for result in results(lab)] == [2, 3]


def test_what_was_never_sent_is_tried_again_and_failures_only_on_request(lab):
    write_batch(lab, 3)
    assert run(lab).statuses == {"disabled": 3}
    lab.allow()
    lab.server.respond = lambda sent: Answer(422) if number(sent) == 2 else systemone.respond(sent)
    done = lab.ak(*COMMAND, "--json")
    assert (done.exit_code, done.data["statuses"]) == (1, {"completed": 2, "unavailable": 1})
    assert done.data["setbacks"][0]["first_line"] == 2

    lab.server.respond = systemone.respond
    assert run(lab).statuses == {"completed": 2, "unavailable": 1}
    assert run(lab, retry_unavailable=True).statuses == {"completed": 3}
    assert sorted(map(number, lab.requests)) == [1, 2, 2, 3]


def test_a_rate_limit_holds_every_request_and_costs_no_result(lab):
    times = []

    def respond(request):
        times.append(time.monotonic())
        if number(request) == 1 and len(times) <= 4:
            return Answer(429, headers={"Retry-After": "1.2"})
        time.sleep(0.3 if len(times) <= 4 else 0)
        return systemone.respond(request)

    lab.server.respond = respond
    lab.allow(timeout_ms=1000)
    write_batch(lab, 12)
    assert run(lab, concurrency=4).statuses == {"completed": 12}
    assert times[4] - times[0] >= 1.2


def test_a_wait_that_uses_up_the_deadline_costs_no_result(lab):
    def respond(request):
        if len(lab.requests) == 1:
            return Answer(429, headers={"Retry-After": "0.8"})
        time.sleep(0.3)
        return systemone.respond(request)

    lab.server.respond = respond
    lab.allow(timeout_ms=1000)
    write_batch(lab, 1)
    assert run(lab).statuses == {"completed": 1}


@pytest.mark.parametrize(
    ("provider", "answer", "reason", "sent"),
    [
        ("typesafe", Answer(401), "authentication_failed", 20),
        ("typesafe", Answer(429, headers={"Retry-After": "3600"}), "rate_limited", 1),
        (
            "cloudflare",
            Answer.json({"success": False, "errors": [{"code": 3036}]}, 429),
            "rate_limited",
            1,
        ),
    ],
)
def test_a_provider_that_only_refuses_is_left_alone(lab, provider, answer, reason, sent):
    lab.server.respond = lambda _: answer
    lab.allow(provider)
    write_batch(lab, 50)
    run(lab, concurrency=1)
    assert [result["fallback_reason"] for result in results(lab)] == [reason] * 50
    assert len(lab.requests) == sent


def test_consent_is_checked_for_each_line(lab):
    lab.allow(consumers=None)
    lines = [json.dumps(example(name)) for name in ("fix-complexity", "review-triage")]
    lab.ak.write("in.jsonl", "\ufeff" + "\r\n\r\n".join(lines))
    run(lab)
    assert [(r["line"], r["status"]) for r in results(lab)] == [(1, "completed"), (3, "disabled")]
    assert len(lab.requests) == 1


@pytest.mark.parametrize("line", [json.dumps(example(summary="")), " " * 200_000, "{"], ids=len)
def test_one_bad_line_refuses_the_batch_before_anything_is_sent(lab, line):
    lab.allow()
    file = write_batch(lab, 2)
    file.write_text(file.read_text() + line)
    with pytest.raises(AkError, match=r"^Line 3\b"):
        run(lab)
    assert not lab.requests
    assert not (lab.ak.project / "out.jsonl").exists()


@pytest.mark.parametrize("holds", ["notes", "requests", "other results", "another model"])
def test_an_output_that_holds_something_else_is_left_as_it_is(lab, holds):
    lab.allow()
    batch = write_batch(lab, 2)
    if holds in ("notes", "requests"):
        lab.ak.write("out.jsonl", "no line end" if holds == "notes" else batch.read_text())
    else:
        run(lab)
        lab.allow(model="jev-preview" if holds == "another model" else "jev-latest")
    if holds == "other results":
        batch.write_text(json.dumps(example(changed_files=9)))
    before = lab.ak.files()
    lab.requests.clear()
    with pytest.raises(AkError) as refusal:
        run(lab)
    assert (refusal.value.exit_code, lab.ak.files(), lab.requests) == (6, before, [])


@pytest.mark.parametrize("observed", [example(), example(summary="")], ids=["result", "drop"])
def test_the_output_of_a_shadow_is_not_taken_for_a_batchs(lab, observed):
    write_batch(lab, 1)
    with Shadow("out.jsonl") as shadow:
        shadow.observe(**observed)
    before = lab.ak.files()
    with pytest.raises(AkError, match="more than a batch's results"):
        run(lab)
    assert lab.ak.files() == before


REWORDED = """
import os
from agentkit.sdk.decision import Consumer, State, YesNo

class Note(State):
    text: str

def ak_consumers():
    ask = lambda _: {"ok": YesNo(os.environ.get("WORDING", "Fine?"), "Y", "N")}
    return [Consumer(name="note", description="A note", state=Note, questions=ask,
                     version=os.environ.get("VERSION"), example_state={}, example_legacy={})]
"""


@pytest.mark.parametrize("change", ["endpoint", "listed model", "VERSION", "WORDING"])
def test_old_answers_never_pass_for_new_ones(lab, change):
    lab.ak.plugin("consumer", "note", REWORDED)
    settings = {"model": None, "consumers": {"note": True}}
    lab.allow("systemone", **settings)
    request = {"consumer": "note", "state": {"text": "Hello"}, "legacy": {"ok": True}}
    lab.ak.write("in.jsonl", json.dumps(request))
    assert lab.ak(*COMMAND).exit_code == 0
    if change == "endpoint":
        lab.allow("systemone", endpoint=f"{lab.endpoint}/other", **settings)
    elif change == "listed model":
        lab.server.respond = lambda sent: systemone.respond(sent, ["newer"])
    before = lab.ak.files()
    done = lab.ak(*COMMAND, env={change: "changed"})
    assert (done.exit_code, lab.ak.files()) == (6, before)


def test_results_of_the_first_release_are_resumed_and_reported(lab):
    lab.allow()
    write_batch(lab, 2)
    lab.ak.write("out.jsonl", (Path(__file__).parent / "results-0.1.0.jsonl").read_bytes())
    before = results(lab)
    summary = run(lab)
    assert (summary.resumed, summary.warnings[0].code) == (1, "decision.server_unrecorded")
    assert (results(lab)[:1], list(map(number, lab.requests))) == (before, [2])
    assert build_report("out.jsonl").completed == 2


@pytest.mark.parametrize(
    ("provider", "busy"),
    [
        ("cloudflare", Answer.json({"success": False, "errors": [{"code": 3040}]}, 429)),
        ("typesafe", Answer(529, headers={"Retry-After": "1.5"})),
        ("systemone", Answer(503)),
    ],
)
def test_all_requests_wait_for_a_busy_provider_and_then_complete(lab, provider, busy):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return busy if times[-1] < times[0] + 1.4 else systemone.respond(request)

    lab.server.respond = respond
    lab.allow(provider, timeout_ms=1000)
    write_batch(lab, 30)
    assert run(lab, concurrency=4).statuses == {"completed": 30}
    assert len(times) - 30 <= (4 if "Retry-After" in busy.headers else 16)


def test_a_provider_that_says_nothing_of_retries_waits_too(lab):
    source = """
        from agentkit.sdk.decision import *
        from agentkit.sdk.http import Request

        def decode(reply, inquiry):
            if reply.status != 200:
                raise UnavailableError(Reason.RATE_LIMITED)
            return Judgment(model="m", estimates={"q0": Estimate(choice="o0")})

        def ak_providers():
            encode = lambda inquiry, access: Request("POST", access.endpoint)
            return [Provider(name="acme", encode=encode, decode=decode, uses_endpoint=True)]
    """
    lab.ak.plugin("provider", "acme", source)
    lab.allow("acme", model="m", endpoint=lab.endpoint)
    lab.server.respond = lambda _: Answer(
        200 if lab.requests[1:] else 429, b"", {"Retry-After": "1"}
    )
    write_batch(lab, 20)
    assert lab.ak(*COMMAND, "--json").data["statuses"] == {"completed": 20}


def test_withdrawn_consent_stops_a_running_batch(lab):
    lab.allow()
    lab.server.respond = lambda _: lab.allow(enabled=False) or Answer(429)
    write_batch(lab, 5)
    assert (run(lab, concurrency=1).statuses, len(lab.requests)) == ({"disabled": 5}, 1)


def test_paths_may_be_text_and_requests_dicts(lab):
    lab.allow()
    write_batch(lab, 2)
    for name, requests in {
        "a": read_batch("in.jsonl"),
        "b": "in.jsonl",
        "c": [example()] * 2,
    }.items():
        assert run_batch(requests, name).statuses == {"completed": 2}
    assert compare(example()).status == "completed"
    for wrong in ({"state": object()}, "request.json", None):
        with pytest.raises(AkError, match="Invalid request"):
            compare(wrong)


def test_validating_a_batch_writes_and_sends_nothing(lab):
    lab.allow()
    write_batch(lab, 3)
    before = lab.ak.files()
    assert lab.ak(*COMMAND, "--validate-only").stdout == "3 requests: 3 validated.\n"
    assert (lab.ak.files(), lab.requests) == (before, [])
