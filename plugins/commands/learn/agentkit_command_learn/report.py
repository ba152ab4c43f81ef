"""What a run came to, for each of its Skills."""

from collections import Counter
from collections.abc import Iterable, Sequence

from agentkit.sdk.asking import ModelReply
from agentkit.sdk.errors import Notice
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_learn.display import lesson_json, show_accepted_lessons
from agentkit_command_learn.learning import Study
from agentkit_command_learn.standing import open_lessons, standings


def run_json(studies: Sequence[Study], warnings: Sequence[Notice]) -> dict[str, object]:
    """`lessons` are the open ones. Those that were dismissed or rolled back are left out."""
    every = [
        (study.subject, each) for study in studies for each in standings(study.subject.notebook)
    ]
    return {
        "lessons": [lesson_json(subject, each) for subject, each in every if each.state == "open"],
        "accepted": [
            lesson_json(subject, each)
            for subject, each in every
            if each.state in ("accepted", "applied")
        ],
        "dropped": sum(len(study.dropped) for study in studies),
        "spent": spent_on(study.reply for study in studies),
        "skills": [_study_json(study) for study in studies],
        "warnings": [warning.to_json() for warning in warnings],
    }


def _study_json(study: Study) -> dict[str, object]:
    subject, request, error = study.subject, study.request, study.error
    return {
        "skill": subject.name,
        "uses": len(subject.uses),
        "unread": len(subject.unread),
        "read": study.read,
        "request": request and request.size_json(),
        "droppedBecause": study.dropped,
        "error": error and {"code": error.code, "message": error.message},
    }


def spent_on(given: Iterable[ModelReply | None]) -> dict[str, int] | None:
    """The tokens by the host's own count; None if no host gave one."""
    replies = [reply for reply in given if reply and reply.input_tokens is not None]
    if not replies:
        return None
    return {
        "input": sum(reply.input_tokens or 0 for reply in replies),
        "output": sum(reply.output_tokens or 0 for reply in replies),
    }


def show_summary(terminal: Terminal, studies: Sequence[Study]) -> None:
    """For each Skill: what was read, what is left, and what came of its earlier lessons."""
    for study in studies:
        terminal.say(f"{study.subject.name}: {_headline(study)}", "bold")
        for reason, count in Counter(study.dropped).items():
            terminal.say(f"Dropped {plural(count, 'lesson')}: {reason}.", "yellow", "  ")
        show_accepted_lessons(terminal, study.subject)
    show_spent(terminal, spent_on(study.reply for study in studies))


def show_spent(terminal: Terminal, spent: dict[str, int] | None) -> None:
    if spent:
        terminal.say(f"Spent {spent['input']:,} tokens in and {spent['output']:,} out.", "dim")


def _headline(study: Study) -> str:
    subject = study.subject
    waiting, unread = len(open_lessons(subject.notebook)), len(subject.unread)
    facts = []
    if study.error:
        facts.append("no answer")
    if study.read:
        facts.append(f"{plural(study.read, 'use')} read")
    elif not unread:
        facts.append("no new use to read" if subject.uses else "no use found")
    if waiting:
        facts.append(f"{plural(waiting, 'lesson')} to review")
    elif study.read:
        facts.append("no usable lesson" if study.dropped else "no new lesson")
    if unread:
        facts.append(f"{plural(unread, 'use')} not read yet")
    return f"{', '.join(facts)}."
