"""What `Shadow.observe` costs its caller, its memory over a million calls, and its accounting."""

import multiprocessing
import os
import resource
import socket
import statistics
import sys
import time

from agentkit import Shadow, build_report
from agentkit.testing import systemone
from agentkit.testing.loopback import Loopback
from tests.benchmarks.decision import CONFIG
from tests.benchmarks.harness import print_table, scratch

FORK = multiprocessing.get_context("fork")


def observe(shadow, number):
    state = {"summary": f"Totals drift, case {number}", "changed_files": 3}
    state["root_cause_confirmed"] = True
    started = time.perf_counter()
    shadow.observe("fix-complexity", state, {"complexity": "moderate"}, id=number)
    return (time.perf_counter() - started) * 1e6


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(name, host, rows):
    os.environ["AGENTKIT_TYPESAFE_HOST"] = host
    with Shadow(f"{name}.jsonl", flush_seconds=1) as shadow:
        # Paced, and fewer than the queue holds, so that each is really queued.
        costs = [time.sleep(0.005) or observe(shadow, number) for number in range(900)]
        assert not shadow.counts.dropped
        peaks = []
        for number in range(1, 1_000_001):
            observe(shadow, number)
            if number in (100_000, 1_000_000):
                peaks.append(f"{peak_megabytes():.1f} MB")
    report = build_report(f"{name}.jsonl")
    assert report.results + report.dropped == shadow.counts.accepted == 1_000_900
    tail = statistics.quantiles(costs, n=100)[98]
    rows.put([name, f"{statistics.median(costs):.0f} µs", f"{tail:.0f} µs", *peaks])


def four_workers(host):
    os.environ["AGENTKIT_TYPESAFE_HOST"] = host
    shadow = Shadow("shared.jsonl", queue_size=200)

    def serve():
        for number in range(5000):
            observe(shadow, number)
            time.sleep(0.0002)

    workers = [FORK.Process(target=serve) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    report = build_report("shared.jsonl")
    assert report.results + report.dropped == 20_000
    print(
        f"Four workers, one file: of 20,000, {report.results:,} written, {report.dropped:,} dropped"
    )


def main():
    with scratch() as sandbox, Loopback() as well, Loopback() as slow, socket.socket() as down:
        well.respond = systemone.respond
        slow.respond = lambda request: time.sleep(2) or systemone.respond(request)
        down.bind(("127.0.0.1", 0))
        sandbox.write(sandbox.agentkit_home / "config.yaml", CONFIG)
        os.environ.clear()
        os.environ.update(sandbox.env, TYPESAFE_API_KEY="benchmark")
        os.chdir(sandbox.project)
        hosts = {"well": well.host, "slow": slow.host, "down": f"127.0.0.1:{down.getsockname()[1]}"}
        rows = FORK.SimpleQueue()
        for name, host in hosts.items():
            caller = FORK.Process(target=measure, args=(name, host, rows))
            caller.start()
            caller.join()
            assert caller.exitcode == 0
        header = ["Provider", "Median", "99th percentile", "Peak at 100,000 calls", "At 1,000,000"]
        print_table(header, [rows.get() for _ in hosts])
        four_workers(well.host)


if __name__ == "__main__":
    main()
