"""docs/improving.md, replayed in a shell."""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
TOKEN = re.compile(r"sha256:[0-9a-f]{64}")


def test_the_walkthrough_prints_what_it_shows(ak):
    page = (CHECKOUT / "docs/improving.md").read_text()
    steps = STEP.findall(page.replace("/tmp/practice", str(ak.folder / "practice")))
    env = ak.env | {"PATH": f"{Path(sys.executable).parent}:{ak.env['PATH']}"}
    setting, printed = "", ""
    for command, shown in steps:
        if command.startswith(("export ", "cd ")):
            setting += f"{command}\n"
            continue
        # A token names the files' real paths, so it is taken from the preview, as a reader would.
        script = setting + TOKEN.sub(lambda _, text=printed: TOKEN.findall(text)[-1], command)
        done = subprocess.run(
            ["bash", "-c", script], cwd=CHECKOUT, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed = done.stdout
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n", TOKEN.sub("TOKEN", shown))))
        assert re.fullmatch(pattern, TOKEN.sub("TOKEN", printed), re.DOTALL), printed
    assert len(steps) > 10
