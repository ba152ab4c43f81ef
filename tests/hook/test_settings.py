import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentkit import AkError, hook_status, install_hook, uninstall_hook
from agentkit.features.hook.settings import HookScope
from agentkit.sdk.system import find_program, others_can_read

THEIRS = {"type": "command", "command": "notify hook prompt"}


@pytest.fixture
def file(ak):
    return ak.claude_home / "settings.json"


def commands(path):
    groups = json.loads(path.read_bytes())["hooks"]["UserPromptSubmit"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def with_hooks(*hooks):
    return json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}})


def test_install_status_and_uninstall(ak, file):
    assert ak("hook", "install").stdout.startswith("Installed the hook in ~/.claude/settings.json.")
    assert ak("hook", "install", "--json").data["changed"] is False
    assert [each["installed"] for each in ak("hook", "status", "--json").data["scopes"]] == [
        True,
        False,
    ]
    (command,) = commands(file)
    assert subprocess.run(command, shell=True, input=b"{}").returncode == 0
    assert "Backup: ~/.agentkit/backups/" in ak("hook", "uninstall").stdout
    assert "ak hook install" in ak("hook", "status").stdout


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"model":"opus","n":1.0e3,"note":"d\\u1ef1 án"}',
        '\ufeff{\r\n\t"permissions": {"allow": ["a",  "b"]}\r\n}\r\n',
        '\n{\n    "hooks": {\n        "Stop": []\n    }\n}\n\n',
        with_hooks(THEIRS),
    ],
)
def test_every_other_byte_stays_and_a_private_backup_is_kept(ak, file, text):
    ak.write(file, text).chmod(0o640)
    mode = file.stat().st_mode
    backup = Path(install_hook().backup)
    assert commands(file)[-1].endswith(" hook prompt")
    assert backup.read_bytes() == text.encode()
    assert not others_can_read(backup) and file.stat().st_mode == mode
    uninstall_hook()
    assert file.read_bytes() == text.encode()


def test_uninstall_leaves_the_hooks_that_share_a_group(ak, file):
    ours = {"type": "command", "command": "/opt/my tools/ak", "args": ["hook", "prompt"]}
    ak.write(file, with_hooks(ours, THEIRS, ours))
    uninstall_hook()
    assert file.read_text() == with_hooks(THEIRS)


def test_a_hook_whose_program_has_gone_is_reported_and_replaced(ak, file):
    ak.write(file, with_hooks({"type": "command", "command": "/gone/ak hook prompt"}))
    assert [warning.code for warning in hook_status()[0].warnings] == ["hook.program_missing"]
    assert install_hook().warnings == ()
    assert len(commands(file)) == 1


def test_it_warns_when_the_host_runs_no_hooks(ak, file):
    ak.write(file, '{"disableAllHooks": true}')
    assert [warning.code for warning in install_hook().warnings] == ["hook.disabled"]


def test_it_warns_when_the_hook_could_keep_no_cache(ak):
    ak.write(ak.home / ".cache", "a file")
    assert [warning.code for warning in install_hook().warnings] == ["hook.cache_unwritable"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n}', "not valid JSON"),
        ("[]", "the top level"),
        ('{"hooks": null}', "at hooks"),
        ('{"hooks": {"UserPromptSubmit": {}}}', "hooks.UserPromptSubmit"),
        ("{}".encode("utf-16"), "not UTF-8"),
        ("[" * 100_000, "too large"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("change", [install_hook, uninstall_hook])
def test_a_file_that_cannot_be_parsed_is_refused(ak, file, change, content, cause):
    ak.write(file, content)
    before = ak.files()
    with pytest.raises(AkError, match=cause):
        change()
    assert ak.files() == before


def test_uninstall_creates_nothing(ak):
    assert not uninstall_hook().changed
    assert ak.files() == {}


def test_the_users_link_into_their_dotfiles_stays_a_link(ak, file):
    target = ak.write(ak.home / "dotfiles" / "claude.json", "")
    file.parent.mkdir()
    file.symlink_to(target)
    install_hook()
    assert file.samefile(target)
    assert commands(target)


def test_a_projects_link_out_of_it_is_refused(ak):
    target = ak.write(ak.home / "other" / "settings.json", "{}")
    (ak.project / ".claude").symlink_to(target.parent)
    assert ak("hook", "install", "--scope", "project").exit_code == 7
    assert target.read_text() == "{}"


@pytest.mark.posix("Wine has neither sh nor PowerShell")
def test_the_shared_command_cannot_block_a_teammates_prompts(ak, monkeypatch):
    other = ak.write("bin/ak", "#!/bin/sh\nexit 2\n")
    other.chmod(0o755)
    monkeypatch.chdir(other.parent)
    install_hook(HookScope.PROJECT)
    assert not install_hook(HookScope.PROJECT).changed
    (command,) = commands(ak.project / ".claude" / "settings.json")
    assert subprocess.run(command, shell=True, env={"PATH": str(other.parent)}).returncode == 0


def test_a_command_that_the_user_wrapped_is_not_replaced(ak):
    hook = {"type": "command", "command": "source ~/env/bin/activate && ak hook prompt"}
    text = json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    file = ak.write(ak.claude_home / "settings.json", text)
    assert (ak("hook", "install").stderr, file.read_text()) == ("", text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("~/bin/guard.sh && ak hook prompt", "~/bin/guard.sh"),
        ("guard&&'/opt/my tools/ak' hook prompt --runtime=codex", "guard"),
        ("ak hook prompt; ~/bin/log.sh", "~/bin/log.sh"),
        ('"$HOME"/bin/ak hook prompt\nlog', "log"),
        ("guard; X=1 uv run --no-sync ak hook prompt", "guard; true"),
        ("guard || python -P -m agentkit hook prompt", "guard || true"),
        ("guard && ak hook prompt || true", "guard && true || true"),
        ("tee -a ~/log | ak hook prompt", "tee -a ~/log | cat >/dev/null"),
        ("guard |& ak hook prompt", "guard |& cat >/dev/null"),
        ("guard && \\\n  ak hook prompt --runtime 'codex'", "guard && \\\n  true"),
        ("ak hook prompt | tee ~/log", "true | tee ~/log"),
        ("if guard; then $(brew --prefix)/bin/ak hook prompt; fi", "if guard; then true; fi"),
        ("bash -c 'ak hook prompt && guard'", "bash -c 'true && guard'"),
        ('echo "ak hook prompt" >> ~/log', 'echo "ak hook prompt" >> ~/log'),
    ],
)
def test_uninstall_takes_only_our_step_out_of_the_users_command(ak, file, before, after):
    entry = {"type": "command", "command": before, "timeout": 9}
    ak.write(file, with_hooks(entry))
    assert not install_hook().changed
    uninstall_hook()
    assert file.read_text() == with_hooks(entry | {"command": after})


def test_a_script_that_is_an_argument_loses_only_our_step(ak, file):
    entry = {"type": "command", "command": "sh", "args": ["-c", "guard; ak hook prompt"]}
    ak.write(file, with_hooks(entry))
    uninstall_hook()
    assert file.read_text() == with_hooks(entry | {"args": ["-c", "guard; true"]})


@pytest.mark.parametrize(
    "command",
    [
        "X='a b' ak hook prompt 2>/dev/null || true",
        "uv tool run --from agentkit-core ak hook prompt",
        shlex.join(["/home/o'brien/my tools/ak", "hook", "prompt"]),
        r"& 'C:\Program Files\ak.exe' hook prompt",
        "ak hook prompt; exit 0",
        'C:/"Jo O\'Neil/ak.exe" hook prompt',
        'C:/"Program Files (x86)/python.exe" -P -m agentkit hook prompt',
        'C:/"Users/Jo Doe/ak.exe" hook prompt',
        "timeout 3 ~/bin/ak hook prompt >/dev/null 2>&1",
    ],
)
def test_a_command_that_does_nothing_else_goes_whole(ak, file, command):
    ak.write(file, with_hooks(THEIRS, {"type": "command", "command": command}))
    uninstall_hook()
    assert file.read_text() == with_hooks(THEIRS)


@pytest.mark.parametrize(
    "command",
    [
        "timeout 5 guard.sh ak hook prompt",
        "uv run guard.py --then ak hook prompt",
        "env X=1 ~/bin/guard ak hook prompt",
        "guard \\\n  ak hook prompt",
        'X="$(guard)" ak hook prompt',
        "X=$(guard) ak hook prompt",
        "X=`guard` ak hook prompt",
        "/gone/ak hook prompt-of-another-program",
    ],
)
def test_a_program_of_the_users_is_never_taken_for_part_of_our_step(ak, file, command):
    ak.write(file, with_hooks({"type": "command", "command": command}))
    install_hook()
    uninstall_hook()
    assert commands(file) == [command]


def test_the_users_own_wrapper_is_left_and_reported(ak, file):
    ak.write(file, with_hooks({"type": "command", "command": "guard --then ak hook prompt"}))
    run = ak("hook", "uninstall")
    assert "Left the hook" in run.stdout and "only you can remove it" in run.stderr
    assert commands(file) == ["guard --then ak hook prompt"]


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_read_only_settings_are_refused(ak, file, verb):
    gone = {"type": "command", "command": "/gone/ak hook prompt"}
    ak.write(file, with_hooks(gone)).chmod(0o444)
    before = ak.files()
    run = ak("hook", verb)
    assert (run.exit_code, ak.files()) == (1, before)
    assert "read-only" in run.stderr


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini"])
def test_a_program_whose_path_has_spaces_is_installed_found_and_removed(ak, monkeypatch, runtime):
    folder = ak.folder / "Jo O'Neil" / "my tools"
    folder.mkdir(parents=True)
    shutil.copy(find_program(ak.command[0]), folder)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    state = install_hook(runtime=runtime)
    assert "my tools" in state.command
    assert "hook.program_missing" not in [warning.code for warning in state.warnings]
    uninstall_hook(runtime=runtime)
    assert json.loads(Path(state.path).read_bytes()) == {}


def test_comments_stay_where_the_host_allows_them(ak):
    text = '// Mine.\n{\n  "ui": {} // Later.\n}\n'
    file = ak.write(ak.home / ".gemini/settings.json", text)
    assert install_hook(runtime="gemini").command
    uninstall_hook(runtime="gemini")
    assert file.read_text() == text
