"""Going through the open suggestions on a terminal, and applying those that are accepted."""

from collections.abc import Sequence

from agentkit import discard_candidate, get_candidate, review_candidate
from agentkit.sdk.errors import AkError
from agentkit.sdk.files import write_atomic
from agentkit.sdk.terminal import Terminal
from agentkit_command_learn.display import show_other_drafts
from agentkit_command_learn.new.deciding import accept_suggestion, dismiss_suggestion
from agentkit_command_learn.new.display import show_suggestion
from agentkit_command_learn.new.drafting import draft_of, proposed_text
from agentkit_command_learn.new.suggestions import Suggestion
from agentkit_command_learn.sending import short_path

_CHOICES = {"r": "read", "e": "edit", "d": "dismiss", "s": "skip"}


def review_suggestions(suggestions: Sequence[Suggestion], terminal: Terminal) -> None:
    """Each is a candidate of its own, and is applied only after its whole text was shown."""
    for number, suggestion in enumerate(suggestions, 1):
        show_suggestion(terminal, suggestion, f"Proposal {number} of {len(suggestions)}")
        default = "r"
        while (choice := terminal.ask("What now?", _CHOICES, default)) in "re":
            try:
                if _go_through(suggestion, terminal, edit=choice == "e"):
                    break
            except AkError as error:
                terminal.say(error.message, "yellow", "  ")
            default = "s"
        if choice == "d":
            dismiss_suggestion(suggestion)


def _go_through(suggestion: Suggestion, terminal: Terminal, *, edit: bool) -> bool:
    """Show its text, or the user's draft of it, and ask. Returns whether it was applied."""
    draft = draft_of(suggestion).path
    show_other_drafts(terminal, draft_of(suggestion))
    while True:
        if edit:
            if not draft.exists():
                write_atomic(draft, proposed_text(suggestion).encode())
            terminal.edit(draft)
        terminal.say()
        if draft.exists():
            terminal.say(f"With your edits, from {short_path(str(draft))}", "dim")
        outcome = _offer(suggestion, terminal)
        if outcome in ("applied", "declined"):
            return outcome == "applied"
        if outcome == "outdated":
            terminal.say("You have saved it again since that was shown.", "yellow")
        edit = outcome == "edit"


def _offer(suggestion: Suggestion, terminal: Terminal) -> str:
    """A candidate that is not applied is discarded, so that the suggestion stays open."""
    text = proposed_text(suggestion)
    ref = accept_suggestion(suggestion, text).candidate_id
    try:
        return review_candidate(
            ref, terminal, can_edit=True, is_current=lambda: proposed_text(suggestion) == text
        )
    finally:
        if get_candidate(ref).apply.state == "not_applied":
            discard_candidate(ref)
