"""A folder of Skills as a list of files, whether it is on disk or in a commit."""

import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

LARGEST_FILE = 32 << 20
"""The most bytes of one file that are read."""


class Folder:
    """The files below `top`, by absolute path with `/`. No link can make it read anything else."""

    def __init__(
        self, top: str, files: Iterable[str], links: Mapping[str, str], read: Callable[[str], bytes]
    ) -> None:
        """`links` gives each link's target as written, and `read` a regular file's content."""
        self.top, self.files, self.links, self._read = top, set(files), links, read
        self.paths = sorted([*self.files, *links])
        self._folders = {top}
        for path in self.paths:
            while (path := path.rpartition("/")[0]) and path not in self._folders:
                self._folders.add(path)

    def below(self, path: str) -> list[str]:
        """The files and links at any depth in one of its folders."""
        # "0" is the character after "/".
        return self.paths[bisect_left(self.paths, f"{path}/") : bisect_left(self.paths, f"{path}0")]

    def named(self, name: str) -> list[str]:
        """The files and links of this name, wherever they lie."""
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.paths:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    def resolve(self, path: str) -> str:
        """Where a path leads through the folder's links. That may be outside, or to nothing."""
        if path in self.files:
            return path
        for _ in range(40):  # as many links as the system follows
            step = path = posixpath.normpath(path)
            while step and step not in self.links and step not in self._folders:
                step = step.rpartition("/")[0]
            if step not in self.links:
                break
            path = posixpath.join(posixpath.dirname(step), self.links[step]) + path[len(step) :]
        return path

    def lacks(self, path: str) -> bool:
        """Whether a path leads to nothing. Of one that leads outside, nothing is known."""
        real = self.resolve(path)
        return real.startswith(f"{self.top}/") and not (real in self.files or real in self._folders)

    def read(self, path: str) -> bytes:
        """The content of the file that a path leads to. Raises OSError."""
        if (real := self.resolve(path)) not in self.files:
            raise FileNotFoundError(2, "It leads to no file in the folder", path)
        return self._read(real)
