"""The request for new Skills: the groups, other requests, and the Skills that exist."""

import heapq
import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from importlib.resources import files
from itertools import chain, groupby, zip_longest
from typing import NamedTuple, TypeVar

from agentkit import load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import one_line, plural, printable
from agentkit_command_learn.excerpts import Excerpt, ShownStep, shortened
from agentkit_command_learn.new.answers import ANSWER_SCHEMA
from agentkit_command_learn.new.context import Timeline, span, standing_rules
from agentkit_command_learn.new.groups import Group
from agentkit_command_learn.new.samples import typical_turns, wording
from agentkit_command_learn.new.suggestions import Occurrence, Offer
from agentkit_command_learn.new.survey import JobSurvey
from agentkit_command_learn.new.turns import WorkedTurn
from agentkit_command_learn.new.wording import Phrase
from agentkit_command_learn.request import DEFAULT_TOKENS
from agentkit_command_learn.sending import ModelRequest, tokens_in, wrapped

ABOUT = "Your history"
_LONGEST_WORDING, _LONGEST_OTHER = 200, 130
_MOST_OTHERS, _MOST_CORRECTIONS = 700, 200
_MOST_PROJECTS = 6
# An agent that reads the request from a file may be shown only the start of a long line.
_LONGEST_LINE = 1000
_USUAL_STEPS, _STEPS_OF_ANOTHER = 10, 2
_MOST_EARLIER = 60
# These get so much of the room, and the other requests all that is left.
_GROUPS_SHARE, _CORRECTIONS_SHARE = 0.6, 0.17

Shown = TypeVar("Shown", Group, WorkedTurn)


class NewRequest(NamedTuple):
    request: ModelRequest
    offer: Offer
    """What its ids stand for."""


def build_request(survey: JobSurvey, max_tokens: int = DEFAULT_TOKENS) -> NewRequest:
    """As much as fits under the cap, the strongest groups first."""
    others, corrections = _other_requests(survey), _corrections(survey)
    writer = _Writer(survey, [*others, *corrections])
    opening = [
        files(__package__).joinpath("instructions.md").read_text(encoding="utf-8").strip(),
        *writer.skills(max_tokens // 5),
        *_earlier_proposals(survey),
        *writer.projects(max_tokens // 12),
    ]
    room = max_tokens - ModelRequest(ABOUT, _prompt(opening, [], "", ""), ANSWER_SCHEMA).tokens
    groups = _fitting(_in_turn(survey), writer.group, room * _GROUPS_SHARE)
    corrected = _fitting(corrections, writer.correction, room * _CORRECTIONS_SHARE)
    room -= sum(tokens_in(f"{text}\n\n") for _, text in (*groups, *corrected))
    lines = _fitting(others, writer.other, room)
    if not groups and not lines and (survey.groups or others):
        message = f"No group fits in {max_tokens:,} tokens, beside the list of your Skills."
        raise AkError("learn.over_cap", message, Exit.USAGE, "Raise --max-tokens.")
    group_texts = [text for _, text in groups]
    prompt = _prompt(opening, group_texts, writer.by_project(corrected), writer.by_project(lines))
    shown = [turn for group, _ in groups for turn in typical_turns(group)]
    shown += (turn for turn, _ in (*corrected, *lines))
    evidence = {turn.id: _occurrences([turn]) for turn in shown}
    evidence |= {group.id: _occurrences(group.turns) for group, _ in groups}
    examples = (writer.samples.examples.get(group.id) for group, _ in groups)
    excerpts = {each.id: each for each in (*map(_excerpt, shown), *filter(None, examples))}
    request = ModelRequest(ABOUT, prompt, ANSWER_SCHEMA, tuple(excerpts.values()))
    return NewRequest(request, Offer(evidence=evidence, newest=survey.newest))


def _prompt(opening: Sequence[str], groups: Sequence[str], corrections: str, others: str) -> str:
    closing = "That was all. Now give your answer, as one JSON object."
    lists = ["# Corrections", corrections or "None.", "# Other requests", others or "None."]
    return wrapped([*opening, "# The groups", *groups, *lists, closing])


def _in_turn(survey: JobSurvey) -> Iterator[Group]:
    """Three groups by wording for each one by steps, so that a low cap keeps some of both."""
    worded = [group for group in survey.groups if group.terms]
    stepped = [group for group in survey.groups if group.action]
    rounds = zip_longest(worded[::3], worded[1::3], worded[2::3], stepped)
    return (group for group in chain.from_iterable(rounds) if group)


def _other_requests(survey: JobSurvey) -> list[WorkedTurn]:
    """The requests that are no group's sample, those most likely to be jobs first.

    A job sets the agent to work, is often put briefly, and often opens a session. A request that
    is in no group by its wording tells the model more than one that is.
    """
    sampled = {turn.id for group in survey.groups for turn in typical_turns(group)}
    grouped = {turn.id for group in survey.groups if group.terms for turn in group.turns}
    openers = {turn.session: turn for turn in reversed(survey.turns)}
    requests = [t for t in survey.turns if t.is_request and t.id not in sampled]

    def promise(turn: WorkedTurn) -> tuple[bool, int, datetime]:
        signs = (openers[turn.session] is turn, turn.is_short, turn.id not in grouped)
        return turn.calls > 0, sum(signs), turn.time

    return heapq.nlargest(_MOST_OTHERS, requests, key=promise)


def _corrections(survey: JobSurvey) -> list[WorkedTurn]:
    """The newest. A convention often shows only in what the user has to put right."""
    corrections = (turn for turn in survey.turns if turn.is_correction)
    return heapq.nlargest(_MOST_CORRECTIONS, corrections, key=lambda turn: turn.time)


def _fitting(
    items: Iterable[Shown], write: Callable[[Shown], str], room: float
) -> list[tuple[Shown, str]]:
    """Those whose text there is room for, each with that text."""
    chosen = []
    for shown in items:
        text = write(shown)
        size = tokens_in(f"{text}\n\n")
        if size <= room:
            chosen.append((shown, text))
            room -= size
    return chosen


class _Writer:
    """Puts the parts of a request into words, each of them redacted."""

    def __init__(self, survey: JobSurvey, others: Sequence[WorkedTurn]) -> None:
        self._survey = survey
        self._redactor = load_redactor(*PRIVATE)
        turns = chain(others, *map(typical_turns, survey.groups))
        self.samples = survey.sampler.read(turns, survey.groups)
        sessions = dict.fromkeys(turn.session for turn in survey.turns)
        self._sessions = {session: f"s{number}" for number, session in enumerate(sessions, 1)}
        self._timeline = Timeline(survey.turns)
        self._taken = Counter(action for turn in survey.turns for action in turn.actions)

    def skills(self, room: int) -> Iterator[str]:
        """Every name, with as much of each description as there is room for."""
        installed, uses = self._survey.installed, self._survey.uses
        longest = max(40, room * 3 // max(1, len(installed)) - 60)
        yield "# The installed Skills"
        yield "\n".join(self._skill(each, longest) for each in installed) or "None."
        names = {name for skill in installed for name in (skill.alias, skill.bare_name)}
        host = self._survey.scope.host
        if used := [f"{name} ({uses[name]})" for name in sorted(uses.keys() - names)]:
            yield "# Other Skills that they have used, and how often. These cannot be changed"
            yield self._clean(", ".join(used))
        if host.bundled:
            yield f"# Names that {host.title} keeps for its own commands"
            yield ", ".join(sorted(host.bundled))

    def projects(self, room: int) -> Iterator[str]:
        """The busiest, each with the start of its rules."""
        starts = self._timeline.starts
        busiest = heapq.nlargest(_MOST_PROJECTS, starts, key=lambda each: len(starts[each]))
        yield "# The projects"
        for project in busiest:
            times = list(starts[project].values())
            yield f"## {self._project(project)}: {plural(len(times), 'session')}, {span(times)}"
            if rules := self._clean(standing_rules(project)):
                start = one_line(rules, max(40, room * 2 // len(busiest)))
                lines = textwrap.wrap(start, _LONGEST_LINE)
                yield "\n> ".join(["Its rules for agents:", *lines])

    def group(self, group: Group) -> str:
        projects = Counter(turn.episode.project for turn in group.turns)
        where = ", ".join(f"{self._project(at)} ({count})" for at, count in projects.most_common(5))
        days = len({turn.time.date() for turn in group.turns})
        clean = partial(self._clean, turn=group.turns[0])
        shared = f"the step `{clean(group.action)}`" if group.action else "some words"
        lines = [
            f"## Group {group.id}: {len(group.turns)} turns share {shared}",
            f"In {group.sessions} sessions on {plural(days, 'day')}, "
            f"{span([turn.time for turn in group.turns])}, in {where}. "
            f"Later sessions there without it: {self._timeline.sessions_after(group.turns)}. "
            f"Turns then corrected or stopped: {sum(not t.went_well for t in group.turns)}.",
        ]
        for turn in typical_turns(group):
            lines.append(self._request(turn, group.terms, _LONGEST_WORDING))
        if usual := group.usual_actions()[:_USUAL_STEPS]:
            steps = ", ".join(f"{clean(action)} ({count})" for action, count in usual)
            lines.append(f"Usual steps: {steps}")
        if example := self.samples.examples.get(group.id):
            lines.append(f"A turn that went well, in {self._project(example.project)}:")
            lines += (f"  {step.text}" for step in example.steps)
        return "\n".join(lines)

    def other(self, turn: WorkedTurn) -> str:
        """With the rarest of its steps that recur, since those say most about a job."""
        recurring = (action for action in turn.actions if self._taken[action] > 1)
        rarest = sorted(recurring, key=self._taken.__getitem__)[:_STEPS_OF_ANOTHER]
        steps = f" => {self._clean(', '.join(rarest), turn)}" if rarest else ""
        return self._request(turn, (), _LONGEST_OTHER) + steps

    def correction(self, turn: WorkedTurn) -> str:
        return self._request(turn, (), _LONGEST_WORDING)

    def by_project(self, lines: Sequence[tuple[WorkedTurn, str]]) -> str:
        parts = []
        ordered = sorted(lines, key=lambda each: (each[0].episode.project, each[0].time))
        for project, own in groupby(ordered, lambda each: each[0].episode.project):
            parts += [f"In {self._project(project)}:", *(text for _, text in own)]
        return "\n".join(parts)

    def _request(self, turn: WorkedTurn, terms: Phrase, longest: int) -> str:
        skill = f" with {self._clean(turn.episode.skill)}" if turn.episode.skill else ""
        words = wording(self.samples.prompts.get(turn.id, ""), terms, longest)
        return f"{turn.id} {self._sessions[turn.session]} {turn.time:%m-%d}{skill}: {words}"

    def _skill(self, skill: Skill, longest: int) -> str:
        facts = [plural(self._survey.uses[skill.alias], "use")]
        if project := self._survey.installed[skill]:
            facts.append(f"only in {self._project(project)}")
        if skill.exposure == "EXPLICIT":
            facts.append("manual-only")
        elif not skill.offered:
            facts.append("switched off")
        description = shortened(self._clean(f"{skill.description} {skill.when_to_use}"), longest)
        return f"- {self._clean(skill.alias)} ({', '.join(facts)}): {description}"

    def _project(self, folder: str) -> str:
        return self._clean(os.path.basename(folder))

    def _clean(self, text: str, turn: WorkedTurn | None = None) -> str:
        redactor = self._survey.sampler.redactor_for(turn) if turn else self._redactor
        return one_line(redactor.redact(printable(text)).text)


def _earlier_proposals(survey: JobSurvey) -> Iterator[str]:
    """Only those drawn from these projects alone, since a reason tells of its requests."""
    earlier = [
        standing.suggestion
        for standing in survey.standings()[-_MOST_EARLIER:]
        if all(each.project in survey.projects for each in standing.suggestion.occurrences)
    ]
    if earlier:
        yield "# Proposals that were made before"
        yield "\n".join(f"- {each.name}: {each.reason}" for each in earlier)


def _occurrences(turns: Iterable[WorkedTurn]) -> tuple[Occurrence, ...]:
    return tuple(Occurrence(t.session, t.line, t.episode.project) for t in turns)


def _excerpt(turn: WorkedTurn) -> Excerpt:
    """Where a shown request is from, which is what consent is asked for."""
    step = ShownStep(first=turn.line, last=turn.line, text="", users_words=True)
    return Excerpt.of(turn.episode, [step])
