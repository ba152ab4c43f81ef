"""What every feature stands on. Nothing here knows a feature or a host.

Most of a short run is spent importing, so `resolve` and `exports` put it off until use.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__version__ = "0.1.1"
"""Of every distribution in this repository, which pin each other exactly."""

owns_process = False
"""Whether this process is the `ak` command, and not a program that has imported the library."""


def resolve(target: str) -> Any:
    """What `module` or `module:name` stands for."""
    module, _, name = target.partition(":")
    __import__(module)
    return getattr(sys.modules[module], name) if name else sys.modules[module]


def exported(package: str) -> dict[str, str]:
    """The names that a package imports under `if TYPE_CHECKING:`, each with its module.

    They are read from its source, so that one list serves type checkers and run time.
    """
    import ast

    with open(str(sys.modules[package].__file__), "rb") as file:
        statements = ast.parse(file.read()).body
    block = next(each for each in statements if isinstance(each, ast.If))
    imports = [each for each in block.body if isinstance(each, ast.ImportFrom)]
    return {alias.name: str(each.module) for each in imports for alias in each.names}


def exports(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each `exported` name when it is first used.

    No name may also be a module's, since importing the module would take its place.
    """
    modules: dict[str, str] = {}

    def find(name: str) -> Any:
        if not modules:
            modules.update(exported(package))
        if name == "__all__":
            return sorted(modules)
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve(f"{modules[name]}:{name}")

    return find
