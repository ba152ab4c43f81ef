"""Batches: order, concurrency, rate limits and resuming."""

import json
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest

from agentkit import AkError, read_batch, run_batch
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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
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
        assert written == [1, 2]
        journal.write_text(journal.read_text() + '{"schema_version":1,"li')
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
    lab.setenv(AGENTKIT_TYPESAFE_HOST="127.0.0.1")
    with pytest.raises(AkError, match="loopback address with a port"):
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


def test_validating_a_batch_writes_and_sends_nothing(lab):
    lab.allow()
    write_batch(lab, 3)
    before = lab.ak.files()
    assert lab.ak(*COMMAND, "--validate-only").stdout == "3 requests: 3 validated.\n"
    assert (lab.ak.files(), lab.requests) == (before, [])
