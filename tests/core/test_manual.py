"""The manual says what the product does. `python -m tests.core.manual` updates its output."""

import re

import pytest

import agentkit
from tests.core.manual import API, CHECKOUT, REFERENCE, REPLAYED, api_reference, reference, replayed

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("plugins/*/*/*.md")]
pytestmark = pytest.mark.posix("the manual shows a POSIX shell and its paths")


def python_blocks(page):
    return re.findall(r"(?s)```python\n(.*?)```", (CHECKOUT / page).read_text())


def test_the_command_reference_is_current():
    assert REFERENCE.read_text() == reference()


@pytest.mark.parametrize("page", REPLAYED)
def test_the_commands_shown_print_what_is_shown(ak, page):
    assert replayed(page, ak) == (CHECKOUT / page).read_text()


def test_the_tutorial_shows_the_real_template(ak):
    module = agentkit.new_plugin("redactor", "tickets").folder / "agentkit_redactor_tickets"
    assert python_blocks("docs/writing-plugins.md")[0] == (module / "__init__.py").read_text()


def test_the_example_scorer_works(ak):
    ak.skill("zephyr", "Something else entirely.")
    ak.plugin("router", "mentions", python_blocks("docs/writing-plugins.md")[1])
    assert "zephyr" in ak("skills", "route", "run zephyr now").stdout
    assert ak("plugins", "check", "mentions").exit_code == 0


def test_the_python_api_is_as_documented(ak, capsys):
    assert API.read_text() == api_reference()
    ak.skill("release-notes", "Write release notes and a changelog.")
    for block in python_blocks("docs/python-api.md"):
        exec(block, {})
    assert "release-notes" in capsys.readouterr().out


def anchors(page):
    """The fragments that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
