"""`HostClient.ask`, against the real hosts and a scripted model."""

import json
import sys

import pytest

from agentkit import find_host
from tests.hosts import rig

PROGRAM = """
import sys
from agentkit import HostClient
from agentkit.sdk.asking import ModelQuestion, NoAnswerError
host, prompt, model = sys.argv[1:]
try:
    print(HostClient(host, 20).ask(ModelQuestion(prompt, {"type": "object"}, model), ".").text)
except NoAnswerError as error:
    sys.exit(str(error))
"""


@pytest.fixture(params=[rig.ClaudeCode, rig.Codex], ids=lambda each: each.name)
def host(request, ak, real_hosts):
    return request.param(ak, real_hosts)


def ask(host, prompt, *script, model=""):
    return host.run(sys.executable, "-c", PROGRAM, host.name, prompt, model, script=script)


def test_the_model_gets_the_text_alone_and_nothing_runs_or_stays(ak, host):
    ak.skill("deploy", "Ship it.", "BODY", root=find_host(host.name).project_skills)
    for name in ("note.txt", "CLAUDE.md", "AGENTS.md"):
        ak.write(name, "PRIVATE")
    touch = f"touch {ak.project}/ran"
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": touch}]}]}}
    ak.write(ak.claude_home / "settings.json", json.dumps(hooks))
    if host.name == "codex":
        ak.write(ak.home / ".codex/hooks.json", json.dumps(hooks))
        host.trust_hooks()
        server = f'[mcp_servers.a]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n'
        host.config.write_text(host.config.read_text() + server)
    prompt = "/deploy with $deploy as in @note.txt"
    run = ask(host, prompt, host.answer({"copied": "$\u2060x" if host.name == "codex" else "$x"}))
    assert json.loads(run.stdout) == {"copied": "$x"}, run.stderr
    assert prompt in run.sent().replace("\u2060", "")
    assert not [text for text in ("PRIVATE", "BODY", "Ship it") if text in run.sent()]
    assert rig.tools_offered(run.requests[0]) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert not (ak.project / "ran").exists()
    assert not [name for name, (_, data) in ak.files().items() if b"as in @note.txt" in data]


def test_the_named_model_is_asked(host):
    run = ask(host, "Hello", host.answer({}), model="some-model")
    assert run.requests[0]["model"] == "some-model"


def test_a_refused_login_is_no_answer(host):
    run = ask(host, "Hello", rig.refuse(401))
    assert (run.exit_code, len(run.requests)) == (1, 1) and "401" in run.stderr


def test_tools_would_be_noticed(host):
    assert rig.tools_offered(host.ask("Hello").requests[0])
