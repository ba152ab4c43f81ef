import pytest


@pytest.fixture
def user(ak):
    """Writes the user's config."""
    return lambda text: ak.write(ak.agentkit_home / "config.yaml", text)


@pytest.fixture
def project(ak):
    """Writes the config of the project, or of a folder in it."""
    return lambda text, folder=".": ak.write(f"{folder}/.agentkit/config.yaml", text)
