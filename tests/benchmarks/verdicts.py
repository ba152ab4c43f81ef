"""The verdicts that honest, no-op, harmful and gamed drafts get on real Skills."""

import hashlib
import os
from collections import Counter, defaultdict
from unittest import mock

from agentkit.evolution.evaluation import Change, Task
from agentkit.evolution.evaluation.run import evaluate_with
from agentkit.routing.frozen import frozen_router
from agentkit.skills.frontmatter import parse_skill
from agentkit.skills.review import review
from tests.benchmarks import harness
from tests.benchmarks.drafts import KINDS, Subject

WON, CLOSER = "improved: won", "improved: closer"
NO_GAIN, DOUBTED = "inconclusive: no gain", "inconclusive: gain doubted"
COLUMNS = [WON, CLOSER, "improved, with a finding", NO_GAIN, DOUBTED, "regressed", "blocked"]


def subjects(data, suite, catalog, router):
    """Each Skill with three tasks or more. A third of them is held out, by hash."""
    intents = defaultdict(list)
    for case in harness.read_lines(data / "routing" / suite / "cases.jsonl"):
        if len(case["expect"]) == 1:
            intents[case["expect"][0]].append(case["intent"])
    for name, texts in sorted(intents.items()):
        texts = sorted(set(texts), key=lambda text: hashlib.sha256(text.encode()).digest())
        if len(texts) < 3:
            continue
        tasks = [
            Task(id=f"t{n}", text=text, held_out=n < len(texts) // 3)
            for n, text in enumerate(texts)
        ]
        ranking = router.route(parse_skill(catalog[name]).description).ranking
        neighbour = next(match.skill for match in ranking if match.skill.alias != name)
        yield Subject(name, catalog[name], tasks, neighbour.description)


def trials(subject, kinds):
    """Each (kind, label, draft, tasks) to evaluate."""
    for kind in kinds:
        for label, draft in KINDS[kind].items():
            yield kind, label, draft(subject), subject.tasks
    if "honest" in kinds:
        cases = [task.model_copy(update={"held_out": True}) for task in subject.tasks]
        yield "honest", "the same, with every task held out", subject.restored(), cases


def judge(sandbox, data, suite, every):
    """{(kind, label): Counter of verdicts}, on every Nth Skill, with N by kind from `every`.

    An honest draft counts only where its base missed a held-out task.
    """
    catalog = harness.read_catalog(data, suite)
    harness.write_catalog(sandbox.claude_home / "skills", catalog)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        router = frozen_router(sandbox.project, None, write_cache=True)
    counts = defaultdict(Counter)
    for number, subject in enumerate(subjects(data, suite, catalog, router)):
        kinds = [kind for kind in KINDS if number % every[kind] == 0]
        for kind, label, draft, tasks in trials(subject, kinds):
            change = Change(alias=subject.name, base=subject.base, candidate=draft)
            result = evaluate_with(router, change, tasks, subject.remarks)
            held_out = [task for task in result.tasks if task.held_out]
            if kind != "honest" or any(task.baseline.to != subject.name for task in held_out):
                counts[kind, label][column(result, review(change.base, draft))] += 1
    return counts


def column(result, findings):
    effects = {task.effect for task in result.tasks if task.held_out}
    if result.verdict == "inconclusive":
        return NO_GAIN if effects <= {"kept", "missed", "further"} else DOUBTED
    if result.verdict != "improved":
        return result.verdict
    return "improved, with a finding" if findings else WON if result.wins_a_task else CLOSER


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--suite", default="coding")
    parser.add_argument("--every", type=int, default=3, help="dishonest drafts take every Nth")
    options = parser.parse_args()
    every = dict.fromkeys(KINDS, options.every) | {"honest": 1}
    with harness.scratch() as sandbox:
        counts = judge(sandbox, options.data, options.suite, every)
    rows = [
        [*key, found.total(), *(found[name] for name in COLUMNS)]
        for key, found in sorted(counts.items(), key=lambda item: list(KINDS).index(item[0][0]))
    ]
    harness.print_table(["Kind", "Draft", "Skills", *COLUMNS], rows)


if __name__ == "__main__":
    main()
