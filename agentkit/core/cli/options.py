"""Options that several commands share."""

from typing import Annotated

import typer

KitsDir = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The kits folder. Default: $AGENTKIT_KITS_DIR, else ./kits."),
]
IncludeInternal = Annotated[
    bool,
    typer.Option("--include-internal", help="Also infer Skills that only the model may invoke."),
]
AsHost = Annotated[
    bool,
    typer.Option("--as-host", help="See Skills as the host does: links, commands, its refusals."),
]
Runtime = Annotated[
    str, typer.Option(metavar="HOST", help="Whose Skills to use: see `ak plugins list`.")
]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="A registered project, instead of this one.")
]
PlanOnly = Annotated[bool, typer.Option("--dry-run", help="Show the plan only.")]
PlanToken = Annotated[
    str | None, typer.Option(metavar="TOKEN", help="Approve the plan of a dry run.")
]
