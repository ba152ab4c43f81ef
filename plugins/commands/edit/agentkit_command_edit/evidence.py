"""What the sessions say about a Skill, shown before the editor opens."""

from agentkit import Improvement
from agentkit.sdk.output import out
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural

_MOST_SHOWN = 10


def show_evidence(found: Improvement, terminal: Terminal) -> bool:
    """Show the uses, the trouble and the warnings. Returns whether any of it needs reading."""
    scope = "all projects" if found.all_projects else f'project "{found.project.name}"'
    chosen = "all sessions" if found.all_sessions else "the sessions that you chose"
    uses = plural(sum(session.skill_uses for session in found.sessions), "use")
    sessions = plural(len(found.sessions), "session")
    terminal.say(f"{found.evidence.skill}: {uses} in {sessions}", "bold")
    terminal.say(f"Read: {chosen} of {scope}. Nothing leaves this machine.", "dim")
    terminal.say()
    troubled = _show_trouble(found, terminal)
    terminal.say()
    cautions = [conflict.summary for conflict in found.evidence.conflicts]
    # The first line has said whether the Skill was used.
    cautions += [each.message for each in found.warnings if each.code != "evidence.skill_not_used"]
    for caution in cautions:
        terminal.say(caution, "yellow")
    return troubled or bool(cautions)


def _show_trouble(found: Improvement, terminal: Terminal) -> bool:
    troubles = [item for item in found.items if item.is_trouble]  # the most telling come first
    shown = troubles if out.verbose else troubles[:_MOST_SHOWN]
    for item in shown:
        what = "missed" if item.kind == "intended_outcome" else item.kind
        terminal.say(f"{what}  {item.citation.text(item.citation.session[:8])}", "dim", "  ")
        if item.excerpt:
            terminal.say(f'"{item.summary}"', "bold", "    ")
        else:
            terminal.say(item.summary, indent="    ")
    if more := len(troubles) - len(shown):
        terminal.say(f"and {more} more, which --verbose lists", indent="  ")
    if troubles:
        terminal.say("To read what happened there: ak sessions show <session>:<lines>", "dim", "  ")
    else:
        terminal.say("No correction, failure or missed request.", indent="  ")
    return bool(troubles)
