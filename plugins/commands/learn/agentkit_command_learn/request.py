"""The request for one Skill: which uses go into it, and its text."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain, zip_longest

from agentkit import Episode, Redactor, load_redactor
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.redaction import PRIVATE
from agentkit.sdk.text import one_line
from agentkit_command_learn.answers import ANSWER_SCHEMA
from agentkit_command_learn.excerpts import Excerpt, read_excerpts
from agentkit_command_learn.sending import ModelRequest, tokens_in, wrapped
from agentkit_command_learn.standing import standings
from agentkit_command_learn.subjects import Scope, Subject

DEFAULT_TOKENS = 100_000
# An answer holds five lessons at most, so more uses than this are better left to the next run.
MOST_USES = 24
# In characters. With less, a long use shows little but its dialogue; with more, mostly other work.
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 6_000, 16_000
_MOST_FILES_NAMED = 40
_MOST_KNOWN_LESSONS = 60
_KNOWN = {"open": "waiting", "dismissed": "rejected", "rolled_back": "rejected"}


def build_request(
    scope: Scope, subject: Subject, uses: Sequence[Episode], max_tokens: int = DEFAULT_TOKENS
) -> ModelRequest:
    """The instructions, the Skill, and the most telling of these uses that fit under the cap."""
    redactor = load_redactor(*PRIVATE)
    due, uses = len(uses), most_telling(uses)
    share = max_tokens * 2 // max(1, len(uses))  # in characters, and less a third for the Skill
    length = min(max(share, _SHORTEST_EXCERPT), _LONGEST_EXCERPT)
    excerpts = read_excerpts(scope.history, uses, redactor, length)
    opening = [
        files(__package__).joinpath("instructions.md").read_text(encoding="utf-8").strip(),
        *_skill_text(subject, excerpts, max_tokens // 5, redactor),
        *_known_lessons(subject),
        "# The episodes",
    ]
    closing = "That was the last episode. Now give your answer, as one JSON object."
    room = (
        max_tokens - ModelRequest(subject.name, wrapped([*opening, closing]), ANSWER_SCHEMA).tokens
    )
    chosen = []
    for excerpt in excerpts:
        size = tokens_in(f"{excerpt.text}\n\n")
        if size <= room:
            chosen.append(excerpt)
            room -= size
    if excerpts and not chosen:
        needed = max_tokens - room + min(tokens_in(f"{each.text}\n\n") for each in excerpts)
        message = f"{subject.name} and one of its uses take about {needed:,} tokens."
        raise AkError("learn.over_cap", message, Exit.USAGE, "Raise --max-tokens.")
    chosen.sort(key=lambda excerpt: (excerpt.started, excerpt.first))
    prompt = wrapped([*opening, *(excerpt.text for excerpt in chosen), closing])
    return ModelRequest(
        subject.name, prompt, ANSWER_SCHEMA, tuple(chosen), waiting=due - len(chosen)
    )


def most_telling(uses: Sequence[Episode]) -> list[Episode]:
    """Two troubled uses for each of the newest, since many lessons leave no sign of trouble."""
    newest = sorted(uses, key=lambda use: use.started, reverse=True)
    troubled = sorted(filter(_trouble, newest), key=_trouble, reverse=True)
    in_turn = chain.from_iterable(zip_longest(troubled[::2], troubled[1::2], newest))
    return list({use.id: use for use in in_turn if use}.values())[:MOST_USES]


def _trouble(use: Episode) -> int:
    """From 0 to 3. Trouble with an earlier version may have been fixed, so it ranks lower."""
    if use.counts.corrections or use.counts.failures or use.interruptions:
        return 3 if use.current else 2
    return 1 if use.failed_runs else 0


def _skill_text(
    subject: Subject, excerpts: Sequence[Excerpt], room: int, redactor: Redactor
) -> Iterator[str]:
    """SKILL.md whole. Other files as `room` allows, if it or an episode names them."""
    project = subject.notebook.project
    yield f"# The Skill: {one_line(subject.name)}"
    yield "It belongs to one project." if project else "It serves all of the user's projects."
    others = dict(subject.files)
    main = others.pop("SKILL.md", "")
    yield _fenced("SKILL.md", main, redactor)
    episodes = "\n".join(excerpt.text for excerpt in excerpts)
    left_out = []
    for path in sorted(others, key=lambda path: (path not in episodes, len(others[path]))):
        name, size = path.rpartition("/")[2], tokens_in(others[path])
        if size <= room and (name in main or path in episodes):
            yield _fenced(path, others[path], redactor)
            room -= size
        else:
            left_out.append(path)
    if left_out:
        names = redactor.redact(", ".join(left_out[:_MOST_FILES_NAMED])).text
        yield f"Its other files, which are not shown: {one_line(names)}"


def _fenced(path: str, text: str, redactor: Redactor) -> str:
    """A file inside a fence that nothing in it can close."""
    fence = "`" * (1 + max(map(len, re.findall("`{3,}", text)), default=3))
    body = redactor.redact(text).text.removesuffix("\n")
    return f"## File: {one_line(path)}\n{fence}\n{body}\n{fence}"


def _known_lessons(subject: Subject) -> Iterator[str]:
    known = standings(subject.notebook)[:_MOST_KNOWN_LESSONS]
    if known:
        yield "# Lessons that are already known"
        yield "\n".join(
            f"- {lesson.id} ({_KNOWN.get(state, 'accepted')}): {lesson.lesson}"
            for lesson, state, _ in known
        )
