"""`ak skills route`: input, outcomes, output and exit statuses."""

import json
import os
import subprocess

import pytest

from agentkit import Router
from agentkit.sdk.routing import SkillText
from agentkit.sdk.skills import Skill
from agentkit.sdk.system import others_can_read

NOTES = "write the release notes and changelog"


def route(ak, *arguments, **options):
    return ak("skills", "route", *arguments, "--json", **options)


def codes(notices):
    return [notice["code"] for notice in notices]


def test_a_clear_intent_selects_one_skill_in_the_documented_shape(ak, skills):
    run = route(ak, *NOTES.split())
    assert (run.exit_code, run.stderr) == (0, "")
    assert json.loads(run.stdout) | {"data": 0} == {
        "schema_version": 1,
        "kind": "skills.route",
        "data": 0,
    }
    (candidate,) = run.data["candidates"]
    assert 0.5 <= candidate.pop("score") <= 1
    assert candidate.pop("confidence") in ("high", "medium")
    assert any("release" in reason for reason in candidate.pop("reasons"))
    assert candidate == {
        "identity": "@local/release-notes",
        "alias": "release-notes",
        "intent": "Write release notes and a changelog from merged commits.",
        "exposure": "AUTO",
        "invocation": "/release-notes",
        "permissions": {"sideEffectClass": "none", "executable": False},
        "source": {
            "provider": "local",
            "kit": "",
            "runtime": "claude-code",
            "location": str(skills / "release-notes"),
            "root": str(skills),
        },
        "cacheState": "local",
        "states": ["installed"],
    }
    roster = run.data["roster"]
    assert (roster["entries"], roster["scored"]) == (3, 3)
    assert roster["estimatedTokens"] == -(-roster["bytes"] // 4) > 40
    assert {key: run.data[key] for key in ("schema", "outcome", "explicit", "errors")} == {
        "schema": "agentkit.skill-route/v1",
        "outcome": "selected",
        "explicit": False,
        "errors": [],
    }


def test_the_quick_entry_and_the_full_parser_print_the_same(ak, skills):
    assert route(ak, NOTES).stdout == ak("--json", "skills", "route", "-V", "--", NOTES).stdout
    assert route(ak, "--explicit", "flaky-tests") == route(ak, "--explicit=flaky-tests")


def test_a_route_writes_nothing_but_its_private_cache(ak, skills):
    before = ak.files()
    assert route(ak, NOTES) == route(ak, NOTES)
    new = {path: file for path, file in ak.files().items() if before.get(path) != file}
    assert new
    assert all(path.startswith("home/.cache/agentkit/") for path in new)
    assert not any(others_can_read(ak.folder / path) for path in new)


def test_text_says_why_and_how_to_invoke(ak, skills):
    text = ak("skills", "route", NOTES).stdout
    for part in ("confidence", "matched", "changelog", "~/.claude/skills/", "/release-notes\n"):
        assert part in text


def test_a_skills_words_cannot_drive_the_terminal(ak):
    ak.skill("release-notes", "Write release notes \x1b[2J\x07 and a changelog \u202e.")
    for command in (["route", NOTES], ["list"], ["show", "release-notes"]):
        text = ak("skills", *command).stdout
        assert "release-notes" in text
        assert not set(text) & set("\x1b\x07\u202e")


def test_an_unrelated_intent_is_none_and_no_error(ak, skills):
    run = route(ak, "book a table for dinner tomorrow")
    assert (run.exit_code, run.data["outcome"], run.data["candidates"]) == (0, "NONE", [])


def test_close_skills_ask_to_clarify_between_three_at_most(ak, skills):
    for name in ("alpha", "beta", "gamma", "delta"):
        ak.skill(name, "Resize, crop and compress JPEG photo thumbnails.")
    intent = "resize and compress JPEG photo thumbnails"
    data = route(ak, intent).data
    assert data["outcome"] == "clarify"
    assert [each["alias"] for each in data["candidates"]] == ["alpha", "beta", "delta"]
    assert len(route(ak, intent, "--limit", "10").data["candidates"]) == 4
    assert len(route(ak, intent, "--limit", "1").data["candidates"]) == 1


FIXED = """
    from agentkit.sdk.routing import Analysis, Match
    class Fixed:
        name, version, weight = "fixed", "1", 1e6
        def analyze(self, skill):
            return Analysis({})
        def score(self, query, index):
            return {n: Match(float(word)) for n, word in enumerate(query.text.split())}
    def ak_routing_scorers():
        return [Fixed()]
"""


@pytest.mark.parametrize(
    ("scores", "outcome", "confidences"),
    [
        ("0.49 0.49", "NONE", []),
        ("0.5 0.44", "selected", ["low"]),
        ("0.65", "selected", ["medium"]),
        ("0.8 0.719", "selected", ["high"]),
        ("0.8 0.72 0.71", "clarify", ["high", "medium"]),
    ],
)
def test_the_outcome_follows_from_the_scores(ak, skills, scores, outcome, confidences):
    ak.plugin("router", "fixed", FIXED)
    data = route(ak, scores).data
    assert data["outcome"] == outcome
    assert [each["confidence"] for each in data["candidates"]] == confidences


def test_only_auto_skills_are_inferred(ak):
    about = "Write release notes and a changelog."
    ak.skill("by-hand", about, frontmatter="disable-model-invocation: true")
    ak.skill("inner", about, frontmatter="user-invocable: false")
    data = route(ak, NOTES).data
    assert (data["outcome"], data["roster"]["entries"], data["roster"]["scored"]) == ("NONE", 2, 0)
    assert route(ak, "--explicit", "by-hand").data["candidates"][0]["exposure"] == "EXPLICIT"
    refused = route(ak, "--explicit", "inner")
    assert (refused.exit_code, refused.stderr, refused.data["outcome"]) == (1, "", "error")
    assert codes(refused.data["errors"]) == ["route.not_invocable"]


def test_internal_skills_are_inferred_on_request_if_the_model_may_invoke_them(ak):
    about, inner = "Write release notes and a changelog.", "user-invocable: false"
    ak.skill("inner", about, frontmatter=inner)
    ak.skill("neither", about, frontmatter=f"{inner}\ndisable-model-invocation: yes")
    ak.skill("off", about, frontmatter=inner)
    ak.write(ak.claude_home / "settings.json", '{"skillOverrides": {"off": "off"}}')
    (candidate,) = route(ak, NOTES, "--include-internal").data["candidates"]
    assert (candidate["alias"], candidate["invocation"]) == ("inner", None)
    assert route(ak, "--explicit", "inner", "--include-internal").exit_code == 1
    assert "inner" in ak("hook", "prompt", input=json.dumps({"prompt": NOTES})).stdout


def test_a_fork_is_inferred_in_place_of_its_original(ak):
    about = "Write release notes and a changelog."
    ak.skill("ak-notes", about)
    ak.skill("notes", about, frontmatter="metadata: {fork-of: ak-notes}")
    assert [each["alias"] for each in route(ak, NOTES).data["candidates"]] == ["notes"]
    assert route(ak, "--explicit", "ak-notes").data["outcome"] == "selected"


@pytest.mark.parametrize(
    "name", ["@agentkit/plan", "ak-plan", "AK-Plan", "/ak-plan", "$ak-plan", "/ak:plan", "$ak:plan"]
)
def test_explicit_takes_every_spelling(ak, name):
    ak.skill("ak-plan", "Plan work.")
    answer = Router.load().explicit(name)
    assert (answer.outcome, answer.explicit) == ("selected", True)
    assert answer.candidates[0].skill.identity == "@agentkit/plan"
    assert answer.candidates[0].confidence == "exact"


def test_a_name_inside_the_intent_is_not_explicit(ak):
    ak.skill("ak-plan", "Plan work.", frontmatter="disable-model-invocation: true")
    data = route(ak, "/ak-plan").data
    assert (data["outcome"], data["explicit"]) == ("NONE", False)


def test_an_unknown_name_fails_with_a_suggestion(ak, skills):
    assert codes(route(ak, "--explicit", "nope").data["errors"]) == ["route.not_found"]
    run = ak("skills", "route", "--explicit", "release-note")
    assert (run.exit_code, run.stdout) == (1, "")
    assert "Did you mean release-notes?" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "route.invalid_request"),
        (["  "], "route.invalid_request"),
        (["é" * 4096, "x"], "route.invalid_request"),
        (["caf\udce9"], "route.invalid_request"),
        (["x", "--limit", "0"], "route.invalid_request"),
        (["x", "--limit", "many"], "route.invalid_request"),
        (["x", "--runtime", "vim"], "route.invalid_request"),
        (["x", "--batch", "-"], "route.invalid_request"),
        (["--explicit", "../etc"], "identity.invalid"),
        (["--explicit", "@Upper/case"], "identity.invalid"),
        (["--explicit", ""], "identity.invalid"),
        (["x", "--nope"], "validation_failed"),
    ],
)
def test_a_bad_request_exits_2_with_only_an_error_envelope(ak, arguments, code):
    run = route(ak, *arguments)
    assert (run.exit_code, run.stdout) == (2, "")
    assert (run.error["error_code"], run.error["exit_code"]) == (code, 2)


def test_an_intent_of_exactly_8_kib_is_routed(ak, skills):
    assert route(ak, "é" * 4096).exit_code == 0


def test_an_empty_catalog_and_the_store_switch_are_warnings(ak):
    run = route(ak, NOTES, env={"AGENTKIT_SKILL_STORE": "1"})
    assert (run.exit_code, run.data["outcome"]) == (0, "NONE")
    assert codes(run.data["warnings"]) == ["catalog.empty", "store.unavailable"]


def test_a_deleted_working_directory_leaves_no_catalog(ak, skills):
    (ak.project / "gone").mkdir()
    script = 'cd gone && rmdir ../gone && exec "$0" skills route notes --json'
    done = subprocess.run(["sh", "-c", script, *ak.command], capture_output=True)
    assert done.returncode == 1
    assert codes(json.loads(done.stdout)["data"]["errors"]) == ["catalog.unavailable"]


def test_a_batch_answers_line_for_line(ak, skills):
    lines = [json.dumps({"intent": NOTES}), "", "{broken", '{"intent": "fix flaky tests in CI"}']
    run = ak("skills", "route", "--batch", "-", input="\ufeff" + "\r\n".join(lines))
    first, second, third = run.stdout.splitlines()
    assert run.exit_code == 2
    assert first + "\n" == route(ak, NOTES).stdout
    assert json.loads(second)["data"]["errors"][0]["message"] == "Line 3: It is not JSON."
    assert json.loads(third)["data"]["candidates"][0]["alias"] == "flaky-tests"


def test_explain_accounts_for_the_whole_score_and_for_the_loser(ak, skills):
    ak.skill("tagging", "Tag a release in git.")
    data = route(ak, NOTES, "--explain").data
    best = data["explanation"]["skills"][0]
    points = sum(each["points"] for each in best["contributions"])
    assert points == pytest.approx(data["candidates"][0]["score"], abs=0.01)
    assert "tagging reached" in data["explanation"]["summary"]
    assert "cut-off" in ak("skills", "route", "--explain", "drop me a line about dinner").stdout


def test_indexing_shows_progress_on_a_terminal_only(ak, skills):
    screen, terminal = os.openpty()
    subprocess.run([*ak.command, "skills", "route", NOTES], stdout=subprocess.PIPE, stderr=terminal)
    assert b"Indexing Skills" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_a_substitution_scores_as_the_real_change_would(ak, skills):
    words = SkillText("changelog", "Keep a changelog for each release.", (), "")
    router = Router.load(write_cache=False)
    stand_in = Skill("@local/changelog", "changelog", "user", "", "")
    changed = router.substitute([router.catalog.find("flaky-tests")], [(stand_in, words)])
    assert not ak.cache.exists()

    (skills / "flaky-tests" / "SKILL.md").unlink()
    ak.skill(words.name, words.description)

    def ranking(router):
        return [(each.skill.alias, each.score) for each in router.route(NOTES).ranking]

    assert ranking(changed) == ranking(Router.load()) != ranking(router)


def test_a_router_over_given_skills_knows_no_others(ak, skills):
    texts = [(s, SkillText(s.alias, s.description, (), "")) for s in Router.load().inferable]
    assert Router.over(texts).route(NOTES).candidates[0].skill.alias == "release-notes"
    assert Router.over(texts[:1]).route(NOTES).outcome == "NONE"
    manual = Router.over((skill._replace(exposure="EXPLICIT"), text) for skill, text in texts)
    assert (len(manual.skills), manual.inferable) == (len(texts), [])
