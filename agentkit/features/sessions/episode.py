"""What reading a session yields. None of it holds anybody's words, so it can be cached."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from agentkit.features.sessions.target import Basis
from agentkit.sdk.evidence import Cue, Kind, Span, Tokens, Via

MomentKind = Literal[
    "use", "refused", "note", "edit", "request", "success", "correction", "complaint", "failure",
    "miss",
]  # fmt: skip
PromptKind = Literal["request", "approval", "correction", "machine"]
Invoker = Literal["user", "model", "skill", "agent"]
_EVIDENCE: dict[MomentKind, Kind] = {
    "request": Kind.INTENDED_OUTCOME,
    "miss": Kind.INTENDED_OUTCOME,
    "correction": Kind.CORRECTION,
    "complaint": Kind.CORRECTION,
    "failure": Kind.FAILURE,
    "success": Kind.VERIFIED_SUCCESS,
}


class Moment(NamedTuple):
    """One thing that happened to a Skill, at lines `first` to `last` of a session."""

    kind: MomentKind
    """`refused`: the host knew no such Skill. `note`: the prompt hook named it. `edit`: the agent
    changed its files. `complaint`: a correction that names it. `miss`: a request that it should
    have served."""
    skill: str
    """Its name in lower case: as it is installed now, or else as it was called."""
    time: datetime
    first: int
    last: int
    detail: str = ""
    """Who used it, or a failure's class."""
    repeats: int = 1
    """How often a failure or a success came in one use. It still counts once."""
    session: str = ""
    """Whose lines these are: a session's, or a subagent's."""
    path: str = ""
    """The Skill's SKILL.md, if it is installed now where the session started."""
    key: str = ""
    """The same in every copy of the session."""
    current: bool = True
    """False if the Skill has been changed since."""
    use: str = ""
    """The id of the use that it is about, if any."""
    subject: Literal["words", "run", "interruption"] | None = None
    """What its scanner pointed at."""
    basis: Basis | None = None
    cue: Cue = Cue.WORDING
    scanner: str = ""
    file: str | None = None
    """The Skill's own file that a failure was in."""
    task: bool = False
    """Whether it is a request that should route to the Skill."""
    favours: tuple[Span, ...] = ()
    opposes: tuple[Span, ...] = ()
    related: int | None = None
    """The line of an event that its scanner linked it to."""
    repeated_at: tuple[int, ...] = ()
    """The lines of a failure's repeats, which may be other commands that failed likewise."""

    @property
    def evidence_kind(self) -> Kind | None:
        """What `ak skills improve` calls it. None if it is no evidence."""
        return _EVIDENCE.get(self.kind)

    @property
    def evidence_id(self) -> str:
        """An id that stays the same as the session grows, and when other items come or go."""
        error = self.detail if self.kind == "failure" else None
        key = f"{self.session} {self.evidence_kind} {self.first} {error} {self.file}"
        return f"e-{hashlib.sha256(key.encode()).hexdigest()[:8]}"


class Opening(NamedTuple):
    """A prompt, without its text."""

    line: int
    time: datetime
    kind: PromptKind
    """`approval`: a go-ahead, or an answer to the agent's question. `machine`: a program or
    another agent sent it."""
    key: str
    """The same in every copy of the session."""
    compacted: bool = False
    """The host compacted the conversation in its turn."""
    likeness: int = 0
    """The same for prompts whose first sentences have the same words; 0 if that says too little.
    It is a checksum so short that countless sentences share it, and no word can be read from it."""


class Counts(NamedTuple):
    """How a Skill has fared. Every command takes its numbers from `Counts.of`."""

    uses: int = 0
    corrections: int = 0
    failures: int = 0
    misses: int = 0

    @classmethod
    def of(cls, moments: Iterable[Moment]) -> "Counts":
        kinds = [moment.kind for moment in moments]
        corrections = kinds.count("correction") + kinds.count("complaint")
        return cls(kinds.count("use"), corrections, kinds.count("failure"), kinds.count("miss"))


class Episode(NamedTuple):
    """One use of a Skill, or a request that no Skill served, at lines `first` to `last`."""

    id: str
    """It stays the same as the session grows, and in its copies."""
    session: str
    """As `ak sessions show` takes it. A subagent has an id and lines of its own."""
    host: str
    project: str
    """The folder of the project's main checkout."""
    first: int
    last: int
    started: datetime
    ended: datetime
    request: int | None
    """The line of the prompt that led to it. Several uses can share one."""
    prompts: tuple[Opening, ...]
    """Each prompt of a session is in one episode."""
    moments: tuple[Moment, ...]
    """Most are about its own Skill, but the user may speak of any."""
    tokens: Tokens | None
    """Subagents included, and None if the host records none. A use has those that the host marks
    as the Skill's, or else those from its invocation to the next prompt. None is counted twice."""
    runs: int = 0
    failed_runs: int = 0
    """Whether or not they were the Skill's fault."""
    interruptions: int = 0
    skill: str | None = None
    invoker: Invoker | None = None
    """`skill`: an earlier Skill of the turn led to it. `agent`: a subagent starts with it."""
    via: Via | None = None
    path: str = ""
    """The Skill's SKILL.md, if it is installed now where the session started."""
    version: str = ""
    """`present`, or a label that the uses of one older version share. Empty without a `path`."""
    current: bool = True
    """False if the Skill has been changed since."""
    parent: str = ""
    """The session that it belongs to, if it happened in a subagent."""

    @property
    def counts(self) -> Counts:
        """What is counted against its own Skill."""
        return Counts.of(each for each in self.moments if each.skill == self.skill)


class PastSession(NamedTuple):
    """A session with its subagents, less whatever it shares with a longer copy of it."""

    id: str
    host: str
    directory: str
    """Where it started."""
    project: str
    """The main checkout of the project around there, or the directory itself if none is known."""
    started: datetime
    ended: datetime
    turns: int
    episodes: tuple[Episode, ...]
    corrections: int = 0
    """In the whole session, whatever Skill was in use."""
    listed: tuple[str, ...] | None = None
    """The Skills that the host offered its model, in lower case. None if it did not record them."""
    visited: tuple[str, ...] = ()
    """The other directories that it or its subagents went on in."""

    @property
    def moments(self) -> tuple[Moment, ...]:
        """The uses of Skills, their troubles, refused calls and the hook's notes, in order."""
        moments = (moment for episode in self.episodes for moment in episode.moments)
        told = (each for each in moments if each.kind not in ("request", "success", "edit"))
        return tuple(sorted(told, key=lambda each: (each.session != self.id, each.first)))
