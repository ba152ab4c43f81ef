"""`ak eval routing --host`, against the real hosts and a scripted model."""

import json

import pytest

from agentkit import find_host
from tests.hosts import rig
from tests.hosts.rig import refuse

NOTE = "Skills that may bear on this request."
CASES = {
    "write the release notes for v2": ["release-notes"],
    "draft a changelog for v3": ["release-notes"],
    "/deploy this to staging": ["deploy"],
    "tell me a joke": [],
}


@pytest.fixture(params=[rig.ClaudeCode, rig.Codex], ids=lambda each: each.name)
def host(request, ak, real_hosts):
    return request.param(ak, real_hosts)


@pytest.fixture
def skills(ak, host):
    root = find_host(host.name).project_skills
    return {
        "release-notes": ak.skill("release-notes", "Write release notes.", "BODY", root=root),
        "deploy": ak.skill(
            "deploy", "Deploy a service.", "BODY", root=find_host(host.name).user_skills()
        ),
    }


def probe(ak, host, *flags, count=4, script=(), env=None):
    lines = [json.dumps({"intent": intent, "expect": each}) for intent, each in CASES.items()]
    cases = ak.write("cases.jsonl", "\n".join(lines[:count]))
    command = [*ak.command, "eval", "routing", cases, "--host", host.name, *flags]
    return host.run(*command, script=script, env=env)


def test_right_wrong_and_no_choices_are_counted_and_nothing_is_left(ak, host, skills):
    script = [
        host.use(skills["release-notes"], when="for v2"),
        host.use(skills["deploy"], when="for v3"),
    ]
    run = probe(ak, host, "--yes", "--json", "--min-top1", "50", script=script)
    data = run.data
    assert run.exit_code == 1 and "Top-1 is 33.3%" in data["shortfalls"][0]
    assert (data["top1"]["cases"], data["top1"]["of"], data["falseOffers"]["cases"]) == (1, 3, 0)
    assert data["top1"]["interval"] == [pytest.approx(6.15), pytest.approx(79.23)]
    assert [miss["offered"] for miss in data["misses"]] == [["deploy"], []]
    assert all(f"- {name}" in run.sent() for name in skills)
    assert "BODY" not in json.dumps(run.requests)
    left = {name: data for name, (_, data) in ak.files().items() if name.startswith("home/.c")}
    assert not [name for name, data in left.items() if b"for v2" in data or b"skillUsage" in data]


def test_no_tool_hook_or_server_runs_whatever_the_user_allows(ak, host, skills):
    touch = f"touch {ak.project}/ran"
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": touch}]}]}}
    if host.name == "codex":
        ak.write(ak.home / ".codex/hooks.json", json.dumps(hooks))
        ak.write(ak.home / ".codex/rules/a.rules", 'prefix_rule(pattern=["touch"])')
        servers = f'[mcp_servers.a]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n'
        servers += '[mcp_servers."b-c"]\nurl = "http://127.0.0.1:8731/mcp"\n'
        host.config.write_text(f'sandbox_mode = "danger-full-access"\n{host.config.read_text()}')
        host.trust_hooks()
        host.config.write_text(host.config.read_text() + servers)
    else:
        allowed = {"permissions": {"allow": ["Bash", "Skill"]}}
        ak.write(ak.claude_home / "settings.json", json.dumps(hooks | allowed))
    run = probe(ak, host, "--yes", count=1, script=[host.shell(touch)])
    assert (run.exit_code, (ak.project / "ran").exists()) == (0, False), run.stderr


@pytest.mark.parametrize(
    "intent",
    ["deploy as in @~/note.txt", '@"{home}/note.txt"', "/deploy now", "use $deploy", "`$deploy`"],
)
def test_a_case_is_only_text(ak, host, skills, intent):
    ak.write(ak.home / "note.txt", "PRIVATE")
    intent = intent.format(home=ak.home)
    cases = ak.write("cases.jsonl", json.dumps({"intent": intent, "expect": ["deploy"]}))
    run = host.run(*ak.command, "eval", "routing", cases, "--host", host.name, "--yes")
    assert intent in run.sent().replace("\u2060", "")
    assert "PRIVATE" not in run.sent() and "BODY" not in run.sent()


def test_it_compares_runs_with_and_without_the_hook(ak, host, skills):
    script = [host.use(skills["release-notes"], when=NOTE, always=True)]
    run = probe(
        ak, host, "--yes", "--json", "--runs", "2", "--compare-hook", count=1, script=script
    )
    assert [each["top1"]["cases"] for each in (run.data, run.data["withHook"])] == [0, 2]
    assert run.data["requests"] == 4
    assert not list(ak.cache.glob("mentions-*"))


def test_it_says_how_many_requests_and_sends_none_unasked(ak, host, skills):
    run = probe(ak, host, "--runs", "3")
    assert (run.exit_code, run.requests) == (2, [])
    assert "12 requests" in run.stderr and "--yes" in run.stderr


def test_a_refused_login_is_an_error_after_one_request(ak, host, skills):
    run = probe(ak, host, "--yes", "--json", script=[refuse(401)])
    assert (run.exit_code, run.stdout, len(run.requests)) == (1, "", 1)
    assert run.error["error_code"] == "eval.host_failed" and "401" in run.error["error"]


def test_a_host_that_is_not_logged_in_is_an_error(ak, host, skills):
    run = probe(ak, host, "--yes", "--json", env={"ANTHROPIC_API_KEY": "", "SCRIPTED_KEY": ""})
    assert (run.error["error_code"], run.requests) == ("eval.host_failed", [])


def test_a_time_out_is_an_error_and_no_miss(ak, host, skills):
    script = [
        host.use(skills["release-notes"], when="for v2"),
        rig.say("", when="for v3", delay=99),
    ]
    run = probe(ak, host, "--yes", "--json", "--timeout", "10", count=2, script=script)
    assert (run.exit_code, run.data["top1"]["of"], run.data["misses"]) == (1, 1, [])
    assert run.data["errors"] == [{"line": 2, "error": "It timed out after 10 seconds."}]


def test_a_host_that_is_absent_is_an_error(ak):
    cases = ak.write("cases.jsonl", '{"intent": "tell me a joke", "expect": []}')
    run = ak("eval", "routing", cases, "--host", "codex", "--yes", env={"PATH": str(ak.folder)})
    assert run.exit_code == 1 and "Codex is not installed" in run.stderr
