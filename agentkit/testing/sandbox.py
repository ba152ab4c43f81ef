"""A scratch home and project in which to run the real `ak`."""

import json
import os
import subprocess
import sysconfig
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentkit.core.plugins import KINDS
from agentkit.sdk.system import find_program

# Only these pass into a sandbox, so no credential, proxy or setting of the developer's does.
_INHERITED = ("PATH", "LANG", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH")
_WINDOWS_NEEDS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME")


@dataclass(frozen=True)
class Run:
    """A finished command."""

    exit_code: int
    stdout: str
    stderr: str

    @property
    def data(self) -> Any:
        """The `data` of the JSON envelope on stdout."""
        assert self.stdout, f"nothing on stdout; stderr: {self.stderr}"
        return json.loads(self.stdout)["data"]

    @property
    def error(self) -> Any:
        """The JSON failure that ends stderr."""
        return json.loads(self.stderr.splitlines()[-1])


class Sandbox:
    """Call it with arguments to run `ak` in `project`, with `home` as the home directory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        self.project = self.folder / "project"
        self.claude_home = self.home / ".claude"
        self.agentkit_home = self.home / ".agentkit"
        self.cache = self.home / ".cache" / "agentkit"
        self.home.mkdir(parents=True)
        (self.project / ".git").mkdir(parents=True)
        program = os.path.join(sysconfig.get_path("scripts"), "ak")
        self.command = [find_program(program) or program]
        passed = (*_INHERITED, *_WINDOWS_NEEDS)
        self.env = {name: os.environ[name] for name in passed if name in os.environ}
        self.env["HOME"] = self.env["USERPROFILE"] = str(self.home)

    def __call__(
        self,
        *arguments: str | Path,
        input: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Run:
        data = input.encode() if isinstance(input, str) else input
        environment = {**self.env, **(env or {})}
        done = self.start([*self.command, *arguments], data, environment, cwd or self.project)
        run = Run(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
        for crash in ("Traceback (most recent call last)", "ak met a fault of its own"):
            assert crash not in run.stderr, run.stderr
        return run

    def start(
        self, command: list[str | Path], input: bytes, env: dict[str, str], cwd: Path
    ) -> subprocess.CompletedProcess[bytes]:
        """Run one command to its end."""
        return subprocess.run(
            command, input=input, env=env, cwd=cwd, capture_output=True, timeout=120
        )

    def write(self, path: str | Path, content: str | bytes) -> Path:
        """Write a file, with its folders. A relative path is in the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def skill(
        self,
        name: str,
        description: str,
        body: str = "",
        *,
        frontmatter: str = "",
        root: str | Path | None = None,
    ) -> Path:
        """Write a Skill, by default among the user's, and return its folder."""
        head = [f"name: {name}", f"description: {json.dumps(description)}", frontmatter.strip()]
        text = "\n".join(["---", *filter(None, head), "---", body])
        return self.write(Path(root or self.claude_home / "skills", name, "SKILL.md"), text).parent

    def plugin(self, kind: str, name: str, source: str, *, distribution: str = "") -> None:
        """Install a one-module plugin, seen only by the commands that this sandbox runs."""
        group = next(each.group for each in KINDS if each.name == kind)
        distribution = distribution or f"agentkit-{kind}-{name}"
        module = distribution.replace("-", "_")
        site = self.folder / "site"
        record = site / f"{module}-1.0.dist-info"
        self.write(site / f"{module}.py", textwrap.dedent(source))
        self.write(
            record / "METADATA", f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n"
        )
        self.write(record / "entry_points.txt", f"[{group}]\n{name} = {module}\n")
        folders = [str(site), *self.env.get("PYTHONPATH", "").split(os.pathsep)]
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, dict.fromkeys(folders)))

    def files(self) -> dict[str, tuple[int, bytes]]:
        """Every file's mode and content, to show that a command changed nothing."""
        return {
            path.relative_to(self.folder).as_posix(): (path.stat().st_mode, path.read_bytes())
            for top in (self.home, self.project)
            for path in sorted(top.rglob("*"))
            if path.is_file()
        }
