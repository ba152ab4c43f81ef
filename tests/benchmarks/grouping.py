"""Time `ak skills learn --new --dry-run` on 5,000 prompts and on 50,000, with its peak memory.

Usage: python -m tests.benchmarks.grouping

The prompts are made up. Words are as unevenly common as in a language, and one prompt in ten is a
job that recurs. Each size is run with no cache.
"""

import os
import random
import string
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from agentkit.testing.transcripts import Transcript
from tests.benchmarks.harness import print_table, scratch

SIZES = (5_000, 50_000)
PROMPTS_A_SESSION = 25


def write_history(box, prompts):
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))

    def sentence():
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(3, 10)))

    jobs = [sentence() for _ in range(40)]
    for number in range(prompts // PROMPTS_A_SESSION):
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        session = Transcript(box.project, start=start)
        for _ in range(PROMPTS_A_SESSION):
            opening = chance.choice(jobs) if chance.random() < 0.1 else sentence()
            session.prompt(". ".join([opening, *(sentence() for _ in range(chance.randint(0, 2)))]))
            session.bash(f"make {chance.choice(words[:200])}").reply()
        session.save(box.claude_home)


def measure(prompts):
    """CPU seconds, and the peak in MB."""
    with scratch() as box:
        write_history(box, prompts)
        command = [*box.command, "skills", "learn", "--new", "--dry-run"]
        process = subprocess.Popen(command, env=box.env, cwd=box.project, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    results = {size: measure(size) for size in SIZES}
    least = results[SIZES[0]][0]
    rows = [
        [f"{size:,}", f"{seconds:.1f}", f"{seconds / least:.1f}", f"{peak:.0f}"]
        for size, (seconds, peak) in results.items()
    ]
    print_table(["Prompts", "CPU seconds", "Ratio", "Peak MB"], rows)


if __name__ == "__main__":
    main()
