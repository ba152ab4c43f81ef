"""Groups and suggestions as people read them, and as JSON."""

from collections.abc import Sequence
from typing import NamedTuple

from agentkit import Candidate
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import one_line, plural
from agentkit_command_learn.display import CERTAINTY, short_candidate
from agentkit_command_learn.lessons import UnfitError, unified_diff
from agentkit_command_learn.new.checking import vetted
from agentkit_command_learn.new.drafting import present_text, proposed_text
from agentkit_command_learn.new.groups import Group
from agentkit_command_learn.new.samples import typical_turns, wording
from agentkit_command_learn.new.suggestions import Suggestion, SuggestionStanding
from agentkit_command_learn.new.survey import JobSurvey
from agentkit_command_learn.sending import short_path

_LONGEST_WORDING = 120
_MOST_SAMPLES = 3


class ShownGroup(NamedTuple):
    """A group with its text, which is redacted."""

    group: Group
    step: str
    wordings: list[str]

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.group.id,
            "sessions": self.group.sessions,
            "turns": len(self.group.turns),
            "projects": sorted({turn.episode.project for turn in self.group.turns}),
            "step": self.step or None,
            "wordings": self.wordings,
        }


def shown_groups(survey: JobSurvey) -> list[ShownGroup]:
    samples = [typical_turns(group)[:_MOST_SAMPLES] for group in survey.groups]
    turns = (turn for each in samples for turn in each)
    prompts = survey.sampler.read(turns).prompts
    return [
        ShownGroup(
            group,
            survey.sampler.redactor_for(own[0]).redact(group.action).text,
            [wording(prompts.get(turn.id, ""), group.terms, _LONGEST_WORDING) for turn in own],
        )
        for group, own in zip(survey.groups, samples, strict=True)
    ]


def show_groups(terminal: Terminal, groups: Sequence[ShownGroup], most: int | None) -> None:
    """Up to `most` of each kind."""
    kinds = {
        "You keep saying": [each for each in groups if not each.step],
        "The agent keeps doing": [each for each in groups if each.step],
    }
    for title, own in kinds.items():
        if not own:
            continue
        terminal.line(f"Sessions  Times  {title}", "bold")
        for each in own[:most]:
            text = f'{each.step}, as for "{each.wordings[0]}"' if each.step else each.wordings[0]
            terminal.say(text, indent=f"{each.group.sessions:>8,}  {len(each.group.turns):>5,}  ")
        if most and own[most:]:
            terminal.say(f"and {len(own[most:])} more, which --verbose lists", "dim", " " * 17)
        terminal.say()


def show_suggestion(terminal: Terminal, suggestion: Suggestion, heading: str) -> None:
    """What it is, why, and some of the requests that it is for."""
    terminal.say()
    terminal.say(f"{heading} ({suggestion.id})", "dim")
    home = short_path(suggestion.project) if suggestion.project else "all your projects"
    what = "A new Skill," if suggestion.kind == "new" else "A change to"
    terminal.say(f"{what} {suggestion.name}, for {home}", "bold")
    terminal.say(suggestion.reason, indent="  ")
    times = plural(len(suggestion.occurrences), "time")
    seen = f"It came up {times} in {plural(suggestion.sessions, 'session')}."
    terminal.say(f"{seen} {CERTAINTY[suggestion.confidence]}", indent="  ")
    for request in list(dict.fromkeys(suggestion.requests))[:_MOST_SAMPLES]:
        terminal.say(f'"{one_line(request, _LONGEST_WORDING)}"', "dim", "    ")


def show_proposed_text(terminal: Terminal, suggestion: Suggestion) -> None:
    """Its diff, and where requests would go, for a user who is not being asked about it."""
    try:
        candidate = vetted(suggestion)
    except UnfitError as error:
        terminal.say(f"It no longer fits: {error}.", "yellow", "  ")
        return
    terminal.diff(_diff(suggestion))
    for reason in candidate.evaluation.reasons:
        terminal.say(reason, "yellow" if candidate.evaluation.refused else "", "  ")


def show_accepted(terminal: Terminal, survey: JobSurvey, standing: SuggestionStanding) -> None:
    suggestion = standing.suggestion
    if standing.state == "accepted":
        apply = f"ak skills evolution apply {short_candidate(suggestion.candidate or '')}"
        terminal.line(f"Accepted {suggestion.name}. To apply it: {apply}")
    elif standing.applied:
        uses = plural(_uses_since(survey, standing), "use")
        what = "Created" if suggestion.kind == "new" else "Changed"
        day = f"{standing.applied.astimezone():%Y-%m-%d}"
        terminal.say(f"{what} {suggestion.name} on {day}: {uses} since.")


def suggestion_json(survey: JobSurvey, standing: SuggestionStanding) -> dict[str, object]:
    suggestion = standing.suggestion
    shown = {"id", "kind", "name", "confidence", "reason", "project", "candidate"}
    values: dict[str, object] = {
        **suggestion.model_dump(mode="json", include=shown),
        "state": standing.state,
        "sessions": suggestion.sessions,
        "occurrences": [each._asdict() for each in suggestion.occurrences],
    }
    if standing.state != "open":
        applied = standing.applied and standing.applied.isoformat()
        return values | {"applied": applied, "usesSince": _uses_since(survey, standing)}
    try:
        candidate = vetted(suggestion)
    except UnfitError as error:
        return values | {"unfit": str(error)}
    values |= {"text": proposed_text(suggestion), "diff": _diff(suggestion)}
    return values | _routing_json(suggestion, candidate)


def _routing_json(suggestion: Suggestion, candidate: Candidate) -> dict[str, object]:
    evaluation = candidate.evaluation
    return {
        "verdict": evaluation.verdict,
        "reasons": evaluation.reasons,
        "requests": [
            {"text": task.text, "reaches": task.candidate.to == suggestion.name}
            for task in evaluation.tasks
        ],
        "taken": [
            {"text": each.text, "from": each.owner} for each in evaluation.negative_controls.taken
        ],
    }


def _diff(suggestion: Suggestion) -> str:
    return unified_diff("SKILL.md", present_text(suggestion), proposed_text(suggestion))


def _uses_since(survey: JobSurvey, standing: SuggestionStanding) -> int:
    name, applied = standing.suggestion.name, standing.applied
    episodes = survey.scope.episodes
    return sum(each.skill == name and each.started > applied for each in episodes) if applied else 0
