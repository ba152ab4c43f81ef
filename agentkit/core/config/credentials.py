"""Credentials, from the environment or the user's own `.env`."""

import io
import os
from collections.abc import Iterable

from agentkit.core.config.sources import read_text
from agentkit.core.files import (
    agentkit_home,
)


def env_file() -> str:
    return os.path.join(agentkit_home(), ".env")


def read_credentials(names: Iterable[str]) -> dict[str, str]:
    """Those that are set, in the environment or else the user's `.env`; never a project's."""
    values = {name: os.environ.get(name, "").strip() for name in names}
    if not all(values.values()) and (text := read_text(env_file())):
        from dotenv import dotenv_values  # most runs find all they need in the environment

        stored = dotenv_values(stream=io.StringIO(text), interpolate=False)
        values = {name: own or (stored.get(name) or "").strip() for name, own in values.items()}
    return {name: value for name, value in values.items() if value}
