"""What the hook's notes put before the model, and what they cost."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from agentkit import Reminder
from tests.benchmarks import harness
from tests.benchmarks.suites import SUITES, UNSEEN, read_suite, unseen_suite
from tests.benchmarks.turns import HALVES, read_turns, session_of, share


class Memory:
    def __init__(self):
        self.mentioned, self.past = set(), defaultdict(list)

    def came_up(self, skill):
        return skill in self.mentioned

    def outcomes(self, skill):
        return reversed(self.past[skill])


@cache
def routing_once():
    """The router, made to route each prompt only once however often it is replayed."""
    router = Reminder().router
    router.route = cache(router.route)
    return router


def reminder_at(budget):
    os.environ["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = str(budget)
    reminder = Reminder()
    reminder.router = routing_once()
    return reminder


def characters(reminder, turns, learns):
    """The notes' length for each prompt. If it `learns`, it is from a user who takes up no note."""
    memory, session, total = Memory(), None, 0
    for turn in turns:
        if session != (session := session_of(turn)):
            memory.mentioned = set()
        note, scores = reminder.note(turn["text"], memory)
        memory.mentioned.update(scores)
        for skill, score in scores.items() if learns else ():
            memory.past[skill].append((score, False))
        total += len(note)
    return round(total / len(turns))


def coverage(budget, cases, turns):
    reminder = reminder_at(budget)
    offered = {skill.command for skill in reminder.router.inferable}
    cases = [case for case in cases if offered.intersection(case.expect)]
    listed = [any(name in reminder.listed for name in case.expect) for case in cases]
    noted = [not reminder.note(case.intent).scores.keys().isdisjoint(case.expect) for case in cases]
    costs = [characters(reminder, turns, learns) for learns in (False, True)]
    back = [note for note, shown in zip(noted, listed, strict=True) if not shown]
    return [f"{budget:,}", share(sum(listed), len(cases)), share(sum(back), len(back)), *costs]


def main():
    arguments = harness.parser(__doc__)
    arguments.add_argument("--half", choices=HALVES, default="held-out")
    arguments.add_argument("--suite", choices=[*SUITES, *UNSEEN], default="coding")
    arguments.add_argument("--clones", type=Path, help="the folder with an unseen suite's clone")
    options = arguments.parse_args()
    with harness.scratch() as sandbox:
        if options.suite in UNSEEN:
            suite = unseen_suite(options.clones, options.suite)
        else:
            suite = read_suite(options.data, options.suite)
        turns = read_turns(options.data, options.half)
        harness.write_catalog(sandbox.claude_home / "skills", suite.catalog)
        os.environ.clear()
        os.environ.update(sandbox.env)
        os.chdir(sandbox.project)
        harness.print_table(
            ["Budget", "In the listing", "Brought back", "Characters a prompt", "With learning"],
            [coverage(budget, suite.cases.values(), turns) for budget in (30_000, 8_000)],
        )


if __name__ == "__main__":
    main()
