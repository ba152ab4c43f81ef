"""What every feature stands on. Nothing here knows a feature or a host.

Most of a short run is spent importing, so `resolve` and `exports` put it off until use.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

owns_process = False
"""Whether this process is the `ak` command, and not a program that has imported the library."""


def resolve(target: str) -> Any:
    """What `module` or `module:name` stands for."""
    module, _, name = target.partition(":")
    __import__(module)
    return getattr(sys.modules[module], name) if name else sys.modules[module]


def exports(package: str, names: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `names` maps each module below it to its names, spaced apart.

    No name may also be a module's, since importing the module would take its place.
    """
    modules = {name: module for module, spaced in names.items() for name in spaced.split()}

    def find(name: str) -> Any:
        if name == "__all__":
            return sorted(modules)
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve(f"{package}.{modules[name]}:{name}")

    return find
