"""The loop: show the evidence, edit a draft, show the change, ask, apply and install."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from agentkit import (
    Base,
    Improvement,
    KeptDraft,
    discard_candidate,
    get_candidate,
    improve_skill,
    keep_draft,
    propose_change,
    review_candidate,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.terminal import Terminal
from agentkit.sdk.text import plural
from agentkit_command_edit.evidence import show_evidence

_DRAFT_FAULTS = ("evolve.candidate_invalid", "evolve.candidate_refused")


def edit(
    skill: Annotated[str, typer.Argument(help="The Skill or command to change.")],
    session: Annotated[
        list[str] | None,
        typer.Option(metavar="all|latest|ID", help="The sessions to learn from. Default: all."),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="A registered project, instead of this one.")
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Learn from every project's sessions.")
    ] = False,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own routing tasks (JSON Lines).")
    ] = None,
    kits_dir: Annotated[str | None, typer.Option(metavar="DIR", help="Where kits are.")] = None,
    runtime: Annotated[
        str, typer.Option(metavar="HOST", help="The host whose Skill it is.")
    ] = "claude-code",
) -> None:
    """Change a Skill in your editor, with the evidence in view.

    It shows what your sessions say about the Skill, opens $VISUAL or $EDITOR on a draft, and shows
    the diff, the findings and the verdict. Nothing changes until you say yes. The draft is always
    kept, and the same command goes on with it.
    """
    if not Terminal.is_available():
        remedy = "In a script, use `ak skills draft`, `improve --candidate` and `evolution apply`."
        raise AkError("validation_failed", "`ak skills edit` needs a terminal.", Exit.USAGE, remedy)
    try:
        with out.progress("Reading sessions") as progress:
            found = improve_skill(
                skill,
                session or ["all"],
                project=project,
                all_projects=all_projects,
                brief=True,  # which hides the held-out tasks
                kits_dir=kits_dir,
                progress=progress,
                runtime=runtime,
            )
            failures = found.failures()
    except AkError as error:
        if error.code == "project.out_of_scope":
            error.remedy = "Run this in a project's folder, or add --all-projects."
        raise
    assert found.base, "there is no brief without one"
    terminal = Terminal()
    needs_reading = show_evidence(found, failures, terminal)
    editing = _Editing(found, found.base, keep_draft(found.base), cases, terminal)
    editing.run(ask_first=needs_reading and terminal.editor_fills_the_screen)


@dataclass(frozen=True)
class _Editing:
    """One run of the command, on one draft."""

    found: Improvement
    base: Base
    draft: KeptDraft
    cases: Path | None
    terminal: Terminal

    def run(self, *, ask_first: bool) -> None:
        """Edit and review in turn, until the user applies the change or stops."""
        self._introduce_the_draft()
        outcome = "edit"
        try:
            if ask_first:
                answer = self.terminal.ask("Open your editor?", {"y": "yes", "n": "no"}, "y")
                outcome = "edit" if answer == "y" else "declined"
            while outcome in ("edit", "outdated"):
                if outcome == "edit":
                    self.terminal.edit(self.draft.folder / "files" / "SKILL.md")
                else:
                    self.terminal.say("You saved the draft again. It now makes this change:")
                outcome = self._offer() if self.draft.has_work() else "declined"
        except KeyboardInterrupt:
            self.terminal.say()
            raise typer.Exit(Exit.FAILURE) from None
        finally:
            if outcome != "applied":
                self._say_how_to_go_on()

    def _introduce_the_draft(self) -> None:
        say = self.terminal.say
        if self.base.skill.fork and not self.base.prior:
            say(f"It is not yours to edit, so your version will be a copy, {self.base.skill.fork}.")
        for folder in self.draft.outdated:
            say(f"The Skill has changed since your draft in {_short(folder)}.", "yellow")
        if self.draft.has_work():
            say("Going on with your draft.")
        if others := len(self.base.files) - 1:
            say(f"The draft also holds {plural(others, 'other file')}, beside SKILL.md.", "dim")

    def _offer(self) -> str:
        """Make a candidate of the draft as it is now, and return the outcome of its review."""
        try:
            saved = self.draft.read()
            base = self.base.reread()  # the editor may have been open for long
            proposal = propose_change(
                base, self.draft.folder, self.found.evidence, cases=self.cases
            )
        except AkError as error:
            if error.code not in _DRAFT_FAULTS:
                raise
            self.terminal.say(str(error), "red")
            answer = self.terminal.ask("Fix it?", {"e": "edit again", "n": "not now"}, "e")
            return "edit" if answer == "e" else "declined"
        name = proposal.candidate.candidate_id
        try:
            return review_candidate(
                name, self.terminal, can_edit=True, is_current=lambda: self.draft.read() == saved
            )
        finally:
            # An error may come after the apply, so the record is asked what happened.
            state = get_candidate(name).apply.state
            if state == "applied":
                self.draft.mark_applied(saved)
            elif state == "not_applied" and proposal.status == "recorded":
                discard_candidate(name)  # the draft is all that needs keeping

    def _say_how_to_go_on(self) -> None:
        if self.draft.has_work():
            self.terminal.say("Nothing was applied. Run the same command to go on with your draft:")
        else:
            self.terminal.say(
                "The draft holds no new change. If your editor is still open, save it there "
                "and run the same command."
            )
        self.terminal.line(f"  {_short(self.draft.folder / 'files')}")


def _short(path: Path) -> str:
    home = Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)
