"""Writing a new plugin from the templates."""

import os
import re
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from agentkit.core import __version__, plugins
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import STAGING_PREFIX
from agentkit.sdk.system import StrPath
from agentkit.sdk.text import one_line

_NAME = r"(?=.{1,40}$)[a-z][a-z0-9]*(-[a-z0-9]+)*"
_TRIALS = {
    "provider": "ak config prefs set semantic_decision.provider $name",
    "consumer": "ak eval decision --example $name | ak eval decision - --validate-only",
    "redactor": "echo 'See TICKET-20481' | ak redact",
    "scanner": "ak sessions list",
    "router": 'ak skills route "review my tpr" --explain',
    "command": "ak $name",
    "host": "ak skills list --runtime $name",
}
KINDS = {kind.name: kind for kind in plugins.KINDS if kind.name in _TRIALS}


@dataclass(frozen=True)
class Scaffold:
    distribution: str
    folder: Path
    files: tuple[str, ...]
    trial: str
    """A command whose output the plugin changes."""


def new_plugin(kind: str, name: str, parent: StrPath = ".") -> Scaffold:
    """Write `agentkit-<kind>-<name>/` into a folder. Nothing is overwritten."""
    distribution = f"agentkit-{kind}-{name}"
    _check(kind, name, distribution)
    module = distribution.replace("-", "_")
    major, minor = map(int, __version__.split(".")[:2])
    values = {
        "name": name,
        "kind": kind,
        "variable": name.upper().replace("-", "_"),
        "distribution": distribution,
        "module": module,
        "group": KINDS[kind].group,
        "more_entry_points": "",
        "core": f"agentkit-core>={__version__},<{major}.{minor + 1}",
        "trial": Template(_TRIALS[kind]).substitute(name=name),
    }
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"{module}/__init__.py": kind,
        f"{module}/py.typed": None,
        f"tests/test_{module}.py": f"test_{kind}",
    }
    if kind == "command":
        templates[f"{module}/command.py"] = "command_run"
    if kind == "host":
        templates[f"{module}/sessions.py"] = "host_sessions"
        table = f'[project.entry-points."{plugins.READERS.group}"]'
        values["more_entry_points"] = f'\n\n{table}\n{name} = "{module}.sessions"'
    folder = Path(os.path.expanduser(parent), distribution)
    if os.path.lexists(folder):
        message = f"{folder} already exists."
        raise AkError("conflict", message, Exit.CONFLICT, "Choose another name, or move it.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # It appears in one step: half a plugin would stand in the way of the next try.
    with TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder.parent) as staging:
        staged = Path(staging, distribution)
        for path, template in templates.items():
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            text = _template(template).substitute(values) if template else ""
            (staged / path).write_bytes(text.encode())
        staged.rename(folder)
    return Scaffold(distribution, folder, tuple(templates), values["trial"])


def _check(kind: str, name: str, distribution: str) -> None:
    if kind not in KINDS:
        message = f'There is no template for a "{one_line(kind, 40)}".'
        raise AkError("validation_failed", message, Exit.USAGE, f"Use {', '.join(KINDS)}.")
    if not re.fullmatch(_NAME, name):
        message = "A plugin's name is lower-case words joined by hyphens, 40 characters at most."
        raise AkError("validation_failed", message, Exit.USAGE)
    installed = plugins.load(KINDS[kind]).plugins
    rivals = [p.distribution for p in installed if name in (p.name, *p.declares)]
    # Installing a distribution would replace any other of its name.
    rivals += [distribution for _ in metadata.distributions(name=distribution)]
    if rivals:
        message = f'{rivals[0]} already has the name "{name}".'
        raise AkError("conflict", message, Exit.CONFLICT, "Choose another name.")


def _template(name: str) -> Template:
    return Template((resources.files(__package__) / "templates" / f"{name}.txt").read_text("utf-8"))
