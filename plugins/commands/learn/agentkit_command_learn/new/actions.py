"""A tool call without its particulars, so that the same step is known when it comes again."""

import ntpath
import re
from collections.abc import Iterator

from agentkit import Step
from agentkit.sdk.evidence import Action

_LONGEST_COMMAND = 2000
# It has no end if the command was cut short.
_QUOTATION = r""""(?:[^"\\]|\\.)*+"?|'[^']*+'?"""
_DATA = re.compile(rf"(?s)<<.*|{_QUOTATION}|\|(?!\|)(?:{_QUOTATION}|<<.*|[^;&\n])*+")
"""A here-document, a quotation, or the filters after a pipe."""
_COMMAND = re.compile(
    r"(?:^|[;&(\n])[ \t]*(?:\w+=\S*[ \t]+)*"
    r"(?P<program>[\w./-]+)"
    r"(?P<words>(?: (?:[a-z][a-z:-]*|[\w./-]+\.(?:sh|py|[cm]?js|ts))(?!\S)){0,2})"
)
# The shell's own words, and the programs with which an agent looks around in any job.
_NO_STEP = frozenset(
    """awk cat cd cp do done echo elif else export false fi find for grep head if ls mkdir mv nl
    printf pwd read rg rm sed set sleep sort tail test then true wc which while""".split()  # noqa: SIM905
)


def actions_of(step: Step) -> Iterator[str]:
    """Such as `gh pr create`, `edit docs/adr/*.md` and `edit CHANGELOG.md`; or a tool's name."""
    if step.kind != "tool" or step.failed:
        return
    if step.action is Action.COMMAND:
        for command in _COMMAND.finditer(_DATA.sub(" '' ", step.text[:_LONGEST_COMMAND])):
            program = ntpath.basename(command["program"])
            if program[:1].isalpha() and program not in _NO_STEP:
                yield program + command["words"]
    elif step.action is Action.EDIT:
        folder, name = ntpath.split(step.text.partition("\n")[0])
        yield f"edit {name}"
        if suffix := ntpath.splitext(name)[1]:
            yield f"edit {ntpath.basename(folder)}/*{suffix}"
    elif "__" in step.tool:  # a server's tool, as the hosts name them
        yield step.tool
