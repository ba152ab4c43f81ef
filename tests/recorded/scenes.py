"""Every command's JSON on fixed inputs. `python -m tests.recorded.scenes SCENE` records one again.

Programs rely on this output, so record again only for a change that the changelog describes.
"""

import json
import re
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

from agentkit.sdk.files import with_slashes
from agentkit.sdk.system import program_word
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer, Loopback
from agentkit.testing.sandbox import Sandbox

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "docs/examples"
# These depend on the clock, or on the scratch folder's path.
VARYING = re.compile(r"At$|_at$|^backup|latency|duration|elapsed|^plan(Token|Digest)|^(time|at)$")


def routing(ak, run, server):
    shutil.copytree(EXAMPLES / "kits", ak.project / "kits")
    ak.skill("commit", "Write a commit message for the staged changes.", "Run `git diff`.\n")
    ak.skill("deploy", "Deploy to staging.", frontmatter="disable-model-invocation: true")
    ak.skill("lint", "Run the linter and fix its findings.", root=".agents/skills")
    run("skills", "route", "this test passes locally but fails in CI")
    run("skills", "route", "write the release notes", "--explain")
    run("skills", "route", "book a table for two")
    run("skills", "route", "--explicit", "deploy")
    run("skills", "route", "--explicit", "absent")
    run("skills", "route", "run the linter", "--runtime", "codex")
    run("skills", "route", "--batch", "-", input='{"intent": "write a commit message"}\n[]\n')
    run("skills", "list")
    run("skills", "show", "commit")
    run("eval", "routing", shutil.copy(EXAMPLES / "routing-cases.jsonl", ak.project))
    run("skills", "install", "starter/flaky-tests", "--dry-run")


def doctor(ak, run, server):
    ak.skill("commit", "Write a commit message for staged changes.", "See [it](refs/style.md).\n")
    ak.write(".claude/skills/broken/SKILL.md", "---\nname: [\n---\n")
    run("skills", "doctor")
    run("skills", "doctor", ".", "--strict")


def hook(ak, run, server):
    ak.skill("release-notes", "Write release notes and a changelog.")
    for verb in ("status", "install", "status", "uninstall"):
        run("hook", verb)
    run("hook", "prompt", input=json.dumps({"prompt": "write the release notes and changelog"}))


def improving(ak, run, server):
    sys.argv, arguments = ["practice.py", str(ak.folder / "practice")], sys.argv
    runpy.run_path(str(EXAMPLES / "practice.py"), run_name="__main__")
    sys.argv = arguments
    ak.project = ak.folder / "practice/shop"
    ak.env["AGENTKIT_HOME"] = str(ak.folder / "practice/agentkit")
    ak.env["AGENTKIT_CLAUDE_HOME"] = str(ak.folder / "practice/claude")
    run("sessions", "list")
    changes = [
        ("run-checks", "22222222", "npm", "pnpm"),
        ("slow-endpoint", "11111111", "response times.", "response times. Finds memory leaks."),
    ]
    for skill, session, old, new in changes:
        run("skills", "improve", skill, "--session", session, "--dry-run", "--brief")
        run("skills", "draft", skill, skill)
        file = ak.project / skill / "files/SKILL.md"
        file.write_text(file.read_text().replace(old, new))
        made = run("skills", "improve", skill, "--session", session, "--candidate", skill)
        candidate = made.data["candidate"]["candidateId"]
        run("skills", "evolution", "show", candidate)
        run("skills", "evolution", "evaluate", candidate)
        token = run("skills", "evolution", "apply", candidate).data["approval"]["planToken"]
        run("skills", "evolution", "apply", candidate, "--yes", "--plan", token)
    run("skills", "kit", "apply", "mine")
    run("skills", "kit", "status")
    run("skills", "evolution", "rollback", candidate)
    run("skills", "evolution", "list")


def configuring(ak, run, server):
    run("config", "prefs", "set", "semantic_decision.provider", "cloudflare", "--scope", "user")
    run("config", "prefs", "set", "semantic_decision.enabled", "false", "--scope", "project")
    for words in ("config prefs resolve", "config prefs validate", "config status"):
        run(*words.split())
    run("config", "prefs", "unset", "semantic_decision.enabled", "--scope", "project")
    for words in ("features list", "projects add .", "projects list", "projects remove project"):
        run(*words.split())
    run("redact", input="Mail ann@example.com about /srv/shop/notes.txt")
    run("plugins", "new", "redactor", "tickets")
    run("plugins", "check", "lexical")


def shadow(ak, run, server):
    server.respond = systemone.respond
    request = ak("eval", "decision", "--example", "fix-complexity").stdout
    run("eval", "decision", "-", input=request)
    run("eval", "decision", "-", "--validate-only", input=request)
    policy = {"enabled": True, "provider": "systemone", "endpoint": server.url}
    ak.write(ak.agentkit_home / "config.yaml", json.dumps({"semantic_decision": policy}))
    run("eval", "decision", "-", input=request)
    ak.write("requests", json.dumps(json.loads(request)))
    run("eval", "decision", "--batch", "requests", "--output", "results")
    run("eval", "report", "results")


def directory(ak, run, server):
    content = "---\nname: resize\ndescription: Resize photos.\n---\nResize them.\n"
    skill = {"slug": "resize", "name": "resize", "content": content}
    server.respond = lambda _: Answer.json({"skill": skill})
    ak.env |= {"AGENTKIT_SKILLX": "1", "AGENTKIT_SKILLX_HOST": server.host}
    run("skills", "inspect", "resize")
    run("skills", "install", "resize", "--dry-run")


SCENES = {s.__name__: s for s in (routing, doctor, hook, improving, configuring, shadow, directory)}


def play(scene, ak):
    """Each step's command, exit status and JSON, with the scratch paths and the port made fixed."""
    steps = []

    def steady(value):
        if isinstance(value, dict):
            return {key: steady(each) for key, each in value.items() if not VARYING.search(key)}
        if isinstance(value, list):
            return list(map(steady, value))
        if isinstance(value, str):
            for real, fixed in ((ak.folder, "SCRATCH"), (server.host, "SERVER")):
                value = value.replace(str(real), fixed)
            value = re.sub(r"SCRATCH\S*", lambda path: with_slashes(path[0]), value)
            return value.replace(program_word(ak.command[0]), "ak")
        return value

    def run(*arguments, **options):
        done = ak(*arguments, "--json", **options)
        lines = done.stdout.splitlines() or done.stderr.splitlines()[-1:]
        output = list(map(json.loads, lines))
        command = " ".join(str(word) for word in arguments if not str(word).startswith("sha256:"))
        steps.append(steady({"command": command, "exit": done.exit_code, "output": output}))
        return done

    with Loopback() as server:
        SCENES[scene](ak, run, server)
    return steps


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            recorded = play(name, Sandbox(Path(folder)))
        (HERE / f"{name}.json").write_text(json.dumps(recorded, indent=1) + "\n")
