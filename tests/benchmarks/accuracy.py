"""Routing accuracy on the labelled suites, beside bm25s and lockkeeper."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import Stemmer

from agentkit import Example, Router, change_examples, measure_routing
from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.core.routing.scoring import installed_routers
from agentkit.features.route.measure import CONFIDENCES, Measurement, Trial
from tests.benchmarks import harness, suites
from tests.benchmarks.suites import SUITES, Suite, figures, percent, read_suite


@contextmanager
def installed(catalog):
    with harness.scratch() as box, mock.patch.dict(os.environ, box.env, clear=True):
        harness.write_catalog(box.claude_home / "skills", catalog)
        yield box


def by_ak(suite, expanders=True, internal=True, examples=None):
    """With `internal` every Skill may be inferred, as the labels and the peers assume."""
    with installed(suite.catalog) as box:
        given = [(name, text) for name, texts in (examples or {}).items() for text in texts]
        if given:
            change_examples(lambda _: [Example(skill=n.lower(), root="", text=t) for n, t in given])
        routers = installed_routers()
        routers = routers if expanders else routers._replace(expanders=())
        router = Router.load(box.project, routers=routers, include_internal=internal)
        return measure_routing(router, suite.cases)


def by_bm25s(suite):
    """Whole SKILL.md files. It offers whatever shares a word."""
    import bm25s

    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(list(suite.catalog.values()), **options), show_progress=False)
    intents = bm25s.tokenize([case.intent for case in suite.cases.values()], **options)
    names = list(suite.catalog)
    rankings = (
        [names[number] for number, score in zip(*ranking, strict=True) if score > 0]
        for ranking in zip(*index.retrieve(intents, k=3, show_progress=False), strict=True)
    )
    return measured(suite, rankings)


def by_lockkeeper(suite):
    """Its ranked search, through its server so that the catalog is loaded once."""
    lockkeeper = Path(sys.executable).with_name("lockkeeper")
    calls = [
        {
            "jsonrpc": "2.0",
            "id": line,
            "method": "tools/call",
            "params": {"name": "search", "arguments": {"query": case.intent, "limit": 3}},
        }
        for line, case in suite.cases.items()
    ]
    with installed(suite.catalog) as box:
        subprocess.check_output([lockkeeper, "rebuild"], cwd=box.project)
        replies = subprocess.check_output(
            [lockkeeper, "mcp", "--runtime", "claude"],
            input="".join(json.dumps(call) + "\n" for call in calls).encode(),
            cwd=box.project,
        )
    texts = (json.loads(reply)["result"]["content"][0]["text"] for reply in replies.splitlines())
    return measured(suite, (re.findall(r"(?m)^  /.*/([^/]+)/SKILL\.md$", text) for text in texts))


def measured(suite, rankings):
    cases = zip(suite.cases.items(), rankings, strict=True)
    return Measurement(
        tuple(Trial(line, case.intent, case.expect, tuple(names)) for (line, case), names in cases)
    )


def beside_peers(named_suites):
    accuracy, precision = [], []
    for name, suite in named_suites.items():
        ours = by_ak(suite)
        peers = (figures(peer(suite)) for peer in (by_bm25s, by_lockkeeper))
        size = [len(suite.catalog), ours.top1.of]
        accuracy.append([name, *size, figures(ours), percent(ours.top3), *peers])
        rates = map(ours.precision, CONFIDENCES)
        precision.append([name, *(f"{percent(rate)} of {rate.of}" for rate in rates)])
    harness.print_table(
        ["Suite", "Skills", "Requests", "ak", "ak, Top-3", "bm25s", "lockkeeper"], accuracy
    )
    harness.print_table(["Suite", *CONFIDENCES], precision)


def variations(data):
    coding = read_suite(data, "coding")
    for label, parts in (
        ("Catalogs of 5 Skills", suites.subsets(coding, 5)),
        ("Catalogs of 20 Skills", suites.subsets(coding, 20)),
        ("Catalogs of 5 one-sentence Skills", suites.subsets(suites.one_liners(coding), 5)),
    ):
        yield label, Measurement(tuple(trial for part in parts for trial in by_ak(part).trials))
    crowded = harness.read_catalog(data, "pool") | coding.catalog
    yield f"Among {len(crowded):,} Skills", by_ak(Suite(crowded, coding.cases))
    for label, cases in (
        ("With a pasted log", suites.with_noise(coding.cases, suites.LOGS, "\n")),
        ("With a foreign sentence", suites.with_noise(coding.cases, suites.FOREIGN_SENTENCES, " ")),
        ("With a typing slip", suites.with_slips(coding.cases)),
    ):
        yield label, by_ak(Suite(coding.catalog, cases))


def languages(data):
    """Each way of treating the Skills that say `user-invocable: false`."""
    catalog, english = read_suite(data, "coding")
    inferred = {n for n, text in catalog.items() if parse_skill(text).exposure == "AUTO"}
    vietnamese = suites.vietnamese_cases(data)
    for label, internal, names in (
        ("With --include-internal", True, catalog),
        ("Without it, answerable cases", False, inferred),
        ("Without it, all cases", False, catalog),
    ):
        runs = (
            by_ak(Suite(catalog, suites.answerable(cases, names)), expanders, internal)
            for cases in (english, vietnamese)
            for expanders in (True, False)
        )
        yield [label, *map(figures, runs)]


def with_examples(data):
    """With none, with all, and the other Skills' cases when every second Skill has examples."""
    tools, coding = read_suite(data, "tools"), read_suite(data, "coding")
    for label, suite, name in (
        ("tools", tools, "tools"),
        (
            "coding, in Vietnamese",
            Suite(coding.catalog, suites.vietnamese_cases(data)),
            "vietnamese",
        ),
        ("coding, with those Vietnamese examples", coding, "vietnamese"),
    ):
        examples = suites.read_examples(name)
        half = {skill: examples[skill] for skill in sorted(examples)[::2]}
        others = Suite(
            suite.catalog,
            {n: c for n, c in suite.cases.items() if half.keys().isdisjoint(c.expect)},
        )
        runs = ((suite, None), (suite, examples), (others, None), (others, half))
        yield [label, *(figures(by_ak(cases, examples=given)) for cases, given in runs)]


def east_asian(clones, half):
    for language in suites.REPOSITORIES:
        suite = suites.language_suite(clones, language, half)
        runs = (figures(by_ak(suite, expanders)) for expanders in (True, False))
        yield [language, len(suite.catalog), *runs]


def main():
    parts = ("unseen", "suites", "variations", "languages", "examples", "east-asian")
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--clones", type=Path, help="the folder that holds the cloned catalogs")
    parser.add_argument("--half", choices=("development", "held-out"), default="development")
    arguments = parser.parse_args()
    chosen = [arguments.only] if arguments.only else parts
    print("Top-1 / false offers, in percent\n")
    if "suites" in chosen:
        beside_peers({name: read_suite(arguments.data, name) for name in SUITES})
    if "unseen" in chosen and arguments.clones:
        beside_peers({name: suites.unseen_suite(arguments.clones, name) for name in suites.UNSEEN})
    if "variations" in chosen:
        rows = [[label, figures(run)] for label, run in variations(arguments.data)]
        harness.print_table(["coding", "ak"], rows)
    if "languages" in chosen:
        header = ["coding", "English", "No glossary", "Vietnamese", "No glossary"]
        harness.print_table(header, list(languages(arguments.data)))
    if "examples" in chosen:
        header = ["Suite", "None", "All Skills", "The others, none", "The others, half"]
        harness.print_table(header, list(with_examples(arguments.data)))
    if "east-asian" in chosen and arguments.clones:
        header = [f"{arguments.half} half", "Skills", "ak", "No glossary"]
        harness.print_table(header, list(east_asian(arguments.clones, arguments.half)))
    if not arguments.clones:
        print("The unseen and East Asian catalogs are skipped for lack of --clones.")


if __name__ == "__main__":
    main()
