"""Which signals are about the Skill."""

import pytest

from agentkit.testing.transcripts import Transcript

REQUEST = "Get yesterday's fixes onto the customer boxes"
CORRECTION = "No, use pnpm instead of npm"


def seen(result):
    return [(item.kind, item.basis, item.summary) for item in result.items]


def tasks(result):
    return [task.text for task in result.evidence.tasks]


def test_each_kind_is_found_and_cited(examine, used):
    used.bash(
        "sh ~/.claude/skills/rollout/scripts/push.sh", "kubectl: command not found", failed=True
    )
    used.bash(
        "sh ~/.claude/skills/rollout/scripts/push.sh", "kubectl: command not found", failed=True
    )
    used.prompt(CORRECTION).bash("pytest", "12 passed in 0.31s")
    result = examine(used)
    assert [(i.kind, i.basis, i.citation.first, i.citation.last) for i in result.items] == [
        ("intended_outcome", "used.invoking_turn", 1, 1),
        ("failure", "used.invoking_turn", 6, 9),
        ("correction", "used.follow_up", 10, 10),
        ("verified_success", "used.follow_up", 11, 12),
    ]
    failure = result.items[1]
    assert (failure.error, failure.repeats) == ("command_not_found", 2)
    assert failure.file == "scripts/push.sh"
    assert {item.citation.session for item in result.items} == {used.id}
    assert result.evidence.status == "ready"


def test_a_file_that_is_not_in_the_tree_is_not_named(examine, used):
    used.bash("sh ~/.claude/skills/rollout/scripts/private-name.sh", "boom", failed=True)
    assert examine(used).items[1].file is None


@pytest.mark.parametrize("invoked", ["ak-plan", "ak:plan", "ak-engineer:ak-plan", "AK-Plan"])
@pytest.mark.parametrize("reference", ["ak-plan", "/ak:plan", "@agentkit/plan"])
def test_every_spelling_of_a_name_is_one_skill(examine, session, invoked, reference):
    session.command(invoked).reply().prompt(CORRECTION)
    assert seen(examine(session, name=reference)) == [("correction", "used.follow_up", CORRECTION)]


@pytest.mark.parametrize("other", ["charts", "rollout-old", "ops:rollout"])
def test_another_skill_s_corrections_are_not_evidence(examine, session, other):
    result = examine(session.prompt("Tidy the readme").skill(other).reply().prompt(CORRECTION))
    assert (result.items, result.evidence.status) == ((), "insufficient")
    assert [warning.code for warning in result.warnings] == ["evidence.skill_not_used"]


def test_what_precedes_the_skill_or_follows_another_is_not_evidence(examine, session):
    session.prompt("Tidy the readme").reply().prompt("No, keep the badges").reply()
    session.prompt("Put the new build live").bash("make", "boom", failed=True).skill("rollout")
    session.prompt("Plot the latency").skill("charts").reply().prompt("No, use a log scale")
    assert [item.summary for item in examine(session).items] == ["Put the new build live"]


def test_after_a_new_task_evidence_is_weak_until_the_skill_s_files_are_touched(examine, used):
    used.prompt("Rename the login button").reply().prompt("No, keep the old label").reply()
    used.prompt("No, that script is wrong")
    used.tool("Edit", {"file_path": "/x/.claude/skills/rollout/scripts/push.sh"}, "ok")
    result = examine(used)
    assert [(item.basis, item.flags, item.scored) for item in result.items[1:]] == [
        ("used.later_turn", ("weak",), False),
        ("used.touched_files", (), True),
    ]


def test_evidence_grows_weak_with_distance(examine, used):
    for _ in range(7):
        used.prompt("yes, go on").reply()
    assert examine(used.prompt(CORRECTION)).items[-1].basis == "used.later_turn"


@pytest.mark.parametrize(
    ("then", "basis"),
    [
        (lambda s: s.command("rollout"), "missed.invoked_by_hand"),
        (lambda s: s.command("rollout", "staging first"), "missed.invoked_by_hand"),
        (lambda s: s.prompt("You should have used the rollout skill"), "missed.named_by_user"),
        (lambda s: s.prompt("why didn't you use /rollout?"), "missed.named_by_user"),
        (lambda s: s.prompt("use the rollout skill").skill("rollout"), "missed.named_by_user"),
        (lambda s: s.reject("no, use the rollout skill for this"), "missed.named_by_user"),
        (
            lambda s: s.prompt("No, not like that").reply().command("rollout"),
            "missed.invoked_by_hand",
        ),
    ],
)
def test_a_request_that_the_skill_missed_becomes_a_task(examine, session, then, basis):
    result = examine(then(session.prompt(REQUEST).bash("scp build host:").reply()))
    assert seen(result)[0] == ("intended_outcome", basis, REQUEST)
    assert tasks(result) == [REQUEST]


def test_each_miss_of_a_session_is_a_task_even_a_question(examine, session):
    requests = [REQUEST, "How do I get this commit to the edge nodes?", "Roll the workers forward"]
    for request in requests:
        session.prompt(request).reply().command("rollout").reply()
    assert tasks(examine(session)) == requests


def test_a_report_of_trouble_is_a_task_when_the_skill_is_then_invoked(examine, used):
    used.prompt(CORRECTION).reply().command("rollout").reply()
    used.prompt("why does checkout run out of memory?").reply().command("rollout")
    assert tasks(examine(used))[1:] == ["why does checkout run out of memory?"]


def test_a_skill_invoked_after_finished_work_is_the_next_step_not_a_miss(examine, session):
    session.prompt("Fix the flaky login test")
    for _ in range(8):
        session.tool("Edit", {"file_path": "login.py"}, "ok")
    assert tasks(examine(session.reply().command("rollout"))) == []
    del session.lines[-2:]
    assert tasks(examine(session.interrupt().command("rollout"))) == ["Fix the flaky login test"]


def test_ruling_the_skill_out_is_not_a_miss(examine, session):
    session.prompt(REQUEST).reply().prompt("No, don't use the rollout skill, copy it by hand")
    assert examine(session).items == ()


def test_a_request_that_routes_to_the_unused_skill_is_a_miss(examine, session):
    request = "Deploy the billing service to staging with a canary release"
    session.prompt(request).reply().prompt("Draw charts of the release data").reply()
    assert seen(examine(session)) == [("intended_outcome", "missed.routes_to_skill", request)]


def test_talk_about_the_skill_s_subject_is_no_miss(ak, examine, session):
    talk = "Document why the canary release broke the login page for two customers last Friday"
    assert ak("skills", "route", talk, "--json").data["candidates"][0]["confidence"] == "high"
    assert examine(session.prompt("Tidy the readme").reply().prompt(talk).reply()).items == ()


@pytest.mark.parametrize(("runs", "basis"), [(0, "used.invoking_turn"), (1, "used.later_turn")])
def test_a_second_skill_shares_the_turn_only_if_loaded_with_the_first(examine, used, runs, basis):
    for _ in range(runs):
        used.bash("make")
    used.skill("charts").bash("plot", "plot: command not found", failed=True)
    assert seen(examine(used))[-1][:2] == ("failure", basis)


def test_a_use_in_the_middle_of_a_long_session_is_found_whole(examine, session):
    def chat():
        for number in range(250):
            session.prompt(f"Rename button {number}").reply().prompt("No, keep the label").reply()

    chat()
    session.prompt(REQUEST).reply().prompt("No, not like that").reply().command("rollout").reply()
    session.prompt("yes, go on").reply().prompt(CORRECTION).reply()
    chat()
    session.prompt("No, that script is wrong")
    session.tool("Edit", {"file_path": "/x/.claude/skills/rollout/scripts/push.sh"}, "ok")
    chat()
    result = examine(session)
    assert [(item.basis, item.summary) for item in result.evidence.scored] == [
        ("missed.invoked_by_hand", REQUEST),
        ("used.follow_up", CORRECTION),
        ("used.touched_files", "No, that script is wrong"),
    ]
    assert result.sessions[0].turns == 1506


def test_turns_outside_the_project_are_dropped_and_counted(ak, examine, used):
    used.cwd = f"{ak.project}-other"
    used.prompt("No, use the other account").reply()
    used.cwd = str(ak.project / "src")
    result = examine(used.prompt(CORRECTION))
    assert [item.summary for item in result.items[1:]] == [CORRECTION]
    assert result.sessions[0].dropped_turns == 1
    assert "session.turns_dropped" in [warning.code for warning in result.warnings]


def test_a_turn_of_any_length_is_read_whole(examine, used):
    for _ in range(1200):
        used.bash("deploy", "deploy: command not found", failed=True)
    assert examine(used).items[1].repeats == 1200


def test_the_newest_items_are_kept_within_the_stated_bounds(examine, session):
    for number in range(60):
        session.command("rollout").reply().prompt(f"No, use region {number} instead").reply()
    result = examine(session)
    assert len(result.items) == result.to_json()["bounds"]["maxItemsPerKindAndSession"] == 50
    assert result.items[-1].summary == "No, use region 59 instead"
    assert result.sessions[0].omitted_items == 10


def after(ak, *corrections):
    session = Transcript(ak.project).prompt("Put the new build live").skill("rollout").reply()
    for correction in corrections:
        session.prompt(correction).reply()
    return session


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ("No, use npm instead of pnpm", "conflicting"),
        ("No, don't use pnpm", "conflicting"),
        ("No, use pnpm, not yarn", "ready"),
        ("No, don't push to main", "ready"),
    ],
)
def test_opposite_corrections_conflict_between_sessions(ak, examine, other, status):
    assert examine(after(ak, CORRECTION), after(ak, other)).evidence.status == status


def test_a_change_of_mind_within_a_session_is_no_conflict(ak, examine):
    assert not examine(after(ak, CORRECTION, "No, use npm instead of pnpm")).evidence.conflicts


def test_one_task_with_two_outcomes_conflicts_until_one_is_excluded(ak, examine):
    sessions = after(ak, "That works, thanks"), after(ak, CORRECTION)
    (conflict,) = examine(*sessions).evidence.conflicts
    assert conflict.kind == "mixed_outcomes"
    assert examine(*sessions, exclude=[conflict.evidence[0]]).evidence.status == "ready"
