"""What every command shares: help, flags, envelopes and endings."""

import re
import shlex
import signal
import subprocess
import sys

import pytest

from agentkit import AkError, __version__
from agentkit.core.cli.app import run
from agentkit.core.plugins import COMMANDS, Loaded, load

COMMAND = """
from agentkit.sdk.commands import Command
def run():
    pass
def ak_commands():
    return [Command("odd", "An odd job.", f"{__name__}:run")]
"""


@pytest.mark.parametrize("path", ["", *load(COMMANDS).by_name])
def test_every_command_has_help_with_the_shared_flags(ak, path, capsys):
    assert run(load(COMMANDS), [*path.split(), "-h"]) == 0
    text = capsys.readouterr().out
    assert text.startswith(f"Usage: ak {path}")
    assert all(flag in text for flag in ("--json", "--quiet", "--yes", "--no-interactive"))
    assert not re.search(r"<(str|int|path|list)\b", text), "a value is shown by its Python type"


def test_a_bare_group_prints_help_and_succeeds(ak):
    done = ak("skills", "evolution")
    assert (done.exit_code, "rollback" in done.stdout) == (0, True)


def test_help_leads_with_the_everyday_commands_and_omits_no_other(ak):
    def listed(*group):
        return re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)*)  ", ak(*group, "--help").stdout)

    names = load(COMMANDS).by_name
    assert (listed()[0], listed("skills")[0]) == ("skills usage", "usage")
    assert {name.split()[0] for name in names} <= set(listed())
    assert {name.split()[1] for name in names if name.startswith("skills ")} <= {*listed("skills")}


def test_each_command_of_a_missing_plugin_names_that_plugin():
    everything = load(COMMANDS)
    optional = [each for each in everything.plugins if each.distribution != "agentkit-core"]
    assert optional
    for plugin in optional:
        rest = {n: c for n, c in everything.by_name.items() if n not in plugin.declares}
        for name in plugin.declares:
            with pytest.raises(AkError, match=plugin.distribution):
                run(Loaded(COMMANDS, [], rest), name.split())


def test_a_group_that_is_switched_off_is_not_listed(ak):
    def listed(switch):
        done = ak("skills", "--help", env={"AGENTKIT_SKILL_OVERLAYS": switch})
        return set(re.findall(r"^  ([a-z]+) ", done.stdout, re.MULTILINE))

    assert listed("1") - listed("0") == {"kit"}


def test_version(ak):
    assert ak("--version").stdout == f"ak {__version__}\n"


def test_an_unknown_command_gets_the_envelope_and_a_suggestion(ak):
    done = ak("skils", "--json")
    assert (done.exit_code, done.stdout, done.error["schema_version"]) == (1, "", 1)
    assert "'skills'" in done.error["error"]


def test_quiet_beats_verbose(ak):
    assert "No Skills" in ak("skills", "list").stderr
    assert ak("-q", "skills", "list", "-V").stderr == ""


def test_the_shell_completes_commands_and_options(ak):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return ak(env={"_AK_COMPLETE": "complete_bash", **words}).stdout.split()

    assert complete("ak skills ro") == ["route"]
    assert complete("ak skills route --ki") == ["--kits-dir"]


def start(ak, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*ak.command, *arguments], **pipes)


@pytest.mark.parametrize("arguments", [["skills", "route", "x", "--json"], ["plugins", "list"]])
def test_a_closed_pipe_ends_quietly(ak, arguments):
    with start(ak, *arguments) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("closed", [">&-", "2>&-"])
def test_a_closed_stream_is_no_failure(ak, closed):
    ak.command[:0] = ["sh", "-c", f'exec "$@" {closed}', "sh"]
    done = ak("skills", "route", "x")
    assert (done.exit_code, "warning" in done.stdout) == (0, False)


@pytest.mark.posix("Windows sends Ctrl-C to a whole console, and not to one process")
def test_ctrl_c_says_cancelled(ak):
    with start(ak, "skills", "route", "--batch", "-") as process:
        process.stdin.write(b'{"intent": "x"}\n')
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (1, b"error: Cancelled.\n")


def test_an_ascii_locale_and_odd_paths_change_nothing(ak):
    home = ak.folder / "nhà của tôi #1%20"
    home = home if sys.platform == "win32" else home / "?"
    ak.skill("ghi-chu", "Ghi chú phát hành: release notes.", root=home / ".claude/skills")
    env = {"HOME": str(home), "USERPROFILE": str(home), "LC_ALL": "C"}
    ak.write(home / ".claude/skills/binary/SKILL.md", b"\0")
    for _ in ("cold", "warm"):
        done = ak("skills", "route", "ghi chú phát hành release notes", env=env)
        assert "Ghi chú" in done.stdout
        assert "Skipped ~/.claude/skills/binary/SKILL.md" in done.stderr


def test_a_commands_fault_shows_its_type_and_none_of_its_words(ak):
    ak.plugin("command", "odd", COMMAND.replace("pass", "{}['pri' + 'vate']"))
    done = ak("odd")
    assert (done.exit_code, 'The command "odd" failed (KeyError)' in done.stderr) == (1, True)
    where = ak("odd", "--verbose").stderr
    assert ("agentkit_command_odd.py" in where, "private" in done.stderr + where) == (True, False)


@pytest.mark.posix("it pastes into sh; tests/windows pastes into PowerShell")
def test_the_command_that_a_route_shows_fits_and_can_be_pasted(ak):
    kits = "a rather long name for the folder of my team's kits"
    ak.write(f"{kits}/team/kit.yaml", "name: team")
    ak.skill("notes", "Write release notes.", root=f"{kits}/team/skills")
    shown = ak("skills", "route", "write release notes", "--kits-dir", kits).stdout
    command = shown.partition("  install  ak ")[2]
    assert max(map(len, command.splitlines())) <= 80
    subprocess.run(f"{shlex.join(ak.command)} {command}", shell=True, check=True)
    assert (ak.project / ".claude/skills/notes/SKILL.md").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('exec "$@" >/dev/full', "No space left on device"),
        ('mkdir gone; cd gone; rmdir ../gone; exec "$@"', "The working directory no longer exists"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_or_a_lost_directory_is_named(ak, script, message):
    ak.command[:0] = ["sh", "-c", script, "sh"]
    done = ak("hook", "status")
    assert (done.exit_code, done.stderr) == (1, f"error: {message}.\n")


def test_a_bad_choice_names_the_option_and_what_it_takes(ak):
    done = ak("hook", "install", "--scope", "x")
    assert done.exit_code == 2
    assert "'--scope': 'x' is not one of 'user', 'project'" in done.stderr
