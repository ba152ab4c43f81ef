"""Shared by the core's tests and the plugins'."""

import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.hosts import rig

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")
# A background job ignores Ctrl-C, and so would every command that its tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["tests.windows.plugin"] if sys.platform == "win32" else []

DATA = os.environ.get("AK_TEST_DATA") and Path(os.environ["AK_TEST_DATA"]).resolve()
HOSTS = os.environ.get("AK_TEST_HOSTS") and Path(os.environ["AK_TEST_HOSTS"]).resolve()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real catalogs and transcripts."""
    if not DATA:
        pytest.skip("set AK_TEST_DATA to a folder of real catalogs and transcripts")
    return DATA


@pytest.fixture(autouse=True)
def _never_the_real_home(ak):
    """Every test runs in a sandbox, whether or not it asks for one."""


@pytest.fixture(scope="session")
def real_hosts():
    """The folder that `scripts/install-hosts` filled."""
    if not HOSTS:
        pytest.skip("set AK_TEST_HOSTS to a folder that scripts/install-hosts has filled")
    return HOSTS


@pytest.fixture
def claude(ak, real_hosts):
    return rig.ClaudeCode(ak, real_hosts)


@pytest.fixture
def codex(ak, real_hosts):
    return rig.Codex(ak, real_hosts)


@pytest.fixture
def gemini(ak, real_hosts):
    return rig.Gemini(ak, real_hosts)


@pytest.fixture
def opencode(ak, real_hosts):
    return rig.OpenCode(ak, real_hosts)


@pytest.fixture(params=[rig.ClaudeCode, rig.Codex, rig.Gemini], ids=lambda each: each.name)
def host(request, ak, real_hosts):
    return request.param(ak, real_hosts)


def pytest_configure(config):
    config.addinivalue_line("markers", "posix(why): is skipped on Windows, which lacks something")


def pytest_itemcollected(item):
    if "real_hosts" in item.fixturenames:
        item.add_marker("hosts")
