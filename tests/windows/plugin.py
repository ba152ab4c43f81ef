"""How the tests run on Windows: a test that needs what is missing there is skipped, and says why.

That is a test marked `posix("why")`, or one that reaches for a missing thing as it runs.
"""

import os
import subprocess
from collections import Counter, defaultdict
from functools import partial

import pexpect
import pytest

from agentkit.sdk.system import find_program
from tests.windows import warm, wine

POSIX_CALLS = {
    "mkfifo": "Windows has no FIFOs among its files",
    "killpg": "Windows has no signals for a group of processes",
    "openpty": "Windows has no pseudo-terminals",
}
"""`mypy --platform win32` sees to it that only tests call these."""


def skipping(why):
    return lambda *arguments, **options: pytest.skip(why)


def pytest_configure():
    for name, why in POSIX_CALLS.items():
        setattr(os, name, skipping(why))
    pexpect.spawn = skipping(POSIX_CALLS["openpty"])


def pytest_collection_modifyitems(config, items):
    """With `AK_TEST_SHARE=0/2`, keep the first of every two tests."""
    number, shares = map(int, os.environ.get("AK_TEST_SHARE", "0/1").split("/"))
    items[:] = items[number::shares]


def pytest_terminal_summary(terminalreporter):
    """List what was skipped, by reason."""
    files = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", []):
        why = report.longrepr[2].removeprefix("Skipped: ")
        files[why][report.nodeid.partition("::")[0]] += 1
    terminalreporter.section("skipped on Windows")
    for why, counts in sorted(files.items()):
        terminalreporter.line(f"{counts.total()}: {why}")
        for file, count in counts.items():
            terminalreporter.line(f"    {file} ({count})")


def pytest_runtest_setup(item):
    if marker := item.get_closest_marker("posix"):
        pytest.skip(marker.args[0])
    if "real_hosts" in item.fixturenames:
        pytest.skip("the rig installs the hosts for Linux")
    if "shared_data" in item.fixturenames and wine.RUNNING:
        pytest.skip("the real catalogs and transcripts take too long under Wine")


@pytest.fixture(autouse=True)
def _windows(ak, monkeypatch):
    chmod, start = os.chmod, subprocess.Popen.__init__

    def checked_chmod(path, mode, **options):
        if mode & 0o400 == 0 or (os.path.isdir(path) and mode & 0o200 == 0):
            pytest.skip("on Windows, chmod closes no folder and makes no file unreadable")
        chmod(path, mode, **options)

    def checked_start(self, words, *arguments, **options):
        self._child_created = False
        name = words[0] if isinstance(words, list | tuple) else None
        if name in ("git", "sh", "bash", "/bin/sh", "node") and not find_program(name):
            pytest.skip(f"there is no {name} for Windows here")
        start(self, words, *arguments, **options)

    monkeypatch.setattr(os, "chmod", checked_chmod)
    monkeypatch.setattr(subprocess.Popen, "__init__", checked_start)
    if wine.RUNNING:
        os.environ.update(wine.VARIABLES)
        monkeypatch.setattr(os, "symlink", wine.symlink)
        ak.start = partial(warm.start, ak.start)
