"""docs/improving.md, replayed in a shell."""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
ID = re.compile(r"\b[0-9a-f]{12}\b")
TOKEN = re.compile(r"sha256:[0-9a-f]{64}")


def copied(pattern, command, printed):
    return pattern.sub(lambda _: pattern.findall(printed)[-1], command)


def without_digests(text):
    return ID.sub("ID", TOKEN.sub("TOKEN", text))


def test_the_walkthrough_prints_what_it_shows(ak):
    page = (CHECKOUT / "docs/improving.md").read_text()
    steps = STEP.findall(page.replace("/tmp/practice", str(ak.folder / "practice")))
    env = ak.env | {"PATH": f"{Path(sys.executable).parent}:{ak.env['PATH']}"}
    setting, printed = "", ""
    for command, shown in steps:
        if command.startswith(("export ", "cd ")):
            setting += f"{command}\n"
            continue
        # Ids and tokens are taken from what was last printed, as a reader would take them.
        script = setting + copied(ID, copied(TOKEN, command, printed), printed)
        done = subprocess.run(
            ["bash", "-c", script], cwd=CHECKOUT, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed = done.stdout
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n", without_digests(shown))))
        assert re.fullmatch(pattern, without_digests(printed), re.DOTALL), printed
    assert len(steps) > 10
