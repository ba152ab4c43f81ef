"""Kills and a full disk at every step that writes, and writers that race.

Faults come from an audit hook in a forked child, so they find each write that the product makes,
however it makes it.
"""

import errno
import gc
import itertools
import os
import signal
import sys
import time

import filelock
import pytest

from agentkit import (
    AkError,
    apply_candidate,
    apply_kit,
    evaluate_candidate,
    keep_draft,
    kit_status,
    list_candidates,
    propose_skill,
    roll_back,
)
from agentkit.features.improve.base import resolve_base
from agentkit.features.improve.proposals import propose_change
from agentkit.features.improve.store import state_path
from agentkit.features.improve.transaction import JOURNAL, LOCK
from agentkit.sdk.errors import Exit
from agentkit.sdk.output import out
from tests.evolution.scene import AFTER, EVIDENCE, Scene, approve, checkpoint, failure, snapshot

NEED_SPACE = ("open", "os.mkdir", "os.rename", "os.link")
WRITES = (*NEED_SPACE, "os.remove", "os.rmdir", "os.chmod")
NO_FAULT, CRASHED, CANCELLED, TOO_LATE = 100, 101, 102, 103
INTERRUPTS = []
SIGKILL = 9

pytestmark = pytest.mark.posix("the faults are made in a forked child")


def start(action):
    """Run an action in a child, whose exit status is that of the command."""
    if pid := os.fork():
        return pid
    gc.disable()  # a collection would copy every page of the parent
    status = CRASHED
    try:
        status = action() or 0
    except AkError as error:
        status = error.exit_code
    except KeyboardInterrupt:
        status = TOO_LATE if "too late" in out.interruption.message else CANCELLED
    finally:
        os._exit(status)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run_with_fault(action, step, fault):
    """`fault` strikes from the write numbered `step` on. NO_FAULT: there are not that many."""
    seen = 0
    events = NEED_SPACE if fault is full_disk else WRITES

    def hook(event, arguments):
        nonlocal seen
        reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in events and not reads and "cache" not in str(arguments[0]):
            seen += 1
            if seen >= step:
                fault()

    def child():
        out.interruption = AkError("cancelled", "Cancelled.")
        sys.addaudithook(hook)
        action()
        return NO_FAULT

    return wait(start(child))


def kill():
    os.kill(os.getpid(), SIGKILL)


def interrupt():
    """Once, as a user would. What the command then says is its exit status."""
    if not INTERRUPTS:
        INTERRUPTS.append(True)
        os.kill(os.getpid(), signal.SIGINT)


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def recording(scene):
    base, draft = resolve_base(scene.ref), scene.draft(scene.overhaul())
    return lambda: propose_change(base, draft, EVIDENCE, dry_run=False)


def drafting(scene):
    base = resolve_base(scene.ref)
    return lambda: keep_draft(base)


def creating(scene):
    files = {"SKILL.md": "---\nname: tag\ndescription: Tag.\n---\nTag.\n", "a/b.md": "More.\n"}
    name = propose_skill("tag", files).candidate.candidate_id
    token = apply_candidate(name).approval.plan_token
    return lambda: apply_candidate(name, plan=token, confirm=True)


def applying(scene):
    name = scene.record(scene.overhaul()).candidate_id
    token = apply_candidate(name).approval.plan_token
    return lambda: apply_candidate(name, plan=token, confirm=True)


def installing(scene):
    scene.apply(scene.overhaul())
    token = apply_kit("mine", dry_run=True).plan_token
    return lambda: apply_kit("mine", plan=token)


def rolling_back(scene):
    name = scene.apply(scene.overhaul())
    return lambda: roll_back(name)


def uninstalling(scene):
    name = scene.apply(scene.overhaul())
    scene.install()
    roll_back(name)
    return lambda: apply_kit("mine")


@pytest.fixture(autouse=True)
def _every_run_at_the_same_time(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1.8e9)


def state(ak):
    return snapshot(ak, state_path(LOCK))


COMMANDS = [("own", recording), ("own", applying), ("own", rolling_back), ("shared", installing)]
NEW_FOLDERS = [("own", drafting), ("own", creating)]
OTHER_LANDINGS = [("kit", applying), ("kit", rolling_back), ("shared", uninstalling)]


@pytest.mark.parametrize(
    ("kind", "prepare", "fault", "status"),
    [(*case, kill, -SIGKILL) for case in COMMANDS + NEW_FOLDERS + OTHER_LANDINGS]
    + [(*case, full_disk, 1) for case in COMMANDS + NEW_FOLDERS],
)
def test_the_next_command_finds_the_old_state_or_the_new(ak, kind, prepare, fault, status):
    action = prepare(Scene(ak, kind))
    restore, old = checkpoint(ak), state(ak)
    action()
    new, outcomes = state(ak), []
    for step in itertools.count(1):
        restore()
        ended = run_with_fault(action, step, fault)
        if ended == NO_FAULT:
            break
        assert list_candidates().unverified == ()
        found = state(ak)
        assert found in (old, new), f"step {step}"
        assert ended == status, f"step {step}"
        outcomes.append(found == new)
    assert len(outcomes) > 2 and not outcomes[0]
    assert outcomes[-1] or fault is full_disk  # removing files needs no space once committed


@pytest.mark.parametrize(("kind", "prepare"), COMMANDS[1:])
def test_ctrl_c_tells_the_truth_and_leaves_nothing_for_later(ak, kind, prepare):
    action = prepare(Scene(ak, kind))
    restore, old = checkpoint(ak), state(ak)
    action()
    new, endings = state(ak), set()
    for step in itertools.count(1):
        restore()
        if (ended := run_with_fault(action, step, interrupt)) == NO_FAULT:
            break
        assert state(ak) == {CANCELLED: old, TOO_LATE: new}[ended], f"step {step}"
        endings.add(ended)
    assert endings == {CANCELLED, TOO_LATE}


def test_the_command_says_that_ctrl_c_came_too_late(ak):
    scene = Scene(ak, "own")
    name = scene.record(scene.fix()).candidate_id
    ak.write(
        ak.folder / "site/sitecustomize.py",
        "import os, sys\n"
        "once = [0]\n"
        "sys.addaudithook(lambda event, args: event == 'os.rename' and str(args[1]).endswith('.md')"
        " and once and os.kill(os.getpid(), 2 + once.pop()))",
    )
    site = {"PYTHONPATH": str(ak.folder / "site")}
    run = ak("skills", "evolution", "apply", name, "--yes", env=site)
    assert (run.exit_code, "the change was applied" in run.stderr) == (1, True)
    assert AFTER in (scene.folder / "SKILL.md").read_text()


def test_a_change_that_a_later_command_finishes_is_announced(ak):
    kill_once_committed(applying(Scene(ak, "own")))
    assert "Finished the change" in ak("skills", "evolution", "list").stderr


def test_a_kill_during_recovery_is_recovered_too(ak):
    action = applying(Scene(ak, "own"))
    restore = checkpoint(ak)
    action()
    new = state(ak)
    restore()
    kill_once_committed(action)
    for step in itertools.count(1):
        if run_with_fault(list_candidates, step, kill) == NO_FAULT:
            break
    assert step > 2 and state(ak) == new


def kill_once_committed(action):
    assert run_with_fault(action, 1, lambda: state_path(JOURNAL).exists() and kill()) == -SIGKILL


def test_recovery_keeps_a_file_that_was_edited_after_the_kill(ak):
    scene = Scene(ak, "own")
    action = applying(scene)
    kill_once_committed(action)
    mine = ak.write(scene.folder / "SKILL.md", "mine\n")
    assert failure(list_candidates) == ("evolve.apply_conflict", 6)
    assert mine.read_text() == "mine\n"
    assert list_candidates().candidates[0].apply.state == "applied"
    assert not list(ak.folder.rglob(".ak-tmp.*"))


@pytest.mark.parametrize("limit", [100, 5000])
def test_a_write_that_is_cut_short_changes_nothing(ak, limit):
    import resource

    scene = Scene(ak, "own")
    name = scene.record({"files/long.md": "words\n" * 1000}).candidate_id
    old = state(ak)

    def child():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        approve(name)

    assert (wait(start(child)), state(ak)) == (1, old)


def until_free(action):
    while True:
        try:
            return action()
        except AkError as error:
            # A token goes stale when another writer changes the kit after the preview.
            if error.exit_code != Exit.BUSY and error.code != "evolve.approval_required":
                raise
            time.sleep(0.01)


def test_eight_racing_writers_lose_nothing(ak):
    scene = Scene(ak, "kit")
    names = [f"ak-task{n}" for n in range(8)]
    drafts = {name: scene.draft({"files/note.md": name}) for name in names}
    for name in names:
        ak.skill(name, f"Do {name}.", root="kits/tools/skills")

    def write(name):
        made = until_free(
            lambda: propose_change(resolve_base(name), drafts[name], EVIDENCE, dry_run=False)
        )
        until_free(lambda: approve(made.candidate.candidate_id))
        until_free(lambda: apply_kit("mine"))

    children = [start(lambda name=name: write(name)) for name in names]
    assert list(map(wait, children)) == [0] * 8
    assert [each.apply.state for each in list_candidates().candidates] == ["applied"] * 8
    assert [skill.alias for skill in kit_status().kits[0].skills] == names
    assert [
        (ak.project / ".claude/skills" / name / "note.md").read_text() for name in names
    ] == names


def test_a_held_lock_stops_every_writer_and_no_reader(ak):
    scene = Scene(ak, "kit")
    applied = scene.apply(scene.fix())
    name = scene.record({"files/a.md": "a"}).candidate_id
    busy = ("evolve.store_busy", 4)
    with filelock.FileLock(state_path(LOCK)):
        assert failure(scene.record, {"files/b.md": "b"}) == busy
        assert failure(approve, name) == busy
        assert failure(evaluate_candidate, name) == busy
        assert failure(apply_kit, "mine") == busy
        run = ak("skills", "evolution", "rollback", applied, "--json")
        assert (run.error["error_code"], run.exit_code) == busy
        assert len(list_candidates().candidates) == 2
        assert roll_back(applied, dry_run=True).status == "preview"
