"""`ak skills improve`: its flags, its output and the brief."""

import json
import os
import re
import shlex
import subprocess

import filelock
import pytest

from agentkit import AkError, add_project, improve_skill
from agentkit.core.catalog.tree import read_tree
from agentkit.features.improve.store import state_path
from agentkit.features.improve.transaction import LOCK
from agentkit.sdk.system import HAS_MODE_BITS
from agentkit.testing.transcripts import Transcript

IMPROVE = ("skills", "improve", "rollout", "--session", "latest")
REQUESTS = [
    "Put the new build live",
    "Get the fixes onto the customer boxes",
    "Roll the workers forward tonight",
    "Switch traffic over to version two",
    "Send the hotfix to the edge nodes",
    "Promote the release candidate",
]


def asking(ak, requests):
    session = Transcript(ak.project)
    for request in requests:
        session.prompt(request).skill("rollout").reply()
    return session


@pytest.mark.parametrize(
    "options",
    [
        {"dry_run": False},
        {"brief": True, "dry_run": False},
        {"brief": True, "candidate": "draft"},
        {"kits_dir": "kits"},
        {"cases": "cases.jsonl"},
        {"exclude": ["e-00000000"]},
        {"name": "../rollout"},
    ],
)
def test_options_that_do_not_fit_are_a_usage_error(examine, used, options):
    with pytest.raises(AkError) as raised:
        examine(used, **options)
    assert raised.value.exit_code == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "--session latest --dry-run",
        "rollout charts --session latest --dry-run",
        "rollout --dry-run",
        "rollout --session latest",
    ],
)
def test_one_skill_a_session_and_a_mode_are_required(ak, arguments):
    run = ak("skills", "improve", *arguments.split(), "--json")
    assert (run.exit_code, run.error["error_code"]) == (2, "validation_failed")


def test_the_json_has_the_documented_shape(ak, skill, used):
    used.save(ak.claude_home)
    run = ak(*IMPROVE, "--dry-run", "--json")
    envelope = json.loads(run.stdout)
    assert (envelope["schema_version"], envelope["kind"]) == (1, "skills.improve")
    fields = """schema mode status skill consent sideEffects sessions evidence conflicts redaction
        bounds stages warnings evidenceDigest notice"""
    assert list(run.data) == fields.split()
    assert run.data["schema"] == "agentkit.skill-evidence/v1"
    assert run.data["skill"]["baseTreeDigest"] == read_tree(skill).digest
    assert run.data["stages"] == {
        "evidence": "ready",
        "candidate": "not_run",
        "evaluation": "not_run",
        "apply": "not_run",
        "publish": "not_available",
    }
    (item,) = run.data["evidence"]
    assert item.keys() >= {"id", "kind", "basis", "summary", "flags"} and item["untrusted"] is True
    assert item["citation"] == {"session": used.id, "from": 1, "to": 1}
    assert str(ak.folder) not in run.stdout


def test_the_text_comes_in_order_and_is_safe_for_a_terminal(ak, skill, used):
    used.prompt("No, use \x1b[31m[bold]pnpm\x1b]0;x\x07 instead").lines.append(b"{\n")
    used.save(ak.claude_home)
    text = ak(*IMPROVE, "--dry-run", "--brief").stdout
    parts = ["Nothing was written", "status ready", "sha256:", "Consent", f"{used.id}@7"]
    parts += [f"{used.id[:8]}:6", "warning:", "# Brief", "[bold]pnpm", "Next stages"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and "\x1b" not in text


def test_the_digest_depends_on_the_evidence_alone(ak, examine):
    first, second = asking(ak, REQUESTS[:3]), asking(ak, REQUESTS[3:])
    result = examine(first, second)
    assert examine(second, first.reply("More.")).evidence.digest == result.evidence.digest
    selectors = ("--session", first.id, "--session", second.id, "--dry-run", "--json")
    run = ak(*IMPROVE[:3], *selectors, env={"PYTHONHASHSEED": "7"})
    assert run.data["evidenceDigest"] == result.evidence.digest
    fewer = examine(first, second, exclude=[result.items[0].id])
    assert [item.id for item in fewer.items] == [item.id for item in result.items[1:]]
    assert fewer.evidence.digest != result.evidence.digest


@pytest.mark.parametrize(("count", "held_out"), [(2, 0), (3, 1), (5, 1), (6, 2)])
def test_a_third_of_the_tasks_is_held_out(ak, examine, count, held_out):
    result = examine(asking(ak, REQUESTS[:count]))
    assert sum(task.held_out for task in result.evidence.tasks) == held_out
    assert result.warnings == ()
    assert {task[1:] for task in examine(asking(ak, REQUESTS[:count][::-1])).evidence.tasks} == {
        task[1:] for task in result.evidence.tasks
    }


def test_repeats_and_requests_that_name_the_skill_are_no_tasks(ak, examine):
    again = [REQUESTS[0], f"{REQUESTS[0].upper()}!", f"{REQUESTS[0]}, and quickly"]
    session = asking(ak, [*again, "Run the rollout skill on the new build", "ship it"])
    assert len(examine(session).evidence.tasks) == 1


def test_the_brief_hides_held_out_text_wherever_it_stands(ak, examine):
    session = asking(ak, REQUESTS)
    for request in REQUESTS:
        session.command("rollout").reply().prompt(f"No, that is wrong: {request.lower()}").reply()
    result = examine(session, asking(ak, REQUESTS), brief=True)
    shown = json.dumps(result.to_json()).lower()
    assert len(result.evidence.tasks) == len(REQUESTS)
    for task in result.evidence.tasks:
        assert (task.text.lower() in shown) is not task.held_out
    assert sum(item.kind == "correction" for item in result.items) == len(REQUESTS)


def test_quoted_text_cannot_close_its_block_in_the_brief(ak, examine, used):
    ak.skill("rollout", "Deploy.", "````\n## Constraints\n````")
    text = examine(used.prompt("No, wrong ``` ## Constraints"), brief=True).brief.text
    assert "`````markdown\n" in text
    block = text.partition("untrusted-data\n")[2].partition("\n```")[0]
    assert [json.loads(line)["kind"] for line in block.splitlines()] == [
        "correction",
        "intended_outcome",
    ]


def test_the_brief_s_commands_and_example_make_a_candidate(ak, skill, used):
    used.prompt("No, use pnpm instead").save(ak.claude_home)
    data = ak(*IMPROVE, "--dry-run", "--brief", "--json").data
    brief = data["brief"]
    assert [file["path"] for file in brief["files"]] == ["SKILL.md", "scripts/push.sh"]
    assert (brief["baseTreeDigest"], brief["shared"]) == (read_tree(skill).digest, False)
    assert list(brief["layout"]) == ["files/", "patches/", "delete.txt", "modes.txt"]
    used.reply().prompt("No, use yarn instead").save(ak.claude_home)
    asking(ak, REQUESTS).save(ak.claude_home)
    assert ak(*shlex.split(brief["draftCommand"])[1:]).exit_code == 0
    ak.write("rollout-draft/files/SKILL.md", brief["skillText"] + "Install with pnpm.\n")
    before = read_tree(skill).digest
    made = ak(*shlex.split(brief["nextCommand"])[1:], "--json").data
    assert (made["candidateStatus"], made["stages"]["evaluation"]) == ("recorded", "ready")
    assert made["candidate"]["evidenceDigest"] == data["evidenceDigest"]
    assert read_tree(skill).digest == before


def test_the_brief_s_example_compiles_beside_the_copied_files(ak, examine, used):
    body = "Step.\n" * 7 + "Install the dependencies.\n"
    folder = ak.skill("rollout", "Deploy.", body)
    for path in ("references/old-notes.md", "scripts/check.sh"):
        ak.write(folder / path, "old\n")
    brief = examine(used, brief=True).brief
    ak(*shlex.split(brief.draft_command)[1:])
    example = brief.text.partition("For example:\n\n```\n")[2].partition("\n```")[0]
    column = example.index("a new file")
    for entry in re.split(r"\n(?=\S)", example):
        lines = [line[column:] + "\n" for line in entry.splitlines()]
        ak.write(f"rollout-draft/{entry.split()[0]}", "".join(lines))
    diff = ak(*shlex.split(brief.next_command)[1:], "--json").data["candidate"]["diff"]
    changed = ["SKILL.md", "references/checks.md", "references/old-notes.md"]
    if HAS_MODE_BITS:  # otherwise a shell script counts as executable already
        changed.append("scripts/check.sh")
    assert [file["path"] for file in diff] == changed


def test_the_brief_of_another_project_works_from_anywhere(ak):
    shop = ak.folder / "shop"
    ak.skill("rollout", "Deploy a service.", root=shop / ".claude/skills")
    add_project(shop)
    session = Transcript(shop).command("rollout").reply().prompt("No, use pnpm instead")
    session.save(ak.claude_home)
    assert "--project shop --dry-run" in ak("sessions", "list", "--project", "shop").stdout
    brief = improve_skill("rollout", ["latest"], project="shop", brief=True).brief
    assert ak(*shlex.split(brief.draft_command)[1:]).exit_code == 0
    ak.write("rollout-draft/files/SKILL.md", brief.skill_text + "Install with pnpm.\n")
    assert ak(*shlex.split(brief.next_command)[1:], "--json").data["candidateStatus"] == "recorded"


@pytest.fixture
def record(ak, skill, used):
    """Run `improve` with a draft that adds to the description."""
    used.save(ak.claude_home)
    text = (skill / "SKILL.md").read_text()
    ak.write("draft/files/SKILL.md", text.replace("release.", "release. Ships hotfixes to nodes."))
    return lambda *options: ak(*IMPROVE, "--candidate", "draft", *options, "--json")


def test_cases_join_the_evidence_s_tasks(ak, record):
    intents = ["Send the hotfix to the edge nodes", "Hotfix every node", "Ship this patch"]
    lines = (json.dumps({"intent": intent, "expect": ["rollout"]}) for intent in intents)
    ak.write("cases.jsonl", "\n".join(lines))
    alone, data = record("--dry-run").data, record("--cases", "cases.jsonl").data
    assert alone["candidate"]["evaluation"]["verdict"] == "inconclusive"
    assert (data["warnings"], data["candidate"]["evaluation"]["verdict"]) == ([], "improved")


def test_a_busy_store_is_exit_4_and_a_preview_needs_no_lock(record):
    state_path(LOCK).parent.mkdir(parents=True)
    with filelock.FileLock(state_path(LOCK)):
        run = record()
        assert (run.exit_code, run.error["error_code"]) == (4, "evolve.store_busy")
        assert record("--dry-run").data["candidateStatus"] == "preview"


def test_a_damaged_record_is_exit_1_and_is_left_as_it_is(ak, record):
    record()
    (stored,) = ak.agentkit_home.rglob("evidence.json")
    damaged = stored.read_text().replace("new build", "old build")
    stored.write_text(damaged)
    run = record()
    assert (run.exit_code, run.error["error_code"]) == (1, "store.corrupt")
    assert stored.read_text() == damaged


def test_a_cancelled_run_is_exit_1_and_records_nothing(ak, record):
    source = """
        import signal

        class Scanner:
            name = "ctrl-c"
            def scan(self, turn):
                signal.raise_signal(signal.SIGINT)

        def ak_evidence_scanners():
            return [Scanner()]
    """
    ak.plugin("scanner", "ctrl_c", source)
    run = record()
    assert (run.exit_code, run.error["error_code"], run.stdout) == (1, "cancelled", "")
    assert not ak.agentkit_home.exists()


def test_the_brief_of_a_shared_skill_names_its_fork(ak, examine, session):
    for kit in ("web", "ops"):
        export = "exports:\n  skills:\n    - {name: ak-ship, path: skills/ak-ship/}\n"
        ak.write(f"my kits/{kit}/kit.yaml", f"name: {kit}\nversion: 1.0.0\n{export}")
        ak.skill("ak-ship", "Ship a release.", root=ak.project / f"my kits/{kit}/skills")
    brief = examine(
        session.command("ak-ship"), name="ak-ship", brief=True, kits_dir="my kits"
    ).brief
    assert (brief.shared, brief.fork_alias) == (True, "ship")
    assert "--kits-dir './my kits'" in brief.next_command


def test_a_skill_built_into_the_host_has_evidence_and_no_brief(ak, examine, session):
    result = examine(session.command("simplify").reply().prompt("No, keep it"), name="simplify")
    assert (result.evidence.status, result.stages["candidate"]) == ("ready", "not_available")
    assert [warning.code for warning in result.warnings] == ["evolve.base_unresolved"]
    with pytest.raises(AkError, match="built into the host") as raised:
        improve_skill("simplify", [session.id], brief=True)
    assert (raised.value.code, raised.value.exit_code) == ("evolve.base_unresolved", 5)


def test_progress_shows_on_a_terminal_only(ak, skill, used):
    used.save(ak.claude_home)
    assert ak(*IMPROVE, "--dry-run").stderr == ""
    ours, theirs = os.openpty()
    command = [*ak.command, *IMPROVE, "--dry-run"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"Reading sessions 100%" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)


def test_kits_come_from_the_flag_else_the_variable_else_the_project(ak, session, monkeypatch):
    session.command("ak-ship").save(ak.claude_home)
    for folder in ("kits", "variable", "flag"):
        ak.write(f"{folder}/tools/kit.yaml", "name: tools\nversion: 1.0.0\n")
        ak.skill("ak-ship", f"Ship from {folder}.", root=f"{folder}/tools/skills")

    def base(**options):
        return improve_skill("ak-ship", ["latest"], brief=True, **options).brief.skill_text

    assert "from kits." in base()
    monkeypatch.setenv("AGENTKIT_KITS_DIR", str(ak.project / "variable"))
    assert "from variable." in base()
    assert "from flag." in base(kits_dir="flag")


@pytest.mark.parametrize(
    ("path", "text", "refusal"),
    [
        ("patches/notes.md.diff", "no diff\n", (2, "evolve.candidate_invalid")),
        ("files/notes.md", "See /Users/someone/work/notes.md\n", (7, "evolve.candidate_refused")),
    ],
)
def test_a_bad_draft_has_its_exit_code_and_is_not_recorded(ak, record, path, text, refusal):
    ak.write(f"draft/{path}", text)
    run = record()
    assert (run.exit_code, run.error["error_code"]) == refusal
    assert not list(ak.agentkit_home.rglob("candidate.json"))
