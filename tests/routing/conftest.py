import pytest


@pytest.fixture
def skills(ak):
    """Three Skills of the user's, on topics that share no words."""
    ak.skill("release-notes", "Write release notes and a changelog from merged commits.")
    ak.skill("db-migration", "Plan a Postgres schema migration: add or drop a column or index.")
    ak.skill("flaky-tests", "Diagnose flaky, intermittent tests that fail in CI.")
    return ak.claude_home / "skills"
