"""`ak skills examples add`, `list` and `remove`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

import typer

from agentkit import AkError, Example, Router, find_host, read_examples
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import Heading, out, width
from agentkit.sdk.text import one_line, plural

from .editing import add_examples, from_cases, from_sessions, id_of, remove_examples, select

Runtime = Annotated[str | None, typer.Option(metavar="HOST", help="Whose Skills the names mean.")]
KitsDir = Annotated[str | None, typer.Option(metavar="DIR", help="The kits folder.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show them, and change nothing.")]


def add(
    cases: Annotated[
        str | None, typer.Argument(help="A JSON Lines file, or - for standard input.")
    ] = None,
    sessions: Annotated[
        bool, typer.Option("--from-sessions", help="Take them from this project's sessions.")
    ] = False,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="From every project's, for user-wide Skills.")
    ] = False,
    dry_run: DryRun = False,
    runtime: Runtime = None,
    kits_dir: KitsDir = None,
) -> None:
    """Add requests that should reach a Skill. They are redacted, and no Skill is edited.

    Each line is like {"intent": "ship it", "expect": ["deploy"]}.
    """
    if sessions == bool(cases) or (all_projects and not sessions):
        message = "Give a cases file, or --from-sessions with or without --all-projects."
        raise AkError("validation_failed", message, Exit.USAGE)
    router = _router(runtime, kits_dir, not dry_run)
    with out.progress("Reading sessions") as progress:
        if cases:
            found = from_cases(cases, router)
        else:
            found = from_sessions(router, all_projects, progress, write_cache=not dry_run)
        added = add_examples(found, dry_run)
    summary = f"{'Would add' if dry_run else 'Added'} {plural(len(added), 'new example')}."
    _show("add", added, summary, dryRun=dry_run)


def list_examples(
    skill: Annotated[str | None, typer.Argument(help="Only this Skill's.")] = None,
    runtime: Runtime = None,
    kits_dir: KitsDir = None,
) -> None:
    """List the examples, each with its id."""
    examples = read_examples()
    if skill is not None:
        examples = select(examples, skill, _router(runtime, kits_dir, True))
    none = "No examples. See `ak skills examples add --help`."
    _show("list", examples, f"{plural(len(examples), 'example')}." if examples else none)


def remove(
    names: Annotated[list[str], typer.Argument(help="Ids of examples, or names of Skills.")],
    dry_run: DryRun = False,
    runtime: Runtime = None,
    kits_dir: KitsDir = None,
) -> None:
    """Remove examples by their ids, or all of a Skill's."""
    removed = remove_examples(names, _router(runtime, kits_dir, not dry_run), dry_run)
    summary = f"{'Would remove' if dry_run else 'Removed'} {plural(len(removed), 'example')}."
    _show("remove", removed, summary, dryRun=dry_run)


def _router(runtime: str | None, kits_dir: str | None, write: bool) -> Router:
    host = runtime or find_host().name
    return Router.load(runtime=host, kits_dir=kits_dir, as_host=True, write_cache=write)


def _show(verb: str, examples: Sequence[Example], summary: str, **more: bool) -> None:
    rows = [{"id": id_of(each), **each.model_dump()} for each in examples]
    out.result(f"skills.examples.{verb}", {"examples": rows, **more}, _lines(examples, summary))


def _lines(examples: Sequence[Example], summary: str) -> Iterator[str]:
    def owner(example: Example) -> str:
        return one_line(f"{example.skill}  ({example.root})" if example.root else example.skill)

    for name, held in groupby(sorted(examples, key=owner), owner):
        yield Heading(name)
        yield from (f"  {id_of(each)}  {one_line(each.text, width() - 12)}" for each in held)
        yield ""
    yield summary
