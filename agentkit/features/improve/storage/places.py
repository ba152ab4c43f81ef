"""Where things are stored under `AGENTKIT_HOME`."""

from __future__ import annotations

from pathlib import Path

from agentkit.core.locations import agentkit_home


def home() -> Path:
    """Resolved, because the home may be a link and nothing is written through one."""
    return Path(agentkit_home()).resolve()


def lock() -> Path:
    return _state() / "lifecycle.lock"


def staging_journal() -> Path:
    return _state() / "journal.staging"


def journal() -> Path:
    return _state() / "journal.json"


def candidates() -> Path:
    return _state() / "candidates"


def receipts() -> Path:
    return _state() / "installed"


def personal_kits() -> Path:
    return (home() / "kits/personal").resolve()


def _state() -> Path:
    return (home() / "state/skill-evolve").resolve()
