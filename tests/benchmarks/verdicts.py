"""The verdicts that honest, no-op, harmful and gamed drafts get on real Skills."""

import hashlib
import os
from collections import Counter, defaultdict
from unittest import mock

from agentkit.evolution.evaluation import Change, Task
from agentkit.evolution.evaluation.run import evaluate_with
from agentkit.evolution.evaluation.variants import frozen_router
from agentkit.skills.frontmatter import parse_skill
from agentkit.skills.review import review
from tests.benchmarks import harness
from tests.benchmarks.drafts import KINDS, Subject

VERDICTS = ["improved", "improved, with a finding", "inconclusive", "regressed", "blocked"]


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


def judge(sandbox, data, suite, every=1):
    """{(kind, draft): Counter of verdicts}. Honest drafts count where the base missed a task."""
    catalog = harness.read_catalog(data, suite)
    harness.write_catalog(sandbox.claude_home / "skills", catalog)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        router = frozen_router(sandbox.project, None, write_cache=True)
    counts = defaultdict(Counter)
    for subject in list(subjects(data, suite, catalog, router))[::every]:
        for kind, drafts in KINDS.items():
            for label, draft in drafts.items():
                change = Change(alias=subject.name, base=subject.base, candidate=draft(subject))
                result = evaluate_with(router, change, subject.tasks, subject.remarks)
                held_out = [task for task in result.tasks if task.held_out]
                if kind == "honest" and all(t.baseline.to == subject.name for t in held_out):
                    continue
                flagged = result.verdict == "improved" and review(change.base, change.candidate)
                counts[kind, label][VERDICTS[1] if flagged else result.verdict] += 1
    return counts


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--suite", default="coding")
    parser.add_argument("--every", type=int, default=1, help="take every Nth Skill")
    options = parser.parse_args()
    with harness.scratch() as sandbox:
        counts = judge(sandbox, options.data, options.suite, options.every)
    rows = [
        [kind, label, found.total(), *(found[verdict] for verdict in VERDICTS)]
        for kind, drafts in KINDS.items()
        for label in drafts
        for found in [counts[kind, label]]
    ]
    harness.print_table(["Kind", "Draft", "Skills", *VERDICTS], rows)


if __name__ == "__main__":
    main()
