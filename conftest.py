"""Shared by the core's tests and the plugins'."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

DATA = os.environ.get("AK_TEST_DATA") and Path(os.environ["AK_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real catalogs and transcripts."""
    if not DATA:
        pytest.skip("set AK_TEST_DATA to a folder of real catalogs and transcripts")
    return DATA


@pytest.fixture(autouse=True)
def _never_the_real_home(ak):
    """Every test runs in a sandbox, whether or not it asks for one."""
