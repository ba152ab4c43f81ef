"""`ak skills edit`, on a real terminal."""

import pexpect
import pytest

from agentkit import list_candidates
from agentkit.testing.transcripts import Transcript

TO_PNPM = "perl -pi -e 's/Run npm/Run pnpm/'"
QUESTION = r"\[\w(/\w)+\] "


@pytest.fixture
def text(ak):
    session = Transcript(ak.project, "22222222-0000-4000-8000-000000000000")
    session.prompt("get the branch ready").skill("checks").reject("no, use pnpm instead of npm")
    session.save(ak.claude_home)
    return ak.skill("checks", "Run the tests.", "Run npm test.\n") / "SKILL.md"


def start(ak, editor, *arguments, **env):
    words = ["skills", "edit", *(arguments or ["checks"])]
    env = ak.env | {"EDITOR": editor, "TERM": "xterm", **env}
    return pexpect.spawn(
        ak.command[0], words, env=env, cwd=ak.project, encoding="utf-8", timeout=40
    )


def answer(terminal, keys):
    """Answer the next question, and return what was shown before it."""
    terminal.expect(QUESTION)
    terminal.send(keys)
    return terminal.before


def drafts(ak):
    return sorted(ak.agentkit_home.glob("drafts/*/files/SKILL.md"))


def append(file, line):
    with file.open("a") as opened:
        opened.write(line)


def finish(terminal, status=0):
    rest = terminal.read()
    terminal.close()
    assert terminal.exitstatus == status and "Traceback" not in rest, rest
    return rest


def test_yes_applies_the_change_and_the_printed_undo_takes_it_back(ak, text):
    shown = answer(terminal := start(ak, TO_PNPM), "y\n")
    assert shown.count("\n") < 24
    assert shown.index("use pnpm instead of npm") < shown.index("+Run ") < shown.index("Verdict")
    assert "\x1b[7;32mpnpm\x1b[0m" in shown
    undo = finish(terminal).split("ak skills")[-1].split()
    assert "Run pnpm" in text.read_text()
    assert ak("skills", *undo).exit_code == 0
    assert "Run npm" in text.read_text()
    assert "draft in" not in finish(start(ak, "true"))  # what was undone is not offered again


@pytest.mark.parametrize(("keys", "status"), [("n\n", 0), ("\n", 0), ("\x03", 1), ("\x04", 1)])
def test_refusing_or_quitting_keeps_the_draft_for_the_next_run(ak, text, keys, status):
    answer(terminal := start(ak, TO_PNPM), keys)
    assert "Nothing was applied" in finish(terminal, status)
    assert "pnpm" not in text.read_text() and list_candidates().candidates == ()
    terminal = start(ak, "true")
    assert "Going on with your draft" in answer(terminal, "y\n")
    finish(terminal)
    assert "Run pnpm" in text.read_text()


def test_a_draft_that_an_earlier_release_named_by_its_version_is_resumed(ak, text):
    answer(terminal := start(ak, TO_PNPM), "n\n")
    finish(terminal)
    folder = drafts(ak)[0].parents[1]
    folder.rename(folder.with_name(folder.name.removesuffix("1") + "9fa3c0"))
    answer(terminal := start(ak, "true"), "y\n")
    finish(terminal)
    assert "Run pnpm" in text.read_text()


def test_a_kept_draft_does_not_undo_a_later_edit(ak, text):
    answer(terminal := start(ak, TO_PNPM), "n\n")
    finish(terminal)
    text.write_text(text.read_text() + "Later.\n")
    terminal = start(ak, TO_PNPM)
    assert "has changed since your draft" in answer(terminal, "y\n")
    finish(terminal)
    assert text.read_text().endswith("Run pnpm test.\nLater.\n")


@pytest.mark.parametrize(("editor", "status"), [("true", 0), ("false", 1), ("no-such-program", 1)])
def test_an_editor_that_returns_at_once_can_still_save(ak, text, editor, status):
    assert "same command" in finish(start(ak, editor), status)
    (draft,) = drafts(ak)
    append(draft, "Saved later.\n")
    answer(terminal := start(ak, "true"), "y\n")
    finish(terminal)
    assert text.read_text().endswith("Saved later.\n")


@pytest.mark.parametrize("file", ["SKILL.md", "notes.md"])
def test_what_is_saved_while_the_question_waits_is_shown_before_it_is_applied(ak, text, file):
    terminal = start(ak, TO_PNPM)
    terminal.expect(QUESTION)
    append(drafts(ak)[0].with_name(file), "Second thoughts.\n")
    terminal.send("y\n")
    terminal.expect(QUESTION)
    assert "Second thoughts" in terminal.before and "pnpm" not in text.read_text()
    terminal.send("y\n")
    finish(terminal)
    assert text.with_name(file).read_text().endswith("Second thoughts.\n")
    assert [each.apply.state for each in list_candidates().candidates] == ["applied"]


def test_a_second_run_that_quits_leaves_the_first_its_draft(ak, text):
    first = start(ak, f"sh {ak.write('slow.sh', f'echo open; read key; {TO_PNPM} $1')}")
    first.expect("open")
    finish(start(ak, "true"))
    first.send("\n")
    answer(first, "y\n")
    finish(first)
    assert "Run pnpm" in text.read_text()


def test_what_is_saved_after_the_apply_is_the_next_change(ak, text):
    answer(terminal := start(ak, TO_PNPM), "y\n")
    finish(terminal)
    append(drafts(ak)[0], "Afterthought.\n")
    answer(terminal := start(ak, "true"), "y\n")
    finish(terminal)
    assert text.read_text().endswith("Run pnpm test.\nAfterthought.\n")
    assert len(drafts(ak)) == 1


@pytest.mark.parametrize("then", ["true", f'{TO_PNPM} "$1"'])
def test_files_that_no_change_takes_in_stay_in_the_draft(ak, text, then):
    script = ak.write("notes.sh", f'echo mine > "$1~"; echo mine > "$1.bak"; {then}')
    terminal = start(ak, f"sh {script}")
    if then != "true":
        answer(terminal, "y\n")
    finish(terminal)
    assert len(list(drafts(ak)[0].parent.iterdir())) == 3


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("s/Run npm/ghp" + "_" + "a1B2c3D4e5F6" * 3 + "/", "secret"),
        ("s/^description.*//", "blocked"),
    ],
)
def test_a_draft_that_cannot_be_applied_is_opened_again(ak, text, mistake, said):
    right = ak.write("right.md", text.read_text() + "More.\n")
    script = f"if [ -e once ]; then cp {right} $1; else touch once; perl -pi -e '{mistake}' $1; fi"
    terminal = start(ak, f"sh {ak.write('fix.sh', script)}")
    assert said in answer(terminal, "y\n")  # yes is no answer here
    answer(terminal, "\n")
    answer(terminal, "y\n")
    finish(terminal)
    assert text.read_text().endswith("More.\n")
    assert [each.apply.state for each in list_candidates().candidates] == ["applied"]


def test_a_kits_skill_is_installed_too_with_no_history(ak):
    ak.write("kits/team/kit.yaml", "name: team\n")
    ak.skill("deploy", "Deploy.", "Run npm \x1b[2Jtest.\n", root="kits/team/skills")
    terminal = start(ak, TO_PNPM, "deploy", NO_COLOR="1")
    shown = answer(terminal, "y\n")
    assert "\x1b[2J" not in shown and "32m" not in shown
    assert "&& ak skills kit apply mine" in finish(terminal)
    assert "Run pnpm" in (ak.project / ".claude/skills/deploy/SKILL.md").read_text()


def test_a_full_screen_editor_waits_until_the_evidence_is_read(ak, text):
    (vim := ak.write("bin/vim", f'#!/bin/sh\n{TO_PNPM} "$1"\n')).chmod(0o755)
    terminal = start(ak, str(vim))
    assert "use pnpm instead" in answer(terminal, "\n")
    answer(terminal, "y\n")
    finish(terminal)
    assert "Run pnpm" in text.read_text()


def test_failures_are_shown_once_with_what_worked_and_no_secret(ak, text):
    secret = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    text.write_text(text.read_text() + "Run `gh pr diff --stat`.\n")
    for number in range(11):
        session = Transcript(ak.project, f"{number:08}-0000-4000-8000-000000000000")
        session.prompt(f"review change {number}").skill("checks")
        error = f"unknown flag: --stat (token {secret})\x1b[2J"
        session.bash(f"gh pr diff {number} --stat --token {secret}", error, failed=True)
        session.bash(f"gh pr diff {number} --token {secret}").reply().save(ak.claude_home)
    shown = answer(terminal := start(ak, TO_PNPM, NO_COLOR="1"), "n\n")
    finish(terminal)
    assert shown.count("unknown flag: --stat") == 1 and "11 sessions" in shown
    assert "then worked: gh pr diff" in shown
    assert secret[:12] not in shown and "\x1b[2J" not in shown


def test_it_needs_a_terminal(ak, text):
    before = ak.files()
    run = ak("skills", "edit", "checks", input="y\n", env={"EDITOR": TO_PNPM})
    assert (run.exit_code, ak.files()) == (2, before)
