"""`ak skills learn`: its options, and which of its ways they ask for."""

from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.inputs import read_input
from agentkit_command_learn import ways
from agentkit_command_learn.answers import LARGEST_ANSWER
from agentkit_command_learn.new import ways as new_ways
from agentkit_command_learn.request import DEFAULT_TOKENS
from agentkit_command_learn.ways import Options


def learn(
    skill: Annotated[
        str | None, typer.Argument(help="Default: the three with the most unread uses.")
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Propose Skills for what you keep asking for.")
    ] = False,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Read its uses in every project.")
    ] = False,
    runtime: Annotated[
        str, typer.Option(metavar="HOST", help="The host whose Skill and sessions these are.")
    ] = "claude-code",
    host: Annotated[
        str | None, typer.Option("--host", metavar="HOST", help="Ask another host than that one.")
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model to ask. Default: your host's.")
    ] = "",
    max_tokens: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most to send in all.")
    ] = DEFAULT_TOKENS,
    timeout: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="How long to wait for it.")
    ] = 600,
    reread: Annotated[
        bool, typer.Option("--reread", help="Also send the uses that were read before.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show the size, failures and open lessons. Ask no model."),
    ] = False,
    request: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the request for any model, and send nothing."),
    ] = None,
    answer: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take that model's answer; - is stdin.")
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Make a candidate of this lesson. Repeat it for more."),
    ] = None,
    dismiss: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Never offer this lesson again.")
    ] = None,
) -> None:
    """Have your own model read what happened when a Skill was used, and review its fixes.

    It says what it will send and asks first; --yes agrees to that, and never to a change. Each
    lesson comes with the moments that show it and a diff. Those that you accept go through the
    same checks as `ak skills edit`, and can be rolled back.

    With --new, the model reads what you keep asking for without a Skill, and proposes new ones.
    """
    chosen = {
        "--dry-run": dry_run,
        "--request": request,
        "--answer": answer,
        "--accept or --dismiss": accept or dismiss,
    }
    if len(given := [name for name, value in chosen.items() if value]) > 1:
        raise AkError("validation_failed", f"{given[0]} cannot go with {given[1]}.", Exit.USAGE)
    if new and skill:
        raise AkError("validation_failed", "--new cannot go with a Skill's name.", Exit.USAGE)
    ids = product(*([id.strip().lower() for id in each or ()] for each in (accept, dismiss)))
    if any(one.startswith(other) or other.startswith(one) for one, other in ids):
        raise AkError("validation_failed", "One id is both accepted and dismissed.", Exit.USAGE)
    options = Options(skill, all_projects, runtime, host, model, max_tokens, timeout, reread)
    way = new_ways if new else ways
    if accept or dismiss:
        way.decide(accept or [], dismiss or [])
    elif dry_run:
        way.preview(options)
    elif request:
        way.write(options, request)
    elif answer:
        way.take(options, read_input(answer, LARGEST_ANSWER, "learn.answer_invalid"))
    else:
        way.ask(options)
