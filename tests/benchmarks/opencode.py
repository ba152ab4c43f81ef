"""`ak skills usage` on a made-up OpenCode database of growing size: CPU time and peak memory.

python -m tests.benchmarks.opencode [SESSIONS ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.hosts.opencode_store import Store, agent, tool, use, user

PROJECTS = 10
TURN = [
    user("put the new build live"),
    use("ship"),
    *[agent(tool("bash", {"command": "make test"}, "one line of output\n" * 400))] * 12,
    user("No, that is wrong, use staging"),
]


def measure(home):
    command = [Path(sys.executable).with_name("ak"), "skills", "usage", "--json"]
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    process = subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss >> 10} MB"


def report(home, sessions):
    store, projects = Store(home), [home / f"project-{number}" for number in range(PROJECTS)]
    for project in projects:
        (project / ".git").mkdir(parents=True)
    for number in range(sessions):
        store.add(f"ses_{number}", projects[number % PROJECTS], *TURN * 3)
    print(f"{sessions} sessions, {store.path.stat().st_size >> 20} MB")
    print("  first run:", measure(home))
    print("  repeat:", measure(home))
    store.add("ses_0", projects[0], *TURN)
    print("  one session changed:", measure(home))


if __name__ == "__main__":
    for size in sys.argv[1:] or ["100", "1000"]:
        with tempfile.TemporaryDirectory() as folder:
            report(Path(folder), int(size))
