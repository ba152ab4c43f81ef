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


def test_after_a_new_task_a_correction_counts_only_if_the_skill_is_then_edited(examine, used):
    used.prompt("Rename the login button").reply().prompt("No, keep the old label").reply()
    used.prompt("No, that script is wrong")
    used.tool("Edit", {"file_path": "/x/.claude/skills/rollout/scripts/push.sh"}, "ok")
    assert seen(examine(used))[1:] == [
        ("correction", "used.touched_files", "No, that script is wrong")
    ]


@pytest.mark.parametrize(("turns", "runs", "found"), [(5, 0, 1), (7, 0, 0), (1, 5, 1), (1, 6, 0)])
def test_a_follow_up_ends_after_some_turns_or_other_work(examine, used, turns, runs, found):
    for _ in range(turns):
        used.prompt("yes, go on").reply()
    for _ in range(runs):
        used.bash("make")
    assert len(examine(used.prompt(CORRECTION)).items[1:]) == found


def test_a_complaint_about_another_skill_is_not_this_one_s(examine, session):
    session.command("charts").reply().command("rollout").reply()
    assert examine(session.prompt("The charts skill never labels its axes")).items == ()


def test_a_correction_that_stopped_the_agent_is_shown_first(ak, skill, used):
    used.prompt(CORRECTION).reply().reject("wait for the canary first").save(ak.claude_home)
    text = ak("skills", "improve", "rollout", "--session", "all", "--dry-run").stdout
    assert text.index("wait for the canary") < text.index(CORRECTION)


def test_a_debate_about_the_work_is_not_about_the_skill(examine, used):
    used.reject("are we sure that we need a cache here?").reply()
    assert [item.kind for item in examine(used).items] == ["intended_outcome"]


@pytest.mark.parametrize("distance", [0, 700])
@pytest.mark.parametrize("new_task", [True, False])
def test_a_lookup_skill_owns_no_failure_of_the_work_after_it(examine, used, distance, new_task):
    if new_task:
        used.prompt("Rename the login button")
    for _ in range(distance):
        used.tool("Read", {"file_path": "login.py"}, "ok")
    used.tool("Edit", {"file_path": "login.py"}, "String to replace not found", failed=True)
    used.tool("Edit", {"file_path": "login.py"}, "ok").bash("pytest", "1 failed", failed=True)
    used.bash("git commit -m x", "husky - pre-commit script failed", failed=True)
    assert [item.kind for item in examine(used).items] == ["intended_outcome"]


def test_a_command_that_the_skill_gives_is_its_own_however_late(examine, session):
    session.prompt("Open a pull request").skill("rollout", "Test, then run `gh pr create`.")
    session.tool("Edit", {"file_path": "login.py"}, "ok").bash("make x", "boom", failed=True)
    session.bash("gh pr create -f", "aborted: you must first push the current branch", failed=True)
    assert [item.summary for item in examine(session).items[1:]] == ["Branch not pushed."]


def test_the_skill_s_own_script_counts_whenever_it_fails(examine, session):
    session.prompt("Tidy the readme").bash(
        "cat .claude/skills/rollout/x", "No such file", failed=True
    )
    session.bash("sh .claude/skills/rollout/scripts/push.sh", "Permission denied", failed=True)
    assert seen(examine(session)) == [
        ("failure", "used.touched_files", "Permission denied in scripts/push.sh.")
    ]


@pytest.mark.parametrize(("active", "found"), [("rollout", 1), ("charts", 0), (None, 0)])
def test_the_host_s_attribution_says_whose_work_failed(examine, used, active, found):
    used.skill("charts").line("assistant", attributionSkill="charts", message={"content": []})
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "helm up"}}
    used.line("assistant", attributionSkill=active, message={"content": [call]})
    result = {"type": "tool_result", "tool_use_id": "t", "content": "boom", "is_error": True}
    evidence = examine(used.prompt([result]))
    assert (len(evidence.items[1:]), evidence.sessions[0].skill_uses) == (found, 1)


@pytest.mark.parametrize(
    "complaint",
    [
        "The rollout skill says that it pushes. That is false, fix it",
        "can you update the rollout skill to wait for the canary?",
        "the rollout skill never waits for the canary",
        "rollout技能写错了，它不会推送",
        "rolloutスキルが間違っている",
        "la skill rollout está mal",
    ],
)
@pytest.mark.parametrize("earlier", [0, 1, 30])
def test_a_complaint_that_names_the_skill_counts_wherever_it_stands(
    examine, session, complaint, earlier
):
    for number in range(earlier):
        session.prompt(f"Rename button {number}").skill("charts" if number else "rollout").reply()
    assert seen(examine(session.prompt(complaint)))[-1] == (
        "correction",
        "used.named_in_complaint",
        complaint,
    )


@pytest.mark.parametrize(
    "correction",
    [
        "不对，应该按团队分组",
        "違う、チームごとにまとめて",
        "틀렸어, 다시 해줘",
        "está mal, hazlo otra vez",
        "no, use `uv run pytest -q` not `python -m pytest`",
    ],
)
def test_a_correction_is_quoted_in_its_own_language_and_with_its_commands(
    examine, used, correction
):
    result = examine(used.prompt(correction))
    assert (seen(result)[1:], result.warnings) == (
        [("correction", "used.follow_up", correction)],
        (),
    )


@pytest.mark.parametrize(
    "words",
    [
        "нет, это неправильно",
        "non, c'est faux",
        "nein, das ist falsch",
        "неправильно",
        "ไม่ใช่",
        "falsch",
    ],
)
def test_a_language_that_no_scanner_reads_gets_a_warning(examine, used, words):
    assert [w.code for w in examine(used.prompt(words)).warnings] == ["evidence.language_unknown"]


@pytest.mark.parametrize(
    "send",
    [
        lambda s, text: s.command("rollout", text),
        lambda s, text: s.prompt(text).skill("rollout"),
    ],
)
@pytest.mark.parametrize("added", ["", " on mobile"])
def test_an_interrupted_request_that_is_sent_again_is_no_correction(examine, session, send, added):
    text = "the login page lost its footer and should not be live"
    send(send(session, text).interrupt(), text + added)
    assert {item.kind for item in examine(session).items} == {"intended_outcome"}


@pytest.mark.parametrize(
    "before",
    [
        lambda s: s.prompt("ok back to main we go").reply(),
        lambda s: s.prompt("lunch first, brb").reply(),
        lambda s: s.prompt("bien, volvamos a main").reply(),
        lambda s: s.prompt("好的，回到主分支").reply(),
        lambda s: s.prompt("thanks, now tidy the release notes").reply(),
        lambda s: s.prompt("which tables hold the customer addresses?").reply(),
        lambda s: s.prompt("push and open a draft PR").bash("git push").reply(),
    ],
)
@pytest.mark.parametrize("arguments", ["", "bring the footer back to the login page"])
def test_an_unrelated_prompt_before_a_typed_skill_is_no_task(examine, session, before, arguments):
    result = examine(before(session).command("rollout", arguments).reply())
    assert tasks(result) == [arguments] * bool(arguments)


@pytest.mark.parametrize("then", [lambda s: s, lambda s: s.command("rollout")])
def test_a_command_that_came_as_plain_text_is_no_miss(examine, session, then):
    assert examine(then(session.prompt("/rollout the billing service").reply())).items == ()


def test_a_call_that_the_host_refused_is_no_use(examine, session):
    session.prompt(REQUEST).unknown_skill("rollout").reply().prompt(CORRECTION)
    result = examine(session)
    assert (result.items, result.sessions[0].skill_uses) == ((), 0)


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
    result = examine(then(session.prompt(REQUEST).reply()))
    assert seen(result)[0] == ("intended_outcome", basis, REQUEST)
    assert tasks(result) == [REQUEST]


def test_each_miss_of_a_session_is_a_task(examine, session):
    requests = [REQUEST, "Send this commit to the edge nodes", "Roll the workers forward"]
    for request in requests:
        session.prompt(request).reply().command("rollout").reply()
    assert tasks(examine(session)) == requests


def test_a_report_of_trouble_is_a_task_when_the_skill_is_then_invoked(examine, used):
    used.prompt(CORRECTION).reply().command("rollout").reply()
    used.prompt("checkout crashes with no memory left").reply().command("rollout")
    assert tasks(examine(used))[1:] == ["checkout crashes with no memory left"]


def test_a_skill_invoked_after_finished_work_is_the_next_step_not_a_miss(examine, session):
    session.prompt("Fix the flaky login test")
    for _ in range(8):
        session.tool("Edit", {"file_path": "login.py"}, "ok")
    assert tasks(examine(session.reply().command("rollout"))) == []
    session.reply().prompt("your explanation seems reasonable").reply().command("rollout")
    assert tasks(examine(session)) == []


@pytest.mark.parametrize(
    ("correction", "found"),
    [
        ("the footer is still broken on small phones and tablets in the dark theme", 0),
        ("please do not deploy on Fridays, the canary is not watched at weekends", 1),
        ("No, not like that", 1),
    ],
)
def test_after_a_last_step_only_objections_to_that_step_count(examine, session, correction, found):
    session.prompt("Fix the footer").tool("Edit", {"file_path": "footer.css"}, "ok")
    session.command("rollout").bash("helm up").reply().prompt(correction)
    assert len(examine(session).items) == found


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


@pytest.mark.parametrize(("runs", "kind"), [(0, "failure"), (1, "intended_outcome")])
def test_a_second_skill_shares_the_turn_only_if_loaded_with_the_first(examine, used, runs, kind):
    for _ in range(runs):
        used.bash("make")
    used.skill("charts").bash("plot", "plot: command not found", failed=True)
    assert seen(examine(used))[-1][0] == kind


def test_remarks_while_a_skill_is_written_and_not_used_are_no_corrections_of_it(examine, session):
    file = {"file_path": "/x/.claude/skills/rollout/SKILL.md"}
    session.prompt("Tidy the readme").reply().prompt("No, keep the badges")
    session.tool("Write", file, "ok")
    session.prompt("No, leave out the last step").tool("Edit", file, "ok")
    assert seen(examine(session)) == []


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
