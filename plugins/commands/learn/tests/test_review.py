"""Reviewing lessons on a real terminal."""

import pytest

from agentkit import list_candidates

pytestmark = pytest.mark.posix("needs a pseudo-terminal")


class Dialogue:
    def __init__(self, ak, *flags, **env):
        import pexpect

        words = ["skills", "learn", *(flags if "--new" in flags else ("checks", *flags))]
        self.child = pexpect.spawn(
            ak.command[0], words, env=ak.env | env, cwd=ak.project, encoding="utf-8", timeout=60
        )

    def question(self):
        """Wait for the next question, and return what was shown up to it."""
        self.child.expect(r"\[\w(/\w)+\] ")
        return self.child.before

    def answer(self, key):
        shown = self.question()
        self.child.sendline(key)
        return shown

    def finish(self, status=0):
        rest = self.child.read()
        self.child.close()
        assert self.child.exitstatus == status and "Traceback" not in rest, rest
        return rest


def test_accepted_lessons_become_one_change_that_can_be_undone(ak, shop):
    shop.use()
    request, before = shop.request(), shop.file.read_text()
    edits = [("npm run lint", "pnpm lint"), ("npm test", "pnpm test")]
    edits += [("Report", "List"), ("each failure", "all")]
    shop.answer(*(shop.lesson(request, *edit) for edit in edits))
    dialogue = Dialogue(ak, "--yes", TERM="xterm")
    shown = dialogue.answer("a")
    assert "get the branch ready" in shown and "\x1b[32m+1. Run" in shown
    for key in "ads":
        dialogue.answer(key)
    dialogue.question()
    assert shop.file.read_text() == before
    dialogue.child.sendline("y")
    dialogue.finish()
    assert "`pnpm lint`.\n2. Run `pnpm test`.\n3. Report each failure." in shop.file.read_text()
    (skipped,) = shop.learn("checks", "--json").data["lessons"]
    assert skipped["edit"]["replace"] == "all"
    (candidate,) = list_candidates().candidates
    ak("skills", "evolution", "rollback", candidate.candidate_id)
    assert shop.file.read_text() == before


def test_edits_outlive_a_refusal_and_a_later_save_is_shown_first(ak, shop):
    shop.teach()
    dialogue = Dialogue(ak, EDITOR="perl -pi -e s/pnpm/yarn/")
    dialogue.answer("e")
    assert "yarn" in dialogue.answer("a")
    dialogue.answer("n")
    dialogue.finish()
    assert "`npm test`" in shop.file.read_text() and list_candidates().candidates == ()

    dialogue = Dialogue(ak)
    assert "yarn" in dialogue.question()
    (draft,) = ak.agentkit_home.glob("drafts/*/SKILL.md")
    draft.write_text(draft.read_text().replace("yarn", "bun"))
    dialogue.child.sendline("a")
    assert "bun" in dialogue.answer("a")
    dialogue.answer("y")
    dialogue.finish()
    assert "`bun test`" in shop.file.read_text()


def test_a_save_while_the_last_question_waits_is_shown_before_anything_is_applied(ak, shop):
    shop.teach()
    dialogue = Dialogue(ak, EDITOR="true")
    dialogue.answer("e")
    dialogue.answer("a")
    dialogue.question()
    (draft,) = ak.agentkit_home.glob("drafts/*/SKILL.md")
    draft.write_text(draft.read_text().replace("pnpm", "bun"))
    dialogue.child.sendline("y")
    assert "bun" in dialogue.answer("a") and "`npm test`" in shop.file.read_text()
    dialogue.answer("y")
    dialogue.finish()
    assert "`bun test`" in shop.file.read_text()


def test_edits_made_on_another_text_of_the_skill_are_pointed_to(ak, shop):
    shop.teach()
    dialogue = Dialogue(ak, EDITOR="perl -pi -e s/pnpm/yarn/")
    dialogue.answer("e")
    dialogue.answer("s")
    dialogue.finish()
    shop.file.write_text(f"{shop.file.read_text()}4. Stop.\n")
    (draft,) = ak.agentkit_home.glob("drafts/*/SKILL.md")
    dialogue = Dialogue(ak)
    assert draft.parent.name in dialogue.answer("s")
    dialogue.finish()


def test_saying_no_starts_no_host(ak, shop):
    shop.use()
    program = ak.write(ak.folder / "bin/claude", f"#!/bin/sh\necho > {ak.folder}/started\n")
    program.chmod(0o755)
    dialogue = Dialogue(ak, "--model", "some-model", PATH=str(program.parent))
    shown = dialogue.answer("")
    dialogue.finish(1)
    assert all(each in shown for each in ("Claude Code", "some-model", "project", "tokens"))
    assert not (ak.folder / "started").exists()


def edit_and_skip(ak):
    dialogue = Dialogue(ak, EDITOR="perl -pi -e s/pnpm/yarn/")
    dialogue.answer("e")
    dialogue.answer("s")
    dialogue.finish()


def test_accepting_by_id_takes_the_users_draft(ak, shop):
    lesson = shop.teach()
    edit_and_skip(ak)
    assert "yarn" in shop.learn("checks", "--dry-run").stdout
    assert "yarn" in shop.learn("checks", "--json").data["lessons"][0]["diff"]
    shop.apply(shop.learn("--accept", lesson, "--json").data["candidate"]["candidateId"])
    assert "`yarn test`" in shop.file.read_text()


def test_accepting_by_id_does_not_pass_over_a_draft_of_another_text(ak, shop):
    lesson = shop.teach()
    edit_and_skip(ak)
    shop.file.write_text(f"{shop.file.read_text()}4. Stop.\n")
    (draft,) = ak.agentkit_home.glob("drafts/*/SKILL.md")
    run = shop.learn("--accept", lesson)
    assert run.exit_code and draft.parent.name in run.stderr
    assert list_candidates().candidates == ()


def test_accepting_a_proposal_by_id_takes_the_users_draft(ak, shop):
    (proposal,) = shop.propose()["proposals"]
    dialogue = Dialogue(ak, "--new", EDITOR="perl -pi -e s/log/shortlog/")
    for key in "ens":
        dialogue.answer(key)
    dialogue.finish()
    assert "git shortlog" in shop.learn("--new", "--json").data["proposals"][0]["text"]
    (candidate,) = shop.learn("--new", "--accept", proposal["id"], "--json").data["candidates"]
    shop.apply(candidate["candidateId"])
    assert "git shortlog" in (ak.project / ".claude/skills/draft-notes/SKILL.md").read_text()
