"""The manual's examples work as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from agentkit import check_plugins, parse_request

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = DOCS / "examples" / "helpdesk"


def blocks(language, page="shadow-decisions.md"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_worked_example_goes_from_a_rule_to_a_labelled_report(lab):
    shutil.copytree(EXAMPLE, lab.ak.project, dirs_exist_ok=True)
    assert blocks("yaml")[0] == (EXAMPLE / "ticket-urgency.yaml").read_text()
    assert blocks("python")[0] in (EXAMPLE / "helpdesk.py").read_text()
    command, report = blocks("console")[0].removeprefix("$ ").split("\n", 1)
    script = "".join([*blocks("sh")[:2], command]).replace("http://127.0.0.1:8765", lab.endpoint)
    lab.setenv(PATH=f"{Path(sys.executable).parent}:{lab.ak.env['PATH']}")

    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True)

    assert report in done.stdout
    assert len(Path("to-label.csv").read_text().splitlines()) == 6


def test_the_request_and_the_consumers_file_are_valid(ak):
    assert parse_request(blocks("json")[0]).id == "BUG-412"
    ak.write(ak.agentkit_home / "consumers/triage.yaml", blocks("yaml", "consumers.md")[0])
    assert [(each.plugin.declares, each.problems) for each in check_plugins("files")] == [
        (("triage",), ())
    ]
