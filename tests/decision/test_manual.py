"""The manual's page has examples that work."""

import re
import shlex
from pathlib import Path

from agentkit import parse_request

PAGE = (Path(__file__).parents[2] / "docs" / "shadow-decisions.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_first_try_and_the_examples_work_as_written(lab, capsys):
    for line in blocks("sh")[1].replace("http://127.0.0.1:8765", lab.endpoint).splitlines():
        command, _, file = line.partition(" > ")
        run = lab.ak(*shlex.split(command)[1:])
        assert run.exit_code == 0, run.stderr
        if file:
            lab.ak.write(file, run.stdout)
    assert '"status": "completed"' in run.stdout

    exec(blocks("python")[0], {})
    assert capsys.readouterr().out.startswith("completed {")
    assert parse_request(blocks("json")[0]).legacy == {"complexity": "moderate"}
