"""`ak plugins`: listing and checking plugins, and writing a new one whose test passes."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Annotated

import typer

from agentkit import __version__
from agentkit.core import plugins
from agentkit.core.files import StrPath
from agentkit.core.plugins import Plugin, list_plugins
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import Heading, out, table, wrap
from agentkit.sdk.text import one_line, plural

if TYPE_CHECKING:
    from agentkit.testing.conformance import Conformance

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
        "core": f"agentkit-core>={major}.{minor},<{major}.{minor + 1}",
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
    folder = Path(os.path.expanduser(parent), distribution)
    if os.path.lexists(folder):
        message = f"{folder} already exists."
        raise AkError("conflict", message, Exit.CONFLICT, "Choose another name, or move it.")
    for path, template in templates.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(_template(template).substitute(values) if template else "")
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
    return Template((resources.files(__package__) / "templates" / f"{name}.txt").read_text())


def list_installed() -> None:
    """List the installed plugins, and say why any of them is not in use."""
    plugins = list_plugins()
    out.result("plugins.list", {"plugins": [each._asdict() for each in plugins]}, _listing(plugins))


def new(
    kind: Annotated[str, typer.Argument(help=f"One of: {', '.join(KINDS)}.")],
    name: Annotated[str, typer.Argument(help="Lower-case words joined by hyphens.")],
    parent: Annotated[
        str, typer.Option("--dir", metavar="DIR", help="Where to put the plugin's folder.")
    ] = ".",
) -> None:
    """Write a small, working, typed plugin with a test, ready to install."""
    made = new_plugin(kind, name, parent)
    data = {"distribution": made.distribution, "path": str(made.folder), "files": made.files}
    out.result("plugins.new", data, _next_steps(made))


def check(
    name: Annotated[
        str | None, typer.Argument(help="A plugin or a distribution. Default: all.")
    ] = None,
) -> None:
    """Run the conformance checks on installed plugins. Exits 1 if any fails."""
    from agentkit.testing.conformance import check_plugins  # imports every feature

    results = check_plugins(name)
    data = [
        each.plugin._asdict() | {"problems": each.problems, "traceback": each.traceback}
        for each in results
    ]
    out.result("plugins.check", {"plugins": data}, _verdicts(results))
    if any(each.problems for each in results):
        raise SystemExit(Exit.FAILURE)


def _listing(plugins: Sequence[Plugin]) -> Iterator[str]:
    yield from table(
        ["KIND", "NAME", "DISTRIBUTION", "VERSION"],
        ([each.kind, each.name, each.distribution, each.version] for each in plugins),
    )
    for plugin in plugins:
        if plugin.error:
            yield ""
            yield from wrap(plugin.warning.message)


def _next_steps(made: Scaffold) -> Iterator[str]:
    folder = shlex.quote(str(made.folder) if made.folder.is_absolute() else f"./{made.folder}")
    yield Heading(f"Wrote {made.folder}")
    yield from (f"  {file}" for file in made.files)
    yield ""
    yield "Next, in the environment where ak is installed:"
    yield f"  pip install --no-deps -e {folder}"
    yield f"  pip install pytest && pytest {folder}"
    yield f"  {made.trial}"


def _verdicts(results: Sequence[Conformance]) -> Iterator[str]:
    for result in results:
        yield f"{'FAIL' if result.problems else 'ok':<6}{result.plugin.kind} {result.plugin.name}"
        for problem in result.problems:
            yield from wrap(problem, " " * 6)
        yield from (" " * 6 + line for line in result.traceback)
    failed = sum(bool(result.problems) for result in results)
    yield ""
    yield f"{plural(len(results), 'plugin')} checked, {failed} failed."
