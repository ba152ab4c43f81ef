"""The loop: show the evidence, edit a draft, show the change, ask, apply and install."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from agentkit import (
    Improvement,
    Plan,
    agentkit_home,
    apply_candidate,
    apply_kit,
    discard_candidate,
    find_host,
    improve_skill,
    start_draft,
)
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.output import out
from agentkit.sdk.text import plural
from agentkit_command_edit.terminal import (
    ask,
    coloured,
    editor,
    fills_the_screen,
    open_editor,
    say,
    show,
)

_VERDICTS = {"improved": "green", "inconclusive": "", "regressed": "red", "blocked": "red"}
_DRAFT_FAULTS = ("evolve.candidate_invalid", "evolve.candidate_refused")
_INSTALLED = {
    "install": "Installed",
    "update": "Updated",
    "remove": "Took out",
    "restore": "Restored",
}
_MOST_SHOWN = 10
_AGAIN = {"e": "edit again", "n": "not now"}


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
    the diff, the findings and the verdict. Nothing changes until you say yes. If you say no or
    quit, the draft is kept, and the same command goes on with it.
    """
    if out.json or out.no_interactive or not (sys.stdin.isatty() and out.stream.isatty()):
        remedy = "In a script, use `ak skills draft`, `improve --candidate` and `evolution apply`."
        raise AkError("validation_failed", "`ak skills edit` needs a terminal.", Exit.USAGE, remedy)
    improve = partial(
        improve_skill,
        skill,
        session or ["all"],
        project=project,
        all_projects=all_projects,
        kits_dir=kits_dir,
        runtime=runtime,
    )
    try:
        with out.progress("Reading sessions") as progress:
            found = improve(brief=True, progress=progress)  # the brief hides the held-out tasks
    except AkError as error:
        if error.code == "project.out_of_scope":
            error.remedy = "Run this in a project's folder, or add --all-projects."
        raise
    # The first line says whether the Skill was used.
    warnings = (each for each in found.warnings if each.code != "evidence.skill_not_used")
    found = replace(found, warnings=tuple(warnings))
    _show_evidence(found)
    draft = _draft_folder(found)
    if not draft.exists():
        start_draft(skill, draft, project=project, kits_dir=kits_dir, runtime=runtime)
    record = partial(improve, candidate=draft, cases=cases, dry_run=False)
    try:
        news = found.warnings or any(item.is_trouble for item in found.items)
        hidden = news and fills_the_screen(editor())
        go_on = not hidden or ask("Open your editor?", {"y": "yes", "n": "no"}, "y") == "y"
        plan = _revise(draft, found, record) if go_on else None
    except (KeyboardInterrupt, EOFError):
        say()
        _leave(draft, found)
        raise typer.Exit(Exit.FAILURE) from None
    except AkError:
        _leave(draft, found)
        raise
    if plan is None or plan.approval is None:
        return _leave(draft, found)
    out.interruption = AkError("cancelled", f"Cancelled. Your draft is in {_short(draft)}.")
    done = apply_candidate(plan.candidate_id, plan=plan.approval.plan_token, confirm=True)
    shutil.rmtree(draft)
    return _finish(done, found, runtime)


def _show_evidence(found: Improvement) -> None:
    scope = "all projects" if found.all_projects else f'project "{found.project.name}"'
    chosen = "all sessions" if found.all_sessions else "the sessions that you chose"
    uses = plural(sum(session.skill_uses for session in found.sessions), "use")
    say(f"{found.evidence.skill}: {uses} in {plural(len(found.sessions), 'session')}", "bold")
    say(f"Read: {chosen} of {scope}. Nothing leaves this machine.", "dim")
    say()
    troubles = [item for item in found.items if item.is_trouble]  # the most telling come first
    for item in troubles[:_MOST_SHOWN]:
        what = "missed" if item.kind == "intended_outcome" else item.kind
        where = item.citation.text(item.citation.session[:8])
        show(Text.assemble(f"  {what}  ", (where, "dim")))
        say(
            f'"{item.summary}"' if item.excerpt else item.summary,
            "bold" * bool(item.excerpt),
            "    ",
        )
    if troubles[_MOST_SHOWN:]:
        say(f"and {len(troubles) - _MOST_SHOWN} more, which `ak skills improve` lists", indent="  ")
    if troubles:
        say("To read what happened there: ak sessions show <session>:<lines>", "dim", "  ")
    else:
        say("No correction, failure or missed request.", indent="  ")
    say()
    if found.base and found.base.skill.fork and not found.base.prior:
        say(f"It is not yours to edit, so your version will be a fork, {found.base.skill.fork}.")
    for conflict in found.evidence.conflicts:
        say(conflict.summary, "yellow")
    for warning in found.warnings:
        say(warning.message, "yellow")


def _draft_folder(found: Improvement) -> Path:
    """One for each Skill and each version of it, so that a kept draft is never a stale one."""
    assert found.base
    skill, version = (
        hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
        for text in (f"{found.base.origin} {found.base.folder}", found.base.tree.digest)
    )
    name = re.sub(r"\W+", "-", found.base.skill.alias)[:60]
    draft = Path(agentkit_home(), "drafts", f"{name}-{skill}-{version}")
    for kept in sorted(draft.parent.glob(f"{name}-{skill}-*")):
        if kept == draft:
            say("Going on with your draft.")
        else:
            say(f"The Skill has changed since your draft in {_short(kept)}.", "yellow")
    if (others := len(found.base.tree.shareable) - 1) > 0:
        say(f"The draft also holds {plural(others, 'other file')}, beside SKILL.md.", "dim")
    return draft


def _revise(draft: Path, found: Improvement, record: Callable[[], Improvement]) -> Plan | None:
    """Edit and review until the user approves a plan, or stops."""
    while True:
        if status := open_editor(draft / "files/SKILL.md"):
            raise AkError("edit.editor_failed", f"Your editor ended with status {status}.")
        if _untouched(draft, found):
            return None
        try:
            proposal = record().proposal
        except AkError as error:
            if error.code not in _DRAFT_FAULTS:
                raise
            say(str(error), "red")
            answer = ask("Fix it?", _AGAIN, "e")
        else:
            assert proposal
            name, answer = proposal.candidate.candidate_id, "n"
            try:
                answer = _review(plan := apply_candidate(name))
            finally:
                if answer != "y" and proposal.status == "recorded":
                    discard_candidate(name)  # the draft is all that needs keeping
            if answer == "y":
                return plan
        if answer == "n":
            return None


def _review(plan: Plan) -> str:
    """Show a change, and ask what to do with it."""
    assert plan.evaluation and plan.approval
    for file in plan.diff:
        facts = f"+{file.lines_added} -{file.lines_removed}" if not file.binary else "binary"
        verb = {"add": "added, ", "delete": "deleted, "}.get(file.op, "")
        say(f"{file.path} ({verb}{facts}{f', mode {file.mode}' if file.mode else ''})", "bold")
        for lines in coloured(file.diff or ""):
            show(lines)
        say()
    checks = (*plan.evaluation.functional, *plan.evaluation.security)
    doubts = [f"{finding.path}: {finding.detail}" for finding in plan.findings]
    asked = (c.detail or c.id for c in checks if c.candidate == "review" != c.baseline)
    doubts += [text for text in asked if not any(f.detail in text for f in plan.findings)]
    for number, doubt in enumerate(doubts):
        if not number:
            say("To review", "bold yellow")
        say(doubt, "yellow", "  ")
    verdict = plan.evaluation.verdict
    say(f"Verdict: {verdict}", f"bold {_VERDICTS[verdict]}")
    for reason in plan.evaluation.reasons:
        say(reason, "dim" * (verdict == "inconclusive"), "  ")
    say()
    if plan.approval.refused:
        return ask("It cannot be applied. Fix it?", _AGAIN, "e")
    lands = {"in_place": _short(plan.overlay_dir), "fork": f"a fork, {plan.alias}"}
    say(f"It goes into {lands.get(plan.kind, f'your own version of {plan.alias}')}.")
    return ask("Apply it?", {"y": "yes", **_AGAIN}, "n")


def _untouched(draft: Path, found: Improvement) -> bool:
    """Whether a draft holds its copies as they were, and at most an editor's backups of them."""
    assert found.base
    entries = (path for path in draft.rglob("*[!~]") if not path.is_dir())
    now = {
        str(path.relative_to(draft)): path.is_file()
        and (path.read_bytes(), os.access(path, os.X_OK))
        for path in entries
        if path != draft / "origin.json"
    }
    copies = found.base.tree.shareable.items()
    return now == {f"files/{path}": (file.content, file.executable) for path, file in copies}


def _leave(draft: Path, found: Improvement) -> None:
    """Keep a draft that holds any work."""
    if _untouched(draft, found):
        shutil.rmtree(draft)
        return say("Nothing was changed.")
    say("Nothing was applied. Run the same command to go on with your draft:")
    return show(Text(f"  {_short(draft)}/files"))


def _finish(done: Plan, found: Improvement, runtime: str) -> None:
    """Install what went into a personal kit, and say how to undo it all."""
    name = done.candidate_id.removeprefix("sha256:")[:12]
    say(f"Applied {name} to {done.alias}.", "bold green")
    try:
        if done.next and found.base:
            with contextlib.chdir(found.base.where.cwd):
                _install(done, runtime)
    finally:
        undo = [f"ak skills evolution rollback {name}", *done.next]
        show(Text.assemble(("Undo: ", "bold"), " && ".join(undo)))


def _install(done: Plan, runtime: str) -> None:
    kit = partial(apply_kit, done.personal_kit.removeprefix("local/"), runtime=runtime)
    preview = kit(dry_run=True)
    # The kit may hold other changes that wait to be installed, which nobody has just read.
    if others := [f for f in preview.findings if not f.path.startswith(f"{done.alias}/")]:
        for finding in others:
            say(f"{finding.path}: {finding.detail}", "yellow", "  ")
        if ask("Your kit holds these too. Install it?", {"y": "yes", "n": "no"}, "n") == "n":
            return say(f"The host sees the change after: {done.next[0]}")
    installed = kit(plan=preview.plan_token).plan
    for target in installed.targets:
        if target.action != "none":
            say(f"{_INSTALLED[target.action]} {_short(target.folder)}")
    for warning in installed.warnings:
        say(warning.message, "yellow")
    if done.kind == "fork":
        say(f"Invoke it as {find_host(runtime).mark}{done.alias}. The original stays as it is.")
    return None


def _short(path: Path) -> str:
    home = Path.home()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)
