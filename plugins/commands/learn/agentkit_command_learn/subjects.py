"""Which Skill is meant, and which of its uses a model may be shown."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentkit import (
    Base,
    Episode,
    Episodes,
    find_host,
    learning_policy,
    load_catalog,
    read_episodes,
    resolve_base,
)
from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.files import is_within
from agentkit.sdk.output import Progress
from agentkit.sdk.skills import Skill
from agentkit.sdk.text import plural, without_bom
from agentkit_command_learn.standing import open_lessons
from agentkit_command_learn.store import Notebook, read_notebooks

_NOT_INSTALLED = "evolve.base_unresolved"


@dataclass(frozen=True)
class Subject:
    """A Skill as it is now, with what was learned about it and the uses that are in scope."""

    base: Base
    notebook: Notebook
    uses: Sequence[Episode] = ()

    @property
    def name(self) -> str:
        return self.notebook.skill

    @property
    def unread(self) -> list[Episode]:
        return [use for use in self.uses if not self.notebook.has_read(use)]

    @cached_property
    def files(self) -> dict[str, str]:
        """Its text files, with plain line endings. A candidate gets each file's own back."""
        return {
            path: without_bom(file.text).replace("\r\n", "\n")
            for path, file in self.base.files.items()
            if file.text is not None
        }


def find_subject(name: str, runtime: str, folder: str) -> Subject:
    """The Skill that a name stands for in a folder, without its uses."""
    base = resolve_base(name, cwd=folder, runtime=runtime)
    project = str(base.project) if base.project else None
    blank = Notebook(skill=base.skill.alias, project=project, runtime=runtime, directory=folder)
    return Subject(base, blank.as_stored())


class Scope:
    """One host's episodes, in this project or in all, less those that a project keeps back."""

    def __init__(
        self,
        runtime: str = "claude-code",
        *,
        all_projects: bool = False,
        write_cache: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self.host = find_host(runtime)
        self.all_projects = all_projects
        self.here = os.getcwd()
        policy = learning_policy(self.here)
        if not policy.allowed:
            raise AkError("learn.forbidden", policy.why, Exit.REFUSED)
        try:
            self.history: Episodes = read_episodes(
                project=None if all_projects else self.here,
                write_cache=write_cache,
                progress=progress,
            )
        except AkError as error:
            if error.code == "project.out_of_scope":
                error.remedy = "Run this in a project's folder, or add --all-projects."
            raise
        self.warnings = list(self.history.warnings)
        self.episodes = list(self._permitted())

    def subject(self, name: str) -> Subject:
        """The Skill of that name here; or, among all projects, where it was used most."""
        try:
            return self._with_uses(name, self.here)
        except AkError as error:
            projects = Counter(use.project for use in self._named(name) if use.path)
            if not (self.all_projects and projects and error.code == _NOT_INSTALLED):
                raise
        return self._with_uses(name, projects.most_common(1)[0][0])

    def busiest(self, most: int) -> list[Subject]:
        """The Skills with the most unread uses. Those that cannot be changed are passed over."""
        notebooks, _ = read_notebooks()
        uses = [episode for episode in self.episodes if episode.skill and episode.path]
        unread = Counter(u.path for u in uses if not any(n.has_read(u) for n in notebooks))
        example = {use.path: use for use in uses}
        subjects: dict[Path, Subject] = {}
        for path, _count in unread.most_common():
            subject = self._reachable(str(example[path].skill), example[path].project)
            if subject and subject.unread:
                subjects.setdefault(subject.notebook.path, subject)
            if len(subjects) == most:
                break
        return list(subjects.values())

    def with_open_lessons(self) -> Iterator[Subject]:
        """The Skills whose lessons wait for the user's decision."""
        notebooks, _ = read_notebooks()
        for notebook in filter(open_lessons, notebooks):
            subject = self._reachable(notebook.skill, notebook.directory)
            if subject and subject.notebook.path == notebook.path:
                yield subject

    def _reachable(self, name: str, folder: str) -> Subject | None:
        """The Skill of that name here, or in `folder` if all projects are in scope."""
        try:
            return self._with_uses(name, folder if self.all_projects else self.here)
        except AkError as error:
            if error.code != _NOT_INSTALLED:
                self.warnings.append(Notice(error.code, f"Left out {name}. {error}"))
            return None

    def _with_uses(self, name: str, folder: str) -> Subject:
        subject = find_subject(name, self.host.name, folder)
        names = {subject.base.skill.alias, subject.base.skill.fork or subject.name}
        named = {use.id: use for each in names for use in self._named(each)}.values()
        # Another project may have a Skill of its own by the same name.
        if project := subject.notebook.project:
            uses = [use for use in named if is_within(project, use.project)]
        else:
            paths = {skill.path for skill in self._user_wide if skill.alias in names}
            uses = [use for use in named if use.path in paths]
        return Subject(subject.base, subject.notebook, uses)

    @cached_property
    def _user_wide(self) -> Sequence[Skill]:
        return load_catalog(Path.home(), runtime=self.host.name, as_host=True).skills

    def _named(self, name: str) -> list[Episode]:
        permitted = {episode.id for episode in self.episodes}
        return [use for use in self.history.of(name) if use.id in permitted]

    def _permitted(self) -> Iterator[Episode]:
        refusals: dict[tuple[str, ...], str] = {}
        kept_back: Counter[str] = Counter()
        for session in self.history.sessions:
            if session.host != self.host.name:
                continue
            folders = (session.directory, session.project, *session.visited)
            if folders not in refusals:
                refusals[folders] = _refusal(*folders)
            if refusals[folders]:
                kept_back[refusals[folders]] += 1
            else:
                yield from session.episodes
        for why, count in kept_back.items():
            self.warnings.append(
                Notice("learn.forbidden", f"Left out {plural(count, 'session')}. {why}")
            )


def _refusal(*folders: str) -> str:
    """Why no model may read the sessions of these folders. A broken config may hold a ban."""
    try:
        policy = learning_policy(*folders)
    except AkError as error:
        return error.message
    except ValueError:
        return "A folder in its transcript is no valid path."
    return "" if policy.allowed else policy.why
