import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentkit import AkError, disable_skills, enable_skills, find_host, load_catalog

SETTINGS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
}
each_host = pytest.mark.parametrize("runtime", SETTINGS)


@pytest.fixture(autouse=True)
def trusted(ak, monkeypatch):
    ak.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")


def users_skill(ak, runtime, name="ship"):
    return ak.skill(name, "Ship it.", root=find_host(runtime).user_skills())


def listed(runtime, cwd=None):
    skills = load_catalog(cwd, runtime=runtime, as_host=True).skills
    return [skill.command for skill in skills if skill.listed]


@each_host
def test_the_list_says_why_a_disabled_skill_is_withheld(ak, runtime):
    users_skill(ak, runtime)
    disable_skills("ship", runtime=runtime)
    assert "[withheld] " in ak("skills", "list", "--as-host", "--runtime", runtime).stdout


@pytest.mark.parametrize(
    ("runtime", "text"),
    [
        ("claude-code", '{"model":"opus","n":1.0e3,"note":"d\\u1ef1 án"}'),
        ("claude-code", '\ufeff{\r\n\t"skillOverrides": {"other":  "off"}\r\n}\r\n'),
        ("gemini", '// {"top"}\n{\n  "ui": {} // Why, then?\n  /* More. */\n}\n'),
        ("gemini", '{\r\n "skills": {\r\n  "disabled": [\r\n   "x" // Old.\r\n  ]\r\n }\r\n}'),
        ("gemini", "{\n  // Nothing yet.\n}\n"),
        ("codex", '\ufeff# Mine.\r\nmodel = "x"  # Why.\r\n\r\n[skills]\r\nother = 1'),
        ("codex", '[[skills.config]]\nname = "ship"\nenabled = true\n\n[a]\nb = 1\n# End.\n'),
        ("codex", '[skills]\nconfig = [\n  { name = "x", enabled = false }\n]\n'),
        ("codex", "skills = { config = [] }\n"),
        ("codex", ""),
    ],
)
def test_every_other_byte_stays_as_do_the_link_and_the_mode(ak, runtime, text):
    users_skill(ak, runtime)
    file = ak.write(ak.home / "dotfiles" / "settings", text)
    file.chmod(0o640)
    mode = file.stat().st_mode
    (link := ak.home / SETTINGS[runtime]).symlink_to(file)

    (backup,) = disable_skills("ship", runtime=runtime).backups
    edited = file.read_bytes().decode()
    rest = iter(edited)
    assert listed(runtime) == [] and all(character in rest for character in text)
    assert "\r\n" not in text or edited.count("\n") == edited.count("\r\n")
    assert Path(backup).read_bytes() == text.encode()
    assert disable_skills("ship", runtime=runtime).skills[0].settings == []

    assert enable_skills("ship", runtime=runtime).warnings == []
    assert listed(runtime) == ["ship"] and file.read_bytes() == text.encode()
    assert link.samefile(file) and file.stat().st_mode == mode


@each_host
@pytest.mark.posix("splits the printed command as sh does")
def test_a_projects_skills_are_named_from_any_folder_and_the_undo_works(ak, runtime):
    root, other = find_host(runtime).project_skills, ak.folder / "other"
    folders = [ak.skill(name, "Do it.", root=root) for name in ("-rf", "it's", "kept")]
    ak.skill("-rf", "A namesake.", root=other / root)
    for words in (["--project", ak.project, "--", "-rf", "it's"], folders[:2]):
        run = ak("skills", "disable", "--runtime", runtime, *words, cwd=other)
        assert (listed(runtime), listed(runtime, other)) == (["kept"], ["-rf"]), run
        undo = shlex.split(run.stdout.partition("To undo:")[2].replace("\\\n", ""))
        assert ak(*undo[1:], cwd=ak.home).exit_code == 0
        assert listed(runtime) == ["-rf", "it's", "kept"]


@each_host
def test_all_are_switched_or_none(ak, runtime):
    users_skill(ak, runtime)
    run = ak("skills", "disable", "ship", "shipp", "--runtime", runtime)
    assert (run.exit_code, listed(runtime)) == (5, ["ship"])


def test_a_file_that_cannot_be_written_undoes_the_one_before(ak):
    users_skill(ak, "claude-code")
    ak.skill("local", "Do it.", root=".claude/skills")
    users = ak.write(ak.claude_home / "settings.json", "{ }")
    ak.write(".claude/settings.local.json", "{}").chmod(0o444)
    with pytest.raises(AkError, match="read-only"):
        disable_skills("ship", "local")
    assert users.read_text() == "{ }"


@pytest.mark.parametrize(
    ("runtime", "content"),
    [
        ("claude-code", "// The host ignores a file with comments.\n{}"),
        ("claude-code", '{"skillOverrides": ["x"]}'),
        ("claude-code", "[]"),
        ("claude-code", "null"),
        ("claude-code", '[{"a": 1}]'),
        ("claude-code", "{}".encode("utf-16")),
        ("gemini", '{"skills": {"disabled": "x"}}'),
        ("gemini", '{"a": 1,}'),
        ("codex", "skills = 1"),
        ("codex", "[skills"),
    ],
)
def test_settings_that_are_not_understood_are_left_alone(ak, runtime, content):
    users_skill(ak, runtime)
    file = ak.write(ak.home / SETTINGS[runtime], content)
    before = file.read_bytes()
    with pytest.raises(AkError, match=file.name) as raised:
        disable_skills("ship", runtime=runtime)
    assert (raised.value.code, file.read_bytes()) == ("skills.settings_invalid", before)


@pytest.mark.parametrize("exists", [True, False])
def test_a_clones_link_cannot_choose_the_file(ak, exists):
    ak.skill("local", "Do it.", root=".claude/skills")
    target = ak.write(ak.home / "other.json", "{}") if exists else ak.home / "other.json"
    (ak.project / ".claude/settings.local.json").symlink_to(target)
    with pytest.raises(AkError, match="out of the project"):
        disable_skills("local")
    assert target.read_text() == "{}" if exists else not target.exists()


def test_the_teams_settings_are_overruled_and_never_edited(ak):
    users_skill(ak, "claude-code")
    ak.skill("local", "Do it.", root=".claude/skills")
    text = json.dumps({"skillOverrides": {"ship": "on", "local": "off"}})
    shared = ak.write(".claude/settings.json", text)
    disable_skills("ship")
    enable_skills("local")
    assert (listed("claude-code"), shared.read_text()) == (["local"], text)


@pytest.mark.parametrize(
    ("runtime", "file", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"skillOverrides": {"ship": "name-only"}}'),
        ("claude-code", ".claude/settings.json", '{"skillOverrides": {"ship": "on"}}'),
        (
            "claude-code",
            ".claude/settings.json",
            '{"skillOverrides":{"ship":"user-invocable-only","lint":"name-only"}}',
        ),
        ("opencode", ".config/opencode/opencode.json", '{"permission":{"skill":{"ship":"ask"}}}'),
        (
            "opencode",
            ".config/opencode/opencode.json",
            '{"permission": {"skill": {"*": "deny", "ship": "ask"}}}',
        ),
    ],
)
def test_enable_brings_back_the_choice_that_disable_replaced(ak, runtime, file, text):
    users_skill(ak, runtime)
    settings = ak.write(ak.home / file, text)
    for _ in range(2):
        assert disable_skills("ship", runtime=runtime).warnings == []
    assert listed(runtime) == []
    enable_skills("ship", runtime=runtime)
    assert settings.read_text() == text


def test_a_choice_that_the_user_has_since_removed_does_not_come_back(ak):
    users_skill(ak, "claude-code")
    settings = ak.write(ak.claude_home / "settings.json", '{"skillOverrides":{"ship":"name-only"}}')
    disable_skills("ship")
    settings.write_text("{}")
    disable_skills("ship")
    enable_skills("ship")
    assert settings.read_text() == "{}"


@pytest.mark.parametrize("content", ["{", '{"schema_version": 2, "files": {}}'])
def test_a_record_of_choices_that_is_not_understood_is_never_overwritten(ak, content):
    users_skill(ak, "claude-code")
    record = ak.write(ak.agentkit_home / "replaced-settings.json", content)
    with pytest.raises(AkError, match=record.name):
        disable_skills("ship")
    assert (listed("claude-code"), record.read_text()) == (["ship"], content)


def test_enable_says_so_when_something_else_keeps_the_skill_off(ak):
    ak.skill("typed", "Do it.", frontmatter="disable-model-invocation: true")
    assert [each.code for each in enable_skills("typed").warnings] == ["skills.still_off"]


def test_a_hidden_copy_is_refused_since_its_name_is_anothers(ak):
    users_skill(ak, "claude-code")
    hidden = ak.skill("ship", "Ship it.", root=".claude/skills")
    assert (ak("skills", "disable", hidden).exit_code, listed("claude-code")) == (6, ["ship"])


def test_of_two_that_codex_loads_one_is_named_by_its_path(ak):
    users_skill(ak, "codex")
    projects = ak.skill("ship", "Ship it.", root=".agents/skills")
    assert ak("skills", "disable", "ship", "--runtime", "codex").exit_code == 6
    disable_skills(str(projects), runtime="codex")
    assert listed("codex") == ["ship"]


def test_what_the_host_has_no_setting_for_is_refused(ak):
    ak.skill("run", "Run it.", root=ak.folder / "ops/skills")
    env = {"CLAUDE_CODE_PLUGIN_DIRS": str(ak.folder / "ops")}
    for name in ("ops:run", "/simplify"):
        run = ak("skills", "disable", name, "--json", env=env)
        assert (run.exit_code, run.error["error_code"]) == (7, "skills.no_setting")
    assert not (ak.claude_home / "settings.json").exists()


def test_commands_at_the_same_time_lose_no_change(ak):
    names = [users_skill(ak, "claude-code", name).name for name in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: ak("skills", "disable", name), names))
    assert listed("claude-code") == []


def test_a_linked_skill_goes_off_wherever_its_link_applies(ak):
    for top, name in ((ak.home, "mine"), (ak.project, "ours")):
        target = ak.skill(name, "Do it.", root=top / ".agents/skills")
        (top / ".claude/skills").mkdir(parents=True)
        (top / ".claude/skills" / name).symlink_to(target, target_is_directory=True)
    mine, ours = (Path(skill.settings[0]) for skill in disable_skills("mine", "ours").skills)
    assert mine == ak.claude_home / "settings.json"
    assert ours == ak.project / ".claude/settings.local.json"


def test_a_path_finds_its_project_though_the_root_is_a_link(ak):
    folder = ak.skill("ship", "Ship it.", root="tools")
    (ak.project / ".claude").mkdir()
    (ak.project / ".claude/skills").symlink_to(folder.parent, target_is_directory=True)
    assert ak("skills", "disable", folder, cwd=ak.home).exit_code == 0
    assert listed("claude-code") == []


def test_a_namesake_that_goes_off_too_is_named(ak):
    users = users_skill(ak, "gemini")
    ak.skill("ship", "Ship it.", root=".gemini/skills")
    warnings = disable_skills(str(users), runtime="gemini").warnings
    assert [each.code for each in warnings] == ["skills.namesake_off"]
