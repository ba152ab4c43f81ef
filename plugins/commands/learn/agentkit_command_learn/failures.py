"""What rules alone can say of a Skill: its failures, grouped across sessions."""

from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.subjects import Scope, Subject

_MOST_SHOWN = 5


def failures_json(scope: Scope, subject: Subject) -> list[dict[str, object]]:
    return [
        {"skill": subject.name, **group._asdict(), "sessions": len(group.sessions)}
        for group in scope.history.failures(subject.uses)
    ]


def show_failures(terminal: Terminal, scope: Scope, subject: Subject) -> None:
    groups = scope.history.failures(subject.uses)
    for group in groups[:_MOST_SHOWN]:
        version = "" if group.current else ", with an earlier version"
        terminal.say(f"Failed in {plural(len(group.sessions), 'session')}{version}:")
        terminal.say(group.command, "bold", "  ")
        terminal.say(group.error, "red", "  ")
        if group.worked:
            terminal.say(f"Then this worked: {group.worked}", "green", "  ")
    if more := groups[_MOST_SHOWN:]:
        terminal.say(f"And {plural(len(more), 'other failure')}, which --json lists.")
