"""What the scripts share on every system: setting up `.venv`, and running a program from it.

`PYTHON` chooses the interpreter and `AK_VENV` another folder. The Python that runs this file may
be older than the one that `ak` needs.
"""

import os
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
VENV = TOP / os.environ.get("AK_VENV", ".venv")
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
CONSTRAINTS = TOP / ".ci/constraints.txt"


def set_up(*groups: str) -> None:
    """Install ak and every plugin, editable, with these dependency groups, unless that is done."""
    recipes = [TOP / "pyproject.toml", *sorted(TOP.glob("plugins/*/*/pyproject.toml")), CONSTRAINTS]
    state = b"%d" % zlib.crc32(b"".join(recipe.read_bytes() for recipe in recipes))
    marker = VENV / f"installed-{'-'.join(groups)}"
    if marker.exists() and marker.read_bytes() == state:
        return

    print(f"Setting up {os.path.relpath(VENV, TOP)} ...", file=sys.stderr)
    python, uv = PROGRAMS / "python", PROGRAMS / "uv"
    if not list(PROGRAMS.glob("uv*")):
        chosen = os.environ.get("PYTHON") or shutil.which("python3.11") or sys.executable
        _step(chosen, "-m", "venv", VENV)
        pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        _step(python, *pip, "-c", CONSTRAINTS, "uv")
    # uv takes our own distributions from the workspace, never from an index.
    wanted = ["-e", ".[all]", *(f"--group={group}" for group in groups)]
    wanted += ["-c", str(CONSTRAINTS.relative_to(TOP))]  # uv would cut a path at its spaces
    _step(uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", VENV, *wanted)
    marker.write_bytes(state)


def run(program: str, *arguments: object) -> None:
    """Run a program of `.venv` with these arguments and the user's, and end as it does."""
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the program's to act on
    sys.exit(subprocess.call([PROGRAMS / program, *map(str, arguments), *sys.argv[1:]]))


def _step(*command: object) -> None:
    if status := subprocess.call([*map(str, command)], cwd=TOP):
        sys.exit(status)
