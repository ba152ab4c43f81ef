"""The ways to run `ak skills learn` on installed Skills, each with what it prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentkit.sdk.errors import AkError, Exit, Notice
from agentkit.sdk.output import out
from agentkit.sdk.system import command_line
from agentkit.sdk.terminal import Terminal
from agentkit_command_learn.deciding import accept_lessons, dismiss_lessons, find_lessons
from agentkit_command_learn.display import show_open_lessons
from agentkit_command_learn.failures import failures_json, show_failures
from agentkit_command_learn.learning import (
    Study,
    answer_request,
    ask_host,
    plan_studies,
    write_request,
)
from agentkit_command_learn.report import run_json, show_summary
from agentkit_command_learn.review import review_lessons
from agentkit_command_learn.sending import Asker, ModelRequest
from agentkit_command_learn.standing import open_lessons
from agentkit_command_learn.subjects import Scope

KIND = "skills.learn"
_CONTENTS = "the Skill's text, and what was said and run from each use to a few turns after it"


class Options(NamedTuple):
    skill: str | None
    all_projects: bool
    runtime: str
    host: str | None
    model: str
    max_tokens: int
    timeout: int
    reread: bool

    def read_scope(self, write_cache: bool = True) -> Scope:
        with out.progress("Reading sessions") as progress:
            return Scope(
                self.runtime,
                all_projects=self.all_projects,
                write_cache=write_cache,
                progress=progress,
            )

    def plan(self, scope: Scope) -> list[Study]:
        return plan_studies(scope, self.skill, self.max_tokens, self.reread)

    def named_skill(self, option: str) -> str:
        if not self.skill:
            remedy = "`ak skills learn --dry-run` shows those with the most unread uses."
            raise AkError("validation_failed", f"{option} needs a Skill.", Exit.USAGE, remedy)
        return self.skill

    def command(self, *words: str) -> str:
        """`ak skills learn` with these options, for the same Skill and sessions."""
        scope = ["--all-projects"] if self.all_projects else []
        runtime = [] if self.runtime == "claude-code" else ["--runtime", self.runtime]
        options = [*words, *scope, *runtime]
        if self.skill and self.skill.startswith("-"):
            return command_line(["ak", "skills", "learn", *options, "--", self.skill])
        return command_line(["ak", "skills", "learn", *filter(None, [self.skill]), *options])

    def wider(self) -> str:
        """Where else to look for uses."""
        if self.all_projects:
            return f"Only the sessions of {self.runtime} were read; --runtime names another host."
        return (
            f"Only this project's sessions of {self.runtime} were read; --all-projects reads "
            "all, and --runtime names another host."
        )


def ask(options: Options) -> None:
    """Get consent, ask the host, and go through the lessons."""
    scope = options.read_scope()
    studies = options.plan(scope)
    if requests := [study.request for study in studies if study.request]:
        waiting = any(open_lessons(study.subject.notebook) for study in studies)
        if asker := consented(options, scope, requests, _CONTENTS, "use", waiting=waiting):
            with out.progress(f"Waiting for {asker.host.title}. Seconds:") as seconds:
                studies = ask_host(studies, asker, seconds)
    errors = [study.error for study in studies if study.error]
    if errors and len(errors) == len(requests):
        raise errors[0]
    scope.warnings += [Notice(error.code, error.message) for error in errors]
    _conclude(options, scope, studies)
    if errors:
        raise SystemExit(Exit.FAILURE)


def consented(
    options: Options,
    scope: Scope,
    requests: Sequence[ModelRequest],
    contents: str,
    noun: str,
    *,
    waiting: bool,
) -> Asker | None:
    """Whom to ask, once the user has agreed.

    A refusal or a missing host is an error, unless an earlier answer is `waiting` for review.
    """
    try:
        asker = Asker(options.host or options.runtime, options.model, options.timeout)
        if not asker.confirm(asker.consent_lines(requests, contents, noun)):
            raise AkError("cancelled", "Nothing was sent.")
    except AkError as error:
        if not (waiting and Terminal.is_available()):
            raise
        scope.warnings.append(Notice(error.code, error.message))
        return None
    return asker


def take(options: Options, answer: str) -> None:
    """`--answer`."""
    skill = options.named_skill("--answer")
    scope = options.read_scope()
    _conclude(options, scope, [answer_request(scope, skill, answer)])


def write(options: Options, file: Path) -> None:
    """`--request`."""
    options.named_skill("--request")
    scope = options.read_scope()
    (study,) = options.plan(scope)
    out.warn(*scope.warnings)
    if not study.request:
        message = f"{study.subject.name} has no unread use, so no request was written."
        remedy = "--reread takes those that were read." if study.subject.uses else options.wider()
        raise AkError("learn.nothing_to_read", message, Exit.NOT_FOUND, remedy)
    write_request(study.subject, study.request, file)
    lines = [
        study.request.summary(),
        f"Wrote the request to {file}. Nothing was sent. Save a model's answer to it, and run:",
        f"  {options.command('--answer', 'answer.json')}",
    ]
    out.result(KIND, run_json([study], scope.warnings) | study.request.to_json(), lines)


def preview(options: Options) -> None:
    """`--dry-run`."""
    scope = options.read_scope(write_cache=False)
    studies = options.plan(scope)
    if out.json:
        failures = [each for study in studies for each in failures_json(scope, study.subject)]
        out.envelope(KIND, run_json(studies, scope.warnings) | {"failures": failures})
        return
    terminal = Terminal()
    out.warn(*scope.warnings)
    for study in studies:
        show_summary(terminal, [study])
        if study.request:
            terminal.say(f"Would send {study.request.contents()}.")
        show_failures(terminal, scope, study.subject)
        show_open_lessons(terminal, study.subject)
        terminal.say()
    _say_if_empty(terminal, options, studies)
    terminal.say("No model was asked.")


def decide(accept: Sequence[str], dismiss: Sequence[str]) -> None:
    """`--accept` and `--dismiss`."""
    find_lessons([*accept, *dismiss])  # a wrong id stops all, before anything is stored
    candidate = accept_lessons(accept) if accept else None
    dismissed = dismiss_lessons(dismiss)
    lines = [f"Dismissed: {lesson.lesson}" for lesson in dismissed]
    document: dict[str, object] = {"dismissed": [lesson.id for lesson in dismissed]}
    if candidate:
        apply = f"ak skills evolution apply {candidate.short_id}"
        lines += [
            f"Recorded candidate {candidate.short_id}. {candidate.skill.alias} is not changed yet.",
            f"To read its diff and findings, and apply it: {apply}",
        ]
        document["candidate"] = candidate.model_dump(mode="json", exclude_none=True)
        document["next"] = [apply]
    out.result(KIND, document, lines)


def _conclude(options: Options, scope: Scope, studies: Sequence[Study]) -> None:
    """Report, and then review the open lessons, or say how to."""
    if out.json:
        out.envelope(KIND, run_json(studies, scope.warnings))
        return
    terminal = Terminal()
    out.warn(*scope.warnings)
    show_summary(terminal, studies)
    _say_if_empty(terminal, options, studies)
    subjects = [study.subject for study in studies if open_lessons(study.subject.notebook)]
    for subject in subjects:
        if Terminal.is_available():
            review_lessons(subject, terminal)
        else:
            show_open_lessons(terminal, subject)
    if subjects and not Terminal.is_available():
        terminal.say()
        terminal.say("To decide on each: ak skills learn --accept ID, or --dismiss ID")


def _say_if_empty(terminal: Terminal, options: Options, studies: Sequence[Study]) -> None:
    if not studies:
        terminal.say("No Skill that can be changed has an unread use.")
    if not any(study.subject.uses for study in studies):
        terminal.say(options.wider())
