"""What transcript plugins declare: readers and scanners.

A reader knows one host's files and turns their lines into events. A scanner looks at one
turn of events at a time and points at those that are evidence. The core does the rest: it
opens and checks the files, decides which signals are about the Skill in question, cuts and
redacts the excerpts, and compares sessions.

Only the text of a `UserWords` event can reach any output. A signal has no field for text.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import orjson

from agentkit.sdk.text import without_bom

OUTPUT_EDGE = 2000
"""Characters kept from each end of a tool's output: errors open it and summaries close it."""
WHOLE_OUTPUT = ContextVar("whole_output", default=False)
"""Set while lines are read for showing, since a secret that is cut could escape redaction."""


class Directory(NamedTuple):
    """The working directory from this line on. The first one is where the session started."""

    line: int
    path: str


class Place(StrEnum):
    """Where the user's words were found."""

    PROMPT = "prompt"
    ARGUMENTS = "arguments"
    """After the name of a slash command."""
    MID_TURN = "mid_turn"
    """Sent while the agent was working."""
    REJECTION = "rejection"
    """Given as the reason for rejecting a tool call."""
    ANSWER = "answer"
    """Typed in answer to the agent's question."""


class UserWords(NamedTuple):
    """What the user typed, and nothing else. A prompt or arguments open a new turn."""

    line: int
    text: str
    """Empty for a turn opened without words of their own, such as a paste or a bare command."""
    place: Place = Place.PROMPT


class Interruption(NamedTuple):
    """The user stopped the agent, or rejected one of its tool calls."""

    line: int
    rejected: bool = False
    target: str = ""
    """The rejected call's command or file."""


class AgentText(NamedTuple):
    """What the agent said to the user, shortened with `clip`."""

    line: int
    text: str


class Via(StrEnum):
    """How a Skill was taken up."""

    CALL = "call"
    PRELOAD = "preload"
    """A subagent started with it."""
    FORK = "fork"
    """This subagent was started to run it. The use itself is in the parent's transcript."""
    READ = "read"
    """The agent read its SKILL.md. The core finds these and the next among the tool runs."""
    SCRIPT = "script"


class SkillUse(NamedTuple):
    """A Skill was invoked. A call that the host refused is no use."""

    line: int
    name: str
    """The Skill's `command`, with `:` in place of any `/`. A name like a path is dropped."""
    by_user: bool = False
    via: Via = Via.CALL
    has_folder: bool = False
    """The host named a Skill's folder as it loaded it, so it is none of the host's own."""


class Action(StrEnum):
    """What a tool does, whatever its host calls it."""

    COMMAND = "command"
    READ = "read"
    EDIT = "edit"
    SKILL = "skill"
    OTHER = "other"


class ToolRun(NamedTuple):
    """A tool call with its result. Calls that were rejected, denied or cancelled are not runs."""

    line: int
    """The result's line."""
    call_line: int
    action: Action
    target: str
    """The command, the file or the Skill's name."""
    output: str
    """Shortened with `clip`."""
    failed: bool
    """The host reported an error. A pipe hides one, so `False` proves nothing."""
    tool: str = ""
    """The host's name for it."""


class Tokens(NamedTuple):
    """What a model read and wrote."""

    input: int = 0
    """Cache writes included, and cache reads not."""
    cached: int = 0
    """Cache reads."""
    output: int = 0

    @classmethod
    def total(cls, parts: "Iterable[Tokens | None]") -> "Tokens | None":
        """The sum of those that are known, and None if none is."""
        known = [part for part in parts if part is not None]
        return cls(*map(sum, zip(*known, strict=True))) if known else None


class Spent(NamedTuple):
    """The tokens of one request to the model. Of several with one id, the last counts."""

    line: int
    id: str
    tokens: Tokens


class Subagent(NamedTuple):
    """The agent started a subagent."""

    line: int
    id: str
    """That of its `SessionFile`."""
    name: str = ""
    """Which of the host's agents it is."""
    tokens: Tokens | None = None
    """They count only if its own transcript is gone."""


class Skipped(NamedTuple):
    """A line that could not be used."""

    line: int
    broken: bool
    """It does not parse or has the wrong shape. Otherwise its type is unknown."""


class LineInfo(NamedTuple):
    """What the host recorded about a line. Give one for each prompt, and for the last line."""

    line: int
    id: str = ""
    """The same in a copy of the session, so that the copy counts once."""
    time: str = ""
    """In ISO 8601."""
    version: str = ""
    """The host's."""


class Topic(StrEnum):
    """What the host says in a `HostNote`."""

    SKILL_TEXT = "skill_text"
    """The text is the instructions of the Skill that was just loaded."""
    ACTIVE_SKILL = "active_skill"
    """The text names the Skill that the agent now works for, or is empty for none."""
    UNKNOWN_SKILL = "unknown_skill"
    """The text names a Skill that was called and is not installed."""
    HOOK_CONTEXT = "hook_context"
    """The text is what a prompt hook told the model."""
    COMPACTION = "compaction"
    PARENT = "parent"
    """This is a subagent's transcript, and the text is the id of its session. Give it before the
    first `Directory`. The core takes none of a subagent's `UserWords` for the user's."""
    SKILL_LIST = "skill_list"
    """The text names Skills that the model was offered, one on each line."""
    SCRIPTED = "scripted"
    """A program sent the prompt at this line, and nobody typed it there."""
    QUESTION = "question"
    """The text is what the agent asked the user through a tool."""
    ANSWER = "answer"
    """The text is the user's reply to that, with the options that they picked."""


class HostNote(NamedTuple):
    """Something that the host did or knows. Scanners do not see it, and it is never quoted."""

    line: int
    topic: Topic
    text: str = ""


Activity = UserWords | Interruption | AgentText | SkillUse | ToolRun
Event = Activity | Directory | Skipped | LineInfo | HostNote | Spent | Subagent


class SessionFile(NamedTuple):
    """A transcript that may belong to a project."""

    id: str
    path: Path
    filed_here: bool = False
    """The host filed it under exactly this project, so it should have started there."""
    updated: float | None = None
    """When the session last changed, in seconds, if its file holds other sessions too."""
    depends_on: str = ""
    """A digest of whatever else decides its events. It is read again when this changes."""


class UnreadableError(Exception):
    """A reader cannot read the host's store now. The user is warned, and other hosts go on."""

    def __init__(self, path: Path, why: str) -> None:
        """`why` follows a colon, as in `it is locked`. It is shown, so it must quote no session."""
        super().__init__(f"Cannot read {path}: {why}.")


class TranscriptReader(Protocol):
    """Finds and parses the transcripts of one host.

    If they can be compressed, add `unpack(file)`, which takes and gives a seekable binary file.

    If subagents have files that `locate` does not list, add `subagents(file)`, which lists those
    of one `SessionFile`. Otherwise, begin a subagent's events with a note of the topic `PARENT`.

    If the host keeps many sessions in one database, give each a `SessionFile` with that path and
    its own `updated`, and add `lines(file)`. It takes that `SessionFile`, and yields the session's
    records in a fixed order, as bytes for `events`. The core still checks the file first. It
    reads a session again only when `updated` changes, so that must follow every change to it.
    `locate` and `lines` may raise `UnreadableError`. What `locate` gave until then is kept.
    """

    @property
    def name(self) -> str:
        """The host, such as `claude-code`. Unique among the installed readers."""

    def locate(self, project: Path) -> Iterable[SessionFile]:
        """List, without opening them, the sessions that may have started in or below `project`.

        Too many is fine: the core tests each file's first `Directory` before it reads on.
        For the sessions of all projects, `project` is `/`.
        """

    def events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Stream the events of a transcript, numbering its lines from 1.

        Give a `Directory` before any event that happened in it. Never raise on bad input.
        """


class Turn(NamedTuple):
    """A prompt and all that followed it, in line order. Its events are all an `Activity`.

    A very long turn comes in parts, and only the first part opens with the prompt.
    """

    events: Sequence[Event]
    before: Sequence[Event] = ()
    """The previous turn or part, for context. Empty at the start of a session."""
    episode: Sequence[Event] = ()
    """All since the request that the agent is working on, through any approvals, up to where
    `events` begin. Of a long episode, its last ten turns."""


class Kind(StrEnum):
    """The four kinds of evidence."""

    INTENDED_OUTCOME = "intended_outcome"
    """A request that states a task. A go-ahead or an answer is none."""
    FAILURE = "failure"
    CORRECTION = "correction"
    VERIFIED_SUCCESS = "verified_success"


class Cue(StrEnum):
    """What gave a signal away."""

    WORDING = "wording"
    REJECTION = "rejection"
    INTERRUPTION = "interruption"
    MID_TURN = "mid_turn"
    TOOL_ERROR = "tool_error"
    TEST_OUTPUT = "test_output"
    CONFIRMATION = "confirmation"
    DISCUSSION = "discussion"
    """A correction that debates the work in hand. It counts only for a Skill that it names."""


class ErrorClass(StrEnum):
    """All that is said about a failure, since tool output is never quoted."""

    TESTS_FAILED = "tests_failed"
    BUILD_FAILED = "build_failed"
    LINT_FAILED = "lint_failed"
    COMMAND_NOT_FOUND = "command_not_found"
    FILE_NOT_FOUND = "file_not_found"
    DEPENDENCY_MISSING = "dependency_missing"
    PERMISSION_DENIED = "permission_denied"
    BAD_USAGE = "bad_usage"
    TIMEOUT = "timeout"
    NETWORK = "network"
    CRASH = "crash"
    EDIT_FAILED = "edit_failed"
    SKILL_NOT_LOADED = "skill_not_loaded"
    UNQUOTED_PATTERN = "unquoted_pattern"
    SHELL_SYNTAX = "shell_syntax"
    INVALID_INPUT = "invalid_input"
    SETTING_MISSING = "setting_missing"
    NOT_FOUND_ON_SERVER = "not_found_on_server"
    RATE_LIMITED = "rate_limited"
    ALREADY_EXISTS = "already_exists"
    BLOCKED_BY_HOOK = "blocked_by_hook"
    BRANCH_NOT_PUSHED = "branch_not_pushed"
    BRANCH_BEHIND = "branch_behind"
    MERGE_CONFLICT = "merge_conflict"
    REPOSITORY_NOT_READY = "repository_not_ready"
    COMMAND_FAILED = "command_failed"
    TOOL_FAILED = "tool_failed"


Span = tuple[int, int]
"""Start and end offsets in the text of a `UserWords` event."""


class Signal(NamedTuple):
    """A scanner's finding. Give one for each failure: the core counts the repeats."""

    kind: Kind
    event: UserWords | ToolRun | Interruption
    """The very object from `Turn.events`."""
    cue: Cue = Cue.WORDING
    error: ErrorClass | None = None
    """For a failure."""
    favours: tuple[Span, ...] = ()
    """What a correction asks for: `pnpm` in "use pnpm, not npm"."""
    opposes: tuple[Span, ...] = ()
    """What it rules out: `npm`. Sessions conflict when one favours what another opposes."""
    related: Activity | None = None
    """Another event that it rests on, such as the earlier run that this one repeats."""
    scanner: str = ""
    """The core fills this in."""


class Scanner(Protocol):
    """Finds evidence in turns. It keeps no state, and is not told which Skill is examined.

    It may add `reads(text)`, which says whether it knows the language of the user's words.
    """

    @property
    def name(self) -> str:
        """Unique among the installed scanners."""

    def scan(self, turn: Turn) -> Iterable[Signal]:
        """The signals among `turn.events`."""


Record = dict[str, Any]
"""One line of a transcript, as its host wrote it."""

_SURROGATES = re.compile(
    rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..",
    re.IGNORECASE,
)


def json_events(
    lines: Iterable[bytes], parse: Callable[[int, Record], Iterable[Event]]
) -> Iterator[Event]:
    """Call `parse` with each JSON line and its number.

    A line that is not JSON, or whose shape trips `parse`, becomes a `Skipped` event.
    """
    for number, line in enumerate(lines, 1):
        try:
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError:
                if line.isspace():
                    continue
                record = orjson.loads(_mended(line))
            yield from parse(number, record)
        except (ValueError, LookupError, TypeError, AttributeError):
            yield Skipped(number, broken=True)


def _mended(line: bytes) -> bytes:
    # Hosts cut strings in the middle of an emoji, and orjson refuses the half that is left.
    return _SURROGATES.sub(lambda found: found[1] or rb"\ufffd", without_bom(line))


def string(value: object) -> str:
    """Insist that a field is text. Inside `json_events`, anything else skips the line."""
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value


def clip(output: str, target: str = "") -> str:
    """Keep both ends of a long output, so that memory stays bounded.

    Given a tool's `target`, a SKILL.md that it printed stays whole, as it tells the version.
    """
    if len(output) <= 2 * OUTPUT_EDGE or "SKILL.md" in target or WHOLE_OUTPUT.get():
        return output
    return f"{output[:OUTPUT_EDGE]}\n{output[-OUTPUT_EDGE:]}"
