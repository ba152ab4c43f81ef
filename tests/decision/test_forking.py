"""A program that forks while its `Shadow` is at work."""

import json
import subprocess
import sys
import threading

import pytest

from agentkit import build_report
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer
from tests.decision.lab import example
from tests.decision.test_shadow import until

pytestmark = pytest.mark.posix("needs signals, fork or resource limits")

# As an import or pydantic's first use does, it holds a lock of the whole process for a moment.
SLOW_TO_START = """
import threading, time

entered, lock = threading.Event(), threading.Lock()

class Rule:
    name, category, certain = "slow-to-start", "secret", True

    def find(self, text):
        with lock:
            if not entered.is_set():
                entered.set()
                time.sleep(0.2)
        return ()

def ak_redaction_rules():
    return [Rule()]
"""
FORKS_AT_ONCE = """
import json, multiprocessing, sys
from agentkit import Shadow

request = json.loads(sys.argv[1])
with Shadow("out.jsonl", flush_seconds=20) as shadow:
    shadow.observe(**request)
    sys.modules["agentkit_redactor_slow"].entered.wait()
    worker = multiprocessing.get_context("fork").Process(target=shadow.observe, kwargs=request)
    worker.start()
    worker.join()
"""
FORKS_WHEN_TOLD = """
import json, os, sys
from agentkit import Shadow
from agentkit.core import forks

forks.PATIENCE_SECONDS = 1000
with Shadow("out.jsonl") as shadow:
    for _ in range(4):
        shadow.observe(**json.loads(sys.argv[1]))
    input()
    if not os.fork():
        os._exit(0)
    print("forked", shadow.counts.pending, flush=True)
"""
CLOSES_IN_A_FORK = """
import faulthandler, json, os, sys, time

# Hooks run in reverse, so this one runs while the Shadow's threads are kept waiting.
os.register_at_fork(before=lambda: time.sleep(0.2) or shadow.close())
from agentkit import Shadow

faulthandler.dump_traceback_later(40, exit=True)
shadow = Shadow("out.jsonl", flush_seconds=0)
shadow.observe(**json.loads(sys.argv[1]))
sys.modules["agentkit_redactor_slow"].entered.wait()
if not os.fork():
    os._exit(0)
"""
UNDER_GEVENT = """
import json, os, select, sys, time
from agentkit import Shadow
from gevent import monkey

shadow = Shadow("out.jsonl", concurrency=1)
monkey.patch_all()
for _ in range(3):
    shadow.observe(**json.loads(sys.argv[1]))
if not (child := os.fork()):
    time.sleep(0.5)
    os._exit(0)
os.waitpid(child, 0)
select.select([sys.stdin], [], [])
print("answered" if shadow.counts.pending == 3 else "held up", flush=True)
shadow.close()
"""
COUNTS_THREADS = """
import _thread, json, sys, time
from agentkit import Shadow

started, start = [], _thread.start_new_thread
_thread.start_new_thread = lambda *arguments: started.append(start(*arguments))
with Shadow("out.jsonl", concurrency=1) as shadow:
    for _ in range(20):
        shadow.observe(**json.loads(sys.argv[1]))
while _thread._count():
    time.sleep(0.01)
print(len(started))
"""


def start(lab, source):
    command = [sys.executable, "-W", "ignore", "-c", source, json.dumps(example())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=lab.ak.env, text=True, **pipes)


def test_a_worker_inherits_no_lock_that_a_comparison_held(lab):
    lab.allow()
    lab.ak.plugin("redactor", "slow", SLOW_TO_START)
    with start(lab, FORKS_AT_ONCE) as program:
        assert program.wait(60) == 0
    report = build_report("out.jsonl")
    assert (report.completed, report.dropped) == (2, 0)


@pytest.mark.parametrize("model", ["jev-latest", None])
@pytest.mark.parametrize("busy", [False, True])
def test_a_fork_does_not_wait_for_the_provider(lab, model, busy):
    asked, forked = threading.Event(), threading.Event()

    def respond(request):
        asked.set()
        if busy and not forked.is_set():
            return Answer(429, headers={"Retry-After": "1"})
        forked.wait(60)
        return systemone.respond(request)

    lab.server.respond = respond
    lab.allow(model=model, timeout_ms=30000)
    with start(lab, FORKS_WHEN_TOLD) as program:
        assert asked.wait(60)
        print(file=program.stdin, flush=True)
        assert program.stdout.readline() == "forked 4\n"
        forked.set()
    assert build_report("out.jsonl").completed == 4


def test_closing_from_inside_a_fork_as_a_signal_handler_may_does_not_hang(lab):
    lab.allow()
    fails = SLOW_TO_START.replace("return ()", "raise OSError")  # so a result is ready at once
    lab.ak.plugin("redactor", "slow", fails)
    with start(lab, CLOSES_IN_A_FORK) as program:
        assert program.wait(60) == 0
    report = build_report("out.jsonl")
    assert report.results + report.dropped == 1


def test_its_threads_last_until_it_closes_since_one_that_ends_locks_openssl(lab):
    lab.allow()
    with start(lab, COUNTS_THREADS) as program:
        assert program.communicate(timeout=60)[0] == "1\n"
    assert build_report("out.jsonl").completed == 20


def test_gevent_may_patch_after_the_import_and_a_child_repeats_nothing(lab):
    release = threading.Event()
    lab.server.respond = lambda sent: release.wait(60) and systemone.respond(sent)
    lab.allow(timeout_ms=30000)
    with start(lab, UNDER_GEVENT) as program:
        until(lambda: lab.requests)
        print(file=program.stdin, flush=True)
        assert program.stdout.readline() == "answered\n"
        release.set()
    assert build_report("out.jsonl").completed == len(lab.requests) == 3
