"""The user's decisions: a suggestion becomes a candidate, or is dismissed."""

from collections.abc import Sequence

from agentkit import Candidate
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.text import one_line
from agentkit_command_learn.deciding import SHORTEST_ID
from agentkit_command_learn.new.drafting import candidate_of, draft_of, proposed_text
from agentkit_command_learn.new.suggestions import Suggestion, Suggestions


def find_suggestions(ids: Sequence[str]) -> list[Suggestion]:
    """Those with these ids, or with ids that begin so."""
    every = Suggestions.read().suggestions
    found = {}
    for name in ids:
        prefix = name.strip().lower()
        matches = [each for each in every if each.id.startswith(prefix)]
        if len(matches) != 1 or len(prefix) < SHORTEST_ID:
            message = f'No one proposal has the id "{one_line(name, 64)}".'
            remedy = "`ak skills learn --new --dry-run` lists them."
            raise AkError("learn.lesson_not_found", message, Exit.NOT_FOUND, remedy)
        found[matches[0].id] = matches[0]
    return list(found.values())


def accept_suggestion(suggestion: Suggestion, text: str | None = None) -> Candidate:
    """Record a candidate of it, or of this SKILL.md for it. It changes no Skill yet."""
    if text is None:
        draft_of(suggestion).require_current()
        text = proposed_text(suggestion)
    candidate = candidate_of(suggestion, text)
    _store(suggestion, dismissed=False, candidate=candidate.candidate_id)
    return candidate


def dismiss_suggestion(suggestion: Suggestion) -> None:
    """It is never offered again, though it can still be accepted by its id."""
    _store(suggestion, dismissed=True)


def _store(suggestion: Suggestion, **decision: object) -> None:
    Suggestions.update(lambda stored: stored.adding([suggestion.model_copy(update=decision)]))
