"""What the hook would have said on the user's own history, with today's Skills."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Annotated

import typer
from pydantic import BaseModel, Field
from pydantic.dataclasses import dataclass

from agentkit import Prompt, Reminder, load_redactor, read_prompts
from agentkit.sdk.output import Heading, Progress, out, table, width, wrap
from agentkit.sdk.text import one_line, plural

_MOST_SKILLS, _MOST_NOTES = 10, 5
_OPEN_INDEXES = 4


@dataclass(slots=True, kw_only=True)  # a long history has many, and a model is far larger
class ReplayedNote:
    citation: str
    """The prompt's place, as `ak sessions show` takes it."""
    prompt: str = Field(exclude=True, repr=False)
    """As it was typed, secrets and all; empty if the note is not among the `latest`."""
    note: str
    skills: list[str]
    used: list[str]
    """Those of the Skills that its turn used, or a later prompt invoked, with no note to go by."""


class Replay(BaseModel):
    sessions: int = 0
    prompts: int = 0
    characters: int = 0
    """The length of all the notes together."""
    notes: list[ReplayedNote] = []
    reach: list[str] = []
    """For each host, how much the hook can add in the project where that is most."""


class _Memory:
    """Stands in for the hook's log, so that a replay learns as the hook does and stores nothing."""

    def __init__(self) -> None:
        self.now = 0.0
        self.mentioned: set[str] = set()
        self.past: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)

    def came_up(self, skill: str) -> bool:
        return skill.lower() in self.mentioned

    def outcomes(self, skill: str) -> Iterator[tuple[float, bool]]:
        oldest = self.now - Reminder.MEMORY_SECONDS
        return ((score, used) for time, score, used in reversed(self.past[skill]) if time > oldest)


class _Reminders:
    """The hook for each host and folder. Few stay open, and none adds an index to the cache."""

    def __init__(self) -> None:
        self.at = lru_cache(_OPEN_INDEXES)(self._open)
        # The others start from this folder's index, which is the only one that is stored.
        self.here = Reminder()
        self._widest: dict[str, tuple[int, int, str]] = {}

    def _open(self, host: str, folder: str) -> Reminder:
        reminder = Reminder(host, folder, write_cache=False)
        reach = reminder.reach()
        found = reach.left_out, reach.skills, str(reach)
        self._widest[host] = max(found, self._widest.get(host, found))
        return reminder

    def reach(self) -> list[str]:
        return [words for *_, words in self._widest.values()] or [str(self.here.reach())]


def replay_hook(
    project: str | None = None, progress: Progress | None = None, latest: int | None = None
) -> Replay:
    """Put each past prompt to the hook, oldest first. `project` is a folder or registered name.

    With `latest`, only that many of the last notes keep their prompt, which may be a long paste.
    """
    reminders, memory, result = _Reminders(), _Memory(), Replay()
    history = read_prompts(project=project, progress=progress)
    for _, session in groupby(history, lambda prompt: prompt.session):
        prompts = list(session)
        result.sessions += 1
        result.prompts += len(prompts)
        for note in _notes(prompts, reminders.at(prompts[0].host, prompts[0].folder), memory):
            result.characters += len(note.note)
            result.notes.append(note)
            if latest is not None and len(result.notes) > latest:
                result.notes[-latest - 1].prompt = ""
    result.reach = reminders.reach()
    return result


def _notes(prompts: list[Prompt], reminder: Reminder, memory: _Memory) -> Iterator[ReplayedNote]:
    """The notes of one session."""
    memory.mentioned.clear()
    for number, prompt in enumerate(prompts):
        memory.now = prompt.time.timestamp()
        memory.mentioned.add(prompt.command.lower())
        note, scores = reminder.note("" if prompt.command else prompt.text, memory)
        if note:
            later = [*prompt.skills, *(each.command for each in prompts[number:])]
            used = [name for name in scores if name.lower() in map(str.lower, later)]
            for name, score in scores.items():
                memory.mentioned.add(name.lower())
                memory.past[name].append((memory.now, score, name in used))
            yield ReplayedNote(
                citation=f"{prompt.session}:{prompt.line}-{prompt.line}",
                prompt=prompt.text,
                note=sys.intern(note),  # most notes are repeats
                skills=list(scores),
                used=used,
            )
        if prompt.compacted:
            memory.mentioned.clear()


def replay(
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this project: a folder, or its name.")
    ] = None,
) -> None:
    """Show what the hook would have said on your own history, and what that would have cost."""
    with out.progress("Replaying sessions") as progress:
        replayed = replay_hook(project, progress, None if out.verbose else _MOST_NOTES)
    out.result("hook.replay", replayed.model_dump(), _report(replayed))


def _report(replay: Replay) -> Iterator[str]:
    """The cost first, then the Skills that would come up most, and the latest notes."""
    spoken = plural(len(replay.notes), "note")
    yield f"{spoken} on {plural(replay.prompts, 'prompt')} in {plural(replay.sessions, 'session')}."
    for words in replay.reach:
        yield from wrap(words)
    if not replay.notes:
        return
    mean = replay.characters / replay.prompts
    yield f"They would have added {mean:.0f} characters a prompt, about {mean / 4:.0f} tokens."
    named = Counter(name for each in replay.notes for name in each.skills)
    used = Counter(name for each in replay.notes for name in each.used)
    rows = named.most_common(None if out.verbose else _MOST_SKILLS)
    yield ""
    yield from table(
        ("Skill", "Notes", "Used anyway"), ((name, str(n), str(used[name])) for name, n in rows)
    )
    redactor = load_redactor()
    yield from ("", Heading("The latest prompts with a note, and its Skills"))
    for each in replay.notes if out.verbose else replay.notes[-_MOST_NOTES:]:
        yield one_line(f"> {redactor.redact(each.prompt).text}", width())
        yield f"  {', '.join(each.skills)}"
    more = "" if out.verbose else "--verbose shows all. "
    yield from ("", f"{more}To silence a Skill: ak hook mute <skill>")
