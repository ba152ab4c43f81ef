"""`Shadow`, inside a running program."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentkit import AkError, Shadow, build_report
from agentkit.sdk import system
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer
from tests.decision.lab import example


def observe(shadow, number=1, **options):
    shadow.observe(**example(changed_files=number), id=number, **options)


def written():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_threads_share_a_few_connections_and_one_model_lookup(lab):
    lab.allow(model=None)
    with Shadow("out.jsonl", concurrency=3) as shadow, ThreadPoolExecutor(8) as callers:
        list(callers.map(lambda number: observe(shadow, number), range(60)))
    assert shadow.counts == (60, 60, 0, 0)
    assert sorted(int(result["id"]) for result in written()) == list(range(60))
    assert len({sent.client_port for sent in lab.requests}) <= 3
    assert [sent.method for sent in lab.requests].count("GET") == 1
    assert build_report("out.jsonl").completed == 60
    assert not system.others_can_read("out.jsonl")


def test_a_callback_gets_the_result_of_the_state_as_it_was(lab):
    lab.allow()
    results, request = [], example(summary="Before")

    async def serve():
        async with Shadow(results.append, model="jev-preview") as shadow:
            shadow.observe(**request, id="PRIVATE", expected={"complexity": "complex"})
            request["state"]["summary"] = "After"

    asyncio.run(serve())
    (result,), (sent,) = results, lab.requests
    assert (result.id, result.expected) == ("PRIVATE", {"complexity": "complex"})
    assert result.effective_decision == request["legacy"]
    assert (sent.json["state"]["summary"], sent.json["model"]) == ("Before", "jev-preview")
    assert b"PRIVATE" not in sent.body


def test_a_stuck_provider_holds_nobody_up_and_every_drop_is_counted(lab):
    release = threading.Event()
    lab.server.respond = lambda sent: release.wait(20) and systemone.respond(sent)
    lab.allow(timeout_ms=30000)
    with Shadow("out.jsonl", queue_size=5, concurrency=1, flush_seconds=0.05) as shadow:
        observe(shadow)
        until(lambda: lab.requests)
        for number in range(100):
            observe(shadow, number)
        assert shadow.counts == (101, 0, 95, 6)
    release.set()
    observe(shadow)
    time.sleep(0.2)
    shadow.close()
    assert (shadow.counts, len(lab.requests)) == ((102, 0, 102, 0), 1)
    assert (build_report("out.jsonl").dropped, build_report("out.jsonl").results) == (102, 0)


def test_nothing_that_it_is_given_makes_observe_raise(lab, caplog):
    lab.allow()
    looped = {}
    looped["self"] = looped
    states = [None, "PRIVATE", {"summary": object()}, looped, {"summary": "PRIVATE" * 30_000}]
    with Shadow(lambda _: {}["PRIVATE"]) as shadow:
        for state in states:
            shadow.observe("fix-complexity", state, {"complexity": "simple"})
        shadow.observe("no-such-consumer", {}, {})
        shadow.observe(**example(), id=["PRIVATE"])
        observe(shadow)
    assert shadow.counts == (8, 0, 8, 0)
    assert "consumer: should be an installed one" in caplog.text
    assert "PRIVATE" not in caplog.text


@pytest.mark.parametrize("options", [{"sample": 10}, {"output": "no/such/folder"}, {"model": " "}])
def test_a_mistake_in_setting_it_up_is_raised_at_once(options):
    with pytest.raises(AkError):
        Shadow(**{"output": "out.jsonl", **options})


def test_two_runs_sample_the_same_ids():
    runs = [], []
    for results in runs:
        with Shadow(results.append, sample=0.25) as shadow:
            for number in range(400):
                observe(shadow, number)
    assert {each.id for each in runs[0]} == {each.id for each in runs[1]}
    assert 70 < shadow.counts.accepted < 130


@pytest.mark.parametrize("where", ["user", "project"])
def test_withdrawn_consent_stops_even_what_is_already_waiting(lab, where):
    folder = lab.ak.agentkit_home if where == "user" else lab.ak.project / ".agentkit"
    lab.allow()
    lab.server.respond = lambda _: lab.configure(folder, enabled=False) or Answer(429)
    with Shadow("out.jsonl", concurrency=1) as shadow:
        for number in range(5):
            observe(shadow, number)
    assert ([each["status"] for each in written()], len(lab.requests)) == (["disabled"] * 5, 1)


@pytest.mark.parametrize("status", [200, 429])
def test_each_result_is_of_the_consent_at_its_time(lab, status):
    refusal = Answer(429, headers={"Retry-After": "3600"})
    lab.server.respond = systemone.respond if status == 200 else lambda _: refusal
    with Shadow("out.jsonl") as shadow:
        for settings in ({}, {"enabled": False}, {}, {"consumers": {}}, {}):
            lab.allow(**settings)
            observe(shadow)
            until(lambda: not shadow.counts.pending)
    assert [each["status"] == "disabled" for each in written()] == [False, True] * 2 + [False]
    assert len(lab.requests) == (3 if status == 200 else 1)


def test_it_follows_the_user_to_another_provider(lab):
    with Shadow("out.jsonl") as shadow:
        for provider in ("typesafe", "openai-compatible"):
            lab.allow(provider)
            observe(shadow)
            until(lambda: not shadow.counts.pending)
    assert [sent.path for sent in lab.requests] == ["/v1/systemone", "/v1/chat/completions"]


def test_all_its_threads_wait_for_a_busy_provider(lab):
    times = []

    def respond(request):
        times.append(time.monotonic())
        busy = times[-1] < times[0] + 0.9
        return Answer(429, headers={"Retry-After": "1"}) if busy else systemone.respond(request)

    lab.server.respond = respond
    lab.allow()
    with Shadow("out.jsonl") as shadow:
        for number in range(20):
            observe(shadow, number)
    assert {each["status"] for each in written()} == {"completed"}
    assert len(times) <= 24


WORKERS = """
import json, multiprocessing, sys
from agentkit import Shadow

shadow = Shadow("out.jsonl", queue_size=20)

def serve(worker):
    for number in range(60):
        shadow.observe(**json.loads(sys.argv[1]), id=f"{worker}-{number}")

if __name__ == "__main__":
    serve("parent")
    context = multiprocessing.get_context(sys.argv[2])
    workers = [context.Process(target=serve, args=[n]) for n in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
"""


def test_workers_share_a_file_and_flush_as_they_end(lab):
    lab.allow()
    program = lab.ak.write("workers.py", WORKERS)
    start = "spawn" if sys.platform == "win32" else "fork"
    command = [sys.executable, "-W", "ignore", program, json.dumps(example()), start]
    done = subprocess.run(command, capture_output=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, b"")
    report, ids = build_report("out.jsonl"), [each["id"] for each in written() if "id" in each]
    assert report.completed == len(set(ids)) == len(lab.requests) >= 100
    assert report.completed + report.dropped == 300


def test_a_file_saved_without_its_last_line_break_stays_readable(lab):
    lab.allow()
    for number in (1, 2):
        with Shadow("out.jsonl") as shadow:
            observe(shadow, number)
        Path("out.jsonl").write_bytes(Path("out.jsonl").read_bytes().rstrip())
    assert build_report("out.jsonl").completed == 2


@pytest.mark.parametrize("before", [0, 1])
def test_what_is_observed_after_closing_is_counted_in_the_report(lab, before):
    lab.allow()
    with Shadow("out.jsonl") as shadow:
        for number in range(before):
            observe(shadow, number + 1)
    observe(shadow, 8)
    observe(shadow, 9)
    report = build_report("out.jsonl")
    assert (report.results, report.dropped) == (before, 2)
    shadow.close()
    assert written()[-1]["count"] == build_report("out.jsonl").dropped == 2
