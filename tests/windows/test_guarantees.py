"""Commands that Windows' rules for names, open files and shells bear on."""

import json
import re
import shlex
import sys

import pytest

from agentkit.sdk.errors import AkError
from agentkit.sdk.system import program_word
from tests.evolution import user

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this")


@pytest.mark.parametrize("name", ["aux", "COM3.v2", "notes."])
def test_no_skill_is_installed_under_a_name_that_windows_reserves_or_folds(ak, name):
    ak.skill("notes", "Take notes.", root="kits/team/skills")
    ak.write("kits/team/kit.yaml", f"exports:\n  skills: [{{name: {name}, path: skills/notes}}]")
    before = ak.files()
    run = ak("skills", "install", f"team/{name}", "--json")
    assert (run.error["error_code"], ak.files()) == ("tree.unsafe_path", before)


def test_no_personal_kit_gets_a_name_that_windows_reserves(ak):
    run = ak("skills", "kit", "apply", "con", "--json")
    assert "Windows device name" in run.error["error"]


@on_windows
@pytest.mark.parametrize("sharing", [3, 7], ids=["as Python opens it", "as Node does"])
def test_a_change_waits_whole_while_another_program_has_one_of_its_files_open(ak, sharing):
    from _winapi import GENERIC_READ, OPEN_EXISTING, CloseHandle, CreateFile

    folder = ak.skill("notes", "Take notes.", "Read more.md.\n")
    more = ak.write(folder / "more.md", "Old.\n")
    files = user.draft(ak, "notes")
    user.append(files / "SKILL.md", "Be brief.\n")
    user.append(files / "more.md", "New.\n")
    handle = CreateFile(str(folder / "SKILL.md"), GENERIC_READ, sharing, 0, OPEN_EXISTING, 0, 0)
    with pytest.raises(AkError, match=r"has SKILL\.md open"):
        user.apply(ak, "notes", files)
    CloseHandle(handle)
    assert more.read_bytes() == b"Old.\n"
    assert sorted(each.name for each in folder.iterdir()) == ["SKILL.md", "more.md"]
    user.apply(ak, "notes", files)
    assert more.read_bytes() == b"Old.\nNew.\n"


@on_windows
def test_a_hook_whose_path_has_spaces_is_known_as_ours(ak):
    word = program_word(str(ak.write(ak.folder / "My Tools/ak.exe", "")))
    assert re.fullmatch(r'[A-Z]:/"[^\\]*/My Tools/ak\.exe"', word)
    entry = {"type": "command", "command": f"{word} hook prompt"}
    settings = {"hooks": {"UserPromptSubmit": [{"hooks": [entry]}]}}
    file = ak.write(ak.claude_home / "settings.json", json.dumps(settings))
    assert "hook.program_missing" not in ak("hook", "status", "--json").stdout
    assert ak("hook", "uninstall").exit_code == 0
    assert "hook prompt" not in file.read_text()


@pytest.mark.parametrize("folder", ["My Tools", "it's", "$x", "it's $x", "it's `x"])
def test_a_programs_path_stays_one_word_whatever_quotes_it_holds(ak, folder):
    path = (ak.folder / folder / "ak.exe").as_posix()
    assert shlex.split(program_word(path)) == [path]
