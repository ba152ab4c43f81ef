"""What the benchmarks share: real data, scratch homes and side-by-side timing."""

import argparse
import gzip
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agentkit.testing.sandbox import Sandbox

BARE = [sys.executable, "-c", "pass"]


def parser(description):
    """An argument parser with `--data`, which defaults to AK_TEST_DATA."""
    default = os.environ.get("AK_TEST_DATA")
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--data",
        type=lambda text: Path(text).resolve(),
        default=default,
        required=default is None,
        help="the folder that holds routing/ and transcripts/ (default: AK_TEST_DATA)",
    )
    return arguments


def read_lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file if line.strip()]


def read_catalog(data, suite):
    """A routing suite's Skills, as {name: text of SKILL.md}."""
    (path,) = (data / "routing" / suite).glob("catalog.jsonl*")
    return {row["name"]: row["skill_md"] for row in read_lines(path)}


def resized(catalog, size):
    """The first `size` Skills, with renamed copies where the catalog is smaller."""
    skills = {}
    for copy in itertools.count():
        for name, text in catalog.items():
            if len(skills) == size:
                return skills
            renamed = f"{name}-{copy}" if copy else name
            skills[renamed] = (
                re.sub(r"(?m)^name:.*$", f"name: {renamed}", text, count=1) if copy else text
            )
    raise AssertionError


def write_catalog(root, catalog):
    for name, text in catalog.items():
        (root / name).mkdir(parents=True, exist_ok=True)
        (root / name / "SKILL.md").write_bytes(text.encode())


@contextmanager
def scratch():
    """A Sandbox that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield Sandbox(Path(folder))


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float


def time_once(command, sandbox, stdin=os.devnull, ok=(0,)):
    """Run a whole process in the sandbox, with the file `stdin` as its input."""
    with open(stdin, "rb") as source, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            env=sandbox.env,
            cwd=sandbox.project,
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        assert process.returncode in ok, f"{command} failed: {errors.read().decode()}"
    return Timing(seconds, usage.ru_utime + usage.ru_stime)


def side_by_side(runs, rounds):
    """The median Timing of each of {label: function giving a Timing}, taken in turns."""
    samples = {label: [] for label in runs}
    for _ in range(rounds):
        for label, run in runs.items():
            samples[label].append(run())
    return {
        label: Timing(
            statistics.median(timing.seconds for timing in timings),
            statistics.median(timing.cpu_seconds for timing in timings),
        )
        for label, timings in samples.items()
    }


def peak_megabytes(command, sandbox):
    """A process's peak resident memory."""
    # A child inherits its parent's peak, so a small interpreter stands in between.
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output(
        [sys.executable, "-c", probe, *command], env=sandbox.env, cwd=sandbox.project
    )
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def print_table(header, rows):
    """A Markdown table, as the docs hold it."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
