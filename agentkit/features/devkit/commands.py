"""`ak plugins list`, `new` and `check`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from agentkit.core.plugins import Plugin, list_plugins
from agentkit.features.devkit.scaffold import KINDS, Scaffold, new_plugin
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import Heading, out, table, wrap
from agentkit.sdk.system import quote
from agentkit.sdk.text import plural

if TYPE_CHECKING:
    from agentkit.testing.conformance import Conformance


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
    folder = quote(str(made.folder) if made.folder.is_absolute() else f"./{made.folder}")
    yield Heading(f"Wrote {made.folder}")
    yield from (f"  {file}" for file in made.files)
    yield ""
    yield "Next, in the environment where ak is installed:"
    yield f"  pip install --no-deps -e {folder}"
    yield "  pip install pytest"
    yield f"  pytest {folder}"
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
