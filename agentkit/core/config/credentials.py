"""Credentials: from the process environment, then the user's `.env`. Never from a project."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from agentkit.core.config.sources import read_text
from agentkit.core.locations import agentkit_home

Origin = Literal["environment", "file"]

CREDENTIAL_NAME = re.compile(r"(?i)((api|secret|private|access).?key|token|secret|password)s?$")
"""Finds a config key that is named as credentials are."""


def env_file() -> str:
    return os.path.join(agentkit_home(), ".env")


def read_credentials(names: Iterable[str]) -> dict[str, str]:
    """The values of those that are set. An empty one counts as unset."""
    return {name: value for name, value, _ in _find(names)}


def credential_origins(names: Iterable[str]) -> dict[str, Origin]:
    """Where those that are set come from."""
    return {name: origin for name, _, origin in _find(names)}


def _find(names: Iterable[str]) -> Iterator[tuple[str, str, Origin]]:
    path = env_file()
    missing = []
    for name in names:
        if value := os.environ.get(name, "").strip():
            yield name, value, "environment"
        else:
            missing.append(name)
    if missing and (text := read_text(path)):
        from dotenv import dotenv_values  # most runs find all they need in the environment

        stored = dotenv_values(stream=io.StringIO(text), interpolate=False)
        for name in missing:
            if value := (stored.get(name) or "").strip():
                yield name, value, "file"
