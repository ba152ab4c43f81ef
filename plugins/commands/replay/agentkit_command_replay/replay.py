"""What the hook would have said on the user's own history, with today's Skills."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Annotated

import typer
from pydantic import BaseModel, Field

from agentkit import Reminder, load_redactor, read_prompts
from agentkit.sdk.output import Heading, Progress, out, table, width
from agentkit.sdk.text import one_line, plural

_MOST_SKILLS, _MOST_NOTES = 10, 5


class ReplayedNote(BaseModel, frozen=True):
    citation: str
    """The prompt's place, as `ak sessions show` takes it."""
    prompt: str = Field(exclude=True, repr=False)
    """As it was typed, secrets and all."""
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


def replay_hook(project: str | None = None, progress: Progress | None = None) -> Replay:
    """Put each past prompt to the hook, oldest first. `project` is a folder or registered name."""
    reminder_for, memory, result = cache(Reminder), _Memory(), Replay()
    history = read_prompts(project=project, progress=progress)
    for _, session in groupby(history, lambda prompt: prompt.session):
        prompts, memory.mentioned = list(session), set()
        result.sessions += 1
        result.prompts += len(prompts)
        # A project that has gone leaves the user's own Skills.
        folder = prompts[0].directory if os.path.isdir(prompts[0].directory) else os.sep
        reminder = reminder_for(prompts[0].host, folder)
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
                place = f"{prompt.session}:{prompt.line}-{prompt.line}"
                result.characters += len(note)
                result.notes.append(
                    ReplayedNote(
                        citation=place, prompt=prompt.text, note=note, skills=[*scores], used=used
                    )
                )
            if prompt.compacted:
                memory.mentioned.clear()
    return result


def replay(
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this project: a folder, or its name.")
    ] = None,
) -> None:
    """Show what the hook would have said on your own history, and what that would have cost."""
    with out.progress("Replaying sessions") as progress:
        replayed = replay_hook(project, progress)
    out.result("hook.replay", replayed.model_dump(), _report(replayed))


def _report(replay: Replay) -> Iterator[str]:
    """The cost first, then the Skills that would come up most, and the latest notes."""
    spoken = plural(len(replay.notes), "note")
    yield f"{spoken} on {plural(replay.prompts, 'prompt')} in {plural(replay.sessions, 'session')}."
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
