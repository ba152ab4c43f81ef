import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentkit.sdk.evidence import (
    Action,
    AgentText,
    Directory,
    Event,
    Interruption,
    SkillUse,
    Skipped,
    ToolRun,
    UserWords,
)
from agentkit.testing.checks.evidence import check_reader
from agentkit.testing.transcripts import Transcript
from agentkit_scanner_claude_code import ak_transcript_readers

(READER,) = ak_transcript_readers()
WORDS = "use the other port"
RESULT = {"type": "tool_result", "tool_use_id": "t"}


@pytest.fixture
def session():
    return Transcript("/work")


def events(session, kind):
    return [event for event in READER.events(session.lines) if isinstance(event, kind)]


def queue(session, operation, **fields):
    return session.line("queue-operation", operation=operation, **fields)


def attach(session, prompt):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}
    return session.line("attachment", attachment=attachment)


def answer(session, text):
    asked = {"questions": [{"options": [{"label": "A, or B"}]}], "answers": {"Which?": text}}
    return session.tool("AskUserQuestion", {}, "answered", toolUseResult=asked)


def text(words):
    return {"type": "text", "text": words}


def built_in(session, name, arguments):
    session.prompt(f"<command-name>/{name}</command-name> <command-args>{arguments}</command-args>")
    return session.prompt("<local-command-stdout>ok</local-command-stdout>")


def test_it_conforms(session):
    check_reader(READER, session.line("summary", cwd=None).prompt(WORDS).skill("a").lines)


@pytest.mark.parametrize(
    ("place", "write"),
    [
        ("prompt", lambda s: s.prompt(WORDS, promptSource="typed", origin={"kind": "human"})),
        ("prompt", lambda s: s.prompt([text("<ide_opened_file>a</ide_opened_file>"), text(WORDS)])),
        ("prompt", lambda s: s.prompt(f"<system-reminder>a</system-reminder>{WORDS} [Image #1]")),
        ("prompt", lambda s: s.prompt(f"<system-reminder>`a`</system-reminder>{WORDS}")),
        ("prompt", lambda s: s.prompt(f'<pasted_content id="k">a</pasted_content id="k">{WORDS}')),
        ("prompt", lambda s: s.prompt(f"<user-memory-input>{WORDS}</user-memory-input>")),
        ("prompt", lambda s: queue(queue(s, "enqueue", content=WORDS), "dequeue").prompt(WORDS)),
        ("prompt", lambda s: s.prompt(f"<app_note>a</app_note>\n<app_note>b</app_note>\n{WORDS}")),
        ("arguments", lambda s: s.command("rollout", WORDS)),
        ("arguments", lambda s: built_in(s, "goal", WORDS).reply()),
        ("rejection", lambda s: s.reject(f"{WORDS}\n\nNote: The user's next message may differ")),
        ("answer", lambda s: answer(s, f"A, or B, {WORDS}")),
        ("mid_turn", lambda s: queue(queue(s, "enqueue", content=WORDS), "remove")),
        ("mid_turn", lambda s: attach(s, [text(WORDS)])),
        ("mid_turn", lambda s: attach(queue(queue(s, "enqueue", content=WORDS), "remove"), WORDS)),
        (
            "mid_turn",
            lambda s: s.prompt([RESULT, text(WORDS)]),
        ),
    ],
)
def test_the_user_s_words_are_found_once_wherever_they_are(session, place, write):
    assert [event[1:] for event in events(write(session), UserWords)] == [(WORDS, place)]


@pytest.mark.parametrize(
    "typed",
    [
        "[lint] fails again",
        "Stop hook says no",
        "<div> needs a class",
        "/etc/hosts is bad",
        "drop the `<system-reminder>` and `</system-reminder>` tags",
    ],
)
def test_a_prompt_that_only_resembles_a_marker_is_kept(session, typed):
    assert events(session.prompt(typed), UserWords) == [(1, typed, "prompt")]


def test_skills_are_told_from_built_in_commands(session):
    built_in(session, "model", "opus").command("rollout").reply().skill("ops:audit")
    built_in(session, "context", "")
    session.line("assistant", attributionSkill="ops:audit", message={"content": []})
    session.line("assistant", attributionSkill="resumed", message={"content": []})
    assert [use[1:3] for use in events(session, SkillUse)] == [
        ("rollout", True),
        ("ops:audit", False),
        ("resumed", False),
    ]
    assert [words.text for words in events(session, UserWords)] == [""]


def test_a_forked_skill_is_told_from_a_prompt_that_opens_with_a_slash(session):
    launch = '<forked-skill-launch>{"skillName": "audit"}</forked-skill-launch>'
    session.prompt("/audit the api").line("system", subtype="local_command", content=launch)
    session.prompt("/tmp is full").reply()
    assert events(session, SkillUse) == [SkillUse(1, "audit", True)]
    assert [words.text for words in events(session, UserWords)] == ["the api", "/tmp is full"]


def test_skills_that_are_called_together_are_each_one_use(session):
    calls = [{"type": "tool_use", "id": n, "name": "Skill", "input": {"skill": n}} for n in "abc"]
    for call in calls:
        session.line("assistant", message={"content": [call]})
    for id, output in zip("abc", ["Launching", "Unknown skill: b", "Launching"], strict=True):
        session.prompt([RESULT | {"tool_use_id": id, "content": output, "is_error": id == "b"}])
    assert [use.name for use in events(session.reply(), SkillUse)] == ["a", "c"]


def test_a_call_that_never_ran_is_no_run(session):
    session.reject().interrupt().tool("Bash", {}, "Permission to use Bash denied", failed=True)
    session.bash("make", "x" * 9000 + "end", failed=True)
    assert events(session, Interruption) == [(2, True, "make"), (3, False, "")]
    (run,) = events(session, ToolRun)
    assert (*run[:4], run.failed) == (7, 6, Action.COMMAND, "make", True)
    assert run.output.startswith("Exit code 1") and run.output.endswith("end")
    assert len(run.output) < 5000


def test_bad_lines_are_skipped_and_their_neighbours_kept(session):
    good = session.prompt("half an emoji \ud83d, a whole one 🙂").lines[0]
    session.lines = [b"\xef\xbb\xbf" + good[:-1] + b"\r\n", b"\n", good[:-1] + good, b"\0\0\n"]
    session.line("hologram").prompt(7).lines.append(good[:30])
    assert events(session, UserWords) == [(1, "half an emoji \ufffd, a whole one 🙂", "prompt")]
    assert events(session, Skipped) == [(3, True), (4, True), (5, False), (6, True), (7, True)]


KEYS = "type message content text name input id tool_use_id cwd prompt operation attachment origin"
VALUES = "user assistant attachment queue-operation queued_command tool_use tool_result text Skill"
KEY = st.sampled_from(KEYS.split())
JSON = st.recursive(
    st.sampled_from([None, True, 1, "enqueue", "remove", *VALUES.split()]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEY, inner),
    max_leaves=6,
)


@given(st.data())
def test_a_field_of_any_type_gives_well_typed_events(data):
    session = Transcript("/work").prompt([text("a")]).skill("a").reject("b").reply()
    records = [json.loads(line) for line in attach(queue(session, "enqueue"), "c").lines]
    node = data.draw(st.sampled_from(records))
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or data.draw(st.booleans()):
            break
        node = node[key]
    node[key] = data.draw(JSON)
    for event in READER.events(json.dumps(record).encode() for record in records):
        assert isinstance(event, Event)
        if isinstance(event, UserWords | AgentText | SkillUse | Directory):
            assert isinstance(event[1], str)


@pytest.mark.parametrize(
    ("project", "folder", "filed_here"),
    [
        ("/home/an/dự án/web_app", "-home-an-d---n-web-app", True),
        ("/a/🙂", "-a---", True),
        ("/a/b", "-a-b-src", False),
        ("/" + "a" * 250, "-" + "a" * 199 + "-1x2y3z", False),
    ],
)
def test_sessions_are_found_under_the_host_s_folder_name(ak, session, project, folder, filed_here):
    for name in (f"{session.id}.jsonl", "agent-1a.jsonl", f"{session.id}/subagents/agent-1.jsonl"):
        ak.write(ak.claude_home / "projects" / folder / name, "")
    ak.write(ak.claude_home / "projects/-other" / f"{session.id}.jsonl", "")
    found = READER.locate(Path(project))
    assert [(each.id, each.filed_here) for each in found] == [(session.id, filed_here)]


def test_a_prompt_with_very_many_insets_is_read(session):
    insets = "".join(f'<ide_selection id="{n}">a</ide_selection>' for n in range(100_000))
    assert events(session.prompt(insets + WORDS), UserWords) == [(1, WORDS, "prompt")]


def test_what_only_repeats_the_conversation_is_left_out_and_nothing_else(session):
    text = '","toolUseResult":{"stdout":"type":"progress",' * 200
    copy = {"toolUseResult": {"stdout": text}, "sourceToolAssistantUUID": "a"}
    session.line("progress", data=text).prompt(text).tool("Bash", {}, text[:99], **copy)
    spaced = list(READER.events(session.lines))
    compact = [json.dumps(json.loads(line), separators=(",", ":")) for line in session.lines]
    assert list(READER.events(line.encode() for line in compact)) == spaced
    assert [run.output for run in events(session, ToolRun)] == [text[:99]]
