"""`ak plugins new` and `ak plugins check`."""

import subprocess
import sys

import pytest

from agentkit import new_plugin
from agentkit.features.devkit.scaffold import KINDS


def test_a_new_consumer_is_short_and_never_overwritten(ak):
    assert "pip install" in ak("plugins", "new", "consumer", "risk").stdout
    source = ak.project / "agentkit-consumer-risk/agentkit_consumer_risk/__init__.py"
    assert len(source.read_text().splitlines()) < 40
    source.write_text("edited")
    assert ak("plugins", "new", "consumer", "risk").exit_code == 6
    assert source.read_text() == "edited"


@pytest.mark.posix("needs a resource limit")
def test_a_full_disk_leaves_no_part_of_a_plugin_to_block_the_next_try(ak):
    limited = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700)); "
        "runpy.run_module('agentkit', run_name='__main__')"
    )
    command = [sys.executable, "-Bc", limited, "plugins", "new", "host", "kite"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert not list(ak.project.glob("*kite*")) and not list(ak.project.glob(".ak-tmp*"))
    assert ak("plugins", "new", "host", "kite").exit_code == 0


@pytest.mark.parametrize(
    ("kind", "name", "exit_code"),
    [
        ("gadget", "x", 2),
        ("router", "../x", 2),
        ("router", "X Y", 2),
        ("router", "lexical", 6),
        ("scanner", "codex", 6),
    ],
)
def test_a_bad_kind_or_name_writes_nothing(ak, kind, name, exit_code):
    assert (ak("plugins", "new", kind, name).exit_code, ak.files()) == (exit_code, {})


def test_a_folder_may_start_with_a_tilde(ak):
    assert ak("plugins", "new", "host", "mine", "--dir=~/code").exit_code == 0
    assert (ak.home / "code/agentkit-host-mine/pyproject.toml").exists()


def test_check_passes_ours_and_fails_a_careless_plugin(ak):
    source = """
        from agentkit.sdk.redaction import SECRET, PatternRule
        def ak_redaction_rules():
            return [PatternRule("greedy", SECRET, "button")]
    """
    ak.plugin("redactor", "careless", source)
    ak.plugin("router", "broken", "raise ImportError('gone')")
    done = ak("plugins", "check", "--json")
    failed = {each["name"]: each["problems"] for each in done.data["plugins"] if each["problems"]}
    assert (done.exit_code, sorted(failed)) == (1, ["broken", "careless"])
    assert "plain prose" in failed["careless"][0]
    assert ak("plugins", "check", "absent").exit_code == 5


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_is_clean_under_ruff(ak, kind):
    pytest.importorskip("ruff")
    folder = new_plugin(kind, "our-own").folder
    for arguments in (["check", "--select", "E,F,I,B,UP"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *arguments], cwd=folder, check=True)
