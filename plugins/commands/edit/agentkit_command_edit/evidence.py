"""What the sessions say about a Skill, shown before the editor opens."""

from collections.abc import Sequence

from agentkit import FailureGroup, Improvement
from agentkit.sdk.output import out, width
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import one_line, plural

# What fits on one screen. --verbose shows the rest.
_MOST_REMARKS = 3
_MOST_FAILURES = 3


def show_evidence(found: Improvement, failures: Sequence[FailureGroup], terminal: Terminal) -> bool:
    """Show the uses, the trouble and the warnings. Returns whether any of it needs reading."""
    scope = "all projects" if found.all_projects else f'project "{found.project.name}"'
    chosen = "all sessions" if found.all_sessions else "the sessions that you chose"
    counts = [session.skill_uses for session in found.sessions if session.skill_uses]
    uses = plural(sum(counts), "use")
    sessions = plural(len(counts) or len(found.sessions), "session")
    terminal.say(f"{found.evidence.skill}: {uses} in {sessions}", "bold")
    terminal.say(f"Read: {chosen} of {scope}. Nothing leaves this machine.", "dim")
    terminal.say()
    remarked = _show_remarks(found, terminal)
    failed = _show_failures(failures, terminal)
    if remarked or failed:
        terminal.say("To read what happened there: ak sessions show <session>:<lines>", "dim", "  ")
    else:
        terminal.say("No correction, failure or missed request.", indent="  ")
    terminal.say()
    cautions = [conflict.summary for conflict in found.evidence.conflicts]
    # The first line has said whether the Skill was used, and the review tells of its base.
    later = found.base.warnings if found.base else ()
    cautions += [
        warning.message
        for warning in found.warnings
        if warning.code != "evidence.skill_not_used" and warning not in later
    ]
    for caution in cautions:
        terminal.say(caution, "yellow")
    return remarked or failed or bool(cautions)


def _show_remarks(found: Improvement, terminal: Terminal) -> bool:
    """The user's corrections, and their requests that missed the Skill: the most telling first."""
    remarks = [item for item in found.items if item.is_trouble and item.kind != "failure"]
    shown = remarks if out.verbose else remarks[:_MOST_REMARKS]
    for item in shown:
        what = "missed" if item.kind == "intended_outcome" else item.kind
        terminal.say(f"{what}  {item.citation.text(item.citation.session)}", "dim", "  ")
        if item.excerpt:
            terminal.say(f'"{_fitted(item.summary, rows=2)}"', "bold", "    ")
        else:
            terminal.say(item.summary, indent="    ")
    _count_the_rest(len(remarks) - len(shown), terminal)
    return bool(remarks)


def _show_failures(failures: Sequence[FailureGroup], terminal: Terminal) -> bool:
    """Each way in which a step of the Skill has failed. Those of its present version lead."""
    groups = sorted(failures, key=lambda group: not group.current)
    shown = groups if out.verbose else groups[:_MOST_FAILURES]
    for group in shown:
        when = "" if group.current else ", before the Skill last changed"
        sessions = plural(len(group.sessions), "session")
        terminal.say(f"failed in {sessions}{when}  {group.citations[0]}", "dim", "  ")
        terminal.say(_fitted(group.command), "bold", "    ")
        if group.error:
            terminal.say(_fitted(group.error), "red", "    ")
        if group.worked:
            terminal.say(_fitted(f"then worked: {group.worked}"), "green", "    ")
    _count_the_rest(len(groups) - len(shown), terminal)
    return bool(groups)


def _fitted(text: str, rows: int = 1) -> str:
    """The text, cut to so many indented rows unless `--verbose`."""
    return text if out.verbose else one_line(text, rows * (width() - 10))


def _count_the_rest(count: int, terminal: Terminal) -> None:
    if count:
        terminal.say(f"and {count} more, which --verbose lists", "dim", "  ")
