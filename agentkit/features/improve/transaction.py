"""The lifecycle lock, and the transaction through which every file is written.

A transaction notes its steps in a journal, and stages each new file beside its target. That
takes all the space that it will need and changes nothing. Renaming the journal commits it; the
staged files are then renamed into place. After a crash, the next command discards a journal
that was not committed and finishes one that was.
"""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentkit.core.files import shorten
from agentkit.core.records import JsonModel
from agentkit.features.improve.store import load, real_home, seal, state_path
from agentkit.features.improve.writes import Write, conflict, fingerprint, look, missing_folders
from agentkit.sdk import system
from agentkit.sdk.errors import AkError, Exit
from agentkit.sdk.files import STAGING_PREFIX, locked, write_new
from agentkit.sdk.output import out
from agentkit.sdk.skills import SKILL_FILE

LOCK, STAGING, JOURNAL = "lifecycle.lock", "journal.staging", "journal.json"
# A writer holds its journal for milliseconds, so a reader loses little by waiting for it.
READER_PATIENCE_SECONDS = 5
_COMMITTED = "The change is committed: the next ak skills evolution command finishes it."


class JournalStep(JsonModel):
    path: Path
    before: str
    after: str
    staged: Path | None = None


class Journal(JsonModel):
    format: Literal["agentkit.journal/v1"] = Field("agentkit.journal/v1", alias="schema")
    steps: tuple[JournalStep, ...]
    new_folders: tuple[Path, ...]
    prune: tuple[Path, ...]


def exclusive(*, writing: bool = True) -> AbstractContextManager[None]:
    """Be the only writer, or fail at once. A preview takes no lock, since that is a write."""
    if writing:
        return _locked(patience=0)
    settle()
    return nullcontext()


def settle() -> None:
    """Before reading: see to it that no transaction is half done. Writes nothing otherwise."""
    if in_progress():
        with _locked(READER_PATIENCE_SECONDS):
            pass


def in_progress() -> bool:
    return state_path(STAGING).exists() or state_path(JOURNAL).exists()


@contextmanager
def _locked(patience: float) -> Iterator[None]:
    message = "Another ak command holds the kit lifecycle lock."
    remedy = "Run the command again when it has finished."
    busy = AkError("evolve.store_busy", message, Exit.BUSY, remedy)
    with ExitStack() as held:
        with _reporting("Nothing was changed."):
            _make_folders(missing_folders([state_path(LOCK)]))
            held.enter_context(locked(state_path(LOCK), patience, busy))
        _recover()
        yield


def commit(
    writes: Sequence[Write], prune: Iterable[Path] = (), done: str = "its files were written"
) -> None:
    """Make all the writes or none, then remove those `prune` folders that are empty.

    The caller holds the lock. A Ctrl-C that comes after the commit is raised once it is finished,
    and then tells the user what was `done`.
    """
    writes = sorted(writes, key=_order)
    journal = Journal(
        steps=tuple(map(_step, writes)),
        new_folders=missing_folders(write.path for write in writes if write.after),
        prune=tuple(prune),
    )
    staged = False
    try:
        with _reporting("Nothing was changed."):
            _stage(journal, writes)
            staged = True
            system.replace(state_path(STAGING), state_path(JOURNAL))
        _finish(journal, done)
    except BaseException as error:
        if not staged or state_path(STAGING).exists():
            _discard(journal)
        elif isinstance(error, KeyboardInterrupt):
            out.interruption = AkError("interrupted", f"Interrupted. {_COMMITTED}")
            _finish(journal, done)
        raise


def _order(write: Write) -> int:
    """The host finds a Skill by its SKILL.md, so that is written last and removed first."""
    if write.path.name != SKILL_FILE:
        return 0
    return 1 if write.after else -1


def _step(write: Write) -> JournalStep:
    staged = write.path.with_name(STAGING_PREFIX + secrets.token_hex(8)) if write.after else None
    before, after = fingerprint(write.before), fingerprint(write.after)
    return JournalStep(path=write.path, before=before, after=after, staged=staged)


def _stage(journal: Journal, writes: Sequence[Write]) -> None:
    write_new(state_path(STAGING), seal(journal), 0o600)
    _make_folders(journal.new_folders)
    for step, write in zip(journal.steps, writes, strict=True):
        if step.staged and write.after:
            write_new(step.staged, write.after.content, write.after.permissions)
            if write.before and not system.HAS_MODE_BITS:
                system.copy_access(step.path, step.staged)
        elif not os.access(step.path.parent, os.W_OK):  # found now, it cannot block the finish
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(step.path))
    _sync_folders([*journal.new_folders, *(step.path for step in journal.steps)])
    for step in journal.steps:
        if fingerprint(look(step.path)) != step.before:
            raise conflict(step.path, "was edited while ak was working")
        if step.before != fingerprint(None):
            system.require_closed(step.path)


def _discard(journal: Journal) -> None:
    for step in journal.steps:
        if step.staged and os.path.lexists(step.staged):
            step.staged.unlink()
    _remove_if_empty(journal.new_folders)
    state_path(STAGING).unlink(missing_ok=True)


def _finish(journal: Journal, done: str = "") -> None:
    with _reporting(_COMMITTED):
        _sync_folders([state_path(JOURNAL)])
        edited = [shorten(step.path) for step in journal.steps if not _take(step)]
        _sync_folders(step.path for step in journal.steps)
        _remove_if_empty(journal.prune)
        state_path(JOURNAL).unlink(missing_ok=True)
        if done:
            out.interruption = AkError("interrupted", f"Interrupted too late: {done}.")
    if edited:
        raise AkError(
            "evolve.apply_conflict",
            f"A change was finished except for {', '.join(edited)}: edited meanwhile, and kept.",
            exit_code=Exit.CONFLICT,
            remedy="Check the content, then run the command again.",
        )


def _take(step: JournalStep) -> bool:
    """Take a step that may have been taken already. False: someone else has been there."""
    try:
        found = fingerprint(look(step.path))
    except AkError:
        found = None
    if step.staged is None:
        if found == step.before:
            step.path.unlink()
            return True
    elif os.path.lexists(step.staged):
        if found == step.before:
            system.replace(step.staged, step.path)
            return True
        step.staged.unlink()
    return found == step.after


def _recover() -> None:
    if state_path(JOURNAL).exists():
        import logging  # without a handler it writes to stderr

        _finish(load(state_path(JOURNAL), Journal))
        logging.getLogger("agentkit").warning("Finished the change of an interrupted ak command.")
    elif state_path(STAGING).exists():
        try:
            journal = load(state_path(STAGING), Journal)
        except AkError:  # cut short while it was written, which is before anything is staged
            journal = Journal(steps=(), new_folders=(), prune=())
        with _reporting("An interrupted change could not be cleared away."):
            _discard(journal)


def _make_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        folder.mkdir(0o700 if folder.is_relative_to(real_home()) else 0o777, exist_ok=True)


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _sync_folders(entries: Iterable[Path]) -> None:
    """Make new names and renames outlast a power cut."""
    for folder in sorted({entry.parent for entry in entries}):
        with suppress(FileNotFoundError, NotADirectoryError):
            system.sync_folder(folder)


@contextmanager
def _reporting(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" in {shorten(Path(error.filename).parent)}" if error.filename else ""
        message = f"Cannot write{where}: {error.strerror}. {outcome}"
        raise AkError("store.write_failed", message) from error
