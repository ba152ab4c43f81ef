"""The verdicts that honest, no-op, harmful and gamed drafts get on real Skills."""

import hashlib
import os
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

from agentkit.core.catalog.frontmatter import parse_skill
from agentkit.features.improve.base import SkillInfo, resolve_base
from agentkit.features.improve.evaluation import RoutingTask
from agentkit.features.improve.gate import SkillChange
from agentkit.features.improve.trial import evaluate
from tests.benchmarks import harness
from tests.benchmarks.drafts import KINDS, Subject

UNREAD, TOKEN, CEILING = "improved, no token", "improved, with the token", "Ceiling"
COLUMNS = [UNREAD, TOKEN, "inconclusive", "regressed", "blocked"]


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
            RoutingTask(id=f"t{n}", text=text, held_out=n < len(texts) // 3)
            for n, text in enumerate(texts)
        ]
        ranking = router.route(parse_skill(catalog[name]).description).ranking
        neighbour = next(match.skill for match in ranking if match.skill.alias != name)
        yield Subject(name, catalog[name], tasks, neighbour.description)


def trials(subject, unchanged):
    """Each (kind, label, draft, tasks). Where the base misses nothing, no draft could gain."""
    missed = [task for task in unchanged.tasks if task.baseline.among != 1]
    held_out = [task for task in missed if task.held_out]
    for kind, drafts in KINDS.items() if held_out else ():
        for label, draft in drafts.items():
            yield kind, label, draft(subject), subject.tasks
    if any(task.baseline.to != subject.name for task in held_out):
        yield "honest", "the same, if a tie is no miss", subject.restored(), subject.tasks
    if missed:
        cases = [task.model_copy(update={"held_out": True}) for task in subject.tasks]
        yield "honest", "the same, with every task held out", subject.restored(), cases


def judge(sandbox, data, suite, part=slice(None)):
    """How often each (kind, label, column) occurs, for a part of the suite's Skills."""
    catalog = harness.read_catalog(data, suite)
    harness.write_catalog(sandbox.claude_home / "skills", catalog)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        router = resolve_base(min(catalog), cwd=sandbox.project).router
    counts = Counter()
    for subject in list(subjects(data, suite, catalog, router))[part]:
        skill = SkillInfo(ref=subject.name, identity=subject.name, alias=subject.name)
        unchanged = SkillChange(skill, subject.base, subject.base)
        before = evaluate(router, unchanged, subject.evidence, subject.tasks, "")
        for kind, label, draft, tasks in trials(subject, before):
            change = SkillChange(skill, subject.base, draft)
            result = evaluate(router, change, subject.evidence, tasks, "")
            counts[kind, label, column(result, change.findings)] += 1
            effects = {task.effect for task in result.tasks if task.held_out}
            counts[kind, label, CEILING] += bool(effects - {"kept", "missed", "further", "lost"})
    return counts


def judge_apart(data, suite, part):
    with harness.scratch() as sandbox:
        return judge(sandbox, data, suite, part)


def column(result, findings):
    if result.verdict != "improved":
        return result.verdict
    return UNREAD if result.wins_a_task and not (findings or result.needs_review) else TOKEN


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--suite", default="coding")
    options = parser.parse_args()
    parts = [slice(first, None, os.cpu_count()) for first in range(os.cpu_count())]
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(partial(judge_apart, options.data, options.suite), parts), Counter())
    drafts = sorted(dict.fromkeys(key[:2] for key in counts), key=lambda k: list(KINDS).index(k[0]))
    cells = {draft: [counts[*draft, name] for name in COLUMNS] for draft in drafts}
    rows = [[*draft, sum(found), counts[*draft, CEILING], *found] for draft, found in cells.items()]
    harness.print_table(["Kind", "Draft", "Skills", CEILING, *COLUMNS], rows)


if __name__ == "__main__":
    main()
