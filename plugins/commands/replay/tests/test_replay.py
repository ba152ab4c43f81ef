import json

import pytest

from agentkit import read_episodes
from agentkit.testing.transcripts import Transcript
from agentkit_command_replay.replay import replay_hook

REQUEST = "write the release notes and changelog for version 2"
TALK = "yesterday the release notes were linked from the wiki page that marketing maintains"


@pytest.fixture(autouse=True)
def skills(ak):
    ak.skill("release-notes", "Write release notes and a changelog for a new version.")
    ak.skill("sql-tuning", "Speed up slow SQL queries.", root=".claude/skills")


def test_it_gives_the_hooks_own_notes_once_a_session_and_teaches_it_nothing(ak):
    session = Transcript(ak.project).prompt(REQUEST).skill("release-notes").prompt("thanks")
    session.prompt(REQUEST).prompt("speed up the slow SQL queries").reply().save(ak.claude_home)
    data = ak("hook", "replay", "--json").data
    assert not list(ak.cache.glob("mentions-*"))
    assert (data["sessions"], data["prompts"]) == (1, 4)
    assert [(each["skills"], each["used"]) for each in data["notes"]] == [
        (["release-notes"], ["release-notes"]),
        (["sql-tuning"], []),
    ]
    assert data["characters"] == sum(len(each["note"]) for each in data["notes"])
    live = json.loads(ak("hook", "prompt", input=json.dumps({"prompt": REQUEST})).stdout)
    assert live["hookSpecificOutput"]["additionalContext"] == data["notes"][0]["note"]


def test_it_learns_to_be_quiet_and_obeys_a_mute(ak):
    for _ in range(5):
        Transcript(ak.project).prompt(TALK).reply().save(ak.claude_home)
    env = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100"}
    assert ak("hook", "replay", env=env).stdout.startswith("3 notes on 5 prompts in 5 sessions.")
    ak("hook", "mute", "release-notes")
    assert ak("hook", "replay", env=env).stdout.startswith("0 notes on 5 prompts")


def test_prompts_are_shown_without_secrets_and_never_in_json(ak):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    Transcript(ak.project).prompt(f"write release notes {token}").reply().save(ak.claude_home)
    env = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100"}
    text = ak("hook", "replay", env=env).stdout
    assert "> write release notes [redacted" in text and token[:12] not in text
    assert "write release notes" not in ak("hook", "replay", "--json", env=env).stdout


def test_a_project_that_has_gone_leaves_the_users_own_skills(ak):
    Transcript(ak.folder / "gone").prompt(REQUEST).reply().save(ak.claude_home)
    assert ak("hook", "replay").stdout.startswith("1 note on")
    assert ak("hook", "replay", "--project", ".").stdout.startswith("0 notes on 0 prompts")


def test_it_says_when_the_hook_has_little_to_add(ak):
    Transcript(ak.project).prompt(REQUEST).reply().save(ak.claude_home)
    text = ak("hook", "replay", env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "30000"}).stdout
    assert text.startswith("0 notes") and "little to add" in text
    text = ak("hook", "replay", env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100"}).stdout
    assert text.startswith("1 note") and "little to add" not in text


def test_more_projects_add_no_index_to_the_cache(ak):
    for number in range(12):
        project = ak.write(ak.folder / f"clone-{number}/.git/HEAD", "").parents[1]
        Transcript(project).prompt(REQUEST).reply().save(ak.claude_home)
    assert ak("hook", "replay", "--json").data["sessions"] == 12
    assert len(list(ak.cache.rglob("index*"))) == 1


def test_only_the_latest_notes_keep_their_prompts(ak):
    for _ in range(3):
        Transcript(ak.project).prompt(REQUEST).reply().save(ak.claude_home)
    assert [each.prompt for each in replay_hook(latest=1).notes] == ["", "", REQUEST]


def test_projects_share_one_copy_of_the_users_skills(ak):
    ak.skill("mine", "Tidy the imports.", root=ak.claude_home / "skills")
    for number in range(2):
        project = ak.write(ak.folder / f"clone-{number}/.git/HEAD", "").parents[1]
        Transcript(project).prompt(REQUEST).reply().save(ak.claude_home)
    history = read_episodes()
    first, second = (history.setting(session).skills for session in history.sessions)
    assert first and all(a is b for a, b in zip(first, second, strict=True))
