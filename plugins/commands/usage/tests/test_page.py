"""The usage page, in a real browser."""

import shutil
from datetime import UTC, datetime

import pytest

from agentkit.testing.transcripts import Transcript

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install chromium, as .ci/run does")

LONG = "-".join(["lengthy"] * 7)
MARKUP = "\"'><img src=x onerror=document.title=1>"
DESCRIPTION = "</small></script><script>document.title=1</script>{{ 7 * 7 }}\u202e" + "w" * 600


def test_the_page_shows_text_as_text_loads_nothing_fits_and_sorts(ak):
    from playwright.sync_api import sync_playwright

    ak.write(ak.claude_home / f"skills/{MARKUP}/SKILL.md", "---\ndescription: Odd.\n---\n")
    session = Transcript(ak.project, start=datetime(2026, 11, 2, tzinfo=UTC))
    for name, uses in (("alpha", 2), ("beta", 10), (LONG, 1)):
        ak.skill(name, DESCRIPTION)
        for _ in range(uses):
            session.command(name).reject("no, use pnpm instead")
    session.save(ak.claude_home)
    assert ak("skills", "usage", "--html", "page.html").exit_code == 0
    url = (ak.project / "page.html").as_uri()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, complaints, colours = [], [], set()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(url)
        for width in (340, 1400):
            for scheme in ("light", "dark"):
                page.set_viewport_size({"width": width, "height": 800})
                page.emulate_media(color_scheme=scheme)
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))

        def names():
            return page.locator("tbody b").all_inner_texts()

        assert names() == ["beta", "alpha", LONG, MARKUP]
        page.get_by_role("button", name="Uses").click()
        assert names() == [MARKUP, LONG, "alpha", "beta"]
        page.get_by_role("button", name="Skill").click()
        assert names() == [MARKUP, "alpha", "beta", LONG]
        assert "{{ 7 * 7 }}\\u202e" in page.inner_text("tbody")
        assert (page.title(), page.locator("img").count()) == ("Skill usage", 0)
        assert (requests, complaints, len(colours)) == ([url], [], 2)
