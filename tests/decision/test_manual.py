"""The manual's page says what users must be told, and its examples work."""

import re
import shlex
from pathlib import Path

import pytest

from agentkit import parse_request
from agentkit.sdk.decision import Reason

PAGE = (Path(__file__).parents[2] / "docs" / "shadow-decisions.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize(
    "words",
    [
        "not proof that either side is correct",
        "not a benchmark of a provider's quality, cost or latency",
        "hosted services were not called",
        "only short, normalized facts",
        "Keep out credentials, anything personal, details of how your project is secured",
        "second line of defence",
        "Set the provider, then the model, then `enabled`",
        "does not revoke credentials",
        "token limited to Workers AI",
        "in Neurons, under Workers AI, and AI Gateway logs none of it",
        *(f"| `{reason}` |" for reason in Reason),
    ],
)
def test_the_page_says(words):
    assert words in " ".join(PAGE.split())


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
