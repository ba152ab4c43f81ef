"""What `sdk.system` and `sdk.files` promise on every system. CI runs these under Wine too."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time

import pytest

from agentkit.core.files import project_folders
from agentkit.sdk import files, system

WORDS = [
    *("plain", "two words", "it's", "it\u2019s", 'say "no"', "a&b|c>d", "$HOME", "%PATH%", "`x"),
    *("@local/plan", "id@8", "a,b", "(x)", "#1", "1kb", "0x10", "-a.b", "--json", "!x^", "Việt"),
    *("C:\\My Files\\", "C:\\plain\\x.md", "--", "~/x", "*"),
]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this")


def test_a_users_file_keeps_its_link_and_its_readers(ak):
    private, shared = ak.home / "private", ak.home / "new/shared"
    files.write_whole(private, b"old", 0o600)
    files.write_whole(shared, b"old")
    (ak.home / "link").symlink_to(private)
    for path in (ak.home / "link", shared):
        files.write_whole(path, b"a\nb\r\n\x1a")
    assert private.read_bytes() == files.read_regular(shared, 100) == b"a\nb\r\n\x1a"
    assert system.is_link(ak.home / "link")
    assert (system.others_can_read(private), system.others_can_read(shared)) == (False, True)
    assert sorted(os.listdir(ak.home)) == ["link", "new", "private"]


def test_a_read_only_file_and_a_folder_are_not_replaced(ak):
    file = ak.write("locked", "old")
    file.chmod(0o444)
    for path in (file, ak.project):
        with pytest.raises(OSError, match=r"read-only|Not a regular file"):
            files.write_whole(path, b"new")
    assert file.read_bytes() == b"old"


def test_what_ak_stores_is_private(ak):
    ak.skill("pdf", "Read PDF files.")
    ak("projects", "add", ".")
    ak("skills", "route", "read a pdf")
    stored = [*ak.agentkit_home.glob("*.json"), *ak.cache.rglob("index-*")]
    assert len(stored) == 2
    assert not any(map(system.others_can_read, stored))
    assert all(system.is_mine(file, file.stat()) for file in stored)


def test_a_file_is_replaced_once_its_reader_lets_go(ak):
    file = ak.write("held", "old")
    reader = file.open("rb")
    threading.Timer(0.2, reader.close).start()
    files.write_whole(file, b"new")
    assert file.read_bytes() == b"new"


@on_windows
def test_a_file_that_stays_open_is_named_and_left_whole(ak):
    file = ak.write("held", "old")
    with file.open("rb"), pytest.raises(OSError, match="Another program has held open"):
        files.write_whole(file, b"new")
    assert (file.read_bytes(), sorted(os.listdir(ak.project))) == (b"old", [".git", "held"])


@on_windows
def test_a_junction_does_not_lead_out_of_a_project(ak):
    import _winapi

    outside = ak.skill("secret", "Not the project's.", root=ak.folder / "outside")
    junction = ak.skill("own", "The project's.", root=".claude/skills").with_name("secret")
    try:
        _winapi.CreateJunction(str(outside), str(junction))
    except OSError:
        pytest.skip("Wine makes no junctions; the tests of links cover the same code")
    assert [each["alias"] for each in ak("skills", "list", "--json").data["skills"]] == ["own"]


@on_windows
def test_a_folder_on_another_drive_than_the_home_is_a_project_alone(monkeypatch):
    monkeypatch.setenv("USERPROFILE", "Q:\\Users\\someone")
    assert project_folders(os.environ["SYSTEMROOT"]) == [os.path.realpath(os.environ["SYSTEMROOT"])]


@on_windows
def test_a_project_is_one_however_its_path_is_spelt(ak):
    for spelling in (str(ak.project), str(ak.project).swapcase(), ak.project.as_posix()):
        assert ak("projects", "add", spelling).exit_code == 0
    assert len(json.loads((ak.agentkit_home / "projects.json").read_bytes())["projects"]) == 1


@on_windows
def test_a_program_in_the_working_directory_is_never_run(ak):
    ak.write("git.cmd", "@echo theirs")
    assert not files.is_within(os.path.abspath(system.find_program("git") or "/"), str(ak.project))


@on_windows
def test_a_batch_file_gets_each_word_as_text(ak, monkeypatch):
    ak.write(ak.home / "my tools/echo.py", ECHO)
    ak.write(ak.home / "my tools/tool.cmd", f'@"{sys.executable}" "%~dp0echo.py" %*')
    monkeypatch.setenv("PATH", str(ak.home / "my tools"))
    words = [word for word in WORDS if "%" not in word]
    done = subprocess.run(system.runnable(["tool", *words]), capture_output=True, input=b"")
    assert json.loads(done.stdout) == words
    with pytest.raises(OSError, match="percent sign"):
        system.runnable(["tool", "%PATH%"])


def test_stopping_a_job_stops_what_it_started():
    child = "import time; print('up', flush=True); time.sleep(60)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    job = system.Job([sys.executable, "-c", parent], stdout=subprocess.PIPE)
    assert job.process.stdout.readline().strip() == b"up"
    started = time.monotonic()
    job.stop()
    job.process.communicate()  # ends only when the child's end of the pipe has closed too
    assert time.monotonic() - started < 30


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_a_printed_command_pastes_into_the_users_shell(ak, monkeypatch, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setattr(system, "uses_powershell", lambda: shell == "pwsh")
    folder = ak.write("it's [here]/echo.py", ECHO).parent
    line = system.command_line([sys.executable, "echo.py", *WORDS], str(folder))
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run([shell, "-c", line], capture_output=True, env=ak.env | quiet, input=b"")
    assert json.loads(done.stdout) == WORDS, done.stderr
