"""The usage page, in Chromium and Firefox."""

import base64
import hashlib
import io
import json
import os
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest

from agentkit.testing.sandbox import Sandbox
from agentkit.testing.transcripts import Transcript

TOOLS = Path(os.environ.get("AK_TEST_BROWSERS", "")).resolve()
pytestmark = pytest.mark.skipif(
    not os.environ.get("AK_TEST_BROWSERS") or os.name == "nt",
    reason="set AK_TEST_BROWSERS to a folder that scripts/install-browsers has filled",
)

LONG = "-".join(["lengthy"] * 7)
MARKUP = "\"'><img src=x onerror=document.title=1>"
HOSTILE = "</td></script><script>document.title=1</script>{{ 7 * 7 }}\u202e" + "w" * 600
COLUMNS = ("uses", "corrections", "failures", "misses")
# WebDriver's codes for keys.
TAB, ENTER, SPACE, DOWN = "\ue004", "\ue007", " ", "\ue015"
CONTROL, BACKSPACE = "\ue009", "\ue003"


class Page(NamedTuple):
    path: Path
    data: dict
    terminal: str


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def codex_session(box, name):
    id = str(uuid.uuid4())
    command = json.dumps({"cmd": f"cat {box.home}/.agents/skills/{name}/SKILL.md"})
    records = [
        ("session_meta", {"id": id, "cwd": str(box.project)}),
        ("event_msg", {"type": "user_message", "message": "ship it"}),
        ("response_item", {"type": "function_call", "name": "exec_command", "arguments": command}),
        ("response_item", {"type": "function_call_output", "output": "Exit code: 0\nOutput:\nGo."}),
    ]
    stamp = ago(3).isoformat()
    lines = [{"timestamp": stamp, "type": t, "payload": {"call_id": "a", **p}} for t, p in records]
    path = box.home / f".codex/sessions/rollout-2026-{id}.jsonl"
    box.write(path, "".join(f"{json.dumps(line)}\n" for line in lines))


def gemini_session(box, name):
    result = [{"functionResponse": {"response": {"output": "Go."}}}]
    call = {"id": "a", "name": "activate_skill", "args": {"name": name}, "status": "success"}
    messages = [
        {"id": "1", "type": "user", "content": "plan it"},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [call | {"result": result}]},
    ]
    digest = hashlib.sha256(bytes(box.project)).hexdigest()
    stamped = [message | {"timestamp": ago(9).isoformat()} for message in messages]
    path = box.home / f".gemini/tmp/{digest}/chats/session-2026-01-02-ab12cd34.json"
    box.write(path, json.dumps({"projectHash": digest, "messages": stamped}))


def history(box, skills):
    """Three hosts, two projects and over a year, with every kind of row."""
    box.write(box.claude_home / f"skills/{MARKUP}/SKILL.md", "---\ndescription: Odd.\n---\n")
    for name in ("alpha", "beta", LONG):
        box.skill(name, HOSTILE if name == LONG else "Check a change.", "Run it.\nThen stop.\n")
    for name in ("ship", "plan"):
        box.skill(name, "Do the work.", root=box.home / ".agents/skills")
    for number in range(skills - 6):
        box.skill(f"skill-{number:03}", "Do one thing well. " * 16)
    for path in box.claude_home.rglob("*"):
        os.utime(path, (1e9, 1e9))
    os.utime(box.claude_home / "skills/alpha/SKILL.md")
    other = box.home / "code/other"
    (other / ".git").mkdir(parents=True)
    for number in range(12):
        one = Transcript(box.project, start=ago(1 + 9 * number)).command("beta").spend(9, 8000, 70)
        one = one.reject("no, use pnpm instead") if number % 3 == 0 else one.reply()
        if number % 2:
            text = "Run it.\nThen stop." if number < 6 else "Walk.\nThen stop."
            one.prompt("check it").skill("alpha", text).spend(500, 900_000, 300)
        one.save(box.claude_home)
    old = Transcript(other, start=ago(400)).command(LONG).bash("make", "error: no", failed=True)
    old.command("simplify").command("tools:gone").reject("no, stop").save(box.claude_home)
    codex_session(box, "ship")
    gemini_session(box, "plan")


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """The page and the JSON, by the number of Skills installed."""
    found = {}
    for skills in (0, 10, 300):
        box = Sandbox(tmp_path_factory.mktemp("page"))
        if skills:
            history(box, skills)
        data = box("skills", "usage", "--json", "--html", "page.html").data
        assert sum(row["installed"] for row in data["skills"]) == skills
        found[skills] = Page(box.project / "page.html", data, box("skills", "usage").stdout)
    return found


class Browser:
    """One browser, in a light or a dark system."""

    def __init__(self, name, scheme, home):
        from selenium import webdriver

        self.name, self.scheme = name, scheme
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        if name == "firefox":
            kind, options = webdriver.Firefox, webdriver.FirefoxOptions()
            options.binary_location = shutil.which("firefox-esr")
            override = {"dark": 0, "light": 1}[scheme]
            options.set_preference("layout.css.prefers-color-scheme.content-override", override)
            service = webdriver.FirefoxService(str(TOOLS / "bin/geckodriver"), env=environment)
        else:
            kind, options = webdriver.Chrome, webdriver.ChromeOptions()
            options.binary_location = shutil.which("chromium")
            options.add_argument("--no-sandbox")  # it cannot start otherwise as root, as in CI
            options.add_argument(f"--blink-settings=preferredColorScheme={int(scheme == 'light')}")
            service = webdriver.ChromeService(shutil.which("chromedriver"), env=environment)
        options.add_argument("--headless")
        options.enable_bidi = True
        self.driver = kind(options, service)

    def open(self, page, width=1400):
        size = {"width": width, "height": 800}
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport=size)
        self.driver.get(page.path.as_uri())

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def texts(self, selector):
        """Of the elements that can be seen."""
        seen = f"[...document.querySelectorAll('{selector}')].filter(e => e.checkVisibility())"
        return self.value(f"{seen}.map(e => e.innerText)")

    def names(self):
        return self.texts(".skill > tr > th button")

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    def shortcut(self, key):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).key_down(CONTROL).send_keys(key).key_up(CONTROL).perform()

    def tab_to(self, selector):
        for _ in range(40):
            self.press(TAB)
            if self.value(f"document.activeElement.matches('{selector}')"):
                assert (
                    self.value("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                )
                return
        pytest.fail(f"Tab never reaches {selector}")

    def barriers(self):
        """What axe-core finds."""
        self.driver.execute_script((TOOLS / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
        found = self.value("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
        return [(each["id"], each["nodes"][0]["html"]) for each in found]

    def printed(self):
        from pypdf import PdfReader

        sheets = PdfReader(io.BytesIO(base64.b64decode(self.driver.print_page()))).pages
        return " ".join(" ".join(sheet.extract_text().split()) for sheet in sheets)


@pytest.fixture(scope="module")
def browsers(tmp_path_factory):
    """Gives a browser by its name and colour scheme, starting it when it is first asked for."""
    started = {}

    def get(name, scheme="light"):
        if (name, scheme) not in started:
            started[name, scheme] = Browser(name, scheme, tmp_path_factory.mktemp("browser"))
        return started[name, scheme]

    yield get
    with ThreadPoolExecutor() as pool:  # each waits seconds for its socket to close
        list(pool.map(lambda each: each.driver.quit(), started.values()))


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, browsers):
    return browsers(request.param)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_it_fits_a_phone_and_a_desk_with_no_barrier(browsers, pages, name, scheme):
    browser = browsers(name, scheme)
    for skills, page in pages.items():
        for width in (390, 1400):
            browser.open(page, width)
            assert browser.value("document.documentElement.scrollHeight") < 4500
            browser.value(
                "[...document.querySelectorAll('[aria-controls]')].slice(0, 4).map(e => e.click())"
            )
            assert browser.value("document.documentElement.scrollWidth") <= width
            # axe takes seconds on the largest page, whose rows are like those of the smaller one.
            if skills == 10 or (width, scheme) == (1400, "light"):
                assert browser.barriers() == []
    red = browser.value("getComputedStyle(document.documentElement).backgroundColor.slice(4)")
    assert (int(red.partition(",")[0]) < 128) == (scheme == "dark")


@pytest.mark.parametrize("skills", [10, 300])
def test_its_numbers_are_those_of_the_json(browser, pages, skills):
    data = pages[skills].data
    assert {host for row in data["skills"] if row["uses"] for host in row["hosts"]} >= {
        "claude-code",
        "codex",
        "gemini",
    }
    browser.open(pages[skills])
    browser.value(
        "document.getElementById('show-all').hidden || document.getElementById('show-all').click()"
    )
    browser.value("document.querySelector('section details').open = true")

    def counts(row):
        return [str(row[column] or "-") for column in COLUMNS]

    cells = browser.texts(".skill > tr:first-child > td")
    shown = {name: cells[6 * n : 6 * n + 4] for n, name in enumerate(browser.names())}
    assert shown == {row["name"]: counts(row) for row in data["skills"]}
    alpha = next(row for row in data["skills"] if row["name"] == "alpha")
    assert (alpha["tokensPerUse"], cells[6 * browser.names().index("alpha") + 4]) == (
        900_800,
        "901k",
    )
    weeks = [cell for week in data["weeks"] for cell in (week["start"], *counts(week))]
    assert browser.texts("details[open] tbody :is(th, td)") == weeks
    for total in ("uses", "corrections", "failures", "unused"):
        assert browser.texts(f"#{total}") == [str(sum(row[total] for row in data["skills"]))]
    assert browser.texts(".command code") == [each["command"] for each in data["actions"]] != []
    for listing, text in zip(data["listings"], browser.texts(".listings li"), strict=True):
        sizes = [listing[key] for key in ("sentCharacters", "budget", "dropped")]
        assert all(f"{size:,}" in text for size in sizes if size)
    assert any(each["dropped"] for each in data["listings"]) == (skills == 300)
    assert "52 weeks" in browser.texts("main")[0]


def test_it_has_the_terminals_headings_and_order_and_explains_them(browser, pages):
    page = pages[10]
    browser.open(page)
    headings = browser.texts("#skills > thead th")
    lines = page.terminal.splitlines()
    assert " ".join(headings).upper().split() in [line.split() for line in lines]
    assert browser.texts(".meanings dt") == [f"{heading}:" for heading in headings[1:]]
    used = {row["name"] for row in page.data["skills"] if row["uses"]}
    order = [name[:30] for name in browser.names() if name in used]
    assert order == [line.split()[0][:30] for line in lines if line.startswith(tuple(order))]
    browser.value("document.querySelectorAll('[aria-controls]').forEach(e => e.click())")
    (code,) = {code for row in page.data["skills"] for code in row["failureClasses"]}
    assert ("_" in code, code in browser.texts("main")[0]) == (True, False)
    kinds = "['uses', 'trouble', 'tokens', 'room'].map(c => document.querySelector(`rect.${c}`))"
    assert len(set(browser.value(f"{kinds}.map(e => getComputedStyle(e).fill)"))) == 4


def test_text_stays_text_and_nothing_is_loaded(browser, pages):
    browser.open(pages[10])
    browser.value("document.querySelectorAll('[aria-controls]').forEach(e => e.click())")
    assert MARKUP in browser.names()
    assert "{{ 7 * 7 }}\\u202e" in browser.texts("#skills")[0]
    assert (browser.driver.title, browser.value("document.images.length")) == ("Skill usage", 0)
    addresses = "[...document.querySelectorAll('[src], [href]')].map(e => e.src || e.href)"
    assert browser.value(addresses) == ["data:,"]
    assert browser.value("performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("width", [390, 1400])
def test_the_keyboard_alone_copies_finds_filters_sorts_and_opens(browser, pages, width):
    page = pages[300]
    browser.open(page, width)
    browser.tab_to("[data-copy]")
    browser.press(ENTER)
    browser.tab_to("summary")
    browser.press(ENTER)
    assert browser.texts("details[open] tbody th")[0] == page.data["weeks"][0]["start"]
    browser.tab_to("input")
    browser.shortcut("v")
    assert browser.value("document.activeElement.value") == page.data["actions"][0]["command"]
    browser.shortcut("a")
    browser.press("SKILL-287", ENTER)
    assert browser.names() == ["skill-287"]
    browser.shortcut("a")
    browser.press(BACKSPACE, TAB, DOWN)
    assert browser.names() == ["beta", LONG, "tools:gone"]
    browser.tab_to("[data-column=name] button")
    browser.press(ENTER, ENTER)
    assert browser.names() == ["tools:gone", LONG, "beta"]
    browser.tab_to("[aria-controls]")
    browser.press(SPACE)
    assert browser.texts(".detail .counts tbody th") == ["other"]


def test_a_host_or_a_project_narrows_the_table_and_its_heading_stays_in_view(browser, pages):
    from selenium.webdriver.support.select import Select

    for field, value, names in (
        ("host", "gemini", {"plan", "ship"}),
        ("project", "other", {LONG, "simplify", "tools:gone"}),
    ):
        browser.open(pages[300])
        Select(browser.driver.find_element("name", field)).select_by_value(value)
        assert set(browser.names()) == names
    browser.open(pages[300])
    browser.driver.find_element("id", "show-all").click()
    browser.value("scrollTo(0, 6000)")
    assert (
        abs(browser.value("document.querySelector('[data-column]').getBoundingClientRect().top"))
        < 2
    )


def test_in_print_every_skill_and_command_is_there(browser, pages):
    browser.open(pages[300])
    text = browser.printed()
    assert all(f"skill-{number:03}" in text for number in range(294))
    assert ("learn beta" in text, "Copy" in text, "Search" in text) == (True, False, False)


def test_in_high_contrast_the_bars_take_the_colour_of_the_text(browsers, pages):
    browser = browsers("chromium", "dark")
    browser.open(pages[10])
    forced = {"features": [{"name": "forced-colors", "value": "active"}]}
    browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", forced)
    fills = browser.value(
        "[...document.querySelectorAll('rect:not(.track)')].map(e => getComputedStyle(e).fill)"
    )
    ink = browser.value("getComputedStyle(document.body).color")
    browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert set(fills) == {ink}


def test_with_nothing_to_count_it_says_where_it_looked(browser, pages):
    browser.open(pages[0])
    assert all(host["title"] in browser.texts("main")[0] for host in pages[0].data["hosts"])
