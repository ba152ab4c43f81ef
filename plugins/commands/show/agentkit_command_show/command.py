"""What was said and done at some lines of a session, for the user's own eyes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, NamedTuple

import typer

from agentkit import Redactor, load_redactor, read_session
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.evidence import (
    AgentText,
    Event,
    Interruption,
    SkillUse,
    ToolRun,
    UserWords,
)
from agentkit.sdk.output import Heading, out
from agentkit.sdk.redaction import NUMBER, SECRET
from agentkit.sdk.text import printable

_CITATION = re.compile(r"([^:@]+):([1-9][0-9]{0,11})(?:-([1-9][0-9]{0,11}))?")
_LINE_NUMBER = re.compile(r"^ *(\d{1,9})[→\t]", re.MULTILINE)


class CitedLine(NamedTuple):
    """Something that was said or done at a line."""

    line: int
    role: str
    """`user`, `agent`, `skill`, `call`, `output`, `error` or `interruption`."""
    text: str


def show_session(
    citation: str, *, project: str | None = None, all_projects: bool = False
) -> list[CitedLine]:
    """The lines `<id>:<from>-<to>`, tool output included, without secrets."""
    cited = _CITATION.fullmatch(citation)
    if not cited or not (lines := range(int(cited[2]), int(cited[3] or cited[2]) + 1)):
        message = "Give a session and its lines as <id>:<from>-<to>, such as 7c1e40b2:5-8."
        raise AkError("session.invalid_selector", message, Exit.USAGE)
    events = read_session(cited[1], lines, project=project, all_projects=all_projects)
    secrets = load_redactor(SECRET, NUMBER)
    return [
        CitedLine(line, role, secrets.redact(printable(text)).text)
        for line, role, text in sorted(_said(events, secrets), key=lambda said: said[0])
        if line in lines
    ]


def _said(events: Iterable[Event], secrets: Redactor) -> Iterator[tuple[int, str, str]]:
    for event in events:
        match event:
            case ToolRun():
                yield event.call_line, "call", event.target or f"({event.action} tool)"
                output = secrets.redact_output(event.target, printable(_unnumbered(event.output)))
                yield event.line, "error" if event.failed else "output", output.text
            case UserWords(line, text):
                yield line, "user", text
            case AgentText(line, text):
                yield line, "agent", text
            case SkillUse(line, name):
                yield line, "skill", name
            case Interruption():
                yield event.line, "interruption", event.target


def _unnumbered(output: str) -> str:
    """A file without its line numbers, which would hide a table of passwords from redaction."""
    numbers = [int(number) for number in _LINE_NUMBER.findall(output)]
    counts_up = sum(b == a + 1 for a, b in pairwise(numbers)) * 2 >= len(numbers)
    return _LINE_NUMBER.sub("", output) if counts_up else output


def show(
    citation: Annotated[
        str, typer.Argument(metavar="ID:FROM-TO", help="As evidence cites it: 7c1e40b2:5-8.")
    ],
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="A registered project, instead of this one.")
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="The session may be of any of your projects.")
    ] = False,
) -> None:
    """Print the cited lines of a session, tool output included, with secrets removed.

    This is for your own eyes: paths, code and the agent's words stay. It writes nothing.
    """
    lines = show_session(citation, project=project, all_projects=all_projects)
    out.result("sessions.show", {"lines": [line._asdict() for line in lines]}, _describe(lines))


def _describe(lines: Sequence[CitedLine]) -> Iterator[str]:
    for cited in lines:
        yield Heading(f"{cited.line} {cited.role}")
        yield from (f"    {line}".rstrip() for line in cited.text.splitlines())
    if not lines:
        yield "These lines hold nothing that was said or done in the project."
