"""Running a real host against a scripted model, with no other network and a scratch home.

    def test_the_skill_is_offered(ak, claude):
        ak.skill("deploy", "Ship a release.")
        run = claude.ask("ship it", claude.use("deploy"), say("Shipped."))
        assert "Ship a release." in run.sent()

The fixtures are `claude`, `codex`, `gemini`, `opencode`, and `host` for each of the first three in
turn. The home and the project are those of the `ak` fixture. The model gives each reply once, in
order, and then says "Done.".
Any reply also takes `when` (text that the request must hold), `always` and `delay` (seconds).
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from agentkit.testing.sandbox import Run
from tests.hosts import model

_URL = f"http://127.0.0.1:{model.PORT}"
_KEY = "made-up"
# The process namespace ends whatever the host leaves running.
_UNSHARE = "unshare --map-root-user --net --pid --mount-proc --kill-child"


def say(text, **options):
    return {"text": text, **options}


def call(tool, input, **options):
    return {"tool": tool, "input": input, **options}


def refuse(status, **options):
    return {"status": status, "text": "Refused by the script.", "always": True, **options}


@dataclass(frozen=True)
class HostRun(Run):
    requests: list
    """The JSON body of each request that the model got."""

    def sent(self, number=0):
        """Every string in one request, a line apart."""
        assert self.requests, f"the model was not asked: {self.stdout}\n{self.stderr}"
        return "\n".join(_strings(self.requests[number]))


def tools_offered(request):
    """The name of each tool in a request. Codex lists them among its input for some models."""
    lists = [request, *request.get("input", ())]
    return {tool.get("name") or tool["type"] for each in lists for tool in each.get("tools", ())}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


class Host:
    """`env` is the host's whole environment. Its PATH has the pinned programs, and no `ak`."""

    def __init__(self, ak, folder):
        self.ak, self.programs = ak, folder / "node_modules" / ".bin"
        path = f"{self.programs}:{folder / 'node' / 'bin'}:/usr/bin:/bin"
        self.env = {"HOME": str(ak.home), "PATH": path, "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}
        self.env |= dict.fromkeys(["TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"], "/run")
        # Some hosts take a folder for a repository only if git would.
        subprocess.run(["git", "init", "--quiet", ak.project], check=True, env=self.env)
        self.set_up()

    def run(self, *command, script=(), env=None, cwd=None):
        """Run any command beside the model: `skills add`, or an `ak` that starts the host."""
        job = {
            "command": list(map(str, command)),
            "script": script,
            "env": self.env | (env or {}),
            "cwd": str(cwd or self.ak.project),
        }
        done = subprocess.run(
            [*_UNSHARE.split(), sys.executable, "-I", model.__file__],
            input=json.dumps(job).encode(),
            env={"PATH": "/usr/bin:/bin"},
            capture_output=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr.decode()
        return HostRun(*json.loads(done.stdout))

    def ask(self, prompt, *script, resume=False, flags=(), env=None, cwd=None):
        """Send one prompt, in a new session or in the last one."""
        program, *words = self.command(prompt, resume, flags)
        return self.run(self.programs / program, *words, script=script, env=env, cwd=cwd)


class ClaudeCode(Host):
    name = "claude-code"

    def set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": _URL,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def command(self, prompt, resume, flags):
        allowed = ["--allowedTools", "Bash,Skill", "--permission-mode", "default"]
        return ["claude", "-p", prompt, *allowed, *["--continue"] * resume, *flags]

    def use(self, skill, **options):
        """The reply with which the model loads a Skill, given its name or folder."""
        return call("Skill", {"skill": Path(skill).name}, **options)

    def shell(self, command, **options):
        """The reply with which the model runs a command."""
        return call("Bash", {"command": command}, **options)

    def answer(self, value, **options):
        """The reply with which the model gives the JSON that it was asked for."""
        return call("StructuredOutput", value, **options)


class Codex(Host):
    """`config` ends in a table, so append tables to it, and give plain keys as `-c` flags."""

    name = "codex"

    def set_up(self):
        self.env["SCRIPTED_KEY"] = _KEY
        lines = [
            'model_provider = "scripted"',
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{_URL}/v1"',
            'env_key = "SCRIPTED_KEY"',
            'wire_api = "responses"',
            "request_max_retries = 0",
            "stream_max_retries = 0",
            "[analytics]\nenabled = false",
            "[feedback]\nenabled = false",
            f'[projects."{self.ak.project}"]\ntrust_level = "trusted"\n',
        ]
        self.config = self.ak.write(self.ak.home / ".codex" / "config.toml", "\n".join(lines))

    def command(self, prompt, resume, flags):
        options = ["--skip-git-repo-check", "--sandbox", "danger-full-access", *flags]
        return ["codex", "exec", *options, *["resume", "--last"] * resume, prompt]

    def trust_hooks(self):
        """Record what the user's review in the interactive client would, with its hashes."""
        hello = {"clientInfo": {"name": "test", "version": "1"}}
        calls = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.ak.project)]}},
        ]
        # The server stops when its input ends, so that stays open until the answer is in.
        talk = (
            '(printf "%s\\n" "$@"; until grep -qs currentHash /run/out; do sleep 0.05; done) '
            "| codex app-server > /run/out; grep currentHash /run/out"
        )
        answer = json.loads(self.run("sh", "-c", talk, "sh", *map(json.dumps, calls)).stdout)
        with self.config.open("a") as config:
            for hook in answer["result"]["data"][0]["hooks"]:
                config.write(f'[hooks.state."{hook["key"]}"]\n')
                config.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def use(self, skill, **options):
        """The reply with which the model loads a Skill, given its folder."""
        return self.shell(f"cat '{skill}/SKILL.md'", **options)

    def shell(self, command, **options):
        source = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return call("exec", source, **options)

    def answer(self, value, **options):
        return say(json.dumps(value), **options)


class Gemini(Host):
    name = "gemini"

    def set_up(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": _URL, "GEMINI_API_KEY": _KEY}
        self.env["GEMINI_CLI_NO_RELAUNCH"] = "1"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            # With no model named, one more request asks which to use.
            "model": {"name": "gemini-2.5-pro"},
        }
        home = self.ak.home / ".gemini"
        self.settings = self.ak.write(home / "settings.json", json.dumps(settings, indent=2))
        trusted = {str(self.ak.project): "TRUST_FOLDER"}
        self.ak.write(home / "trustedFolders.json", json.dumps(trusted))

    def command(self, prompt, resume, flags):
        return ["gemini", "--yolo", *["--resume", "latest"] * resume, *flags, "-p", prompt]

    def use(self, skill, **options):
        return call("activate_skill", {"name": Path(skill).name}, **options)

    def shell(self, command, **options):
        return call("run_shell_command", {"command": command}, **options)


class OpenCode(Host):
    """The provider is set in `config.json`, which leaves the files that users edit to the tests."""

    name = "opencode"

    def set_up(self):
        for part in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.env[f"OPENCODE_DISABLE_{part}"] = "1"
        # It installs its plugin library beside each config, and would keep retrying.
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{_URL}/v1", "apiKey": _KEY},
            "models": {"model": {}},
        }
        settings = {
            "provider": {"scripted": provider},
            "model": "scripted/model",
            "autoupdate": False,
            "share": "disabled",
            # Otherwise one more request asks for the session's title.
            "agent": {"title": {"disable": True}},
        }
        self.home = self.ak.home / ".config" / "opencode"
        self.ak.write(self.home / "config.json", json.dumps(settings))

    def command(self, prompt, resume, flags):
        return ["opencode", "run", *["--continue"] * resume, *flags, prompt]

    def use(self, skill, **options):
        return call("skill", {"name": Path(skill).name}, **options)

    def shell(self, command, **options):
        return call("bash", {"command": command, "description": "Run it"}, **options)
