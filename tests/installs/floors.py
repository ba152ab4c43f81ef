"""Print constraints that hold each dependency at its floor, and all else at CI's version."""

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.installs.requirements import CHECKOUT, third_party


def floors():
    """The lowest version of each dependency that all our distributions allow."""
    stated = {}
    for requirement in map(Requirement, third_party()):
        (floor,) = (each.version for each in requirement.specifier if each.operator == ">=")
        name = canonicalize_name(requirement.name)
        assert stated.setdefault(name, floor) == floor, f"{name} has two floors"
    return stated


if __name__ == "__main__":
    lines = (CHECKOUT / ".ci/constraints.txt").read_text().splitlines()
    pairs = (line.split("==") for line in lines if "==" in line)
    pins = {canonicalize_name(name): version for name, version in pairs}
    del pins["pydantic-core"]  # each pydantic names its own
    print(*(f"{name}=={version}" for name, version in (pins | floors()).items()), sep="\n")
