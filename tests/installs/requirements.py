"""Print the third-party requirements of every distribution here, and what builds and tests one."""

import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PLUGINS = sorted(path.parent for path in CHECKOUT.glob("plugins/*/*/pyproject.toml"))


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def third_party():
    needed = {each for folder in (CHECKOUT, *PLUGINS) for each in project(folder)["dependencies"]}
    return sorted(each for each in needed if not each.startswith("agentkit-"))


if __name__ == "__main__":
    print(*third_party(), "hatchling", "editables", "pytest", sep="\n")
