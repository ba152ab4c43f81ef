"""Noticing that a distribution was installed or removed."""

from __future__ import annotations

import os
import sys

from agentkit.stamps import Stamp, stamp


def environment_stamps() -> tuple[tuple[str, Stamp], ...]:
    """The import folders' stamps: installing or removing anything changes one of them."""
    # The trailing dot sees through a folder that is a link.
    return tuple((path := os.path.join(folder, "."), stamp(path)) for folder in sys.path)
