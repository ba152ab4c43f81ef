import os

import pytest


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """Only a power cut shows whether a file was synced. The command still syncs."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
