import pytest

from tests.decision.lab import Lab


@pytest.fixture
def lab(ak, loopback):
    return Lab(ak, loopback)
