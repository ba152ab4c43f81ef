"""Whole-process time of every command, on small and large inputs, beside a bare interpreter."""

import json
import shutil
import statistics
import time
import uuid
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from agentkit.core.plugins import COMMANDS, load
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer, Loopback
from agentkit.testing.transcripts import Transcript
from tests.benchmarks import harness

INTENT = "write a terraform module for an S3 bucket with versioning"
SKILL = "run-checks"
WAIT_FOR_OTHERS = {"skills edit", "eval host"}
"""Their time is that of a person, or of a host's model."""


class Size(NamedTuple):
    skills: int
    sessions: int
    turns: int
    lines: int
    """Cases, comparisons and lines to redact."""


SIZES = {"Small": Size(20, 3, 10, 10), "Large": Size(1000, 100, 1000, 1000)}


def prepare(box, data, size, server):
    catalog = harness.resized(harness.read_catalog(data, "pool"), size.skills)
    harness.write_catalog(box.claude_home / "skills", catalog)
    box.skill(SKILL, "Run the linter and the tests.", "Run `npm test`.\n")
    box.skill("ak-tidy", "Tidy imports.", "Use npm.\n", root="kits/team/skills")
    turns = harness.read_lines(data / "transcripts/user-turns.jsonl")
    for number in range(size.sessions):
        session = Transcript(box.project, str(uuid.UUID(int=number << 96, version=4)))
        session.command("ak-tidy", "the upload module").reject("no, use pnpm instead")
        for turn in turns[: size.turns if number == size.sessions - 1 else 10]:
            session.prompt(turn["text"]).bash("ls", "src\ntests\n" * 200).reply(turn["agent_said"])
        session.command(SKILL, "on the upload").reject("no, use pnpm instead").save(box.claude_home)

    cases = harness.read_lines(data / "routing/coding/cases.jsonl") * 2
    intents = [case["intent"] for case in cases[: size.lines]]
    box.write("cases", "\n".join(json.dumps({"intent": each, "expect": []}) for each in intents))
    box.write("text", "\n".join(intents))
    box.write("prompt", json.dumps({"prompt": INTENT}))
    request = json.loads(box("eval", "decision", "--example", "fix-complexity").stdout)
    box.write("request", json.dumps(request))
    requests = (request | {"state": request["state"] | {"summary": i[:400]}} for i in intents)
    box.write("requests", "\n".join(map(json.dumps, requests)))
    policy = {"enabled": True, "provider": "systemone", "endpoint": server.url}
    box.write(box.agentkit_home / "config.yaml", json.dumps({"semantic_decision": policy}))


def warm(box):
    """Bring the index of each view up to date."""
    time.sleep(0.1)
    box("skills", "route", INTENT)
    box("skills", "route", INTENT, "--as-host")
    box("hook", "prompt", input=json.dumps({"prompt": INTENT}))


def routing_steps(box, server):
    box("--help")
    yield "--help"
    yield "--version"
    warm(box)  # the round before changed Skills, and the index notices
    yield "skills route", INTENT
    yield "skills route --explain", INTENT
    yield "skills route --explicit", SKILL
    yield "skills route --batch", "cases"
    yield "skills list"
    yield "skills show", SKILL
    yield "skills doctor"
    yield "eval routing", "cases"
    yield from ("hook prompt", "hook install", "hook status", "hook uninstall")
    warm(box)  # and so it does a change to the settings
    box.env |= {"AGENTKIT_SKILLX": "1", "AGENTKIT_SKILLX_HOST": server.host}
    yield "skills inspect", "resize"
    yield "skills install", "resize", "--dry-run"
    del box.env["AGENTKIT_SKILLX"]


def improving_steps(box):
    yield from (("projects add", "."), "projects list", ("projects remove", box.project.name))
    yield "sessions list"
    yield "skills improve", SKILL, "--session", "latest", "--dry-run"
    shutil.rmtree(box.project / "draft", ignore_errors=True)
    yield "skills draft", "ak-tidy", "draft"
    file = box.project / "draft/files/SKILL.md"
    file.write_text(file.read_text().replace("npm", "pnpm"))
    yield "skills improve --candidate", "draft", "ak-tidy", "--session", "latest"
    yield "skills evolution list"
    candidate = box("skills", "evolution", "list", "--json").data["candidates"][0]["candidateId"]
    yield "skills evolution show", candidate
    yield "skills evolution evaluate", candidate
    preview = box("skills", "evolution", "apply", candidate, "--json").data
    yield "skills evolution apply", candidate, "--yes", "--plan", preview["approval"]["planToken"]
    yield "skills kit status"
    yield "skills kit apply", "mine"
    yield "skills evolution rollback", candidate
    box("skills", "kit", "apply", "mine")


def decision_steps(box):
    yield "redact", "text"
    yield "eval decision", "request"
    yield "eval decision --help"
    (box.project / "results").unlink(missing_ok=True)
    yield "eval decision --batch", "requests", "--output", "results"
    yield "eval report", "results"
    yield "config prefs set", "semantic_decision.enabled", "false", "--scope", "project"
    yield "config prefs unset", "semantic_decision.enabled", "--scope", "project"
    yield from ("config prefs resolve", "config prefs validate", "config status", "features list")
    shutil.rmtree(box.project / "agentkit-router-mine", ignore_errors=True)
    yield from ("plugins list", ("plugins new", "router", "mine"), "plugins check")


def lesson_steps(box):
    """Only ours run these, since the other `ak` may be too old to have them."""
    yield "skills usage --html", "usage.html"
    yield "skills learn", SKILL, "--dry-run"
    yield "skills learn --request", "request.md", SKILL
    yield "skills learn --new", "--request", "request.md"
    yield from (("skills disable", SKILL), ("skills enable", SKILL))


def plugin_steps(box):
    yield from ("skills usage", ("skills check", box.claude_home / "skills"), "hook replay")
    yield "sessions show", f"{uuid.UUID(int=0, version=4)}:1-5"
    yield from (("hook mute", SKILL), ("hook unmute", SKILL))
    box.write("examples", json.dumps({"intent": "is the branch green", "expect": [SKILL]}))
    yield from (("skills examples add", "examples"), "skills examples list")
    yield "skills examples remove", SKILL
    candidate = box("skills", "evolution", "list", "--json").data["candidates"][0]["candidateId"]
    yield "skills evolution discard", candidate


OTHER_STEPS = improving_steps, decision_steps, plugin_steps


def respond(request):
    if request.path.startswith("/api/skills/"):
        content = "---\nname: resize\ndescription: Resize photos.\n---\nResize them.\n"
        return Answer.json({"skill": {"slug": "resize", "name": "resize", "content": content}})
    return systemone.respond(request)


def measure(data, size, rounds, against):
    """The median seconds of each step, of a bare interpreter, and of each step on another `ak`."""
    samples = defaultdict(list)

    def run(box, step, prefix=""):
        label, *arguments = (step,) if isinstance(step, str) else step
        command = [*box.command, *label.split(), *arguments]
        ok = (0, 1) if label in ("skills doctor", "skills check") else (0,)
        timing = harness.time_once(command, box, box.project / "prompt", ok)
        samples[prefix + label].append(timing.seconds)
        samples["bare"].append(harness.time_once(harness.BARE, box).seconds)

    with harness.scratch() as ours, harness.scratch() as theirs, Loopback() as server:
        server.respond, theirs.command = respond, [against]
        boxes = {"": ours} | ({"other ": theirs} if against else {})
        for box in boxes.values():
            prepare(box, data, size, server)
        for _ in range(rounds):
            walks = [
                chain(routing_steps(box, server), *(steps(box) for steps in OTHER_STEPS))
                for box in boxes.values()
            ]
            for steps in zip(*walks, strict=True):
                for (prefix, box), step in zip(boxes.items(), steps, strict=True):
                    run(box, step, prefix)
            for step in lesson_steps(ours):
                run(ours, step)
    return {label: statistics.median(seconds) for label, seconds in samples.items()}


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", metavar="AK", help="another `ak`, to run in turns with ours")
    options = parser.parse_args()
    columns = [measure(options.data, s, options.rounds, options.against) for s in SIZES.values()]
    commands = {path for path, each in load(COMMANDS).by_name.items() if each.function}
    assert not (untimed := commands - WAIT_FOR_OTHERS - set(columns[0])), f"add a step: {untimed}"

    def row(label):
        name = "`python -c pass`" if label == "bare" else f"`ak {label}`"
        cells = [f"{c[label] * 1000:,.0f} ms, {c[label] / c['bare']:.1f}x" for c in columns]
        ratios = [f"{c[label] / c[other]:.2f}" for c in columns if (other := f"other {label}") in c]
        return [name, *cells, ", ".join(ratios)]

    labels = sorted((k for k in columns[0] if k[:6] != "other "), key=lambda k: k != "bare")
    harness.print_table(["Command", *SIZES, "Against the other"], list(map(row, labels)))


if __name__ == "__main__":
    main()
