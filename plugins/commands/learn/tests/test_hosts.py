"""`ak skills learn`, against the real hosts and a scripted model."""

import json

import pytest

from agentkit import find_host
from tests.hosts import rig

SECRET = "ghp_" + "Zq7" * 12


@pytest.fixture(params=[rig.ClaudeCode, rig.Codex], ids=lambda each: each.name)
def host(request, ak, real_hosts):
    return request.param(ak, real_hosts)


def use(ak, host, name, prompt, cwd=None):
    """A real session, in which the model loads a user-wide Skill."""
    folder = ak.skill(name, "Check.", f"Run npm {name}.\n", root=find_host(host.name).user_skills())
    assert host.ask(prompt, host.use(folder), cwd=cwd).exit_code == 0


def learn(ak, host, *words, script=()):
    command = [*ak.command, "skills", "learn", "--runtime", host.name, "--json", *words]
    return host.run(*command, script=script)


def answer_for(ak, host, name):
    (episode,) = learn(ak, host, name, "--request", ak.folder / "a.md").data["episodes"]
    lesson = {
        "kind": "corrected",
        "confidence": "sure",
        "lesson": "Use pnpm.",
        "cites": [{"episode": episode["id"], "line": episode["from"]}],
        "edit": {"file": "SKILL.md", "find": "Run npm", "replace": "Run pnpm"},
    }
    return host.answer({"lessons": [lesson]}, when=f"Run npm {name}")


def host_files(ak):
    kept = ("home/.claude/projects/", "home/.codex/sessions/", "home/.codex/history")
    return {name: content for name, content in ak.files().items() if name.startswith(kept)}


def test_only_what_was_agreed_to_is_sent_and_nothing_is_left(ak, host):
    (ak.folder / "blog/.git").mkdir(parents=True)
    use(ak, host, "checks", f"check it with {SECRET} and $checks, as in @missing.txt")
    use(ak, host, "checks", "said in the blog", cwd=ak.folder / "blog")
    ak.write("missing.txt", "PRIVATE")
    script = [answer_for(ak, host, "checks")]
    sessions, uses = host_files(ak), ak("skills", "usage", "--json").data["skills"]

    run = learn(ak, host, "checks", script=script)
    assert (run.exit_code, run.requests) == (2, [])
    assert str(ak.project) in run.error["error"] and "blog" not in run.error["error"]

    run = learn(ak, host, "checks", "--yes", script=script)
    assert [each["lesson"] for each in run.data["lessons"]] == ["Use pnpm."]
    assert run.data["spent"] == {"input": 1, "output": 1}
    (request,) = run.requests
    assert (ak.folder / "a.md").read_text() in run.sent().replace("\u2060", "")
    assert run.sent().count("Run npm checks") == 1
    assert not [each for each in ("Zq7", "PRIVATE", "in the blog") if each in json.dumps(request)]
    assert rig.tools_offered(request) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert host_files(ak) == sessions != {}
    after = ak("skills", "usage", "--json").data["skills"]
    assert [each["uses"] for each in after] == [each["uses"] for each in uses]
    assert learn(ak, host, "checks", "--yes").requests == []


def test_a_failure_is_an_error_and_costs_no_other_skill_its_answer(ak, host):
    use(ak, host, "checks", "check it")
    for reply in (rig.refuse(401), rig.say("No lessons.", always=True), rig.say("", delay=30)):
        run = learn(ak, host, "checks", "--yes", "--timeout", "5", script=[reply])
        assert (run.exit_code, run.stdout) == (1, "")
        assert run.error["error_code"] in ("learn.host_failed", "learn.answer_invalid")

    use(ak, host, "lint", "lint it")
    script = [answer_for(ak, host, "lint"), rig.refuse(401, when="Run npm checks")]
    run = learn(ak, host, "--yes", script=script)
    assert (run.exit_code, [each["skill"] for each in run.data["lessons"]]) == (1, ["lint"])
    unread = {each["skill"]: (each["unread"], bool(each["error"])) for each in run.data["skills"]}
    assert unread == {"checks": (1, True), "lint": (0, False)}
