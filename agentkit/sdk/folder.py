"""A folder of Skills as a list of files, whether it is on disk or in a commit."""

import os
from collections.abc import Callable, Iterable, Mapping

LARGEST_FILE = 32 << 20
"""The most bytes of one file that are read."""


class Folder:
    """The files below `top`, by absolute path. No link can make it read anything else."""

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

    def resolve(self, path: str) -> str:
        """Where a path leads through the folder's links. That may be outside, or to nothing."""
        for _ in range(40):  # as many links as the system follows
            step = path = os.path.normpath(path)
            while step and step not in self.links and step not in self._folders:
                step = step.rpartition("/")[0]
            if step not in self.links:
                break
            path = os.path.join(os.path.dirname(step), self.links[step]) + path[len(step) :]
        return path

    def lacks(self, path: str) -> bool:
        """Whether a path leads to nothing. Of one that leads outside, nothing is known."""
        real = self.resolve(path)
        return real.startswith(f"{self.top}/") and not (real in self.files or real in self._folders)

    def read(self, path: str) -> bytes:
        """The content of the file that a path leads to. Raises OSError."""
        if (real := path if path in self.files else self.resolve(path)) not in self.files:
            raise FileNotFoundError(2, "It leads to no file in the folder", path)
        return self._read(real)
