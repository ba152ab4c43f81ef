"""The labelled routing suites, and harder or smaller ones made from them."""

import json
import random
import re
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from agentkit import read_cases
from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.routing.cases import Case
from tests.benchmarks import harness

SUITES = ("coding", "vendor", "tools", "longtask")
LABELS = Path(__file__).with_name("labels")
REPOSITORIES = {
    "chinese": ("baoyu-skills", "**/skills/*/SKILL.md"),
    "japanese": ("shinkoku", "skills/*/SKILL.md"),
    "korean": ("k-skill", "*/SKILL.md"),
}
"""The clone that each language's cases are for, and where its Skills are."""

UNSEEN = {
    "cc-skills-golang": "pm-skills",
    "pm-skills": "cc-skills-golang",
    "adobe-skills": "pm-skills",
}
"""Clones that shaped no rule, each with the clone whose requests are its negatives."""

LOGS = (
    """Traceback (most recent call last):
  File "/srv/app/worker.py", line 88, in run
    result = handler(payload, timeout=30)
  File "/usr/lib/python3.11/site-packages/urllib3/connection.py", line 203, in _new_conn
    sock = connection.create_connection(
ConnectionRefusedError: [Errno 111] Connection refused""",
    """2026-03-02T10:14:55.120Z INFO  [main] o.a.c.StandardService - Starting service Tomcat
2026-03-02T10:14:57.003Z WARN  [pool-2] c.z.h.HikariPool - thread starvation detected (delta=48s)
2026-03-02T10:15:01.774Z ERROR [http-nio-8080-exec-3] request id=9f3ab2c1 status=502
2026-03-02T10:15:02.001Z DEBUG [scheduler-1] cache evicted keys=1432 region=eu-west-1""",
    """[ 1042.118273] usb 1-1.4: new high-speed USB device number 9 using xhci_hcd
[ 1042.220114] EXT4-fs (sda1): mounted filesystem with ordered data mode
[ 1043.901442] audit: type=1400 apparmor="DENIED" operation="open" pid=2231 comm="cupsd"
[ 1050.000310] Out of memory: Killed process 4412 (qemu) total-vm:8123456kB""",
)
FOREIGN_SENTENCES = (
    "bitte kannst du mir dabei helfen, es ist wirklich dringend und wichtig",
    "tolong bantu saya dengan pekerjaan ini secepatnya terima kasih banyak",
    "пожалуйста помоги мне с этим как можно скорее",
)


class Suite(NamedTuple):
    catalog: dict[str, str]
    cases: dict[int, Case]


def read_suite(data, name):
    catalog = harness.read_catalog(data, name)
    return Suite(catalog, read_cases(str(data / "routing" / name / "cases.jsonl")))


def vietnamese_cases(data):
    """They are for the catalog of `coding`."""
    rows = harness.read_lines(data / "routing" / "multilingual" / "cases.jsonl")
    return {line: Case(**row) for line, row in enumerate(rows, 1) if row["lang"] == "vi"}


def language_suite(clones, language, half):
    """`half` is `development` or `held-out`."""
    folder, pattern = REPOSITORIES[language]
    catalog = {file.parent.name: file.read_text() for file in (clones / folder).glob(pattern)}
    rows = enumerate(harness.read_lines(LABELS / f"{language}.jsonl"), 1)
    return Suite(catalog, {line: Case(**row) for line, row in rows if row["half"] == half})


def shipped_requests(clone):
    """Each request that a repository ships beside a Skill, with that Skill's name."""
    for file in sorted(clone.glob("**/evals/evals.json")):
        shipped = json.loads(file.read_text())
        for case in shipped["evals"] if isinstance(shipped, dict) else shipped:
            yield case.get("prompt") or case["task"], file.parents[1].name
    for file in sorted(clone.glob("**/evals/trigger-fixtures.json")):
        for query in json.loads(file.read_text())["queries"]:
            if query["expect"] == "trigger":
                yield query["q"], file.parents[1].name


def unseen_suite(clones, name):
    files = sorted((clones / name).glob("**/SKILL.md"))
    catalog = {file.parent.name: file.read_text() for file in files}
    own = [(text, [skill]) for text, skill in shipped_requests(clones / name) if skill in catalog]
    foreign = random.Random(1).sample(list(shipped_requests(clones / UNSEEN[name])), 100)
    rows = [*own, *((text, []) for text, _ in foreign)]
    cases = (Case(intent=text[:4000], expect=expect) for text, expect in rows)
    return Suite(catalog, dict(enumerate(cases, 1)))


def read_examples(name):
    """Example requests by Skill: `tools`, or `vietnamese` for the catalog of `coding`."""
    rows = harness.read_lines(LABELS / f"{name}-examples.jsonl")
    return {row["skill"]: row["examples"] for row in rows}


def subsets(suite, size):
    """The catalog dealt at random into small ones, each with its cases and all the negatives."""
    names = random.Random(size).sample(sorted(suite.catalog), len(suite.catalog))
    for start in range(0, len(names) - size + 1, size):
        catalog = {name: suite.catalog[name] for name in sorted(names[start : start + size])}
        yield Suite(catalog, answerable(suite.cases, catalog))


def one_liners(suite):
    """Each Skill cut down to the first sentence of its description, as a newcomer writes them."""
    sentences = {n: parse_skill(t).description.split(". ")[0] for n, t in suite.catalog.items()}
    catalog = {n: f"---\ndescription: {json.dumps(s)}\n---\n" for n, s in sentences.items()}
    return Suite(catalog, suite.cases)


def answerable(cases, names):
    """The negatives, and the cases that one of these Skills may answer."""
    return {
        line: Case(intent=case.intent, expect=expect)
        for line, case in cases.items()
        if (expect := [name for name in case.expect if name in names]) or not case.expect
    }


def with_noise(cases, noises, separator):
    """The positives, with unrelated text after every other one and before the rest."""
    return {
        line: Case(
            intent=separator.join([case.intent, noises[line % len(noises)]][:: line % 2 or -1]),
            expect=case.expect,
        )
        for line, case in cases.items()
        if case.expect
    }


def with_slips(cases):
    """The positives, each with one slip inside a word of six letters or more, if it has one."""
    chance = random.Random(1)

    def slipped(text):
        if not (words := list(re.finditer("[a-z]{6,}", text))):
            return text
        word = chance.choice(words)
        at = chance.randrange(word.start() + 1, word.end() - 1)
        a, b = text[at : at + 2]
        typed = chance.choice([b, b + a, a + a + b, chance.choice(ascii_lowercase) + b])
        return text[:at] + typed + text[at + 2 :]

    return {
        line: Case(intent=slipped(case.intent), expect=case.expect)
        for line, case in cases.items()
        if case.expect
    }


def percent(rate):
    return "-" if rate.percent is None else f"{rate.percent:.1f}"


def figures(measured):
    """Top-1 / false offers."""
    return f"{percent(measured.top1)} / {percent(measured.false_offers)}"
