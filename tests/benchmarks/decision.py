"""One comparison beside a minimal script on typesafe-sdk, and a batch beside its ideal time."""

import argparse
import json
import sys
import time

from agentkit.testing import systemone
from agentkit.testing.loopback import Loopback
from tests.benchmarks.harness import BARE, print_table, scratch, side_by_side, time_once

# It is handed the finished body, so it does no validation, consent or redaction.
SCRIPT = """
import json, sys
from typesafe_sdk import TypeSafeClient
client = TypeSafeClient(api_key="benchmark", base_url=sys.argv[1], compression=False)
print(client.system_one(**json.load(open(sys.argv[2]))).answers)
"""
CONFIG = """
semantic_decision:
  enabled: true
  provider: typesafe
  model: jev-latest
"""
BATCH, CONCURRENCY, LATENCY = 1000, 16, 0.05


def one_comparison(sandbox, server, request, rounds):
    file = sandbox.write("request.json", json.dumps(request))
    assert sandbox("eval", "decision", file, "--json").data["status"] == "completed"
    body = sandbox.write("body.json", server.requests[-1].body)
    commands = {
        "script on typesafe-sdk": [sys.executable, "-c", SCRIPT, server.url, body],
        "`ak eval decision`": [*sandbox.command, "eval", "decision", file, "--json"],
        "bare interpreter": BARE,
    }
    runs = {name: lambda c=command: time_once(c, sandbox) for name, command in commands.items()}
    timings = side_by_side(runs, rounds)
    peer = timings["script on typesafe-sdk"].seconds
    print_table(
        ["One comparison", "Time", "CPU time", "Against the script"],
        [
            [name, f"{t.seconds * 1e3:.0f} ms", f"{t.cpu_seconds * 1e3:.0f} ms", ratio(t, peer)]
            for name, t in timings.items()
        ],
    )


def ratio(timing, seconds):
    return f"{timing.seconds / seconds:.2f}x"


def batch(sandbox, server, request):
    server.respond = lambda received: time.sleep(LATENCY) or systemone.respond(received)
    summary = request["state"]["summary"]
    lines = [
        json.dumps({**request, "state": {**request["state"], "summary": f"{summary} Case {n}."}})
        for n in range(BATCH)
    ]
    file = sandbox.write("batch.jsonl", "\n".join(lines))
    command = [*sandbox.command, "eval", "decision", "--batch", file]
    command += ["--concurrency", str(CONCURRENCY)]
    server.requests.clear()
    timings = [time_once([*command, "--output", f"{n}.jsonl"], sandbox) for n in range(5)]
    assert len(server.requests) == BATCH * len(timings)
    median = sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]
    ideal = BATCH * LATENCY / CONCURRENCY
    print_table(
        ["Batch", "Time", "CPU time", f"Against the ideal {ideal:.3f} s"],
        [
            [
                f"{BATCH:,} comparisons, {CONCURRENCY} at a time",
                f"{median.seconds:.2f} s",
                f"{median.cpu_seconds:.2f} s",
                ratio(median, ideal),
            ]
        ],
    )


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rounds", type=int, default=21)
    rounds = arguments.parse_args().rounds
    with scratch() as sandbox, Loopback() as server:
        server.respond = systemone.respond
        sandbox.env.update(AGENTKIT_TYPESAFE_HOST=server.host, TYPESAFE_API_KEY="benchmark")
        sandbox.write(sandbox.agentkit_home / "config.yaml", CONFIG)
        request = json.loads(sandbox("eval", "decision", "--example", "fix-complexity").stdout)
        one_comparison(sandbox, server, request, rounds)
        batch(sandbox, server, request)


if __name__ == "__main__":
    main()
