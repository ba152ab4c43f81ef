"""The ways to run `ak skills learn --new`, each with what it prints."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from agentkit.sdk.asking import ModelReply
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.new.checking import NewIntake, take_answer
from agentkit_command_learn.new.deciding import (
    accept_suggestion,
    dismiss_suggestion,
    find_suggestions,
)
from agentkit_command_learn.new.display import (
    show_accepted,
    show_groups,
    show_proposed_text,
    show_suggestion,
    shown_groups,
    suggestion_json,
)
from agentkit_command_learn.new.repeats import FEWEST_SESSIONS
from agentkit_command_learn.new.request import build_request
from agentkit_command_learn.new.review import review_suggestions
from agentkit_command_learn.new.suggestions import Offer, Suggestion
from agentkit_command_learn.new.survey import JobSurvey
from agentkit_command_learn.report import show_spent, spent_on
from agentkit_command_learn.store import read_stored, write_stored, writing
from agentkit_command_learn.ways import Options, consented

KIND = "skills.learn.new"
_CONTENTS = (
    "your Skills' descriptions, the projects' rules for agents, many of your requests cut short, "
    "and what the agent ran for them"
)
_NOUN = "request"
_GROUPS_LISTED = 12


def ask(options: Options) -> None:
    """Get consent, ask the host, and go through the suggestions."""
    survey = JobSurvey(options.read_scope())
    if not survey.has_enough or not (survey.has_news or options.reread):
        _conclude(options, survey)
        return
    request, offer = build_request(survey, options.max_tokens)
    waiting = bool(_open(survey))
    asker = consented(options, survey.scope, [request], _CONTENTS, _NOUN, waiting=waiting)
    if not asker:
        _conclude(options, survey)
        return
    with out.progress(f"Waiting for {asker.host.title}. Seconds:") as seconds:
        ((_, reply),) = asker.ask([request], seconds)
    if isinstance(reply, AkError):
        raise reply
    _conclude(options, survey, take_answer(survey, offer, reply.text), reply)


def take(options: Options, answer: str) -> None:
    """`--answer`: to the last request that was written, or else to the one due now."""
    survey = JobSurvey(options.read_scope())
    offer = read_stored(Offer.path(survey.key), Offer)
    offer = offer or build_request(survey, options.max_tokens).offer
    _conclude(options, survey, take_answer(survey, offer, answer))


def write(options: Options, file: Path) -> None:
    """`--request`."""
    survey = JobSurvey(options.read_scope())
    if not survey.has_enough:
        out.warn(*survey.scope.warnings)
        raise AkError("learn.nothing_to_read", _too_little(), Exit.NOT_FOUND, options.wider())
    request, offer = build_request(survey, options.max_tokens)
    request.write(file)
    with writing():
        write_stored(Offer.path(survey.key), offer)
    out.warn(*survey.scope.warnings)
    lines = [
        request.summary(_NOUN),
        f"Wrote the request to {file}. Nothing was sent. Save a model's answer to it, and run:",
        f"  {options.command('--new', '--answer', 'answer.json')}",
    ]
    out.result(KIND, _run_json(survey) | request.to_json() if out.json else {}, lines)


def preview(options: Options) -> None:
    """`--dry-run`."""
    survey = JobSurvey(options.read_scope(write_cache=False))
    request = build_request(survey, options.max_tokens).request if survey.has_enough else None
    groups = shown_groups(survey)
    if out.json:
        size = request and request.size_json()
        shown = [group.to_json() for group in groups]
        out.envelope(KIND, _run_json(survey) | {"groups": shown, "request": size})
        return
    terminal = Terminal()
    out.warn(*survey.scope.warnings)
    show_groups(terminal, groups, None if out.verbose else _GROUPS_LISTED)
    if request:
        terminal.say(f"Would send {request.contents(_NOUN)}.")
    else:
        terminal.say(f"{_too_little()} {options.wider()}")
    for standing in survey.standings():
        show_accepted(terminal, survey, standing)
    _list(terminal, _open(survey))
    terminal.say("No model was asked.")


def decide(accept: Sequence[str], dismiss: Sequence[str]) -> None:
    """`--accept` and `--dismiss`. A wrong id stops all, before anything is stored."""
    accepted, dismissed = find_suggestions(accept), find_suggestions(dismiss)
    candidates = [accept_suggestion(each) for each in accepted]
    for suggestion in dismissed:
        dismiss_suggestion(suggestion)
    commands = [f"ak skills evolution apply {each.short_id}" for each in candidates]
    lines = [f"Dismissed {each.name}." for each in dismissed]
    for candidate, command in zip(candidates, commands, strict=True):
        lines += [
            f"Recorded candidate {candidate.short_id}, for {candidate.skill.alias}.",
            f"To read its diff and findings, and apply it: {command}",
        ]
    document = {
        "dismissed": [each.id for each in dismissed],
        "candidates": [each.model_dump(mode="json", exclude_none=True) for each in candidates],
        "next": commands,
    }
    out.result(KIND, document, lines)


def _conclude(
    options: Options,
    survey: JobSurvey,
    intake: NewIntake | None = None,
    reply: ModelReply | None = None,
) -> None:
    """Report, and then review the open suggestions, or say how to."""
    dropped = intake.dropped if intake else ()
    spent = spent_on([reply])
    if out.json:
        answer = {"dropped": len(dropped), "droppedBecause": dropped, "spent": spent}
        out.envelope(KIND, _run_json(survey) | answer)
        return
    terminal = Terminal()
    out.warn(*survey.scope.warnings)
    waiting = _open(survey)
    if waiting:
        terminal.say(f"{plural(len(waiting), 'proposal')} to review.", "bold")
    elif intake:
        terminal.say("No usable proposal." if dropped else "The model proposes no Skill.", "bold")
    elif survey.has_enough:
        terminal.say("There is no new request since a model last looked. --reread asks again.")
    else:
        terminal.say(f"{_too_little()} {options.wider()}")
    for reason, count in Counter(dropped).items():
        terminal.say(f"Dropped {plural(count, 'proposal')}: {reason}.", "yellow", "  ")
    for standing in survey.standings():
        show_accepted(terminal, survey, standing)
    show_spent(terminal, spent)
    if Terminal.is_available():
        review_suggestions(waiting, terminal)
    else:
        _list(terminal, waiting)


def _list(terminal: Terminal, suggestions: Sequence[Suggestion]) -> None:
    for number, suggestion in enumerate(suggestions, 1):
        show_suggestion(terminal, suggestion, f"Proposal {number} of {len(suggestions)}")
        show_proposed_text(terminal, suggestion)
    if suggestions:
        terminal.say()
        terminal.say("To decide on each: ak skills learn --new --accept ID, or --dismiss ID")


def _open(survey: JobSurvey) -> list[Suggestion]:
    return [each.suggestion for each in survey.standings() if each.state == "open"]


def _run_json(survey: JobSurvey) -> dict[str, object]:
    """`proposals` are the open ones. Those that were dismissed or rolled back are left out."""
    standings = survey.standings()
    accepted = (each for each in standings if each.state in ("accepted", "applied"))
    return {
        "proposals": [suggestion_json(survey, each) for each in standings if each.state == "open"],
        "accepted": [suggestion_json(survey, each) for each in accepted],
        "warnings": [warning.to_json() for warning in survey.scope.warnings],
    }


def _too_little() -> str:
    return f"Fewer than {FEWEST_SESSIONS} sessions have a request that no Skill served."
