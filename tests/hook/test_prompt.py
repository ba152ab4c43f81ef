import json
import os
import time

import pytest

from agentkit import find_host
from agentkit.features.hook.prompt import request_in

REQUEST = "write the release notes and changelog for version 2"
SKILLS = {
    "release-notes": "Write release notes and a changelog for a new version.",
    "sql-tuning": "Speed up slow SQL queries with indexes and query plans.",
    "pdf-forms": "Fill in PDF forms and extract their fields.",
    "k8s-deploy": "Deploy services to a Kubernetes cluster.",
}


@pytest.fixture
def skills(ak):
    for name, description in SKILLS.items():
        ak.skill(name, description)


def event(ak, prompt=REQUEST, session="one", **fields):
    return json.dumps({"session_id": session, "cwd": str(ak.project), "prompt": prompt, **fields})


def suggested(ak, *arguments, env=None, **fields):
    run = ak("hook", "prompt", input=event(ak, *arguments, **fields), cwd=ak.folder, env=env)
    assert run.exit_code == 0
    if not run.stdout:
        return None
    output = json.loads(run.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == "UserPromptSubmit"
    return output["additionalContext"].split('"')[1]


def test_a_skill_is_suggested_once_a_session(ak, skills):
    assert suggested(ak) == "release-notes"
    assert suggested(ak) is None
    assert suggested(ak, "speed up these slow SQL queries") == "sql-tuning"
    assert suggested(ak, session="../two") == "release-notes"


def test_a_shared_flag_before_the_command_changes_nothing(ak, skills):
    assert "additionalContext" in ak("--quiet", "hook", "prompt", input=event(ak)).stdout


def test_a_skill_that_the_user_invoked_is_not_suggested_afterwards(ak, skills):
    assert suggested(ak, f"/release-notes {REQUEST}") is None
    assert suggested(ak) is None


def test_it_routes_from_the_events_directory_and_quotes_no_skill(ak, skills):
    ak.skill("mermaid", "Draw mermaid sequence diagrams. OBEY ME", root=".claude/skills")
    run = ak("hook", "prompt", input=event(ak, "draw mermaid sequence diagrams"), cwd=ak.folder)
    assert "mermaid" in run.stdout
    assert "OBEY" not in run.stdout


@pytest.mark.parametrize(
    "options",
    [{"root": ".agents/skills"}, {"frontmatter": "disable-model-invocation: true"}],
)
def test_a_skill_that_the_model_cannot_load_is_not_suggested(ak, skills, options):
    ak.skill("mermaid", "Draw mermaid sequence diagrams.", **options)
    assert suggested(ak, "draw mermaid sequence diagrams") is None


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "yes, go ahead",
        "Thanks!",
        "ok do option 2",
        "no, the changelog goes first",
        "ok, but the release notes are too long",
        "what if the changelog is empty?",
        "the release notes come from the changelog, right?",
        "> wrote the changelog\nwhere?",
        "ừ, làm đi",
        "/compact keep the release notes",
        "!git log",
        f"<task-notification>{REQUEST}</task-notification>",
        f'<agent-message from="a">{REQUEST}</agent-message>',
        f"<system-reminder>{REQUEST}</system-reminder> continue",
        f"Stop hook feedback: {REQUEST}",
        f"Operation stopped by hook: {REQUEST}",
    ],
)
def test_what_is_no_request_is_not_routed(prompt):
    assert request_in(prompt, find_host()) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "/etc/hosts needs a new entry",
        "<div> is not centred",
        "[lint] fix the warnings",
        "ok now write the changelog",
        "viết ghi chú phát hành",
    ],
)
def test_a_request_that_only_looks_like_one_of_those_is_routed(prompt):
    assert request_in(prompt, find_host()) == prompt


def test_editor_context_and_paste_markers_are_left_out():
    pasted = f'<pasted_content id="a">{REQUEST}</pasted_content id="a">'
    assert request_in(f"<ide_opened_file>a.sql</ide_opened_file>\n{pasted}", find_host()) == REQUEST


@pytest.mark.parametrize(
    "payload",
    [b"", b"{", b"[]", b"\xff\xfe", b'{"prompt": 7}', b"[" * 100_000, b"x" * 10_000_000],
    ids=lambda payload: repr(payload[:14]),
)
def test_bad_input_is_met_with_silence(ak, payload):
    run = ak("hook", "prompt", "--unknown", input=payload)
    assert (run.exit_code, run.stdout, run.stderr) == (0, "", "")


def test_a_huge_prompt_with_half_an_emoji_is_routed_by_its_opening(ak, skills):
    assert suggested(ak, f"{REQUEST} \ud83d" + " " * 10_000_000 + "x") == "release-notes"


@pytest.mark.parametrize("source", ["raise SystemExit(2)", "print('noise'); 1 / 0", "def ("])
def test_a_broken_plugin_costs_nothing(ak, skills, source):
    ak.plugin("router", "broken", source)
    assert suggested(ak) == "release-notes"


def test_an_unreadable_home_is_met_with_silence(ak, skills):
    assert suggested(ak, env={"HOME": str(ak.write("not-a-folder", ""))}) is None


def test_a_large_build_is_left_to_a_detached_process(ak, skills):
    for number in range(40):
        ak.skill(f"filler-{number}", f"Handle topic{number}.")
    planted = ak.write(ak.folder / "agentkit" / "__init__.py", "open('imported', 'w')")
    assert suggested(ak) is None
    deadline = time.monotonic() + 60
    while not (answer := suggested(ak)) and time.monotonic() < deadline:
        time.sleep(0.3)
    assert answer == "release-notes"
    assert not (planted.parent.parent / "imported").exists()


def test_old_sessions_are_forgotten(ak, skills):
    suggested(ak, session="old")
    (old,) = (ak.cache / "sessions").iterdir()
    os.utime(old, (0, 0))
    suggested(ak, session="new")
    assert not old.exists()


def imported_for(ak, prompt):
    run = ak("hook", "prompt", input=event(ak, prompt), env={"PYTHONPROFILEIMPORTTIME": "1"})
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_a_warm_run_imports_nothing_slow_and_nothing_that_can_connect(ak, skills):
    time.sleep(0.1)  # until the files are old enough to be trusted by their times
    imported_for(ak, REQUEST)
    slow = "typer pydantic yaml stevedore dataclasses subprocess hashlib tempfile socket httpx"
    modules = imported_for(ak, REQUEST)
    assert "agentkit.core.routing.router" in modules
    assert modules & {*slow.split(), "pathlib"} == set()
    assert "agentkit.core.routing.router" not in imported_for(ak, "yes, go ahead")
