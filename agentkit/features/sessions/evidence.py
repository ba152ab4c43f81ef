"""Evidence as it is shown, evaluated and stored. All text in it is already redacted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from agentkit.core.records import JsonModel, digest, plain
from agentkit.features.sessions.target import Basis, terms, words
from agentkit.features.sessions.transcripts import short_id
from agentkit.sdk.evidence import Cue, ErrorClass, Kind
from agentkit.sdk.output import Heading, out, wrap

_FOLDED_CITATIONS = 12
_HIDDEN = "[held out for the evaluation]"


class Flag(StrEnum):
    """What else a reader should know about an item."""

    TASK = "task"
    HELD_OUT = "held_out"
    WEAK = "weak"
    REDACTED = "redacted"
    TRUNCATED = "truncated"
    INJECTION_SUSPECTED = "injection_suspected"


Status = Literal["ready", "insufficient", "conflicting"]


class Citation(JsonModel):
    """Lines of a transcript, counted from 1, both ends included."""

    session: str
    first: int = Field(serialization_alias="from", validation_alias="from")
    last: int = Field(serialization_alias="to", validation_alias="to")
    parent: str | None = None
    """The session that the transcript is part of, if it is a subagent's."""

    def text(self, session: str) -> str:
        """As `ak sessions show` takes it, given the session's id or its first characters."""
        session = self.session if self.parent else session
        return f"{session}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Item(JsonModel):
    """One piece of evidence."""

    id: str
    kind: Kind
    basis: Basis
    cue: Cue = Cue.WORDING
    summary: str
    """The excerpt, or a fixed sentence where there is none."""
    citation: Citation
    untrusted: Literal[True] = True
    flags: tuple[Flag, ...] = ()
    excerpt: str | None = None
    """The user's own words."""
    error: ErrorClass | None = None
    repeats: int | None = None
    file: str | None = None
    """A path in the Skill's own tree."""
    scanner: str | None = Field(default=None, exclude=True)
    """The one that found it. It is shown and not stored, so that it changes no digest."""
    related_line: int | None = None
    """The line of another event that the scanner linked it to."""

    def to_json(self) -> dict[str, object]:
        return dict(plain(self)) | ({"scanner": self.scanner} if self.scanner else {})

    @property
    def scored(self) -> bool:
        """Whether an evaluation may rely on it."""
        return Flag.WEAK not in self.flags and Flag.INJECTION_SUSPECTED not in self.flags

    @property
    def is_trouble(self) -> bool:
        """Whether it is a reason to change the Skill: a correction, a failure or a miss."""
        return self.kind in (Kind.CORRECTION, Kind.FAILURE) or self.basis.is_miss


class Conflict(JsonModel):
    """Two items, from different sessions, that disagree."""

    kind: Literal["opposite_corrections", "mixed_outcomes"]
    evidence: tuple[str, str]
    summary: str


class Task(NamedTuple):
    """A request that should route to the Skill."""

    id: str
    text: str
    held_out: bool


class Evidence(JsonModel):
    """All that the chosen sessions show about one Skill."""

    format: Literal["agentkit.skill-evidence/v1"] = Field(
        default="agentkit.skill-evidence/v1", alias="schema"
    )
    skill: str
    items: tuple[Item, ...]
    conflicts: tuple[Conflict, ...] = ()

    @property
    def digest(self) -> str:
        """The same for the same evidence, on any machine."""
        return digest(plain(self))

    @property
    def scored(self) -> tuple[Item, ...]:
        """The items that an evaluation may rely on."""
        return tuple(item for item in self.items if item.scored)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The distinct routing tasks, held out or not."""
        return tuple(
            Task(item.id, without_markers(item.summary), Flag.HELD_OUT in item.flags)
            for item in self.items
            if Flag.TASK in item.flags
        )

    @property
    def status(self) -> Status:
        """Whether there is something to act on."""
        if self.conflicts:
            return "conflicting"
        return "ready" if self.scored else "insufficient"


def without_markers(excerpt: str) -> str:
    """An excerpt's own words, without the marks of what was redacted or cut."""
    return " ".join(re.sub(r"\[(?:redacted-\w+|\.\.\.)\]", " ", excerpt).split())


def hide_held_out(items: Sequence[Item]) -> tuple[Item, ...]:
    """The items without the held-out tasks' text, also where another item repeats it."""
    held = [words(item.summary) for item in items if Flag.HELD_OUT in item.flags]
    phrases = (r"[\W_]+".join(map(re.escape, task)) for task in held)
    repeat = re.compile("|".join(phrases) or "(?!)", re.IGNORECASE)

    def hidden(item: Item) -> Item:
        if Flag.HELD_OUT in item.flags:
            return item.model_copy(update={"summary": _HIDDEN, "excerpt": None})
        if item.excerpt and (text := repeat.sub(_HIDDEN, item.excerpt)) != item.excerpt:
            return item.model_copy(update={"summary": text, "excerpt": text})
        return item

    return tuple(map(hidden, items))


def grouped(items: Iterable[Item]) -> list[list[Item]]:
    """Troubles that say the same thing together, and the most telling first.

    That is: what recurs in the most sessions, then complaints that name the Skill, corrections
    for which the user stopped the agent, other corrections, failures and misses. Each request and
    success follows, by itself.
    """
    groups: list[list[Item]] = []
    troubles: list[tuple[frozenset[object], list[Item]]] = []
    for item in items:
        said = terms(without_markers(item.excerpt or ""))
        gist = frozenset[object]([(item.error, item.file)] if item.error else said)
        # The same thing is said if half of the longer wording is in the shorter.
        alike = (
            group
            for other, group in (troubles if item.is_trouble and gist else ())
            if group[0].kind is item.kind and 2 * len(gist & other) >= max(len(gist), len(other))
        )
        if group := next(alike, None):
            group.append(item)
        else:
            groups.append([item])
            troubles += [(gist, groups[-1])] if item.is_trouble else []
    return sorted(groups, key=_rank)


def sessions_of(items: Iterable[Item]) -> int:
    """In how many sessions the items lie."""
    return len({item.citation.parent or item.citation.session for item in items})


def _rank(group: list[Item]) -> tuple[int, ...]:
    first, complaint = group[0], any(item.basis is Basis.COMPLAINT for item in group)
    kinds = (Kind.CORRECTION, Kind.FAILURE, Kind.INTENDED_OUTCOME, Kind.VERIFIED_SUCCESS)
    kind, only_said = kinds.index(first.kind), first.cue in (Cue.WORDING, Cue.DISCUSSION)
    return -sessions_of(group), not complaint, not first.is_trouble, kind, only_said


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each id's first characters, or the whole id where those are not its own."""
    starts = Counter(map(short_id, set(ids)))
    return {id: short_id(id) if starts[short_id(id)] == 1 else id for id in ids}


def describe_evidence(items: Sequence[Item], *, quote: bool = True) -> Iterator[str]:
    """The most telling first. Requests and successes are folded into their citations."""
    ids = short_ids([item.citation.session for item in items])
    yield Heading("Evidence (untrusted data)" if items else "No evidence.")
    folded: list[str] = []
    for group in grouped(items):
        recurs = sessions_of(group) > 1
        if recurs:
            yield f"  In {sessions_of(group)} sessions:"
        said = ""
        for item in group:
            cited, indent = item.citation.text(ids[item.citation.session]), "  " * (1 + recurs)
            if not (item.is_trouble or out.verbose):
                folded.append(cited)
                continue
            yield f"{indent}{item.id}  {item.kind:<16}  {cited:<18}  {item.basis}"
            if quote and said != (said := _words(item)):
                yield from wrap(said, f"{indent}    ")
    if folded:
        more = ["..."] if folded[_FOLDED_CITATIONS:] else []
        counted = f"Requests and successes ({len(folded)}), shown with --verbose:"
        yield from wrap(" ".join([counted, *folded[:_FOLDED_CITATIONS], *more]), "  ")
    if quote and (failure := next((item for item in items if item.error), None)):
        cited = failure.citation.text(ids[failure.citation.session])
        yield f"  To see what a failure printed: ak sessions show {cited}"


def _words(item: Item) -> str:
    flags = f" [{', '.join(item.flags)}]" if item.flags else ""
    return (f'"{item.summary}"' if item.excerpt else item.summary) + flags
