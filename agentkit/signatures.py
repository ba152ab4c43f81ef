"""The types that many public functions take."""

import os
from collections.abc import Callable

StrPath = str | os.PathLike[str]

Progress = Callable[[int, int], None]
"""Told how much is done, and of how much (0 when that is unknown)."""
