"""pytest fixtures. Load them with `pytest -p agentkit.testing.fixtures`."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pytest

from agentkit.testing.loopback import Loopback
from agentkit.testing.sandbox import Sandbox


@pytest.fixture
def ak(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Sandbox]:
    """A sandbox to run `ak` in. The test's own environment and directory move into it too."""
    sandbox = Sandbox(tmp_path)
    monkeypatch.chdir(sandbox.project)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        yield sandbox


@pytest.fixture
def loopback() -> Iterator[Loopback]:
    """A running server that records requests, and answers 404 until `respond` is set."""
    with Loopback() as server:
        yield server
