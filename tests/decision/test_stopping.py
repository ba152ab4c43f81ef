"""Every observation is accounted for when its program is stopped, or its disk is full."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from agentkit import Shadow, build_report
from agentkit.testing import systemone
from tests.decision.lab import example
from tests.decision.test_manual import blocks
from tests.decision.test_shadow import observe, until

posix_only = pytest.mark.posix("needs signals, fork or resource limits")
PRELUDE = f"from agentkit import Shadow\nREQUEST = {example()!r}\n"
ASGI = """
async def app(scope, receive, send):
    shadow.observe(**REQUEST)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})
"""
WSGI = """
def app(environ, start_response):
    shadow.observe(**REQUEST)
    start_response("200 OK", [])
    return [b""]
"""


@pytest.fixture
def stuck(lab):
    """A provider that answers five requests, and then none."""
    release = threading.Event()

    def respond(sent):
        if len(lab.requests) > 5:
            release.wait(30)
        return systemone.respond(sent)

    lab.server.respond = respond
    lab.allow(timeout_ms=30000)
    yield
    release.set()


def accounted():
    report = build_report("out.jsonl")
    return report.results + report.dropped


@contextmanager
def serving(source, *command):
    """Run a real server on a socket of ours, and stop it as a service manager does."""
    Path("service.py").write_text(PRELUDE + source)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        words = [word.format(fd=listener.fileno()) for word in command]
        server = subprocess.Popen(
            [sys.executable, "-m", *words, "service:app"], pass_fds=[listener.fileno()]
        )
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                yield lambda: client.get("/", timeout=60).raise_for_status()
        finally:
            server.terminate()
            server.wait(60)


@posix_only
def test_uvicorn_is_stopped(stuck):
    source = "shadow = Shadow('out.jsonl')\n" + ASGI
    with serving(source, "uvicorn", "--fd", "{fd}", "--lifespan", "off") as get:
        for _ in range(40):
            get()
    assert accounted() == 40


@posix_only
@pytest.mark.parametrize("preload", [[], ["--preload"]])
def test_gunicorn_replaces_its_workers_without_waiting_for_the_provider(stuck, preload):
    (recipe,) = [block for block in blocks("python") if "flush_seconds" in block]
    source = recipe.replace("results.jsonl", "out.jsonl") + WSGI
    with serving(source, "gunicorn", "-b", "fd://{fd}", "--max-requests", "15", *preload) as get:
        started = time.monotonic()
        for _ in range(40):
            get()
        # Waiting for this provider even once would take its whole timeout.
        assert time.monotonic() - started < 25
    assert accounted() == 40


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_plain_program_is_stopped_and_the_next_one_files_its_count(stuck, stop):
    source = """
import signal, sys
shadow = Shadow("out.jsonl")
for _ in range(40):
    shadow.observe(**REQUEST)
assert "filelock" not in sys.modules, "it hooks every fork of the program"
print(signal.getsignal(signal.SIGTERM) == signal.SIG_DFL, flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PRELUDE + source], **pipes) as program:
        assert program.stdout.readline() == "True\n"
        Shadow("out.jsonl").close()
        assert "dropped" not in Path("out.jsonl").read_text(), "it took a running program's count"
        getattr(program, stop)()
        program.wait()
    assert accounted() == 40
    assert build_report("out.jsonl").warnings[0].code == "report.observations_unwritten"
    Shadow("out.jsonl").close()
    assert (accounted(), build_report("out.jsonl").warnings) == (40, ())
    assert not Path("out.jsonl.pending").exists()


@posix_only
@pytest.mark.parametrize("moment", ["call", "return"])
def test_a_kill_just_before_or_after_a_write_counts_it_once(lab, moment):
    lab.allow()
    source = f"""
import os, threading
def kill(frame, event, _):
    if (frame.f_code.co_name, event) == ("_append", {moment!r}):
        os.kill(os.getpid(), 9)
shadow = Shadow("out.jsonl")
threading.setprofile(kill)
shadow.observe(**REQUEST)
"""
    assert subprocess.run([sys.executable, "-c", PRELUDE + source]).returncode == -signal.SIGKILL
    report = build_report("out.jsonl")
    assert (report.results, report.dropped) == ((0, 1) if moment == "call" else (1, 0))


@posix_only
@pytest.mark.parametrize("room_again", [True, False])
def test_a_full_disk_tears_no_line_and_loses_no_count(lab, room_again):
    lab.allow()
    source = f"""
import resource, time
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
with Shadow("out.jsonl") as shadow:
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, usual[1]))
    for _ in range(10):
        shadow.observe(**REQUEST)
    while shadow.counts.pending:
        time.sleep(0.01)
    if {room_again}:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    shadow.observe(**REQUEST)
"""
    subprocess.run([sys.executable, "-Bc", PRELUDE + source], check=True, capture_output=True)
    report = build_report("out.jsonl")
    assert report.dropped > 0
    assert report.results + report.dropped == 11
    if room_again:
        assert all(map(json.loads, Path("out.jsonl").read_text().splitlines()))


def test_a_program_that_ends_well_leaves_only_its_results(lab):
    lab.allow()
    with Shadow("out.jsonl") as shadow:
        observe(shadow)
        until(lambda: not shadow.counts.pending)
        Shadow("out.jsonl").close()
        assert build_report("out.jsonl").dropped == 0
    assert [each.name for each in Path().glob("out*")] == ["out.jsonl"]
