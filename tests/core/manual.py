"""The manual's generated parts. `python -m tests.core.manual` writes them again."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import typer

from agentkit.core.cli.app import build
from agentkit.core.plugins import COMMANDS, load
from agentkit.testing.sandbox import Sandbox

CHECKOUT = Path(__file__).parents[2]
REFERENCE = CHECKOUT / "docs/cli.md"
MARK = "<!-- Generated from the code by `python -m tests.core.manual`. -->\n"
REPLAYED = ["README.md", "docs/routing.md", "docs/writing-plugins.md"]
SHARED_FLAGS = {"json", "yes", "quiet", "verbose", "no_interactive"}


def reference():
    """docs/cli.md: its opening as it stands, then every command."""
    lines = [REFERENCE.read_text().partition(MARK)[0] + MARK]
    for path, entry in load(COMMANDS).by_name.items():
        if entry.function:
            lines += _section(path)
    return "\n".join(lines)


def _section(path):
    command = build(load(COMMANDS), path)
    context = typer.Context(command, info_name=f"ak {path}")
    usage = " ".join(["ak", path, *command.collect_usage_pieces(context)])
    yield from (f"## ak {path}", "", "```text", usage, "```", "")
    yield from (command.help.replace("\b\n", "").strip(), "")
    own = (each for each in command.params if each.name not in SHARED_FLAGS)
    if records := [record for each in own if (record := each.get_help_record(context))]:
        yield from ("| Argument or option | Meaning |", "| --- | --- |")
        for name, meaning in records:
            cells = [f"`{name}`", " ".join(meaning.split()).replace("<", "&lt;")]
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        yield ""


def replayed(page, ak):
    """The page, with each command of its `console` blocks run and its real output in place."""
    shutil.copytree(CHECKOUT / "docs/examples", ak.project / "docs/examples")
    site = ak.folder / "site"
    # `pip` installs beside the sandbox and offline; `scripts/ak` would only set up and run `ak`.
    pip = f'"{sys.executable}" -m pip "$@" --no-index --no-build-isolation --target "{site}"'
    ak.write(ak.folder / "bin/pip", f"#!/bin/sh\nexec {pip}\n").chmod(0o755)
    ak.write("scripts/ak", '#!/bin/sh\nexec ak "$@"\n').chmod(0o755)
    path = f"{ak.folder / 'bin'}:{Path(sys.executable).parent}:{ak.env['PATH']}"
    env = ak.env | {"PATH": path, "PYTHONPATH": str(site)}

    def replay(block):
        shown = ""
        for command in re.findall(r"(?m)^\$ (.*)", block[1]):
            line = command.replace(" -e ./", " ./")  # --target cannot be editable
            done = subprocess.run(
                line, shell=True, cwd=ak.project, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{command}: {done.stderr}"
            shown += f"$ {command}\n{done.stdout}"
        return f"```console\n{shown}```"

    return re.sub(r"(?s)```console\n(.*?)```", replay, (CHECKOUT / page).read_text())


if __name__ == "__main__":
    REFERENCE.write_text(reference())
    for page in REPLAYED:
        with tempfile.TemporaryDirectory() as folder:
            (CHECKOUT / page).write_text(replayed(page, Sandbox(Path(folder))))
